"""A program: the kernel calls of an epoch or a prediction, laid out as data for the runner."""

from dataclasses import dataclass

from engine.compute.kernels import Call
from engine.compute.layer import Lane

Phase = list[list[Call]]
"""The calls of each lane. Lanes run in any order or at once, and all finish before the next phase starts."""


@dataclass(frozen=True)
class Section:
    """Phases that are repeated, such as one training step."""

    phases: list[Phase]
    repeats: int = 1


def alone(*calls: Call) -> Phase:
    return [list(calls)]


def phases_of(lanes: list[Lane]) -> list[Phase]:
    return [list(phase) for phase in zip(*(lane.phases for lane in lanes), strict=True)]
