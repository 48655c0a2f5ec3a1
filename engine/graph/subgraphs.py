"""Small graphs on their way into a larger one: a palette block, a copy, a saved group or a feature extractor."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from engine.blocks.base import Block, Role
from engine.errors import UserError
from engine.graph.edits import connect, keep_only, make_group, move_to_level, splice
from engine.graph.graph import Graph, Link, Node, new_id
from engine.graph.layout import CARD_HEIGHT, CARD_WIDTH, COLUMN, free_spot, make_room, tidy
from engine.graph.levels import Level, Point, entries, exits, lineage, nodes_in, placed, position_of, shown_as, units_on
from engine.graph.rules import downstream
from engine.graph.shapes import Network
from engine.language import _


@dataclass(frozen=True)
class Site:
    """Where a piece goes: onto the wires `links`, or wired from the node `after` and to the nodes `before`."""

    level: Level
    position: Point
    links: tuple[Link, ...] = ()
    after: str | None = None
    before: tuple[str, ...] = ()


def single(block: Block) -> Graph:
    return Graph({new_id(): Node(block)})


def cut_out(graph: Graph, units: Collection[str]) -> Graph:
    """A copy of some units of one level, as a graph of their own."""
    piece = move_to_level(graph, units, None)
    return keep_only(piece, set(nodes_in(piece, units)))


def renewed(graph: Graph, ids: Iterable[str] | None = None) -> Graph:
    """The same graph with new ids for all its nodes and groups, or for just those among `ids`."""
    return renamed(graph, {key: new_id() for key in (graph.nodes | graph.groups if ids is None else ids)})


def renamed(graph: Graph, new: Mapping[str, str]) -> Graph:
    def level(key: Level) -> Level:
        return key and new.get(key, key)

    return Graph(
        {new.get(key, key): replace(node, group=level(node.group)) for key, node in graph.nodes.items()},
        tuple(Link(new.get(link.source, link.source), new.get(link.target, link.target)) for link in graph.links),
        {new.get(key, key): replace(group, parent=level(group.parent)) for key, group in graph.groups.items()},
    )


def is_network(piece: Graph) -> bool:
    return bool(piece.with_role("input") and piece.with_role("output"))


def fitted_to(graph: Graph, piece: Graph) -> Graph:
    """The piece without a second Output, and with none of the graph's ids. Only an Input on its own is added."""
    roles: list[Role] = ["output", "input"] if len(piece.nodes) > 1 else ["output"]
    spare = {key for role in roles if graph.with_role(role) for key in piece.with_role(role)}
    if spare and len(spare) == len(piece.nodes):
        message = _("The network already has its {block} block, and can have only one.")
        raise UserError(message.format(block=piece.nodes[min(spare)].block.name))
    piece = keep_only(piece, piece.nodes.keys() - spare)
    return piece if (piece.nodes | piece.groups).keys().isdisjoint(graph.nodes | graph.groups) else renewed(piece)


def put(graph: Graph, piece: Graph, site: Site) -> Graph:
    """Add a piece that `fitted_to` has prepared, with its top left corner at the site."""
    positions = {unit: position_of(piece, unit) for unit in units_on(piece, None)}
    (left, top), _size = _bounds(piece)
    x, y = site.position
    piece = placed(piece, {unit: (at[0] - left + x, at[1] - top + y) for unit, at in positions.items()})
    piece = move_to_level(piece, positions, site.level)
    graph = Graph(graph.nodes | piece.nodes, graph.links + piece.links, graph.groups | piece.groups)
    return attach(graph, list(positions), site)


def attach(graph: Graph, units: list[str], site: Site) -> Graph:
    """Wire loose units as the site says, and push aside the cards that they crowd."""
    nodes = nodes_in(graph, units)
    first, last = entries(graph, nodes), exits(graph, nodes)
    if site.links:
        graph = splice(graph, site.links, nodes)
    if site.after:
        for entry in first:
            graph = connect(graph, site.after, entry)
    for target in site.before if last else ():
        graph = connect(graph, last[-1], target)
    shown = shown_as(graph, site.level)
    source = site.links[0].source if site.links else site.after
    if source in shown and position_of(graph, shown[source])[0] - COLUMN / 2 < site.position[0]:
        graph = make_room(graph, shown[source])
    return make_room(graph, units[-1]) if site.links or site.before else graph


