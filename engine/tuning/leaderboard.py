"""The settings and results of searches and cross-validations. They are light, so views can use them without Optuna."""

from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from engine.evaluation.scores import Scores
from engine.graph.graph import Graph
from engine.language import N_
from engine.training.recipe import Recipe

DEFAULT_SECONDS = 60
DEFAULT_FOLDS, MOST_FOLDS = 5, 20

Seconds = Annotated[
    float, Meta(title=N_("Seconds"), description=N_("How long the whole search may take."), ge=1, le=1_000_000)
]
Trials = Annotated[int, Meta(title=N_("Trials"), description=N_("How many networks to try."), ge=1, le=100_000)]
Members = Annotated[
    int, Meta(title=N_("Members"), description=N_("The most networks that the winner may average."), ge=1, le=32)
]
Weights = Annotated[
    int, Meta(title=N_("Weights"), description=N_("The most weights that the winner may have in all."), ge=1, le=10**9)
]
Cores = Annotated[
    int, Meta(title=N_("Cores"), description=N_("How many trials run at once on this computer."), ge=1, le=1024)
]
Scheduler = Annotated[
    str, Meta(title=N_("Scheduler"), description=N_("The address of a Dask scheduler. The data goes to its workers."))
]

State = Literal["running", "finished", "pruned", "failed", "stopped"]
Stage = Literal["trials", "last_fits", "scoring"]


class SearchSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The search ends at `seconds` or after `trials`, whichever comes first."""

    seconds: Seconds | None = None
    trials: Trials | None = None
    members: Members = 10
    cores: Cores | None = None
    scheduler: Scheduler = ""
    weights: Weights | None = None

    @property
    def budget(self) -> float:
        return self.seconds or (float("inf") if self.trials else DEFAULT_SECONDS)


@dataclass(frozen=True)
class TrialSummary:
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
class Leaderboard:
    """`members` has a trial's number once for each of the winner's networks that came from it."""

    entries: tuple[TrialSummary, ...] = ()
    stage: Stage = "trials"
    folds: int = 1
    members: tuple[int, ...] = ()

    def ranked(self) -> list[TrialSummary]:
        """Finished trials first, and the best first."""
        return sorted(self.entries, key=lambda entry: (entry.state != "finished", entry.error is None, entry.error))


class CrossValidation(msgspec.Struct, frozen=True):
    """The scores on each held-out fold. `values`, `mean` and `deviation` are of the one that `score` names."""

    folds: Annotated[tuple[Scores, ...], msgspec.Meta(min_length=2)]

    @property
    def score(self) -> Literal["r2", "accuracy", "auc"]:
        """AUC where a class is rare, since accuracy would hide whether it is found."""
        if self.folds[0].accuracy is None:
            return "r2"
        return "auc" if all(scores.catch and scores.auc is not None for scores in self.folds) else "accuracy"

    @property
    def values(self) -> list[float]:
        return [getattr(scores, self.score) or 0.0 for scores in self.folds]

    @property
    def mean(self) -> float:
        return fmean(self.values)

    @property
    def deviation(self) -> float:
        return stdev(self.values)
