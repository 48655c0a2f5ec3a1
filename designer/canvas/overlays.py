"""The controls that float over the canvas: the breadcrumb, the total, and the zoom tools."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QFrame, QToolButton, QWidget

from designer.canvas.commands import Commands
from designer.canvas.faces import blocks_text, weights_text
from designer.canvas.gestures import GestureView
from designer.look.theme import SMALL
from designer.widgets.buttons import tool_button
from designer.widgets.labels import ElidedLabel, IconLabel, set_role, tooltip
from designer.widgets.layouts import clear, row
from designer.widgets.notices import EmptyState
from engine.graph.levels import lineage, name_of
from engine.language import _

_CRUMB_WIDTH = 120
_CRUMBS_SHOWN = 3


class Overlays:
    def __init__(self, view: GestureView, commands: Commands) -> None:
        self._view = view
        self._path: list[tuple[str | None, str]] = []
        self._crumbs = row(gap=0, margin=2)
        self.breadcrumb = QFrame(view)
        self.breadcrumb.setLayout(self._crumbs)
        self.zoom = _button(commands.actual_size)
        self.zoom.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
        self.zoom.setText("000%")
        self.zoom.setFixedWidth(self.zoom.sizeHint().width())
        self.tools = QFrame(view)
        buttons = [_button(command) for command in (commands.zoom_in, commands.fit, commands.tidy)]
        self.tools.setLayout(row(_button(commands.zoom_out), self.zoom, *buttons, gap=0, margin=1))
        self.total = ElidedLabel(role="muted")
        self.empty = EmptyState(
            "mdi6.gesture-tap-hold", _("Drag blocks here"), _("Start with Input, Dense and Output, or press A to type.")
        )
        see_through: list[QWidget] = [self.total, self.empty]
        for widget in see_through:
            widget.setParent(view)
            widget.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        for frame in (self.breadcrumb, self.tools):
            frame.setProperty("role", "card")

    def refresh(self) -> None:
        graph, network = self._view.graph, self._view.editor.document.network
        self.empty.setVisible(not graph.nodes)
        on_a_card = any(node.fault for node in network.nodes.values())
        problem = None if on_a_card or not graph.nodes else network.problem()
        all_known = all(node.shape for node in network.nodes.values())
        counts = (
            [blocks_text(len(graph.nodes)), weights_text(network.parameter_count * all_known)] if graph.nodes else []
        )
        self.total.setText(problem or " · ".join(count for count in counts if count))
        set_role(self.total, "warning" if problem else "muted")
        groups = lineage(graph, self._view.editor.level)[-_CRUMBS_SHOWN:]
        path = [(None, _("Network")), *((key, name_of(graph, key)) for key in groups)]
        if path != self._path:
            self._path = path
            self._show_path()

    def arrange(self) -> None:
        area = self._view.rect().adjusted(SMALL, SMALL, -SMALL, -SMALL)
        self.zoom.setText(f"{self._view.zoom:.0%}")
        self.tools.adjustSize()
        self.tools.move(area.right() - self.tools.width(), area.bottom() - self.tools.height())
        self.breadcrumb.move(area.left(), area.bottom() - self.breadcrumb.height())
        left = area.left() + SMALL + (0 if self.breadcrumb.isHidden() else self.breadcrumb.width())
        self.total.setGeometry(left, self.tools.y(), max(self.tools.x() - left - SMALL, 0), self.tools.height())
        self.empty.setGeometry(area)

    def _show_path(self) -> None:
        clear(self._crumbs)
        for level, name in self._path:
            shown = self._view.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, _CRUMB_WIDTH)
            crumb = QToolButton()
            crumb.setText(shown.replace("&", "&&"))
            crumb.setAccessibleName(name)
            crumb.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            crumb.setCheckable(level == self._path[-1][0])
            crumb.setChecked(True)
            crumb.setAutoExclusive(True)
            crumb.clicked.connect(partial(self._open, level))
            for widget in [IconLabel("mdi6.chevron-right"), crumb] if level else [crumb]:
                self._crumbs.addWidget(widget)
                widget.show()
        self.breadcrumb.setVisible(len(self._path) > 1)
        self.breadcrumb.adjustSize()
        self.arrange()

    def _open(self, level: str | None) -> None:
        self._view.editor.open(level)


def _button(command: QAction) -> QToolButton:
    made = tool_button("mdi6.magnify", command.text(), command.trigger)
    made.setIcon(command.icon())
    made.setToolTip(
        tooltip(f"{command.text()} ({command.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})")
    )
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return made
