"""Predictions as a table for Qt, with the answers in front. Only the cells on screen are ever looked at."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtGui import QColor, QPixmap

from designer.look.theme import LEFT, RIGHT, blend, colours, icon
from designer.widgets.labels import tooltip
from designer.widgets.pictures import image_of
from designer.widgets.tables import ROOT, Index, Role, holds_figures
from engine.arrays import Rows
from engine.discovery.oddness import ODDNESS
from engine.discovery.segments import SEGMENT
from engine.encoders.previews import file_preview, slots_preview
from engine.encoders.schema import Schema
from engine.formatting import answer_text
from engine.language import _
from engine.prediction.action_list import CONFIDENCE
from engine.prediction.predictions import ERROR, NOTICE, Predictions, predicted_name, probability_name, range_names

THUMBNAIL_SIDE = 40
_ROWS_FOR_ALIGNMENT = 10
_MOST_CLASSES_IN_FRONT, _MOST_IN_FRONT = 4, 6


class PredictionSheet(QAbstractTableModel):
    def __init__(self, predictions: Predictions) -> None:
        super().__init__()
        self.predictions = predictions
        frame, added = predictions.frame, predictions.added
        self.chosen: Rows | None = None
        self.rows = np.arange(frame.height)
        self._notice = NOTICE if NOTICE in added else None
        answers = [name for name in added if name != NOTICE]
        # Many probabilities, or a whole reconstruction, would push the row's own cells out of sight.
        if len(predictions.schema.classes) > _MOST_CLASSES_IN_FRONT:
            front = answers[: -len(predictions.schema.classes)]
        else:
            front = (
                answers[:_MOST_IN_FRONT]
                if predictions.schema.targets or len(answers) < _MOST_IN_FRONT
                else answers[-1:]
            )
        self.names = list(dict.fromkeys([*front, *filter(None, [self._notice]), *frame.columns]))
        self._added = set(added)
        self._titles = {name: title for name, title in _titles(predictions.schema).items() if name in self._added}
        first = frame.head(_ROWS_FOR_ALIGNMENT)
        self._figures = {name for name in self.names if holds_figures(first[name])} - {*predictions.schema.text_names}
        self._thumbnails: dict[tuple[int, int], QPixmap | None] = {}

    def show_rows(self, rows: Rows | None) -> None:
        """These rows of the frame, or all."""
        self.beginResetModel()
        self.chosen, self.rows = rows, np.arange(self.predictions.frame.height) if rows is None else rows
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.names)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal:
            name = self.names[section]
            return {Role.DisplayRole: self._titles.get(name, name), Role.ToolTipRole: tooltip(name)}.get(Role(role))
        return str(self.predictions.lines[self.rows[section]]) if role == Role.DisplayRole else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        name, row = self.names[index.column()], int(self.rows[index.row()])
        if role == Role.BackgroundRole and name in self._added:
            return QColor(blend(colours().accent_soft, colours().surface, 0.5))
        if role == Role.TextAlignmentRole:
            return RIGHT if name in self._figures else LEFT
        if role == Role.DecorationRole:
            is_notice = name == self._notice and self.predictions.frame[row, name]
            return icon("mdi6.alert-outline", "warning") if is_notice else self._thumbnail(row, index.column())
        if role not in (Role.DisplayRole, Role.ToolTipRole):
            return None
        text = self._text(self.predictions.frame[row, name])
        return tooltip(text) if role == Role.ToolTipRole else text

    def _text(self, cell: object) -> str:
        if isinstance(cell, float):
            return f"{cell:.1%}" if self.predictions.schema.classes else answer_text(cell)
        return "" if cell is None else str(cell)

    def _thumbnail(self, row: int, column: int) -> QPixmap | None:
        """A picture or sound beside its name, and a reconstruction beside its error."""
        predictions, key = self.predictions, (row, column)
        files = predictions.table.files
        if key not in self._thumbnails:
            if column == 0 and predictions.are_files:
                answer = predictions.answer_of(row)
                levels = None if answer is None else slots_preview(predictions.schema, answer)
            elif files and self.names[column] == files.column and predictions.rows[row] >= 0:
                levels = file_preview(predictions.table, int(predictions.rows[row]), side=THUMBNAIL_SIDE)
            else:
                return None
            self._thumbnails[key] = None if levels is None else _pixmap(levels)
        return self._thumbnails[key]


def _titles(schema: Schema) -> dict[str, str]:
    """Translated, and in two lines to stay narrow. Saved files keep the names, on which other programs rely."""
    titles = {CONFIDENCE: _("Confidence"), NOTICE: _("Notice"), ERROR: _("Error")}
    titles |= {ODDNESS: _("Oddness"), SEGMENT: _("Segment")}
    titles |= {probability_name(label): "\n".join([_("Probability"), label]) for label in schema.classes}
    for name in schema.target_names or schema.input_names:
        own = ("\n".join([name, title]) for title in (_("Predicted"), _("Low"), _("High")))
        titles |= zip((predicted_name(name), *range_names(name)), own, strict=True)
    return titles


def _pixmap(levels: np.typing.NDArray[np.uint8]) -> QPixmap:
    return QPixmap.fromImage(
        image_of(levels).scaled(THUMBNAIL_SIDE, THUMBNAIL_SIDE, Qt.AspectRatioMode.KeepAspectRatio)
    )
