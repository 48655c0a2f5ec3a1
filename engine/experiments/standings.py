"""What searches and cross-validations come to. These types are light, so views can use them without Optuna."""

from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Annotated, Literal

import msgspec

from engine.analysis.scores import Scores
from engine.network.graph import Graph
from engine.training.recipe import Recipe

State = Literal["running", "finished", "pruned", "failed", "stopped"]
Stage = Literal["trials", "last_fits", "scoring"]


@dataclass(frozen=True)
class Entry:
    """One trial. Number 1 is the user's own network.

    `error` is on validation rows: 0 is perfect and 1 is as bad as a constant guess. For a trial that did not see all
    the folds, it is estimated from those that it saw. `score` is accuracy or R², and only finished trials have one.
    """

    number: int
    graph: Graph
    recipe: Recipe
    parameters: int
    state: State = "running"
    error: float | None = None
    score: float | None = None
    seconds: float = 0.0
    problem: str = ""


@dataclass(frozen=True)
class Standings:
    """`members` has a trial's number once for each of the winner's networks that came from it."""

    entries: tuple[Entry, ...] = ()
    stage: Stage = "trials"
    folds: int = 1
    members: tuple[int, ...] = ()

    def ranked(self) -> list[Entry]:
        """Finished trials first, and the best first."""
        return sorted(self.entries, key=lambda entry: (entry.state != "finished", entry.error is None, entry.error))


class CrossValidation(msgspec.Struct, frozen=True):
    """The scores on each held-out fold. `mean` and `deviation` are of the headline score: accuracy or R²."""

    folds: Annotated[tuple[Scores, ...], msgspec.Meta(min_length=2)]

    @property
    def mean(self) -> float:
        return fmean(scores.headline for scores in self.folds)

    @property
    def deviation(self) -> float:
        return stdev(scores.headline for scores in self.folds)
