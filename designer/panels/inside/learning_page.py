"""How learning happens: the page that holds one update, the error surface, Q by rows and the sliding filter."""

from PySide6.QtWidgets import QStackedWidget, QWidget

from designer.document.document import Document
from designer.look.theme import LARGE, TINY
from designer.panels.inside.filter_view import FilterView
from designer.panels.inside.misses_view import MissesView
from designer.panels.inside.surface_view import SurfaceView
from designer.panels.inside.update_view import UpdateView
from designer.panels.inside.worked_view import WorkedView
from designer.widgets.buttons import Switch
from designer.widgets.layouts import column, row
from engine.language import _
from engine.teaching.scene import Scene

VIEW_NAMES = ("update", "surface", "misses", "filter")


class LearningPage(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._scene: Scene | None = None
        self.one_update, self.surface = UpdateView(document), SurfaceView(document)
        self.misses, self.filter = MissesView(document), FilterView(document)
        self._views: tuple[WorkedView, ...] = self.one_update, self.surface, self.misses, self.filter
        self.switch = Switch(
            [
                ("mdi6.debug-step-over", _("One update")),
                ("mdi6.terrain", _("Error surface")),
                ("mdi6.sigma", _("Q row by row")),
                ("mdi6.grid", _("Sliding filter")),
            ]
        )
        bar, self._stack = row(self.switch, gap=LARGE), QStackedWidget()
        for view in self._views:
            bar.addWidget(view.controls, 1)
            self._stack.addWidget(view)
        self.setLayout(column(bar, self._stack, gap=TINY, grow=self._stack))
        self.switch.changed.connect(self._show)
        self._show()

    def show_scene(self, scene: Scene) -> None:
        self._scene = scene
        self._show()

    def _show(self) -> None:
        current = self._views[self.switch.index]
        self._stack.setCurrentWidget(current)
        for view in self._views:
            view.controls.setVisible(view is current)
        if self._scene:
            current.show_scene(self._scene)
