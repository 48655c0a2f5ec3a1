"""The terms of a neuron's sum as a table, in which the weights can be typed."""

import math
from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt, Signal
from PySide6.QtGui import QColor

from designer.look.theme import LEFT, RIGHT, colours
from designer.widgets.labels import tooltip
from designer.widgets.tables import ROOT, Index, Role
from designer.widgets.teaching.drawing import number
from engine.language import _
from engine.teaching.neuron import DIGITS, Working

NAME, INPUT, WEIGHT, PRODUCT = range(4)
LARGEST_WEIGHT = 1e6
# A live table asks for every role of every cell in each frame, and looking up one of Qt's enums is slow.
ANSWERED_ROLES = frozenset(
    (Role.DisplayRole, Role.EditRole, Role.TextAlignmentRole, Role.ToolTipRole, Role.ForegroundRole)
)


class Terms(QAbstractTableModel):
    """The first row is the bias."""

    typed = Signal(int, float)
    refused = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.working: Working | None = None
        self.editable = True
        self._names: Sequence[str] = ()

    def show_working(self, working: Working, names: Sequence[str]) -> None:
        """`names` are those of the inputs, if they have any."""
        resized = len(working.weights) != self.rowCount()
        if resized:
            self.beginResetModel()
        self.working, self._names = working, names
        if resized:
            self.endResetModel()
        self.dataChanged.emit(self.index(0, NAME), self.index(self.rowCount() - 1, PRODUCT))

    def name(self, term: int) -> str:
        if term == 0:
            return _("bias w0")
        return self._names[term - 1] if self._names else _("neuron {number}").format(number=term)

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.working.weights) if self.working and not parent.isValid() else 0

    def columnCount(self, parent: Index = ROOT) -> int:
        return PRODUCT + 1

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if role == Role.TextAlignmentRole:
            return RIGHT if section else LEFT
        is_title = role == Role.DisplayRole and orientation == Qt.Orientation.Horizontal
        return (_("Input"), "xi", "wi ✎", "wi·xi")[section] if is_title else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        editable = self.editable and index.column() == WEIGHT
        return super().flags(index) | (Qt.ItemFlag.ItemIsEditable if editable else Qt.ItemFlag.NoItemFlags)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role not in ANSWERED_ROLES:
            return None
        working, term, column = self.working, index.row(), index.column()
        if working and role == Role.DisplayRole:
            if column == NAME:
                return self.name(term)
            values = (working.inputs, working.weights, working.products)[column - INPUT]
            return number(values[term], working.digits if column == PRODUCT else DIGITS)
        if working and role == Role.EditRole:
            return f"{working.weights[term]:.{DIGITS}f}"
        if role == Role.TextAlignmentRole:
            return RIGHT if column else LEFT
        if role == Role.ToolTipRole and column == NAME:
            return tooltip(self.name(term))
        return QColor(colours().accent) if role == Role.ForegroundRole and column == WEIGHT else None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        if value == self.data(index, Role.EditRole):  # The editor was only opened and left.
            return False
        try:
            weight = float(str(value).replace(",", ".").replace("−", "-"))
        except ValueError:
            weight = math.nan
        if not abs(weight) <= LARGEST_WEIGHT:
            self.refused.emit(_("Type a weight between −1,000,000 and 1,000,000."))
            return False
        self.typed.emit(index.row(), weight)
        return True
