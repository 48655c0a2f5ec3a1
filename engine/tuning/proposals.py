"""Which point to try next: first a few changes that often help, one at a time, and then Optuna's guesses."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import optuna

from engine.tuning.space import Point, Space

Move = Callable[[Point], Point]


def _times(**factors: float) -> Move:
    return lambda point: {name: point[name] * factor for name, factor in factors.items() if name in point}


def _to(**values: float) -> Move:
    return lambda point: values


def _both(first: Move, second: Move) -> Move:
    return lambda point: first(point) | second(point)


def _other_activation(point: Point) -> Point:
    return {"activation": "relu" if point.get("activation") == "silu" else "silu"}


def _opening(space: Space, peaks_early: bool) -> list[Move]:
    """Noisy data peaks within a few epochs and wants restraint. Clean data wants more of everything."""
    faster, quiet_bins, more_bins = _times(learning_rate=2.5), _to(bin_gain=0.25), _to(bins=space.more_bins)
    if peaks_early:
        restrained = _both(_to(dropout=0.3), _times(epochs=0.5))
        moves = [_other_activation, restrained, quiet_bins, faster, _times(weight_decay=10), more_bins]
        moves += [_to(gain_strength=1.75), _times(epochs=0.4), _to(depth=-1)]
    else:
        larger = _both(_to(depth=1), _times(width=2))
        moves = [faster, _other_activation, more_bins, larger, _to(dropout=0.0), quiet_bins]
        moves += [_to(gain_strength=1.75), _times(epochs=3), _times(weight_decay=3)]
    return [_to(gain_strength=1.0), *moves]


@dataclass(frozen=True)
class Proposal:
    """An opening move also has the `changes` that it made, and the point that it made them to."""

    point: Point
    ticket: Any
    changes: Point | None = None
    parent: Point | None = None


class Proposer:
    def __init__(self, space: Space, seed: int, peaks_early: bool) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._space = space
        sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=6, multivariate=True)
        self._study = optuna.create_study(sampler=sampler)
        self._moves = _opening(space, peaks_early)
        self._leader = space.own
        self._errors: list[tuple[Point, float]] = []

    def own(self) -> Proposal:
        return self._ask(self._space.own)

    def propose(self) -> Proposal:
        while self._moves:
            parent = self._leader
            point = self._space.moved(parent, self._moves.pop(0)(parent))
            if changes := {name: value for name, value in point.items() if value != parent[name]}:
                if "gain_strength" in changes and parent == self._space.own:
                    self._leader = point  # It helps so often that the next moves need not wait to hear.
                return Proposal(point, self._ask(point).ticket, changes, parent)
        return self._ask(None)

    def finished(self, proposal: Proposal, error: float) -> None:
        """A move that beat the point it was made to is made to the leader too, which other moves may have changed."""
        self._study.tell(proposal.ticket, error)
        self._errors.append((proposal.point, error))
        known = [earlier for point, earlier in self._errors if point == proposal.parent]
        if proposal.changes and error < (known[0] if known else min(each for _point, each in self._errors[:-1])):
            self._leader = self._leader | proposal.changes

    def pruned(self, proposal: Proposal, folds_done: int, relative_error: float) -> None:
        proposal.ticket.report(relative_error, folds_done)
        self._study.tell(proposal.ticket, state=optuna.trial.TrialState.PRUNED)

    def failed(self, proposal: Proposal) -> None:
        self._study.tell(proposal.ticket, state=optuna.trial.TrialState.FAIL)

    def _ask(self, point: Point | None) -> Proposal:
        if point:
            self._study.enqueue_trial(point)
        ticket = self._study.ask(self._space.dimensions)
        return Proposal(ticket.params, ticket)
