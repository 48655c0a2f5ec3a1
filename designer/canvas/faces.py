"""The words and marks on each card."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from designer.document.graph_editor import GraphEditor
from designer.document.palette_items import GROUP_ICON, TRAINED_ICON
from engine.blocks.base import Role, shape_text
from engine.blocks.input import Input
from engine.data.choices import Task
from engine.forecast.steps import steps_text
from engine.graph.levels import name_of
from engine.graph.shapes import CheckedNode, Network
from engine.language import _, ngettext

if TYPE_CHECKING:
    from engine.encoders.schema import Schema

_FROZEN, _LOCKED = "mdi6.snowflake", "mdi6.lock-outline"


@dataclass(frozen=True)
class Face:
    """A terminal stands, inside a group, for a block outside it. `faulty` is the node that has the `fault`."""

    title: str
    icon: str
    role: Role
    line: str
    note: str = ""
    weights: str = ""
    marks: tuple[str, ...] = ()
    fault: str = ""
    fix: str = ""
    faulty: str | None = None
    help: str = ""
    kind: Literal["block", "group", "terminal"] = "block"

    def calm(self) -> Face:
        """Without the fault that a block has until it is wired."""
        return replace(self, fault="", fix="", faulty=None)

    def spoken(self) -> str:
        """Everything on the card, for screen readers and tooltips."""
        parts = [self.title, self.line, self.note, self.weights, _("frozen") if _FROZEN in self.marks else ""]
        return " · ".join(part for part in parts if part) + (f"\n{self.fault}" if self.fault else "")


@dataclass(frozen=True)
class Facts:
    """What the cards tell. `trained` holds the nodes that start from trained weights."""

    network: Network
    schema: Schema | None = None
    data_name: str = ""
    trained: Collection[str] = ()

    def faces(self, members: Mapping[str, list[str]]) -> dict[str, Face]:
        """Of each block and group on a level. `members` has the nodes that each stands for."""
        groups = self.network.graph.groups
        return {
            unit: self.group_face(unit, nodes) if unit in groups else self.block_face(unit)
            for unit, nodes in members.items()
        }

    def block_face(self, key: str) -> Face:
        node = self.network.nodes[key]
        block = node.block
        line, note = block.summary(), _shape_note(node)
        if isinstance(block, Input):
            line, note = self._input_line(key), ", ".join(block.columns) or self.data_name
        elif block.role == "output":
            line, note = self._output_line(), block.summary() if self.schema else ""
        return Face(
            block.name,
            block.icon,
            block.role,
            line or _plain_line(node),
            note,
            weights_text(node.parameter_count),
            self._marks([key]),
            fault=node.fault.message if node.fault else "",
            fix=node.fault.fix.label if node.fault and node.fault.fix else "",
            faulty=key if node.fault else None,
            help=_(block.help),
        )

    def group_face(self, key: str, members: list[str]) -> Face:
        nodes = [self.network.nodes[member] for member in members]
        faulty = next((member for member, node in zip(members, nodes, strict=True) if node.fault), None)
        culprit = self.block_face(faulty) if faulty else None
        return Face(
            name_of(self.network.graph, key),
            GROUP_ICON,
            "hidden",
            blocks_text(len(nodes)),
            _shape_note(nodes[-1]),
            weights_text(sum(node.parameter_count for node in nodes)),
            self._marks(members),
            fault=f"{culprit.title}: {culprit.fault}" if culprit else "",
            fix=culprit.fix if culprit else "",
            faulty=faulty,
            help=_("Double-click to open this group."),
            kind="group",
        )

    def terminal_face(self, key: str, feeds: bool) -> Face:
        node = self.network.nodes[key]
        line = _("Comes from outside") if feeds else _("Follows outside")
        note = _shape_note(node) if feeds else ""
        return Face(node.block.name, node.block.icon, node.block.role, line, note, kind="terminal")

    def _marks(self, keys: list[str]) -> tuple[str, ...]:
        nodes = [self.network.graph.nodes[key] for key in keys]
        marks = {
            _FROZEN: all(node.frozen for node in nodes),
            TRAINED_ICON: any(key in self.trained for key in keys),
            _LOCKED: any(node.locked for node in nodes),
        }
        return tuple(mark for mark, shown in marks.items() if shown)

    def _input_line(self, key: str) -> str:
        node = self.network.nodes[key]
        taken = dict(zip(self.network.inputs, self.schema.input_blocks if self.schema else (), strict=False)).get(key)
        if self.schema is None or taken is None or node.shape is None:
            return node.block.summary() or _("Waiting for data")
        if history := self.schema.history:
            return _("Past: {steps}").format(steps=steps_text(history.format.step, history.window.length))
        count = node.shape[0]
        result = ngettext("{count:,} feature", "{count:,} features", count).format(count=count)
        result = result if len(node.shape) == 1 else shape_text(node.shape)
        if taken.encoders[0] is self.schema.media:
            return _("Files → {shape}").format(shape=result)
        if all(encoder.name in self.schema.text_names for encoder in taken.encoders):
            words = ngettext("Text → {count:,} word", "Text → {count:,} words", count)
            terms = ngettext("Text → {count:,} term", "Text → {count:,} terms", count)
            return (words if taken.shape else terms).format(count=count)
        columns = len(taken.encoders)
        text = ngettext("{count:,} column → {result}", "{count:,} columns → {result}", columns)
        return text.format(count=columns, result=result)

    def _output_line(self) -> str:
        if self.schema is None:
            return _("Waiting for a target")
        if self.schema.task is Task.AUTOENCODER:
            return _("Fills in hidden cells") if self.schema.mask_groups else _("Rebuilds the input")
        if history := self.schema.history:
            return _("Ahead: {steps}").format(steps=steps_text(history.format.step, history.window.horizon))
        count = len(self.schema.classes or self.schema.targets)
        if self.schema.classes:
            text = ngettext("{count} class · {target}", "{count} classes · {target}", count)
        else:
            text = ngettext("{count} number · {target}", "{count} numbers · {target}", count)
        return text.format(count=count, target=", ".join(self.schema.target_names))


def facts_of(editor: GraphEditor) -> Facts:
    document = editor.document
    shaped = document.plan or document.model
    data_name = document.table.name if document.table else ""
    return Facts(document.network, shaped.schema if shaped else None, data_name, editor.trained)


def blocks_text(count: int) -> str:
    return ngettext("{count} block", "{count} blocks", count).format(count=count)


def weights_text(count: int) -> str:
    return ngettext("{count:,} weight", "{count:,} weights", count).format(count=count) if count else ""


def _plain_line(node: CheckedNode) -> str:
    """For a block that has no settings to show."""
    if node.block.merges:
        count = len(node.sources)
        return ngettext("{count} branch", "{count} branches", count).format(count=count)
    return _("Takes {shape}").format(shape=shape_text(node.inputs[0])) if node.inputs else _(node.block.family)


def _shape_note(node: CheckedNode) -> str:
    return f"→ {shape_text(node.shape)}" if node.shape else ""
