"""The fields in which users type what mistakes cost, and how many rows they can handle."""

import math
from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from designer.look.theme import TINY
from designer.widgets.labels import label
from designer.widgets.layouts import column, holding, row
from designer.widgets.number_field import NumberField
from designer.widgets.options import Options
from engine.decision import AUTOMATIC, DecisionSettings
from engine.language import _


class DecisionForm(QWidget):
    """Two classes have a field for each kind of mistake. With more, a list picks the class whose cost is shown."""

    edited = Signal(DecisionSettings)
    rows_changed = Signal()
    refused = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.settings = AUTOMATIC
        self.flagged: tuple[str, ...] = ()
        self.rows = 0
        """The size of the table that the capacity, and the page's figures, are for."""
        self._table_rows = 0
        self._classes: Sequence[str] = ()
        self._priced = ""
        self.miss = NumberField(_("Cost of a miss"), lambda cost: self._set_cost(self.flagged[0], cost))
        self.alarm = NumberField(_("Cost of a false alarm"), lambda cost: self._set_cost(self._other, cost))
        self.priced = Options(_("Class whose cost is shown"), self._show_cost_of)
        self.cost = NumberField(_("Cost of a mistake"), lambda cost: self._set_cost(self._priced, cost))
        self.capacity = NumberField(_("Rows that can be handled"), self._set_capacity)
        self.capacity.setPlaceholderText(_("any"))
        self.out_of = NumberField(_("Rows in all"), self._set_rows)
        for field in (self.miss, self.alarm, self.cost, self.capacity, self.out_of):
            field.refused.connect(self.refused)
        self._of_two = holding(row(label(_("A miss costs")), self.miss, label(_("a false alarm")), self.alarm, None))
        mistake = row(label(_("A mistake on")), self.priced, label(_("costs")), self.cost, grow=self.priced)
        self._of_many = holding(mistake)
        capacity = row(label(_("We can handle")), self.capacity, label(_("rows out of")), self.out_of, None)
        self.setLayout(column(self._of_two, self._of_many, capacity, gap=TINY))
        self.setEnabled(False)  # Until it knows the classes.

    def show_settings(
        self, settings: DecisionSettings, classes: Sequence[str], flagged: tuple[str, ...], table_rows: int
    ) -> None:
        self.setEnabled(True)
        if table_rows != self._table_rows:
            self.rows = self._table_rows = table_rows
        self.settings, self._classes, self.flagged = settings, classes, flagged
        costs = dict(settings.costs)
        self._of_two.setVisible(len(classes) == 2)
        self._of_many.setVisible(len(classes) > 2)
        self.miss.show_number(costs.get(flagged[0]))
        self.alarm.show_number(costs.get(self._other))
        for field in (self.miss, self.alarm, self.cost):
            field.setPlaceholderText("1" if costs else "")
        self._show_cost_of(self._priced if self._priced in classes else flagged[0])
        self.capacity.show_number(settings.capacity and round(settings.capacity * self.rows))
        self.out_of.show_number(self.rows)

    @property
    def _other(self) -> str:
        return next(name for name in self._classes if name not in self.flagged)

    def _show_cost_of(self, name: str) -> None:
        self._priced = name
        self.priced.offer({each: each for each in self._classes}, name)
        self.cost.show_number(dict(self.settings.costs).get(name))

    def _set_cost(self, name: str, cost: float | None) -> None:
        """Of two classes the flagged one is fixed, or the fields would swap when a false alarm became the dearer."""
        flagged = self.flagged if len(self._classes) == 2 else self.settings.flagged
        self.edited.emit(self.settings.with_cost(name, cost, flagged))

    def _set_capacity(self, count: float | None) -> None:
        self.edited.emit(self.settings.with_capacity(count and min(count / self.rows, 1), self.flagged))

    def _set_rows(self, rows: float | None) -> None:
        """The count that can be handled stays, so its share changes."""
        count = self.settings.capacity and self.settings.capacity * self.rows
        self.rows = math.ceil(rows or self._table_rows)
        if count:
            self._set_capacity(count)
        else:
            self.rows_changed.emit()
