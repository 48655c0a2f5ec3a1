"""Folds a deep imported network into groups, from its wiring and its shapes alone.

A block is a residual unit, or a run of layers up to a pooling or a linear bottleneck. A stage is the blocks that give
pictures of one size.
"""

from collections.abc import Iterator, Sequence
from itertools import count, groupby

from engine.blocks.convolution import Convolution
from engine.blocks.merges import Multiply
from engine.blocks.pooling import Pooling
from engine.graph.graph import Group, new_id
from engine.graph.rules import MAX_GROUPS
from engine.importers.steps import ImportedLayer
from engine.language import _

Run = list[ImportedLayer]

MOST_UNGROUPED = 16
_LEAST_IN_A_GROUP = 3


def grouped(steps: Sequence[ImportedLayer]) -> tuple[dict[str, Group], dict[ImportedLayer, str]]:
    """The groups by their ids, and the id for each step that is in one. `steps` come after their sources."""
    groups: dict[str, Group] = {}
    homes: dict[ImportedLayer, str] = {}
    stage_numbers, block_numbers = count(1), count(1)

    def add(name: str, runs: list[Run], parent: str | None) -> str:
        groups[key := new_id()] = Group(name, parent=parent)
        homes.update((step, key) for run in runs for step in run)
        return key

    for tower in _towers(steps) if len(steps) > MOST_UNGROUPED else ():
        stages = [list(same) for _size, same in groupby(_blocks(tower), lambda block: block[-1].shape[:-1])]
        for stage in stages:
            parent = None
            if len(stages) > 1 and sum(map(len, stage)) > 1:
                parent = add(_("Stage {number}").format(number=next(stage_numbers)), stage, None)
            for block in stage:
                if len(block) >= _LEAST_IN_A_GROUP and (len(stage) > 1 or not parent):
                    add(_("Block {number}").format(number=next(block_numbers)), [block], parent)
    return (groups, homes) if len(groups) <= MAX_GROUPS else ({}, {})


def _towers(steps: Sequence[ImportedLayer]) -> list[Run]:
    """The hidden steps, parted by the inputs that they depend on."""
    towers: dict[frozenset[int], Run] = {}
    for step in steps[:-1]:
        towers.setdefault(step.inputs, []).append(step)
    return list(towers.values())


def _segments(tower: Run) -> Iterator[Run]:
    """Runs that end wherever no wire passes by: single steps of a chain, or branches with their merge."""
    last_use = {source: place for place, step in enumerate(tower) for source in step.sources}
    first = reach = 0
    for place, step in enumerate(tower):
        if place >= reach:
            yield [each for each in tower[first : place + 1] if each.sources]
            first = place + 1
        reach = max(reach, last_use.get(step, 0))


def _blocks(tower: Run) -> list[Run]:
    """The plain layers on vectors at the end are the head, which stays in sight."""
    segments = list(filter(None, _segments(tower)))
    while segments and not _is_residual(segments[-1]) and set(segments[-1][-1].shape[:-1]) <= {1}:
        segments.pop()
    blocks: list[Run] = []
    for segment in segments:
        has_neurons = any(getattr(step.action, "has_neurons", False) for step in segment)
        if not blocks or _is_residual(segment) or (has_neurons and _is_complete(blocks[-1])):
            blocks.append([])
        blocks[-1] += segment
    return blocks


def _is_residual(segment: Run) -> bool:
    """A gate, as in squeeze-and-excitation, is only a part of a block."""
    return len(segment) > 1 and not isinstance(segment[-1].action, Multiply)


def _is_complete(block: Run) -> bool:
    """Whether it has pooled or merged, or ends in a convolution that no activation follows."""
    merges = (step for step in block if len(step.sources) > 1 and not isinstance(step.action, Multiply))
    if any(merges) or any(isinstance(step.action, Pooling) for step in block):
        return True
    last = next((step.action for step in block[::-1] if hasattr(step.action, "activation")), None)
    return isinstance(last, Convolution) and last.activation == "linear"
