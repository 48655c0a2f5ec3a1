"""Everything that can be added to the canvas: blocks, saved groups, parts of trained models, and whole networks."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from designer.document.preferences import preferences
from engine.blocks.base import Block, Role, shape_text
from engine.blocks.registry import BLOCKS
from engine.data.choices import Task
from engine.graph.graph import Graph
from engine.graph.notation import parse_notation
from engine.graph.subgraphs import cut_points, extractor, single
from engine.graph.templates import TEMPLATES
from engine.language import N_, _
from engine.pretrained.catalogue import NETWORKS
from engine.training.transfer import pretrained_starter

if TYPE_CHECKING:
    from engine.data.dataset import Dataset
    from engine.model import Model

SAVED = N_("My groups")
GROUP_ICON = "mdi6.select-group"
TRAINED_ICON = "mdi6.school-outline"


@dataclass(frozen=True, eq=False)
class PaletteItem:
    """`make` gives a new piece each time. `role` is None for a whole network, and `model` holds a piece's weights."""

    name: str
    section: str
    icon: str
    help: str
    make: Callable[[], Graph]
    role: Role | None = "hidden"
    model: Model | None = None
    task: Task | None = None


def block_items() -> list[PaletteItem]:
    palette_items = [
        PaletteItem(name, kind.family, kind.icon, _(kind.help), partial(_new_block, kind), kind.role)
        for name, kind in BLOCKS.items()
    ]
    families = list(dict.fromkeys(palette_item.section for palette_item in palette_items))
    return sorted(palette_items, key=lambda palette_item: families.index(palette_item.section))


def template_items(dataset: Dataset | None) -> list[PaletteItem]:
    return [
        PaletteItem(_(t.name), N_("Networks"), t.icon, _(t.help), partial(t.graph, dataset), None, task=t.task)
        for t in TEMPLATES
    ]


def pretrained_items(dataset: Dataset | None) -> list[PaletteItem]:
    """Each is a whole network round the pretrained one, since that decides how Input prepares the data."""
    palette_items = []
    for network in NETWORKS.values():
        facts = _("{size}, licence: {licence}.").format(size=network.size_text, licence=network.licence)
        about, make = f"{_(network.help)} {facts}", partial(pretrained_starter, dataset, network)
        palette_items.append(PaletteItem(network.title, N_("Pretrained networks"), TRAINED_ICON, about, make, None))
    return palette_items


def saved_items() -> list[PaletteItem]:
    return [
        PaletteItem(name, SAVED, GROUP_ICON, text, partial(parse_notation, text))
        for name, text in saved_groups().items()
    ]


def trained_items(model: Model, name: str) -> list[PaletteItem]:
    """One for each place at which the model can be cut, the deepest first."""
    palette_items = []
    for last in cut_points(model.network):
        node = model.network.nodes[last]
        words = {"block": node.block.name, "shape": shape_text(node.shape or ()), "model": name}
        title = _("Up to {block} ({shape})").format(**words)
        about = _("The trained blocks of {model} up to {block}, frozen, as a feature extractor. Wire it from Input.")
        make = partial(extractor, model.network, last, _("Features"))
        palette_items.append(
            PaletteItem(title, N_("Trained blocks"), TRAINED_ICON, about.format(**words), make, model=model)
        )
    return palette_items


def saved_groups() -> dict[str, str]:
    """Each group's notation by its name. They belong to the user, not to a project."""
    saved = preferences().value("groups", {})
    return {name: str(text) for name, text in saved.items()} if isinstance(saved, dict) else {}


def store_groups(groups: dict[str, str]) -> None:
    preferences().setValue("groups", groups)


def _new_block(kind: type[Block]) -> Graph:
    return single(kind())
