"""The palette, the canvas and the inspector side by side, over the tabs."""

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtWidgets import QSplitter

from designer.canvas.view import CanvasView
from designer.document.document import Document
from designer.document.preferences import preferences
from designer.panels.inspector.panel import InspectorPanel
from designer.panels.palette.panel import PalettePanel
from designer.window.tabs import Tabs


class Workspace(QSplitter):
    def __init__(self, document: Document) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self.canvas = CanvasView(document)
        self.block_palette = PalettePanel(document)
        self.inspector = InspectorPanel(document)
        self.tabs = Tabs(document)
        self.design = QSplitter()
        for view in (self.block_palette, self.canvas, self.inspector):
            self.design.addWidget(view)
        self.design.setStretchFactor(1, 1)
        self.design.setSizes([180, 800, 300])
        self.addWidget(self.design)
        self.addWidget(self.tabs)
        self.setSizes([450, 550])
        self._remembered = {"rows": self, "columns": self.design}
        for name, splitter in self._remembered.items():
            if isinstance(state := preferences().value(f"layout/{name}"), QByteArray):
                splitter.restoreState(state)
            splitter.setHandleWidth(1)
            splitter.setChildrenCollapsible(False)

    def enlarge_tabs(self, enlarged: bool) -> None:
        self.design.setVisible(not enlarged)

    def remember_layout(self) -> None:
        for name, splitter in self._remembered.items():
            if self.design.isVisibleTo(self):
                preferences().setValue(f"layout/{name}", splitter.saveState())
