"""The trials of a search and what is known of them: who leads, who is too far behind, and who to average."""

import math
from dataclasses import dataclass, field, replace
from statistics import fmean, median

import numpy as np

from engine.experiments.proposals import Proposal
from engine.experiments.standings import Entry, State
from engine.experiments.trials import Answers, Candidate, Fitted, halfway_loss
from engine.training.last_fit import STRETCH

CONTENDERS = 20
"""So many of the best trials keep their weights and answers."""
# A trial this close behind may owe it to chance. The margin narrows as folds add up.
MARGIN = 0.04
FEW_CONTENDERS = 6
HALFWAY_MARGIN = 1.2
# A greedy choice on few rows follows their noise, so it begins from the best few.
FIRST_MEMBERS = 2


@dataclass(eq=False)
class Trial:
    """`folds` grows as the folds are fitted, in order."""

    entry: Entry
    candidate: Candidate
    work: float
    """Of one epoch."""
    most_members: int
    proposal: Proposal | None = None
    folds: list[Fitted] = field(default_factory=list)

    def error(self, folds: int | None = None) -> float:
        return fmean(fitted.error for fitted in self.folds[:folds])

    @property
    def last_epochs(self) -> int:
        """How long its last fit is."""
        best = median(max(fitted.history.best_epoch, 1) for fitted in self.folds)
        return min(math.ceil(STRETCH * best), self.candidate.recipe.epochs)

    @property
    def last_seconds(self) -> float:
        """About how long its last fit takes, with a fifth more rows than a fold has."""
        epochs = sum(max(fitted.history.epochs, 1) for fitted in self.folds)
        return 1.2 * self.last_epochs * sum(fitted.seconds for fitted in self.folds) / epochs + 0.02


class Race:
    def __init__(self) -> None:
        self.trials: list[Trial] = []
        self.finished: list[Trial] = []
        """The best first."""

    def behind(self, trial: Trial) -> float:
        """Its error over that of the middling contender, on the folds that it has seen."""
        usual = [other.error(len(trial.folds)) for other in self.finished[:CONTENDERS]]
        return trial.error() / (median(usual) or 1e-30) if usual else 1.0

    def is_hopeless(self, trial: Trial) -> bool:
        """While there are few contenders, even a middling trial is worth having for the average."""
        scarce = max(FEW_CONTENDERS / len(self.finished), 1)
        return self.behind(trial) > 1 + scarce * MARGIN / len(trial.folds)

    def halfway_bar(self, fold: int) -> float:
        """The loss above which a fit is given up halfway."""
        losses = [
            halfway_loss(trial.folds[fold].history, math.ceil(trial.candidate.recipe.epochs / 2))
            for trial in self.finished[:CONTENDERS]
        ]
        return HALFWAY_MARGIN * median(losses) if len(losses) >= 3 else math.inf

    def end(self, trial: Trial, state: State, problem: str = "") -> None:
        error = score = None
        if state == "finished":
            error = trial.error()
            score = fmean(_kept_score(fitted) for fitted in trial.folds)
            self.finished = sorted([*self.finished, trial], key=Trial.error)
        elif state == "pruned":
            error = self.behind(trial) * median(other.error() for other in self.finished[:CONTENDERS])
        if error is not None:
            error = math.sqrt(error / (fmean(fitted.spread for fitted in self.finished[0].folds) or 1))
        seconds = sum(fitted.seconds for fitted in trial.folds)
        trial.entry = replace(trial.entry, state=state, error=error, score=score, seconds=seconds, problem=problem)
        for dropped in self.finished[CONTENDERS : CONTENDERS + 1]:
            dropped.folds = [replace(fitted, weights=None, answers=None) for fitted in dropped.folds]
        if state != "finished":
            trial.folds = []

    def choose_members(self, most: int) -> list[Trial]:
        """The trials whose average has the least error, in order of use. One may come up several times."""
        best = self.finished[0]
        if most == 1 or best.folds[0].answers is None:
            return [best]
        pools: dict[int, list[Trial]] = {}
        for trial in self.finished[:CONTENDERS]:
            if trial.most_members > 1:
                pools.setdefault(trial.candidate.recipe.bins, []).append(trial)
        choices = [_greedy(pool, min(most, *(trial.most_members for trial in pool))) for pool in pools.values()]
        if best.most_members == 1:
            choices.append((_all_answers(best).error(), [best]))
        return min(choices, key=lambda choice: choice[0])[1]


def _greedy(pool: list[Trial], count: int) -> tuple[float, list[Trial]]:
    """Each turn adds the trial that helps the average most (Caruana and others, 2004)."""
    answers = [_all_answers(trial) for trial in pool]
    chosen: list[int] = []
    total, error = np.zeros_like(answers[0].sums), math.inf
    while len(chosen) < count:
        errors = [replace(each, sums=(total + each.sums) / (len(chosen) + 1)).error() for each in answers]
        by_rank = len(chosen) < min(FIRST_MEMBERS, len(pool) // 8 + 1)
        chosen.append(len(chosen) if by_rank else int(np.argmin(errors)))
        total, error = total + answers[chosen[-1]].sums, errors[chosen[-1]]
    return error, [pool[place] for place in chosen]


def _all_answers(trial: Trial) -> Answers:
    each = [fitted.answers for fitted in trial.folds if fitted.answers]
    sums, truth = np.concatenate([one.sums for one in each]), np.concatenate([one.truth for one in each])
    return Answers(sums, truth, each[0].classifies)


def _kept_score(fitted: Fitted) -> float:
    history = fitted.history
    return history.validation_score[history.best_epoch - 1] if history.best_epoch else 0.0
