"""A network as plain data: a flat graph of blocks without loops, whose nodes name the group that they are in."""

import secrets
from typing import TYPE_CHECKING

import msgspec

from engine.blocks.base import Block, Role
from engine.blocks.unknown import Unknown

if TYPE_CHECKING:
    AnyBlock = Block
else:
    from engine.blocks.registry import AnyBlock


class Node(msgspec.Struct, frozen=True):
    block: AnyBlock | Unknown
    position: tuple[float, float] = (0.0, 0.0)
    group: str | None = None
    frozen: bool = False
    locked: tuple[str, ...] = ()
    """The settings that a search leaves alone."""
    pretrained: str = ""
    """The published network and layer whose weights it starts from, as "network/layer"."""


class Link(msgspec.Struct, frozen=True, array_like=True):
    source: str
    target: str


class Group(msgspec.Struct, frozen=True):
    name: str
    position: tuple[float, float] = (0.0, 0.0)
    parent: str | None = None


class Graph(msgspec.Struct, frozen=True):
    """Never changed in place: an edit makes a new graph. A merge takes its inputs in the order of `links`."""

    nodes: dict[str, Node] = {}
    links: tuple[Link, ...] = ()
    groups: dict[str, Group] = {}

    def sources(self, node: str) -> list[str]:
        return [link.source for link in self.links if link.target == node]

    def targets(self, node: str) -> list[str]:
        return [link.target for link in self.links if link.source == node]

    def with_role(self, role: Role) -> list[str]:
        return [key for key, node in self.nodes.items() if node.block.role == role]

    def inputs(self) -> list[str]:
        """The Input blocks, in the order in which a schema and a context list them."""
        return [key for key in self.in_order() if self.nodes[key].block.role == "input"]

    def in_order(self) -> list[str]:
        """Every node, after its sources. For a whole network the order depends on its wiring alone, not on ids."""
        sources: dict[str, list[str]] = {key: [] for key in self.nodes}
        for link in self.links:
            sources[link.target].append(link.source)
        order: dict[str, None] = {}
        entered = set()
        pending = [*reversed(self.nodes), *self.with_role("output")]
        while pending:
            if pending[-1] in entered:
                order.setdefault(pending.pop())
            else:
                entered.add(pending[-1])
                pending += [key for key in reversed(sources[pending[-1]]) if key not in entered]
        return list(order)

    def design(self) -> list[tuple[Block, bool, str, tuple[int, ...]]]:
        """All that decides what trains, without ids, names or positions: equal designs train alike."""
        place = {key: index for index, key in enumerate(self.in_order())}
        return [
            (node.block, node.frozen, node.pretrained, tuple(place[source] for source in self.sources(key)))
            for key, node in zip(place, map(self.nodes.__getitem__, place), strict=True)
        ]


def new_id() -> str:
    """Unique across documents, so that a trained block finds its weights wherever it is dropped."""
    return secrets.token_hex(6)


def part_id(composite: str, part: str) -> str:
    """The id that a part gets when its composite block is opened as a group."""
    return f"{composite}.{part}"
