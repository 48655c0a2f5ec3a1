"""Runs a plan, and then its last fit if it has one, as a generator of progress records."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

import msgspec

from engine.model import Model
from engine.training.fit import Fit, encode_examples, encoding_once
from engine.training.history import Ending, History, Progress
from engine.training.last_fit import feature_gains, is_clearly_worse, last_fit_plan, measure_effects
from engine.training.plan import Plan

LAST_FIT_SHARE = 0.4
"""Of the progress bar. The length of the last fit is known only when it begins."""


class Trainer:
    """Use it in a `with` block, from one thread at a time. `threads` changes the speed, never the weights."""

    def __init__(self, plan: Plan, threads: int | None = None) -> None:
        self.plan, self._threads = plan, threads
        self._encode = encoding_once(plan) if plan.recipe.last_fit else encode_examples
        self._first = Fit(plan, threads, self._encode)
        self._last: Fit | None = None
        self._stopped = self._keeps_last = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()
        for fit in (self._first, self._last):
            if fit:
                fit.close()

    def run(self, until_epoch: int | None = None) -> Iterator[Progress]:
        """Train to the end, or until so many epochs are done. Leaving the loop pauses, and a new call resumes.

        The last fit counts as one more epoch.
        """
        while self.ending == "running" and (until_epoch is None or self._first.epoch < until_epoch):
            if self._first.ending == "running":
                self._first.advance(until_epoch)
            elif self._last:
                self._last.advance()
                self._keeps_last = self._last.ending == "finished" and not self._is_clearly_worse(self._last)
            else:
                self._first.close()
                gains = feature_gains(self.plan.schema, measure_effects(self.plan, self._first.model(), self._encode))
                last = last_fit_plan(self.plan, self._first.history().validation_loss, gains)
                self._last = Fit(last, self._threads, self._encode)
            yield self.progress()

    def stop(self) -> None:
        """End the run where it is."""
        self._stopped = True

    @property
    def ending(self) -> Ending:
        ending = self._first.ending
        if ending == "finished" and self.plan.recipe.last_fit and (not self._last or self._last.ending == "running"):
            ending = "running"
        return "stopped" if ending == "running" and self._stopped else ending

    def progress(self) -> Progress:
        progress = self._first.progress()
        if not self.plan.recipe.last_fit:
            return progress
        last = self._last.progress() if self._last else None
        return msgspec.structs.replace(
            progress,
            fraction=(1 - LAST_FIT_SHARE) * progress.fraction + (LAST_FIT_SHARE * last.fraction if last else 0),
            seconds=progress.seconds + (last.seconds if last else 0),
            in_last_fit=last is not None,
        )

    def history(self) -> History:
        return msgspec.structs.replace(
            self._first.history(),
            seconds=self.progress().seconds,
            last_fit_epochs=self._last.epoch if self._last and self._keeps_last else 0,
            ending=self.ending,
        )

    def model(self) -> Model:
        """The weights to keep: those of the last fit if it has ended well, and otherwise the best epoch's."""
        validated = self._first.model()
        if self._last and self._keeps_last:
            return replace(self._last.model(), validated_weights=validated.weights)
        return validated

    def current_model(self) -> Model:
        """The weights that the curves have come to, or the last good ones."""
        return self._first.current_model()

    def _is_clearly_worse(self, last: Fit) -> bool:
        validation = self._encode(self.plan, self.plan.dataset.split.validation)
        return is_clearly_worse(last.head_model(), self._first.head_model(), validation)
