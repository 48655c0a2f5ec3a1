"""A graph seen one level at a time.

A level is the inside of a group, or None for the top. A unit is what stands on a level as one card:
a node or a group, named by its id.
"""

from collections.abc import Collection, Iterable, Mapping

from msgspec.structs import replace

from engine.graph.graph import Graph
from engine.language import _

Point = tuple[float, float]
Level = str | None


def level_of(graph: Graph, unit: str) -> Level:
    return graph.nodes[unit].group if unit in graph.nodes else graph.groups[unit].parent


def position_of(graph: Graph, unit: str) -> Point:
    return graph.nodes[unit].position if unit in graph.nodes else graph.groups[unit].position


def name_of(graph: Graph, unit: str) -> str:
    return graph.nodes[unit].block.name if unit in graph.nodes else graph.groups[unit].name or _("Group")


def lineage(graph: Graph, unit: Level) -> list[str]:
    """The groups round a unit, outermost first, and then the unit itself."""
    line = []
    while unit is not None:
        line.append(unit)
        unit = level_of(graph, unit)
    return line[::-1]


def shown_as(graph: Graph, level: Level) -> dict[str, str]:
    """For each node inside the level, however deep, the unit that stands for it there; in the order of the flow."""
    units = {}
    for node in graph.in_order():
        line = [None, *lineage(graph, node)]
        if level in line:
            units[node] = str(line[line.index(level) + 1])
    return units


def members_on(graph: Graph, level: Level) -> dict[str, list[str]]:
    """The nodes that each of the level's units stands for."""
    members: dict[str, list[str]] = {}
    for node, unit in shown_as(graph, level).items():
        members.setdefault(unit, []).append(node)
    return members


def units_on(graph: Graph, level: Level) -> list[str]:
    """The level's units in the order of the flow, each placed by its last node."""
    return list(dict.fromkeys(reversed(shown_as(graph, level).values())))[::-1]


def nodes_in(graph: Graph, units: Iterable[str]) -> list[str]:
    """Every node that these units are or hold, in the order of the flow."""
    chosen = set(units)
    return [node for node in graph.in_order() if not chosen.isdisjoint(lineage(graph, node))]


def entries(graph: Graph, nodes: Collection[str]) -> list[str]:
    """Those of the nodes that a wire from elsewhere would enter: none of the others feeds them."""
    inside = set(nodes)
    fed = {link.target for link in graph.links if link.source in inside}
    return [node for node in nodes if node not in fed and graph.nodes[node].block.role != "input"]


def exits(graph: Graph, nodes: Collection[str]) -> list[str]:
    """Those of the nodes that a wire to elsewhere would leave: they feed none of the others."""
    inside = set(nodes)
    feeding = {link.source for link in graph.links if link.target in inside}
    return [node for node in nodes if node not in feeding and graph.nodes[node].block.role != "output"]


def placed(graph: Graph, positions: Mapping[str, Point]) -> Graph:
    """The graph with some units moved."""
    nodes, groups = dict(graph.nodes), dict(graph.groups)
    for unit, position in positions.items():
        if unit in nodes:
            nodes[unit] = replace(nodes[unit], position=position)
        else:
            groups[unit] = replace(groups[unit], position=position)
    return replace(graph, nodes=nodes, groups=groups)
