"""One block, one group, or several of them: what it is, what is wrong, and what can be changed."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QListWidget, QListWidgetItem, QMenu, QWidget

from designer.document.graph_editor import GraphEditor
from designer.document.palette_items import GROUP_ICON
from designer.look.theme import TINY
from designer.widgets.buttons import button, tool_button
from designer.widgets.labels import ElidedLabel, IconLabel, label, tooltip
from designer.widgets.layouts import column, holding, row
from designer.widgets.notices import Banner
from designer.widgets.settings_form import SettingsForm
from engine.blocks.base import Block, shape_text
from engine.blocks.composite import Composite
from engine.blocks.input import Input
from engine.graph import edits
from engine.graph.edits import rename_group
from engine.graph.levels import name_of, nodes_in
from engine.graph.rules import MAX_NAME
from engine.graph.shapes import CheckedNode
from engine.language import _, ngettext
from engine.readers.cells.cell_format import Kind
from engine.settings import settings_of

PICKER_HEIGHT = 160


class ColumnPicker(QWidget):
    """Ticks for the columns that one of several Inputs takes."""

    edited = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.list = QListWidget()
        self.list.setAccessibleName(_("Columns"))
        self.list.setMaximumHeight(PICKER_HEIGHT)
        self.list.itemChanged.connect(lambda: self.edited.emit(self._ticked()))
        hint = label(_("Tick its columns. With none ticked, it takes the remaining ones."), role="muted", wrap=True)
        self.setLayout(column(hint, self.list, gap=TINY))

    def show_columns(self, available: Sequence[str], chosen: Sequence[str]) -> None:
        names = list(dict.fromkeys([*available, *chosen]))
        with QSignalBlocker(self.list):
            if names != [item.text() for item in self._items()]:
                self.list.clear()
                self.list.addItems(names)
            for item in self._items():
                item.setCheckState(Qt.CheckState.Checked if item.text() in chosen else Qt.CheckState.Unchecked)

    def _items(self) -> list[QListWidgetItem]:
        return [self.list.item(place) for place in range(self.list.count())]

    def _ticked(self) -> tuple[str, ...]:
        return tuple(item.text() for item in self._items() if item.checkState() is Qt.CheckState.Checked)


class SelectionPage(QWidget):
    def __init__(self, editor: GraphEditor) -> None:
        super().__init__()
        self.editor = editor
        self._unit = ""
        """The unit that the fields belong to. They may report an edit just after the selection has moved on."""
        self._faulty: str | None = None
        self.picture, self.title = IconLabel(GROUP_ICON), ElidedLabel(role="heading")
        self.locks = tool_button("mdi6.lock-open-variant-outline", _("Lock settings against a search"), self._ask_locks)
        self.help = label(role="muted", wrap=True)
        self.fault = Banner()
        self.fix = button("", lambda: editor.fix(self._faulty), "mdi6.auto-fix", primary=True)
        self.form = SettingsForm()
        self.form.edited.connect(self._change_block)
        self.name = QLineEdit(maxLength=MAX_NAME, placeholderText=_("Name"))
        self.name.setAccessibleName(_("Group name"))
        self.name.editingFinished.connect(self._rename)
        self.frozen = QCheckBox(_("Frozen"))
        self.frozen.setToolTip(tooltip(_("Training leaves the weights of frozen blocks as they are.")))
        self.frozen.clicked.connect(editor.freeze)
        self.facts = label(role="muted", wrap=True)
        self.make_group = button(_("Make a group"), editor.group, GROUP_ICON)
        open_group = button(_("Open"), lambda: editor.open(self._unit), "mdi6.arrow-expand")
        ungroup = button(_("Ungroup"), editor.ungroup, "mdi6.ungroup")
        save = button(_("Save to the palette"), editor.save_group, "mdi6.bookmark-plus-outline")
        self.group_buttons = holding(column(open_group, ungroup, save, gap=TINY))
        self.open_parts = button(_("Open as a group"), lambda: editor.open_composite(self._unit), "mdi6.arrow-expand")
        self.columns = ColumnPicker()
        self.columns.edited.connect(self._change_columns)

        heading = row(self.picture, self.title, self.locks, grow=self.title)
        fields = (
            self.name,
            self.columns,
            self.form,
            self.frozen,
            self.facts,
            self.open_parts,
            self.make_group,
            self.group_buttons,
        )
        self.setLayout(column(heading, self.fault, self.fix, self.help, *fields))

    def show_units(self, units: list[str]) -> None:
        network = self.editor.document.network
        graph = network.graph
        unit = units[0] if len(units) == 1 else ""
        nodes = {key: network.nodes[key] for key in nodes_in(graph, units)}
        node = graph.nodes.get(unit)
        if unit != self._unit:
            self._forget_typing()
        if not self.name.isModified():
            self.name.setText(graph.groups[unit].name if unit in graph.groups else "")
        self._unit = unit
        count = ngettext("{count} block", "{count} blocks", len(nodes)).format(count=len(nodes))
        self.title.setText(name_of(graph, unit) if unit else count)
        self.picture.set_icon(node.block.icon if node else GROUP_ICON)
        self.help.setText(_(node.block.help) if node else "")
        has_settings = bool(node and settings_of(type(node.block)))
        if node:
            self.form.show_values(node.block, nodes[unit].block)
        block, dataset = node.block if node else None, self.editor.document.dataset
        picks = isinstance(block, Input) and (len(network.inputs) > 1 or bool(block.columns))
        if picks and isinstance(block, Input):
            self.columns.show_columns(dataset.inputs if dataset else (), block.columns)
        self.frozen.setChecked(self.editor.is_frozen())
        self.facts.setText("\n".join(self._facts(nodes)))
        self._show_fault(nodes, named=node is None)
        shown: dict[QWidget, bool] = {
            self.help: node is not None,
            self.columns: picks,
            self.open_parts: isinstance(block, Composite) and bool(nodes[unit].inputs and nodes[unit].shape),
            self.form: has_settings,
            self.locks: has_settings and nodes[unit].block.role == "hidden",
            self.name: unit in graph.groups,
            self.group_buttons: unit in graph.groups,
            self.make_group: not unit,
            self.frozen: self.frozen.isChecked() or any(map(_may_have_weights, nodes.values())),
        }
        for widget, visible in shown.items():
            widget.setVisible(visible)

    def focus_first(self) -> None:
        fields = [self.name, *(self.form.editors.values() if self.form.isVisible() else ()), self.frozen]
        if field := next((field for field in fields if field.isVisible() or field.parent() is self.form), None):
            field.show()  # The form's new fields would only appear with the next event.
            field.setFocus(Qt.FocusReason.TabFocusReason)

    def _forget_typing(self) -> None:
        self.form.refusal.hide()
        for field in self.findChildren(QLineEdit):
            field.setModified(False)

    def _facts(self, nodes: dict[str, CheckedNode]) -> list[str]:
        checked = list(nodes.values())
        lines = []
        if checked[0].inputs and checked[0].block.role != "input":
            lines.append(_("Takes: {shape}").format(shape=", ".join(map(shape_text, checked[0].inputs))))
        if checked[-1].shape:
            lines.append(_("Gives: {shape}").format(shape=shape_text(checked[-1].shape)))
        lines += self._texts_made()
        if count := sum(node.parameter_count for node in checked):
            lines.append(_("Weights: {count:,}").format(count=count))
            if not self.editor.trained.isdisjoint(nodes):
                lines.append(_("Starts from trained weights."))
            elif self.frozen.isChecked():
                lines.append(_("It has no trained weights, so it keeps random ones."))
        if node := self.editor.document.graph.nodes.get(self._unit):
            titles = [_(setting.title) for setting in settings_of(type(node.block)) if setting.name in node.locked]
            lines += [_("A search keeps: {settings}").format(settings=", ".join(titles))] if titles else []
        return lines

    def _texts_made(self) -> list[str]:
        """What an Input makes of each of its text columns."""
        document = self.editor.document
        shaped = document.plan or document.model
        taken = dict(zip(document.network.inputs, shaped.schema.input_blocks if shaped else (), strict=False))
        encoders = taken[self._unit].encoders if self._unit in taken else ()
        message = _("From the text in {name}: {terms}.")
        return [message.format(name=own.name, terms=own.summary()) for own in encoders if own.kind is Kind.TEXT]

    def _show_fault(self, nodes: dict[str, CheckedNode], named: bool) -> None:
        self._faulty = next((key for key, node in nodes.items() if node.fault), None)
        node = nodes[self._faulty] if self._faulty else None
        fault = node.fault if node else None
        message = fault.message if fault else ""
        self.fault.say(f"{node.block.name}: {message}" if node and named else message, "warning")
        self.fix.setVisible(bool(fault and fault.fix))
        if fault and fault.fix:
            self.fix.setText(fault.fix.label)
            self.fix.setAccessibleName(fault.fix.label)

    def _change_block(self, block: Block, title: str) -> None:
        graph = self.editor.document.graph
        if self._unit in graph.nodes:
            self.editor.commit(edits.set_block(graph, self._unit, block), _("Change {setting}").format(setting=title))

    def _change_columns(self, columns: tuple[str, ...]) -> None:
        if node := self.editor.document.graph.nodes.get(self._unit):
            self._change_block(replace(node.block, columns=columns), _("Columns"))

    def _rename(self) -> None:
        graph = self.editor.document.graph
        if self._unit in graph.groups and self.name.isModified():
            self.name.setModified(False)
            self.editor.commit(rename_group(graph, self._unit, self.name.text()), _("Rename the group"))

    def _ask_locks(self) -> None:
        node = self.editor.document.graph.nodes[self._unit]
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction(_("A search must keep:")).setEnabled(False)
        for setting in settings_of(type(node.block)):
            item = menu.addAction(_(setting.title), partial(self._toggle_lock, setting.name))
            item.setCheckable(True)
            item.setChecked(setting.name in node.locked)
        menu.popup(self.locks.mapToGlobal(self.locks.rect().bottomLeft()))

    def _toggle_lock(self, name: str) -> None:
        graph = self.editor.document.graph
        locked = tuple(sorted({name} ^ set(graph.nodes[self._unit].locked)))
        self.editor.commit(edits.change_nodes(graph, [self._unit], locked=locked), _("Change a lock"))


def _may_have_weights(node: CheckedNode) -> bool:
    known = bool(node.inputs and node.shape)
    return bool(node.parameters) or not (known or node.block.role == "input")
