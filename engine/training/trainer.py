"""Runs a plan, and then its last fit if it has one, as a generator of progress records."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

import msgspec

from engine.model import Model
from engine.training.fit import Encode, Fit, encode_examples, encoding_once
from engine.training.history import Ending, History, Progress
from engine.training.last_fit import is_clearly_worse
from engine.training.plan import Plan
from engine.training.rehearsal import Version, choose_last_fit

LAST_FIT_SHARE = 0.4
"""Of the progress bar. The length of the last fit is known only when it begins."""
REHEARSAL_SHARE = 0.25
"""Of what is left of the bar, since their number is known only when they end."""


class Trainer:
    """Use it in a `with` block, from one thread at a time. `threads` changes the speed, never the weights."""

    def __init__(self, plan: Plan, threads: int | None = None, encode: Encode | None = None) -> None:
        self.plan, self._threads = plan, threads
        self._encode = encode or (encoding_once(plan) if plan.recipe.last_fit else encode_examples)
        self.first = self._current = Fit(plan, threads, self._encode)
        """The run that the curves show."""
        self.version: Version | None = None
        """That of the last fit, once it has begun."""
        self._later_fits = self._fit_again()
        self._earlier_seconds, self._span = 0.0, (0.0, 1 - LAST_FIT_SHARE if plan.recipe.last_fit else 1.0)
        self._last_model: Model | None = None
        self._stopped, self._has_more = False, plan.recipe.last_fit

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()
        self._current.close()
        # It refers back to the trainer, which would keep every array alive until the next garbage collection.
        self._later_fits = iter(())

    def run(self, until_epoch: int | None = None) -> Iterator[Progress]:
        """Train to the end, or until so many epochs are done. Leaving the loop pauses, and a new call resumes.

        The last fit counts as one more epoch.
        """
        while self.ending == "running" and (until_epoch is None or self.first.epoch < until_epoch):
            if self._current.ending == "running":
                self._current.advance(until_epoch if self._current is self.first else None)
            else:
                self._current.close()
                self._has_more = next(self._later_fits, None) is not None
            yield self.progress()

    def stop(self) -> None:
        """End the run where it is."""
        self._stopped = True

    @property
    def ending(self) -> Ending:
        ending = "running" if self.first.ending == "finished" and self._has_more else self.first.ending
        return "stopped" if ending == "running" and self._stopped else ending

    def progress(self) -> Progress:
        current, (start, end) = self._current.progress(), self._span
        return msgspec.structs.replace(
            self.first.progress(),
            fraction=start + (end - start) * current.fraction,
            seconds=self._earlier_seconds + current.seconds,
            in_last_fit=self._current is not self.first,
        )

    def history(self) -> History:
        return msgspec.structs.replace(
            self.first.history(),
            seconds=self.progress().seconds,
            last_fit_epochs=self._current.epoch if self._last_model else 0,
            ending=self.ending,
        )

    def model(self) -> Model:
        """The weights to keep: those of the last fit if it has ended well, and otherwise the best epoch's."""
        validated = self.first.model()
        return replace(self._last_model, validated_weights=validated.weights) if self._last_model else validated

    def current_model(self) -> Model:
        """The weights that the curves have come to, or the last good ones."""
        return self.first.current_model()

    def _fit_again(self) -> Iterator[Fit]:
        """Any rehearsals, then the last fit. Each has run to its end when the next is asked for."""
        first = self.first
        self.version = version = yield from choose_last_fit(first, lambda plan: self._begin(plan, REHEARSAL_SHARE))
        yield (fit := self._begin(version.plan, 1.0))
        if fit.ending == "finished" and not is_clearly_worse(fit.head_model(), first.head_model(), first.validation):
            self._last_model = version.calibrated(fit.model(), first.training)

    def _begin(self, plan: Plan, share: float) -> Fit:
        self._earlier_seconds, done = self.progress().seconds, self._span[1]
        self._current, self._span = Fit(plan, self._threads, self._encode), (done, 1 - (1 - share) * (1 - done))
        return self._current
