"""What every benchmark reports, and how it is timed and printed."""

import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    """A measured value, with the goal that it must reach (`at_least`) or stay under (`at_most`), if it has one."""

    name: str
    value: float
    unit: str
    detail: str = ""
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self):
        too_low = self.at_least is not None and self.value < self.at_least
        too_high = self.at_most is not None and self.value > self.at_most
        return not (too_low or too_high)

    def __str__(self):
        goals = [f"{sign} {goal:g}" for sign, goal in (("≥", self.at_least), ("≤", self.at_most)) if goal is not None]
        verdict = f"goal {goals[0]}: {'met' if self.met else 'MISSED'}" if goals else ""
        return f"{self.name:<52} {self.value:>9.3g} {self.unit:<10} {verdict:<20} {self.detail}"


def best_seconds(job, repeats=3):
    """The shortest of a few runs, since other processes only ever add time."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def show(figures):
    """Print the figures and return the exit status: 1 if a goal was missed."""
    missed = False
    for figure in figures:
        print(figure, flush=True)
        missed |= not figure.met
    return int(missed)
