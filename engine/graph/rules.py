"""Which wires and graphs are legal. Dragging, pasting, the notation and every loaded file ask here."""

import math
from collections.abc import Iterable

from engine.errors import UserError
from engine.graph.graph import Graph
from engine.language import _

MAX_BLOCKS = 500
MAX_LINKS = 2_000
MAX_GROUPS = 200
MAX_NESTING = 16
MAX_NAME = 80
MAX_COORDINATE = 1e7


def link_refusal(graph: Graph, source: str, target: str) -> str | None:
    """Why a wire from `source` to `target` cannot be added, or None if it can."""
    if reason := _port_refusal(graph, source, target, graph.sources(target)):
        return reason
    if source in downstream(graph, [target]):
        return _("This wire would close a loop. Values flow one way, from Input to Output.")
    return None


def downstream(graph: Graph, starts: Iterable[str]) -> set[str]:
    """The given nodes and all that they feed, directly or not."""
    targets: dict[str, list[str]] = {}
    for link in graph.links:
        targets.setdefault(link.source, []).append(link.target)
    reached = set(starts)
    pending = list(reached)
    while pending:
        found = set(targets.get(pending.pop(), ())) - reached
        reached |= found
        pending += found
    return reached


def validate_graph(graph: Graph) -> None:
    """Raise `UserError` unless the canvas could have made this graph. It may still be unfinished."""
    require_block_count(len(graph.nodes))
    if len(graph.links) > MAX_LINKS:
        raise UserError(_("A network may have at most {limit:,} wires. Remove some.").format(limit=MAX_LINKS))
    if len(graph.groups) > MAX_GROUPS:
        raise UserError(_("A network may have at most {limit:,} groups. Take some apart.").format(limit=MAX_GROUPS))
    _validate_groups(graph)
    _validate_links(graph)
    positions = [node.position for node in graph.nodes.values()] + [group.position for group in graph.groups.values()]
    if not all(math.isfinite(value) and abs(value) <= MAX_COORDINATE for point in positions for value in point):
        raise UserError(_("A block lies outside the canvas. Move it closer to the others."))


def require_block_count(count: int) -> None:
    if count > MAX_BLOCKS:
        raise UserError(_("A network may have at most {limit:,} blocks. Remove some.").format(limit=MAX_BLOCKS))


def require_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        message = _("Groups and branches may be nested at most {limit} deep. Take some apart.")
        raise UserError(message.format(limit=MAX_NESTING))


def _port_refusal(graph: Graph, source: str, target: str, arriving: list[str]) -> str | None:
    block = graph.nodes[target].block
    if source == target:
        return _("A block cannot feed itself.")
    if graph.nodes[source].block.role == "output":
        return _("Nothing can follow Output.")
    if block.role == "input":
        return _("Nothing can lead into Input.")
    if source in arriving:
        return _("Two blocks can be joined by one wire only.")
    if arriving and not block.merges:
        return _("{block} takes one wire. Join the branches with a merge block.").format(block=block.name)
    return None


def _validate_links(graph: Graph) -> None:
    arriving: dict[str, list[str]] = {key: [] for key in graph.nodes}
    for link in graph.links:
        if link.source not in arriving or link.target not in arriving:
            raise UserError(_("The network is damaged: a wire leads to a missing block. Open another copy."))
        if reason := _port_refusal(graph, link.source, link.target, arriving[link.target]):
            raise UserError(reason)
        arriving[link.target].append(link.source)
    place = {key: index for index, key in enumerate(graph.in_order())}
    if any(place[link.source] > place[link.target] for link in graph.links):
        raise UserError(_("The wires form a loop. Values flow one way, from Input to Output."))


def _validate_groups(graph: Graph) -> None:
    damaged = UserError(_("The network is damaged: its groups do not match its blocks. Open another copy."))
    used = set()
    for node in graph.nodes.values():
        group, depth = node.group, 0
        while group is not None:
            if group not in graph.groups or group in graph.nodes:
                raise damaged
            used.add(group)
            group, depth = graph.groups[group].parent, depth + 1
            require_nesting(depth)
    if len(used) < len(graph.groups):
        raise damaged
    if any(len(group.name) > MAX_NAME for group in graph.groups.values()):
        raise UserError(_("A group's name may have at most {limit} letters. Shorten it.").format(limit=MAX_NAME))
