"""Changes to blocks, wires and groups. Each takes a graph and returns a new one."""

from collections.abc import Collection, Iterable
from typing import Any

from msgspec.structs import replace

from engine.blocks.base import Block, Fix
from engine.blocks.composite import INPUT, Composite
from engine.errors import UserError
from engine.graph.graph import Graph, Group, Link, Node, new_id, part_id
from engine.graph.layout import COLUMN, make_room, tidy_level
from engine.graph.levels import Level, entries, exits, level_of, lineage, nodes_in, placed, position_of, units_on
from engine.graph.rules import MAX_NAME, link_refusal
from engine.graph.shapes import Network
from engine.language import _


def change_nodes(graph: Graph, nodes: Iterable[str], **fields: Any) -> Graph:
    return replace(graph, nodes=graph.nodes | {key: replace(graph.nodes[key], **fields) for key in nodes})


def set_block(graph: Graph, node: str, block: Block) -> Graph:
    return change_nodes(graph, [node], block=block)


def set_frozen(graph: Graph, units: Iterable[str], frozen: bool) -> Graph:
    return change_nodes(graph, nodes_in(graph, units), frozen=frozen)


def connect(graph: Graph, source: str, target: str) -> Graph:
    """Add a wire, in place of the old one if the target takes just one. Raises `UserError` with any refusal."""
    if not graph.nodes[target].block.merges:
        graph = disconnect(graph, [link for link in graph.links if link.target == target and link.source != source])
    if reason := link_refusal(graph, source, target):
        raise UserError(reason)
    return replace(graph, links=(*graph.links, Link(source, target)))


def disconnect(graph: Graph, links: Iterable[Link]) -> Graph:
    gone = set(links)
    return replace(graph, links=tuple(link for link in graph.links if link not in gone))


def splice(graph: Graph, links: Collection[Link], nodes: Collection[str]) -> Graph:
    """Lead wires from one source through some nodes that are not yet wired to the rest. Merges keep their order."""
    first, last = entries(graph, nodes), exits(graph, nodes)
    source = next(iter(links)).source
    if last:
        rewired = (Link(last[-1], link.target) if link in links else link for link in graph.links)
        graph = replace(graph, links=tuple(rewired))
    for entry in first:
        graph = connect(graph, source, entry)
    return graph


def detach(graph: Graph, nodes: Collection[str]) -> Graph:
    """Cut the wires between these nodes and the rest, and heal the chains that ran through them."""
    cut = set(nodes)
    first_source = {link.target: link.source for link in reversed(graph.links)}
    links: dict[Link, None] = {}
    for link in graph.links:
        if link.target in cut:
            if link.source in cut:
                links[link] = None
            continue
        source: str | None = link.source
        while source is not None and source in cut:
            source = first_source.get(source)
        if source is not None:
            links[Link(source, link.target)] = None
    return replace(graph, links=tuple(links))


def remove(graph: Graph, units: Iterable[str]) -> Graph:
    """Delete blocks and groups, and heal the chains that ran through them."""
    gone = set(nodes_in(graph, units))
    return keep_only(detach(graph, gone), graph.nodes.keys() - gone)


def keep_only(graph: Graph, kept: Collection[str]) -> Graph:
    """These nodes, the wires between them and the groups round them."""
    around = {unit for key in kept for unit in lineage(graph, key)}
    return Graph(
        {key: node for key, node in graph.nodes.items() if key in kept},
        tuple(link for link in graph.links if link.source in kept and link.target in kept),
        {key: group for key, group in graph.groups.items() if key in around},
    )


def apply_fix(graph: Graph, key: str, fix: Fix) -> Graph:
    """Put the fix's block in place of the faulty one, or on each wire that leads into it."""
    node = graph.nodes[key]
    if fix.action == "replace":
        same_kind = type(fix.block) is type(node.block)
        return change_nodes(graph, [key], block=fix.block, locked=node.locked if same_kind else ())
    arriving = [link for link in graph.links if link.target == key]
    for link in arriving:
        added, source = new_id(), graph.nodes[link.source]
        beside_source = len(arriving) > 1 and source.group == node.group
        position = (source.position[0] + COLUMN, source.position[1]) if beside_source else node.position
        graph = replace(graph, nodes=graph.nodes | {added: Node(fix.block, position, node.group)})
        graph = make_room(splice(graph, [link], [added]), added)
    return graph


def make_group(graph: Graph, units: Collection[str], name: str | None = None) -> tuple[Graph, str]:
    """Put units of one level into a new group. Returns the graph and the group's id."""
    key = new_id()
    xs, ys = zip(*(position_of(graph, unit) for unit in units), strict=True)
    position = (min(xs), (min(ys) + max(ys)) / 2)
    group = Group(_unused_name(graph) if name is None else name, position, level_of(graph, next(iter(units))))
    graph = move_to_level(replace(graph, groups=graph.groups | {key: group}), units, key)
    return tidy_level(graph, key), key


def open_composite(network: Network, key: str) -> Graph:
    """Put a group of its parts in place of a composite block. The group takes the block's id."""
    graph, checked = network.graph, network.nodes[key]
    assert isinstance(checked.block, Composite)
    node, parts = graph.nodes[key], checked.block.parts(checked.inputs[0])
    ids = {name: part_id(key, name) for name in parts} | {INPUT: checked.sources[0]}
    nodes = {other: kept for other, kept in graph.nodes.items() if other != key}
    for name, part in parts.items():
        pretrained = node.pretrained and part_id(node.pretrained, name)
        nodes[ids[name]] = Node(part.block, group=key, frozen=node.frozen, pretrained=pretrained)
    last = ids[next(reversed(parts))]
    links = [Link(last, link.target) if link.source == key else link for link in graph.links if link.target != key]
    links += [Link(ids[source], ids[name]) for name, part in parts.items() for source in part.sources]
    groups = graph.groups | {key: Group(checked.block.name, node.position, node.group)}
    return tidy_level(Graph(nodes, tuple(links), groups), key)


def ungroup(graph: Graph, key: str) -> Graph:
    """Spread a group's units where it stood."""
    group = graph.groups[key]
    positions = {unit: position_of(graph, unit) for unit in units_on(graph, key)}
    xs, ys = zip(*positions.values(), strict=True)
    dx, dy = group.position[0] - min(xs), group.position[1] - (min(ys) + max(ys)) / 2
    graph = placed(graph, {unit: (x + dx, y + dy) for unit, (x, y) in positions.items()})
    graph = move_to_level(graph, positions, group.parent)
    graph = replace(graph, groups={other: kept for other, kept in graph.groups.items() if other != key})
    for unit, (x, _y) in positions.items():
        if x > max(xs) - COLUMN:
            graph = make_room(graph, unit)
    return graph


def rename_group(graph: Graph, key: str, name: str) -> Graph:
    return replace(graph, groups=graph.groups | {key: replace(graph.groups[key], name=name.strip()[:MAX_NAME])})


def move_to_level(graph: Graph, units: Iterable[str], level: Level) -> Graph:
    nodes, groups = dict(graph.nodes), dict(graph.groups)
    for unit in units:
        if unit in nodes:
            nodes[unit] = replace(nodes[unit], group=level)
        else:
            groups[unit] = replace(groups[unit], parent=level)
    return replace(graph, nodes=nodes, groups=groups)


def _unused_name(graph: Graph) -> str:
    taken = {group.name for group in graph.groups.values()}
    names = (_("Group {number}").format(number=number) for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)
