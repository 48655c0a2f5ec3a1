"""The editing commands that the canvas, the palette and the inspector share, and the group that is open."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import QObject, QPoint, Signal

from designer.document import palette_items
from designer.document.document import Document
from designer.document.palette_items import PaletteItem
from engine.errors import UserError
from engine.graph import edits, subgraphs
from engine.graph.graph import Graph
from engine.graph.layout import kept_tidy
from engine.graph.levels import Level, level_of, lineage, name_of, nodes_in, units_on
from engine.graph.notation import write_notation
from engine.graph.rules import validate_graph
from engine.graph.subgraphs import Site
from engine.language import _

if TYPE_CHECKING:
    from engine.model import Model

Placing = Callable[[Graph, Graph], Site]
"""Chooses the site, given the graph and the piece."""


def graph_editor(document: Document) -> GraphEditor:
    return document.findChild(GraphEditor) or GraphEditor(document)


class GraphEditor(QObject):
    level_changed = Signal()
    palette_changed = Signal()
    settings_wanted = Signal()
    """The user asks to type the selection's settings."""
    canvas_wanted = Signal()
    dragged = Signal(object, QPoint)
    """An offer is held at a point of the screen; or None, when the drag is given up."""
    dropped = Signal(QPoint)

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.document = document
        self.source_model: tuple[Model, str] | None = None
        """A model from a file, with its name, whose blocks are on offer in place of the current model's."""
        self._path: list[str] = []
        document.selection_changed.connect(self._follow_selection)
        document.run_changed.connect(self.palette_changed)
        document.data_changed.connect(self.palette_changed)

    @property
    def level(self) -> Level:
        """The open group, or the nearest one round it that an undo has left."""
        return next((key for key in reversed(self._path) if key in self.document.graph.groups), None)

    @property
    def selected(self) -> list[str]:
        """The selected units of the open level, in the order of the flow."""
        chosen = set(self.document.selection)
        return [unit for unit in units_on(self.document.graph, self.level) if unit in chosen] if chosen else []

    @property
    def trained(self) -> set[str]:
        """The nodes that will start from trained weights."""
        start, nodes = self.document.start, self.document.graph.nodes
        return {key for key, node in nodes.items() if node.pretrained or (start and key in start.reusable_weights)}

    def palette_items(self) -> list[PaletteItem]:
        model, run, dataset = self.document.model, self.document.run, self.document.dataset
        source = self.source_model or (model and (model, run.name if run else _("the imported model")))
        trained = palette_items.trained_items(*source) if source else []
        templates = [*palette_items.pretrained_items(dataset), *palette_items.template_items(dataset)]
        return [*palette_items.block_items(), *palette_items.saved_items(), *trained, *templates]

    def set_source_model(self, source_model: tuple[Model, str] | None) -> None:
        self.source_model = source_model
        self.palette_changed.emit()

    def open(self, level: Level) -> None:
        """Leaving a group selects it."""
        left = [key for key in self._path if key in units_on(self.document.graph, level)]
        self._set_level(level)
        self.document.set_selection(left)

    def commit(self, graph: Graph, text: str, select: list[str] | None = None, gesture: object = None) -> None:
        with self.document.explaining():
            validate_graph(graph)
            self.document.set_graph(graph, text, gesture)
            if select is not None:
                self.document.set_selection(select)

    def restructure(self, graph: Graph, text: str, select: list[str] | None = None) -> None:
        """Commit an edit that adds cards to a chain or takes them out of it."""
        self.commit(kept_tidy(self.document.graph, graph, self.level), text, select)

    def add(self, palette_item: PaletteItem, placing: Placing | None = None) -> None:
        with self.document.explaining():
            piece = palette_item.make()
            if palette_item.role is None:
                self._use_template(palette_item, piece)
            elif palette_item.model:
                self._add_trained(palette_item.model, piece, placing)
            else:
                self.add_piece(piece, _("Add {name}").format(name=palette_item.name), placing)

    def add_piece(self, piece: Graph, text: str, placing: Placing | None = None) -> None:
        graph = self.document.graph
        piece = subgraphs.fitted_to(graph, piece)
        site = (placing or self._next_site)(graph, piece)
        (self.restructure if site.links else self.commit)(
            subgraphs.put(graph, piece, site), text, units_on(piece, None)
        )

    def replace_network(self, graph: Graph, text: str) -> None:
        if self.document.graph.nodes:
            self.document.tell(_("The network was replaced. Undo brings the old one back."))
        self.commit(graph, text, [])

    def delete(self) -> None:
        self.restructure(edits.remove(self.document.graph, self.selected), _("Delete"))

    def group(self) -> None:
        graph, key = edits.make_group(self.document.graph, self.selected)
        self.restructure(graph, _("Group"), [key])

    def ungroup(self) -> None:
        graph, freed = self.document.graph, []
        for key in graph.groups.keys() & self.selected:
            freed += units_on(graph, key)
            graph = edits.ungroup(graph, key)
        self.restructure(graph, _("Ungroup"), freed)

    def open_composite(self, key: str) -> None:
        """Show a block's parts, as a group that takes its place."""
        self.commit(edits.open_composite(self.document.network, key), _("Open as a group"), [key])
        if key in self.document.graph.groups:
            self.open(key)

    def freeze(self, frozen: bool) -> None:
        """Freezing keeps what the blocks have learned by now, not what an earlier model lent them."""
        graph, model = edits.set_frozen(self.document.graph, self.selected, frozen), self.document.model
        if frozen and model and self.document.draft.start and self.trained <= model.reusable_weights.keys():
            self._commit_with_start(graph, model, _("Freeze"))
        else:
            self.commit(graph, _("Freeze") if frozen else _("Unfreeze"))

    def is_frozen(self) -> bool:
        graph = self.document.graph
        return {graph.nodes[key].frozen for key in nodes_in(graph, self.selected)} == {True}

    def fixable(self) -> str | None:
        """The first node whose fault has a fix, in the selection or else anywhere."""
        network = self.document.network
        keys = [*nodes_in(network.graph, self.selected), *network.nodes]
        return next((key for key in keys if (fault := network.nodes[key].fault) and fault.fix), None)

    def fix(self, key: str | None) -> None:
        fault = self.document.network.nodes[key].fault if key else None
        if key and fault and fault.fix:
            self.restructure(edits.apply_fix(self.document.graph, key, fault.fix), fault.fix.label)

    def save_group(self) -> None:
        """The palette keeps the design alone, so nothing in it is frozen. No saved group is overwritten."""
        [key] = self.selected
        graph, saved = self.document.graph, palette_items.saved_groups()
        text = write_notation(edits.set_frozen(subgraphs.cut_out(graph, [key]), [key], False))
        wanted = name_of(graph, key)
        names = [wanted, *(f"{wanted} ({number})" for number in range(2, len(saved) + 2))]
        name = next(name for name in names if saved.get(name, text) == text)
        palette_items.store_groups(saved | {name: text})
        self.palette_changed.emit()
        self.document.tell(_("“{name}” is in the palette, under My groups.").format(name=name))

    def forget_group(self, name: str) -> None:
        palette_items.store_groups(
            {other: text for other, text in palette_items.saved_groups().items() if other != name}
        )
        self.palette_changed.emit()

    def _next_site(self, graph: Graph, piece: Graph) -> Site:
        selected = [unit for unit in units_on(graph, self.level) if unit in self.document.selection]
        return subgraphs.next_site(graph, self.level, piece, selected[-1] if selected else None)

    def _use_template(self, palette_item: PaletteItem, graph: Graph) -> None:
        document, text = self.document, _("Start from {name}").format(name=palette_item.name)
        document.undo_stack.beginMacro(text)
        self.replace_network(graph, text)
        if palette_item.task and document.dataset:
            document.set_data_settings(replace(document.data_settings, task=palette_item.task), text)
        document.undo_stack.endMacro()
        document.asks_to_download()

    def _add_trained(self, model: Model, piece: Graph, placing: Placing | None) -> None:
        graph = self.document.graph
        if any(graph.nodes[key].frozen for key in self.trained):
            raise UserError(_("The network already has frozen, trained blocks. Delete or unfreeze them first."))
        site = (placing or self._after_input)(graph, piece)
        fresh = subgraphs.renewed(piece)
        added = subgraphs.put(graph, fresh, site)
        # Weights are found by id. The piece takes the model's ids, so blocks that still have them must give them up.
        added = subgraphs.renewed(added, (model.graph.nodes | model.graph.groups).keys())
        added = subgraphs.renamed(added, dict(zip(fresh.nodes, piece.nodes, strict=True)))
        added = edits.change_nodes(added, added.with_role("input"), block=model.network.input.block)
        added = kept_tidy(graph, added, self.level) if site.links else added
        validate_graph(added)
        self._commit_with_start(added, model, _("Add trained blocks"))
        self.document.set_selection(units_on(fresh, None))

    def _commit_with_start(self, graph: Graph, start: Model, text: str) -> None:
        self.document.edit(dataclasses.replace(self.document.draft, graph=graph, start=start, untouched=False), text)

    def _after_input(self, graph: Graph, piece: Graph) -> Site:
        inputs = [key for key in graph.with_role("input") if graph.nodes[key].group == self.level]
        return subgraphs.next_site(graph, self.level, piece, inputs[0] if inputs else None)

    def _follow_selection(self) -> None:
        if self.document.selection:
            self._set_level(level_of(self.document.graph, self.document.selection[0]))

    def _set_level(self, level: Level) -> None:
        before, self._path = self.level, lineage(self.document.graph, level)
        if level != before:
            self.level_changed.emit()
