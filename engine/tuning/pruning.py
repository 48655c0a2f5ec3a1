"""The trials of a search and what is known of them: who leads, who is too far behind, and who to average."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean, median

import numpy as np

from engine.arrays import Array
from engine.training.last_fit import last_fit_recipe
from engine.training.recipe import TrainingSettings
from engine.tuning.leaderboard import State, TrialSummary
from engine.tuning.proposals import Proposal
from engine.tuning.trials import Candidate, Fitted, halfway_loss, squared_errors

CONTENDERS = 20
"""So many of the best trials keep their weights and outputs."""
# A trial that is behind by this share, over the root of the rows that judged it, may owe that to chance.
MARGIN = 0.6
FEW_CONTENDERS = 6
HALFWAY_MARGIN = 1.4
CLOSE = 1.2
OTHER_BINS = 1.05
"""Trials with other bins than the user's cannot be averaged with what Train gives, so their error counts for more."""
# A greedy choice on few rows follows their noise, so it begins from the best few.
FIRST_MEMBERS, FIRST_MEMBERS_ON_FEW_ROWS, FEW_ROWS = 2, 6, 1000


@dataclass(eq=False)
class Trial:
    """`folds` grows as the folds are fitted, in order."""

    entry: TrialSummary
    candidate: Candidate
    settings: TrainingSettings
    work: float
    """Of one epoch."""
    most_members: int
    proposal: Proposal | None = None
    folds: list[Fitted] = field(default_factory=list)
    _errors: list[float] = field(default_factory=list)

    def error(self, folds: int | None = None) -> float:
        """On the first so many folds, or on all.

        Each fold keeps its own best epoch, which flatters jumpy curves. So the error grows by as much as the loss
        does when all folds must stop at one epoch, as a last fit must.
        """
        return self._errors[folds - 1 if folds else -1]

    def add(self, *folds: Fitted) -> None:
        for fitted in folds:
            self.folds.append(fitted)
            losses, optimism = self._losses(), 1.0
            if self.candidate.recipe.keep == "best" and losses.size and losses.min(axis=1).sum() > 0:
                optimism = float(losses.sum(axis=0).min() / losses.min(axis=1).sum())
            self._errors.append(optimism * fmean(each.error for each in self.folds))

    @property
    def classifies(self) -> bool:
        return self.folds[0].history.score == "accuracy"

    @property
    def optimism(self) -> float:
        return self.error() - fmean(fitted.error for fitted in self.folds)

    @property
    def validation_loss(self) -> list[float]:
        """The mean curve of its folds."""
        losses = self._losses()
        return losses.mean(axis=0).tolist() if losses.size else []

    @property
    def last_epochs(self) -> int:
        """How long its last fit is."""
        recipe, history = self.candidate.recipe, self.folds[0].history
        rows = max(history.steps // max(history.epochs, 1), 1) * recipe.batch_size
        return last_fit_recipe(recipe, self.settings, self.validation_loss, rows).epochs

    def _losses(self) -> Array:
        """[folds, epochs]. A fold that ran out of patience stays at its last loss."""
        curves = [curve for fitted in self.folds if (curve := fitted.history.validation_loss)]
        longest = max(map(len, curves), default=0)
        return np.array([curve + curve[-1:] * (longest - len(curve)) for curve in curves])

    @property
    def last_seconds(self) -> float:
        """About how long its last fit takes, with a fifth more rows than a fold has."""
        epochs = sum(max(fitted.history.epochs, 1) for fitted in self.folds)
        return 1.2 * self.last_epochs * sum(fitted.seconds for fitted in self.folds) / epochs + 0.02


class TrialPool:
    def __init__(self) -> None:
        self.trials: list[Trial] = []
        self.finished: list[Trial] = []
        """The best first."""
        self._evenness = 1.0

    def behind(self, trial: Trial) -> float:
        """Its error over that of the middling contender, on the folds that it has seen."""
        usual = [other.error(len(trial.folds)) for other in self.finished[:CONTENDERS]]
        return trial.error() / (median(usual) or 1e-30) if usual else 1.0

    def own_is_close(self) -> bool:
        """Whether the user's network, with or without the gains of a last fit, comes near the best trial."""
        # The second trial is the first with those gains.
        errors = [trial.error() for trial in self.trials[:2] if trial in self.finished]
        return min(errors) <= CLOSE * self.finished[0].error()

    def is_hopeless(self, trial: Trial) -> bool:
        """While there are few contenders, even a middling trial is worth having for the average."""
        margin = MARGIN * (2 if len(self.finished) < FEW_CONTENDERS else 1)
        rows = self._evenness * sum(fitted.rows for fitted in trial.folds)
        return self.behind(trial) > 1 + margin / math.sqrt(rows)

    def halfway_bar(self) -> float:
        """The loss above which a fit is given up halfway. Several folds are a better guide, where there are several."""
        if len(self.finished) < 3 or len(self.finished[0].folds) > 1:
            return math.inf
        losses = [
            halfway_loss(trial.folds[0].history, math.ceil(trial.candidate.recipe.epochs / 2))
            for trial in self.finished[:CONTENDERS]
        ]
        return HALFWAY_MARGIN * median(losses)

    def end(self, trial: Trial, state: State, problem: str = "") -> None:
        error = score = None
        if state == "finished":
            if not self.finished and trial.folds[0].outputs is not None:
                self._evenness = _evenness(trial)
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
            dropped.folds = [replace(fitted, weights=None, outputs=None, truth=None) for fitted in dropped.folds]
        if state != "finished":
            trial.folds = []

    def choose_members(self, most: int, begun: Sequence[Trial] = ()) -> list[Trial]:
        """The trials whose average has the least error, starting with `begun`. One may come up several times."""
        best = self.finished[0]
        if most == 1 or best.folds[0].outputs is None:
            return list(begun) or [best]
        pools: dict[int, list[Trial]] = {}
        for trial in self.finished[:CONTENDERS]:
            if trial.most_members > 1:
                pools.setdefault(trial.candidate.recipe.bins, []).append(trial)
        if begun:
            pool = pools.get(begun[0].candidate.recipe.bins, [])
            return _greedy(pool, most, begun)[1] if set(begun) <= set(pool) else list(begun)
        choices = [_greedy(pool, most) for pool in pools.values()]
        if best.most_members == 1:
            choices.append((best.error(), [best]))
        own = self.trials[0].candidate.recipe.bins
        return min(choices, key=lambda each: each[0] * (1 if each[1][0].candidate.recipe.bins == own else OTHER_BINS))[
            1
        ]


def _greedy(pool: list[Trial], most: int, begun: Sequence[Trial] = ()) -> tuple[float, list[Trial]]:
    """Each turn adds the trial that helps the average most (Caruana and others, 2004)."""
    outputs, (truth, *_others) = zip(*map(_outputs_and_truth, pool), strict=True)
    optimism, classifies = np.array([trial.optimism for trial in pool]), pool[0].classifies
    by_rank = FIRST_MEMBERS if len(truth) > FEW_ROWS else FIRST_MEMBERS_ON_FEW_ROWS
    first = [pool.index(trial) for trial in begun]
    first += [place for place in range(by_rank * len(pool) // CONTENDERS) if place not in first]
    chosen: list[int] = []
    total, error = np.zeros_like(truth), math.inf
    while len(chosen) < max(min(most, *(trial.most_members for trial in pool)), len(begun)):
        size = len(chosen) + 1
        errors = np.array([squared_errors((total + each) / size, truth, classifies).mean() for each in outputs])
        errors += (optimism[chosen].sum() + optimism) / size
        chosen.append(first[len(chosen)] if len(chosen) < len(first) else int(np.argmin(errors)))
        total, error = total + outputs[chosen[-1]], errors[chosen[-1]]
    return error, [pool[place] for place in chosen]


def _evenness(trial: Trial) -> float:
    """What a row is worth as a judge: 1 if errors are spread normally, and less if a few rows make up most of them."""
    errors = squared_errors(*_outputs_and_truth(trial), trial.classifies)
    return float(np.clip(3 * errors.mean() ** 2 / (np.mean(errors**2) or 1), 0.05, 1))


def _outputs_and_truth(trial: Trial) -> tuple[Array, Array]:
    outputs, truth = zip(*((fitted.outputs, fitted.truth) for fitted in trial.folds), strict=True)
    return np.concatenate(outputs), np.concatenate(truth)


def _kept_score(fitted: Fitted) -> float:
    history = fitted.history
    return history.validation_score[history.best_epoch - 1] if history.best_epoch else 0.0