def next_site(graph: Graph, level: Level, piece: Graph, selected: str | None = None) -> Site:
    """Where a piece goes when no place is pointed at: after the selected unit, or else at the end of the chain."""
    shown = shown_as(graph, level)
    if not shown:
        return Site(level, (0.0, 0.0))
    nodes = [node for node, unit in shown.items() if selected in (None, unit)]
    if not entries(piece, piece.nodes):
        return _site_before(graph, level, piece, shown)
    last = nodes[-1]
    outputs = [node for node in nodes if graph.nodes[node].block.role == "output"]
    if outputs:
        links = tuple(link for link in graph.links if link.target == outputs[0])
        if links and exits(piece, piece.nodes):
            return Site(level, position_of(graph, shown[outputs[0]]), links)
        return _site_beside(graph, level, piece, shown[outputs[0]], -COLUMN, before=tuple(outputs[:1]))
    if not exits(piece, piece.nodes) and (free := exits(graph, graph.in_order())) and free[-1] in shown:
        last = free[-1]
    links = tuple(link for link in graph.links if link.source == last)
    if links and exits(piece, piece.nodes):
        x, y = position_of(graph, shown[last])
        return Site(level, (x + COLUMN, y), links)
    return branch_site(graph, level, piece, last)


def branch_site(graph: Graph, level: Level, piece: Graph, source: str) -> Site:
    """A free place for a piece that `source` feeds."""
    unit = next(unit for unit in units_on(graph, level) if unit in lineage(graph, source))
    return _site_beside(graph, level, piece, unit, COLUMN, after=source)


def free_site(graph: Graph, level: Level, piece: Graph, near: Point) -> Site:
    return Site(level, free_spot(graph, level, near, _bounds(piece)[1]))


def _site_before(graph: Graph, level: Level, piece: Graph, shown: dict[str, str]) -> Site:
    waiting = [node for node in entries(graph, graph.in_order()) if node in shown][:1]
    unit = shown[waiting[0] if waiting else next(iter(shown))]
    return _site_beside(graph, level, piece, unit, -COLUMN, before=tuple(waiting))


def _site_beside(
    graph: Graph,
    level: Level,
    piece: Graph,
    unit: str,
    dx: float,
    after: str | None = None,
    before: tuple[str, ...] = (),
) -> Site:
    x, y = position_of(graph, unit)
    return Site(level, free_site(graph, level, piece, (x + dx, y)).position, after=after, before=before)


def _bounds(piece: Graph) -> tuple[Point, Point]:
    """The top left corner and the size."""
    xs, ys = zip(*(position_of(piece, unit) for unit in units_on(piece, None)), strict=True)
    return (min(xs), min(ys)), (max(xs) - min(xs) + CARD_WIDTH, max(ys) - min(ys) + CARD_HEIGHT)


def cut_points(network: Network) -> list[str]:
    """The hidden nodes at which an extractor may end, deepest first: each with weights, and the last one."""
    hidden = [key for key, node in network.nodes.items() if node.block.role == "hidden"]
    learned = [key for key in hidden if network.nodes[key].parameters]
    # A group has one way in, so it cannot stand for the branches of several Inputs.
    return list(dict.fromkeys([hidden[-1], *reversed(learned)])) if learned and len(network.inputs) == 1 else []


def extractor(network: Network, last: str, name: str) -> Graph:
    """All that leads from Input to `last`. Nodes keep their ids, by which they find their weights."""
    graph = network.graph
    upstream = downstream(replace(graph, links=tuple(Link(link.target, link.source) for link in graph.links)), [last])
    # Automatic sizes are written out, since other data would give them other values than the weights have.
    nodes = {key: replace(node, block=network.nodes[key].block, frozen=True) for key, node in graph.nodes.items()}
    piece = keep_only(replace(graph, nodes=nodes), upstream - set(graph.with_role("input")))
    return tidy(make_group(piece, units_on(piece, None), name)[0])
