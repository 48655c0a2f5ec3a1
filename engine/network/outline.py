"""Arranges a graph as the nested chains of the notation.

Any arrangement can be written, because wires that it does not imply are spelled out. This one implies
all the wires of a network made of chains, branches and groups.
"""

from dataclasses import dataclass

from engine.network.graph import Graph
from engine.network.levels import Level, units_on
from engine.network.rules import MAX_NESTING


@dataclass(frozen=True)
class Step:
    """A block, a merge with its branches, or a group with its one chain."""

    unit: str
    feed: str | None
    """The node that leads into the step, if just one does."""
    last: str
    chains: tuple[list["Step"], ...] = ()
    branch_depth: int = 0


def outline(graph: Graph, level: Level = None) -> list[Step]:
    steps: dict[str, Step] = {}
    for unit in units_on(graph, level):
        if unit in graph.groups:
            chain = outline(graph, unit)
            step = Step(unit, chain[0].feed, chain[-1].last, (chain,), max(inner.branch_depth for inner in chain))
        elif len(sources := graph.sources(unit)) > 1:
            step = _take_branches(unit, sources, steps)
        else:
            step = Step(unit, sources[0] if sources else None, unit)
        steps[step.last] = step
    return list(steps.values())


def _take_branches(merge: str, sources: list[str], steps: dict[str, Step]) -> Step:
    """Move the merge's branches out of `steps` and into it, if they part at one block and share nothing after."""
    trails = [_trail(source, steps) for source in sources]
    shared = set(trails[0]).intersection(*trails)
    if not shared:
        return Step(merge, None, merge)
    fork = next(node for node in trails[0] if node in shared)
    branches = [trail[: trail.index(fork)] for trail in trails]
    taken = [node for branch in branches for node in branch]
    depth = 1 + max(steps[node].branch_depth for node in taken)
    if len(set(taken)) < len(taken) or depth > MAX_NESTING:
        return Step(merge, None, merge)
    chains = tuple([steps.pop(node) for node in reversed(branch)] for branch in branches)
    return Step(merge, fork, merge, chains, depth)


def _trail(node: str, steps: dict[str, Step]) -> list[str]:
    """The node and the ends of the steps that lead to it, nearest first."""
    trail = {node: None}
    while node in steps and (feed := steps[node].feed) is not None and feed not in trail:
        trail[node := feed] = None
    return list(trail)
