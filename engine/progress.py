"""How slow jobs report their progress and are cancelled."""

from collections.abc import Callable

ProgressCallback = Callable[[float], None]
"""Called with the fraction done. Raising `Cancelled` from it ends the job."""


class Cancelled(Exception):
    """The user no longer wants the job's result."""


def ignore(fraction: float) -> None:
    """The report of a job that nobody watches."""


def part(report: ProgressCallback, start: float, end: float) -> ProgressCallback:
    """The report for the stage of a job that runs from `start` to `end`."""
    return lambda fraction: report(start + (end - start) * fraction)
