"""Switches between the two ways to use a model, and takes files dropped on it."""

from pathlib import Path
from typing import cast

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeyEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QStackedLayout, QStackedWidget, QTabBar

from designer.document.document import Document
from designer.look.theme import LARGE, SMALL, TINY
from designer.panels.predict.forecast import ForecastPage
from designer.panels.predict.pasted import has_photos
from designer.panels.predict.rows import RowsPage
from designer.panels.predict.share import ShareBox, export_button
from designer.panels.predict.what_if import WhatIfPage
from designer.widgets.file_dialogs import dropped_paths
from designer.widgets.labels import ElidedLabel
from designer.widgets.layouts import column, holding, row
from designer.widgets.notices import EmptyState
from designer.widgets.panel import Panel
from engine.language import _

_OPENED_BY_THE_WINDOW = (".nbmodel", ".nbproj", ".onnx", ".keras", ".h5", ".hdf5")


class PredictPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.empty = EmptyState(
            "mdi6.lightning-bolt-outline",
            _("No model yet"),
            _("Train a network or open a saved model. Then predict new rows here, or ask “what if?”."),
        )
        self.empty.add_button(_("Open a model…"), lambda: document.requested.emit("open_model"), "mdi6.import")
        self.share = ShareBox()
        self.rows, self.what_if = RowsPage(document, self.share), WhatIfPage(document, self.share)
        self.rows.row_chosen.connect(self._explore)
        self.modes = QTabBar(expanding=False)
        self.modes.setAccessibleName(_("Ways to predict"))
        pages, bars = QStackedWidget(), QStackedWidget()
        for title, page in ((_("Rows"), self.rows), (_("What if"), self.what_if)):
            self.modes.addTab(title)
            pages.addWidget(page)
            bars.addWidget(page.bar)
        self.modes.currentChanged.connect(pages.setCurrentIndex)
        self.modes.currentChanged.connect(bars.setCurrentIndex)
        self.stale = ElidedLabel(_("This model was trained before your last changes."), "warning")
        self.export = export_button(document, lambda: self.share.share_for(document.model))
        self._ranges = holding(row(self.share, self.export, gap=0))
        top = row(self.modes, bars, self._ranges, self.stale, gap=LARGE, grow=bars)
        self._content = holding(column(top, pages, gap=TINY, grow=pages))
        self._content.setContentsMargins(SMALL, TINY, SMALL, SMALL)
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self.empty)
        self._stack.addWidget(self._content)
        self.forecast = ForecastPage(document)
        self._stack.addWidget(self.forecast)
        self.watch(document.run_changed, document.stale_changed)

    @property
    def _forecasts(self) -> bool:
        return self.document.model is not None and self.document.model.schema.history is not None

    def refresh(self) -> None:
        has_model = self.document.model is not None
        self._stack.setCurrentWidget(self.forecast if self._forecasts else self._content if has_model else self.empty)
        self.stale.setVisible(self.document.stale)
        self._ranges.setVisible(self.share.share_for(self.document.model) is not None)
        self.setAcceptDrops(has_model)

    def show_view(self, name: str) -> None:
        """The view "file" asks for a table. Pictures and sounds may come as a folder, and a forecast needs no file."""
        model = self.document.model
        if name == "file" and model and not (model.schema.history or model.schema.media or model.schema.picture_shape):
            self.modes.setCurrentIndex(0)
            self.rows.ask_file()

    def predict_file(self, path: Path) -> None:
        self.modes.setCurrentIndex(0)
        (self.forecast if self._forecasts else self.rows).predict_file(path)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(self._are_photos(event) or _dropped_data(event) is not None)

    def dropEvent(self, event: QDropEvent) -> None:
        if self._are_photos(event):
            event.acceptProposedAction()
            self.modes.setCurrentIndex(0)
            self.rows.predict_photos(event.mimeData())
        elif path := _dropped_data(event):
            event.acceptProposedAction()
            self.predict_file(path)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.window().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Paste, unless the widget in focus has a use for it. A shortcut would clash with the canvas's."""
        is_paste = event.type() == QEvent.Type.KeyPress and cast(QKeyEvent, event).matches(
            QKeySequence.StandardKey.Paste
        )
        if is_paste and self.isVisible() and self.rows.takes_photos:
            self.modes.setCurrentIndex(0)
            self.rows.paste_photo()
            return True
        return False

    def _are_photos(self, event: QDropEvent) -> bool:
        return self.rows.takes_photos and has_photos(event.mimeData())

    def _explore(self, chosen: tuple[list[float], dict[str, str], str]) -> None:
        self.modes.setCurrentIndex(1)
        self.what_if.start_from(*chosen)


def _dropped_data(event: QDropEvent) -> Path | None:
    paths = dropped_paths(event.mimeData())
    return paths[0] if len(paths) == 1 and paths[0].suffix.lower() not in _OPENED_BY_THE_WINDOW else None
