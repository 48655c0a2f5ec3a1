"""Making, naming and dissolving groups. The wires never change: a group only decides what is shown as one card."""

from collections.abc import Collection, Iterable

from msgspec.structs import replace

from engine.language import _
from engine.network.graph import Graph, Group, new_id
from engine.network.layout import COLUMN, make_room, tidy_level
from engine.network.levels import Level, level_of, placed, position_of, units_on
from engine.network.rules import MAX_NAME


def make_group(graph: Graph, units: Collection[str], name: str | None = None) -> tuple[Graph, str]:
    """Put units of one level into a new group. Returns the graph and the group's id."""
    key = new_id()
    xs, ys = zip(*(position_of(graph, unit) for unit in units), strict=True)
    position = (min(xs), (min(ys) + max(ys)) / 2)
    group = Group(_unused_name(graph) if name is None else name, position, level_of(graph, next(iter(units))))
    graph = move_to_level(replace(graph, groups=graph.groups | {key: group}), units, key)
    return tidy_level(graph, key), key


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
