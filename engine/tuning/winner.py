"""The end of a search: the members' last fits, and their average as an ordinary run."""

import math
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace

import msgspec

from engine.evaluation.run import Run, make_run
from engine.graph.layout import tidy
from engine.graph.weights import NetworkWeights
from engine.language import _, ngettext
from engine.model import Model
from engine.progress import ProgressCallback
from engine.training.gains import ColumnEffects, mean_effects
from engine.training.plan import Plan
from engine.tuning.ensemble import average
from engine.tuning.pruning import Trial, TrialPool
from engine.tuning.trials import Fitted, FoldCache, Job

# A schedule that is squeezed into less than this share of its epochs is no longer the one that was tried.
SHORTEST_LAST_FIT = 0.6
TRAINED_SHARE, TRAINED_SHARE_WITHOUT_LAST_FITS = 1 / 3, 1 / 2
"""Of the winner, for the model that Train gives. Unlike the best trials, it owes nothing to luck on the folds."""


@dataclass(eq=False)
class Member:
    """`validated` are the trial's weights on the user's own split, and `refitted` those of a last fit."""

    trial: Trial
    validated: NetworkWeights | None
    refitted: Fitted | None = None
    weight: float = 1.0

    @classmethod
    def of(cls, trial: Trial) -> "Member":
        return cls(trial, trial.folds[0].weights)

    def take(self, future: Future[Fitted]) -> None:
        if not future.exception() and future.result().history.ending == "finished":
            self.refitted = future.result()


def last_job(trial: Trial, seed: int, effects: Sequence[ColumnEffects | None], seconds: float) -> Job | None:
    """The last fit of a trial, if there is time for it."""
    candidate, settings = trial.candidate, trial.settings
    epochs = math.ceil(trial.last_epochs * min(0.9 * seconds / trial.last_seconds, 1))
    if epochs < min(trial.last_epochs, candidate.recipe.epochs) * (1 if settings.epochs else SHORTEST_LAST_FIT):
        return None
    recipe = msgspec.structs.replace(candidate.recipe, seed=(candidate.recipe.seed + 1009 * seed) % 2**31)
    # The user's own network gets the gains that Train would give its last fit.
    strength = 1.0 if trial.entry.number == 1 and recipe.last_fit else candidate.gain_strength
    candidate = replace(candidate, recipe=recipe, gain_strength=strength)
    return Job(
        candidate, None, mean_effects(effects), seconds, validation_loss=trial.validation_loss, most_epochs=epochs
    )


def final_members(members: Sequence[Member], trained: Member | None, most: int) -> list[Member]:
    """Those that the winner averages. One without a last fit joins as it was tried, and only once.

    `trained` is the model that Train gives. It joins if it can, and wins alone if nothing else is known to be better.
    """
    refitted = [member for member in members if member.refitted]
    tried = list({member.trial: member for member in members if not member.refitted}.values())
    if trained is None:
        return refitted + tried
    others = refitted or [member for member in tried if member.trial is not trained.trial]
    room = min(most, *(member.trial.most_members for member in (trained, *others))) - 1
    if not room or any(member.trial.candidate.recipe.bins != trained.trial.candidate.recipe.bins for member in others):
        return [member for member in refitted if member.trial is not trained.trial] or [trained]
    others, share = others[:room], TRAINED_SHARE if refitted else TRAINED_SHARE_WITHOUT_LAST_FITS
    return [*others, replace(trained, weight=max(len(others) * share / (1 - share), 1))]


def scoring_seconds(leader: Trial, members: int) -> float:
    """A guess: answering costs about half an epoch for each member, and the baselines a few epochs more."""
    fitted = leader.folds[0]
    return 0.25 + (0.5 * min(members, leader.most_members) + 3) * fitted.seconds / max(fitted.history.epochs, 1)


def winning_run(
    plan: Plan, cache: FoldCache, members: Sequence[Member], pool: TrialPool, seconds: float, report: ProgressCallback
) -> tuple[Run, tuple[int, ...]]:
    """The run, and its members' trial numbers."""
    refitted = [member for member in members if member.refitted]
    lead = next(iter(refitted or members))
    first = cache.plan(0, lead.trial.candidate.recipe.bins)
    validates = len(plan.dataset.split.validation) > 0
    saw_validation = plan.origin.saw_validation or (validates and bool(refitted))
    origin = msgspec.structs.replace(plan.origin, saw_validation=saw_validation)

    def model_of(member: Member) -> Model:
        assert member.validated is not None
        graph = member.trial.candidate.graph
        model = Model(graph, first.context, first.schema, member.validated, origin=origin)
        if member.refitted and member.refitted.weights:
            return replace(
                model, weights=member.refitted.weights, validated_weights=model.weights if validates else None
            )
        return model

    model = average([model_of(member) for member in members], [member.weight for member in members])
    if model.graph.nodes.keys() != plan.graph.nodes.keys():
        model = replace(model, graph=tidy(model.graph))
    history = lead.trial.folds[0].history
    history = msgspec.structs.replace(
        history,
        seconds=seconds,
        ending="stopped" if history.ending == "running" else history.ending,
        last_fit_epochs=lead.refitted.history.epochs if lead.refitted else 0,
    )
    recipe = msgspec.structs.replace(lead.trial.candidate.recipe, last_fit=bool(refitted))
    run = make_run(replace(plan, recipe=recipe), model, history, report)
    name = _("Search of {name}").format(name=run.name)
    numbers = tuple(member.trial.entry.number for member in members)
    return replace(run, name=name, notices=(*run.notices, *_notices(pool, validates))), numbers


def _notices(pool: TrialPool, validates: bool) -> list[str]:
    notices = []
    if validates and len(pool.finished) > 1:
        notices.append(_("The validation rows chose the winner, so its validation score flatters it."))
    if failed := [trial.entry for trial in pool.trials if trial.entry.state == "failed"]:
        message = ngettext(
            "{count} trial failed: {problem}", "{count} trials failed. The first: {problem}", len(failed)
        )
        notices.append(message.format(count=len(failed), problem=failed[0].problem))
    return notices
