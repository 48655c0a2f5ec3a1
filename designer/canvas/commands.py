"""The canvas's commands, with their shortcuts and menus."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QPointF, Qt
from PySide6.QtGui import QAction, QGuiApplication, QKeySequence
from PySide6.QtWidgets import QMenu

from designer.canvas.cards import OUT_PORT
from designer.canvas.faces import facts_of
from designer.canvas.gestures import GestureView
from designer.canvas.picker import Picker
from designer.canvas.scene import save_diagram
from designer.canvas.viewport import MIN_ZOOM, ZOOM_STEP
from designer.document.graph_editor import Placing
from designer.document.palette_items import GROUP_ICON
from designer.widgets import file_dialogs
from designer.widgets.buttons import Slot, action
from designer.widgets.pictures import PICTURES
from engine.errors import UserError
from engine.graph import edits, subgraphs
from engine.graph.graph import Graph
from engine.graph.layout import tidy_level
from engine.graph.levels import level_of, nodes_in
from engine.graph.notation import parse_notation, write_notation
from engine.graph.subgraphs import Site
from engine.language import _

Key = QKeySequence.StandardKey
Menu = list[QAction | None]
"""None is a separator."""


class Clipboard:
    """Remembers its last copy, to give back the ids and positions that the notation lacks.

    A second clipboard format would do that too, but a QMimeData made in Python crashes Qt at exit.
    """

    def __init__(self) -> None:
        self._copied: dict[str, Graph] = {}

    def copy(self, piece: Graph) -> None:
        text = write_notation(piece)
        self._copied = {text: piece}
        QGuiApplication.clipboard().setText(text)

    def paste(self) -> Graph:
        text = QGuiApplication.clipboard().text()
        piece = self._copied.get(text) or parse_notation(text.strip() or "[]")
        if not piece.nodes:
            raise UserError(_("The clipboard holds no blocks. Copy some, or their notation."))
        return piece


class Commands(QObject):
    def __init__(self, view: GestureView, start_wiring: Slot) -> None:
        super().__init__(view)
        self.view, self.editor, self.sheet = view, view.editor, view.sheet
        self.pointed: QPointF | None = None
        """Where the open context menu was asked for."""
        self._clipboard = Clipboard()
        editor, make = self.editor, self._action
        self.add = make(_("Add a block…"), self._add, "mdi6.plus", "A", "/")
        self.branch = make(_("Add a branch…"), self._branch, "mdi6.source-branch", "B")
        self.connect_to = make(_("Connect to…"), start_wiring, "mdi6.vector-line", "W")
        self.unwire = make(_("Disconnect"), self._disconnect, "mdi6.link-off", "X")
        self.cut = make(_("Cut"), self._cut, "mdi6.content-cut", Key.Cut)
        self.copy = make(_("Copy"), self._copy, "mdi6.content-copy", Key.Copy)
        self.paste = make(_("Paste"), self._paste, "mdi6.content-paste", Key.Paste)
        self.duplicate = make(_("Duplicate"), self._duplicate, "mdi6.content-duplicate", "Ctrl+D")
        self.delete = make(_("Delete"), self._delete, "mdi6.delete-outline", Key.Delete, "Backspace")
        self.select_all = make(_("Select all"), self._select_all, "mdi6.select-all", Key.SelectAll)
        self.copy_notation = make(
            _("Copy the network as notation"), self._notation, "mdi6.code-brackets", "Ctrl+Shift+C"
        )
        self.settings = make(_("Edit settings"), editor.settings_wanted.emit, "mdi6.tune-variant", "F2")
        self.fix = make(_("Apply the fix"), lambda: editor.fix(editor.fixable()), "mdi6.auto-fix", "Ctrl+.")
        self.freeze = make(_("Frozen"), lambda: editor.freeze(not editor.is_frozen()), "", "Z")
        self.freeze.setCheckable(True)
        self.group = make(_("Make a group"), editor.group, GROUP_ICON, "Ctrl+G")
        self.ungroup = make(_("Ungroup"), editor.ungroup, "mdi6.ungroup", "Ctrl+Shift+G")
        self.open = make(_("Open the group"), lambda: editor.open(editor.selected[0]), "mdi6.arrow-expand")
        self.leave = make(_("Leave the group"), self._leave, "mdi6.arrow-collapse")
        self.save_group = make(_("Save the group to the palette"), editor.save_group, "mdi6.bookmark-plus-outline")
        self.zoom_in = make(_("Zoom in"), lambda: view.zoom_by(ZOOM_STEP), "mdi6.plus", Key.ZoomIn, "Ctrl+=", "+", "=")
        self.zoom_out = make(_("Zoom out"), lambda: view.zoom_by(1 / ZOOM_STEP), "mdi6.minus", Key.ZoomOut, "-")
        self.actual_size = make(_("Actual size"), lambda: view.zoom_by(1 / view.zoom), "", "Ctrl+0")
        self.fit = make(_("Fit in view"), lambda: view.fit(MIN_ZOOM), "mdi6.fit-to-screen-outline", "F")
        self.tidy = make(_("Tidy the layout"), self._tidy, "mdi6.view-week-outline", "Ctrl+L")
        self.diagram = make(_("Save the diagram…"), self._save_diagram, "mdi6.image-outline")

    def edit_menu(self) -> Menu:
        clip = [self.cut, self.copy, self.paste, self.duplicate, self.delete, self.select_all, self.copy_notation]
        build = [self.add, self.branch, self.connect_to, self.unwire, self.fix, self.freeze]
        return [*clip, None, *build, None, self.group, self.ungroup, self.open, self.leave, self.save_group]

    def view_menu(self) -> Menu:
        return [self.zoom_in, self.zoom_out, self.actual_size, self.fit, self.tidy, self.diagram]

    def context_menu(self, pointed: QPointF) -> QMenu:
        """Only the commands that apply."""
        items: Menu = [self.add, self.paste, self.select_all, self.leave, None, self.tidy, self.fit, None]
        items += [self.copy_notation, self.diagram]
        if self.sheet.chosen_wire():
            items = [self.add, self.unwire]
        elif self.editor.selected:
            items = [self.fix, self.open, self.settings, self.freeze, None, self.branch, self.connect_to, self.unwire]
            items += [None, self.group, self.ungroup, self.save_group, None, self.cut, self.copy, self.duplicate]
            items += [self.delete]
        menu = QMenu(self.view)
        for item in items:
            if item is None:
                menu.addSeparator()
            elif item.isEnabled():
                menu.addAction(item)
        self.pointed = pointed
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.destroyed.connect(self._forget_point)
        return menu

    def update_enabled(self) -> None:
        graph, units, wire = self.view.graph, self.editor.selected, self.sheet.chosen_wire()
        one = self.sheet.cards.get(units[0]) if len(units) == 1 else None
        conditions = [
            (units, [self.cut, self.copy, self.duplicate, self.group, self.freeze]),
            (units or wire, [self.delete, self.unwire]),
            (one and one.outlet, [self.branch, self.connect_to]),
            (one and one.unit in graph.groups, [self.open, self.save_group]),
            (graph.groups.keys() & units, [self.ungroup]),
            (self.editor.level, [self.leave]),
            (self.editor.fixable(), [self.fix]),
            (graph.nodes, [self.select_all, self.copy_notation, self.tidy, self.diagram]),
        ]
        for holds, actions in conditions:
            for item in actions:
                item.setEnabled(bool(holds))
        self.freeze.setChecked(self.editor.is_frozen())

    def _action(self, text: str, run: Callable[[], object], icon: str, *keys: str | Key) -> QAction:
        made = action(self, text, run, icon)
        sequences = [QKeySequence.keyBindings(key) if isinstance(key, Key) else [QKeySequence(key)] for key in keys]
        made.setShortcuts(list(dict.fromkeys(sequence for some in sequences for sequence in some)))
        made.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self.view.addAction(made)
        return made

    def _forget_point(self) -> None:
        self.pointed = None

    def _add(self) -> None:
        wire, point, level = self.sheet.chosen_wire(), self.pointed, self.editor.level
        if wire:
            point = point or wire.path().pointAtPercent(0.5)
            site = Site(level, (wire.source.x(), wire.target.y()), wire.shared_links())
            Picker(self.view, point, lambda _graph, _piece: site, "input", "output")
        elif point:
            self.add_at(point)
        else:
            Picker(self.view, self.sheet.area_of(self.editor.selected).bottomRight() or self.view.seen().center())

    def add_at(self, point: QPointF) -> None:
        Picker(self.view, point, self._near(point))

    def _branch(self) -> None:
        card, level = self.sheet.cards[self.editor.selected[0]], self.editor.level
        if source := card.outlet:
            point = card.pos() + OUT_PORT
            Picker(self.view, point, lambda graph, piece: subgraphs.branch_site(graph, level, piece, source), "input")

    def _near(self, point: QPointF) -> Placing:
        return lambda graph, piece: subgraphs.free_site(
            graph, self.editor.level, piece, (round(point.x()), round(point.y()))
        )

    def _disconnect(self) -> None:
        """Cuts the chosen wire, or the wires between the selected cards, or all those of a single card."""
        ends_needed = min(len(self.editor.selected), 2)
        wires = [wire for wire in self.sheet.wires.values() if wire.source.chosen + wire.target.chosen == ends_needed]
        chosen = self.sheet.chosen_wire()
        links = [link for wire in ([chosen] if chosen else wires) for link in wire.links]
        self.editor.commit(edits.disconnect(self.view.graph, links), _("Disconnect"))

    def _delete(self) -> None:
        if self.sheet.chosen_wire():
            self._disconnect()
            return
        nodes = nodes_in(self.view.graph, self.editor.selected)
        before = [card.unit for card in self.sheet.units().values() if card.outlet in self.view.graph.sources(nodes[0])]
        self.editor.delete()
        self.editor.document.set_selection(before[:1])

    def _selection(self) -> Graph:
        return subgraphs.cut_out(self.view.graph, self.editor.selected)

    def _copy(self) -> None:
        self._clipboard.copy(self._selection())

    def _cut(self) -> None:
        self._copy()
        self.editor.delete()

    def _paste(self) -> None:
        """A whole network from elsewhere replaces this one. Anything else is added loose, in a free place."""
        with self.editor.document.explaining():
            piece = self._clipboard.paste()
            if subgraphs.is_network(piece) and piece.nodes.keys().isdisjoint(self.view.graph.nodes):
                self.editor.replace_network(piece, _("Paste"))
            else:
                self._add_loose(piece, _("Paste"))

    def _duplicate(self) -> None:
        with self.editor.document.explaining():
            self._add_loose(self._selection(), _("Duplicate"))

    def _add_loose(self, piece: Graph, text: str) -> None:
        beside = self.sheet.area_of(self.editor.selected or self.sheet.units())
        self.editor.add_piece(piece, text, self._near(self.pointed or beside.topLeft()))

    def _select_all(self) -> None:
        self.editor.document.set_selection(self.sheet.units())

    def _notation(self) -> None:
        QGuiApplication.clipboard().setText(write_notation(self.view.graph))
        self.editor.document.tell(_("The network's notation is on the clipboard."))

    def _leave(self) -> None:
        if level := self.editor.level:
            self.editor.open(level_of(self.view.graph, level))

    def _tidy(self) -> None:
        self.editor.commit(tidy_level(self.view.graph, self.editor.level), _("Tidy the layout"))
        self.view.fit()

    def _save_diagram(self) -> None:
        if path := file_dialogs.ask_save(self.view, _("Save the diagram"), "network.png", PICTURES):
            with self.editor.document.explaining():
                save_diagram(path, facts_of(self.editor), self.editor.level)
                self.editor.document.tell(_("Saved the diagram as {name}.").format(name=path.name))
