"""Runs a program, which is the kernel calls of an epoch or a prediction, without the GIL on one thread or several."""

import threading
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np

from engine.jit.kernel import Call, Integers
from engine.jit.loader import IS_COMPILING, as_function, words_of
from engine.jit.thread_pool import (
    BUDGET,
    CURSOR_SIZE,
    END_LANE,
    FIRST_LANE,
    REPEATS,
    ROUND,
    UNTIL_ROUND,
    dismiss,
    follow,
    free,
    lead,
    new_mailboxes,
)

Phase = list[list[Call]]
"""The calls of each lane. Lanes run in any order or at once, and all finish before the next phase starts."""


@dataclass(frozen=True)
class Section:
    """Phases that are repeated, such as one training step."""

    phases: list[Phase]
    repeats: int = 1


def alone(*calls: Call) -> Phase:
    return [list(calls)]


class Runner:
    """With more than one thread it must be closed. A kernel ends the program by setting `halt[0]`."""

    def __init__(self, sections: list[Section], threads: int = 1, halt: Integers | None = None) -> None:
        phases: list[list[int]] = []
        lane_sizes: list[int] = []
        self._calls = []
        for section in (section for section in sections if section.repeats):
            start = len(phases)
            for phase in section.phases:
                phases.append([len(lane_sizes), len(lane_sizes) + len(phase), 0, start])
                lane_sizes += [len(lane) for lane in phase]
                self._calls += [call for lane in phase for call in lane]
            phases[-1][REPEATS] = section.repeats
        self._cursor = np.zeros(CURSOR_SIZE, np.int64)
        self._tables = (np.array(phases, np.int64), np.array([0, *accumulate(lane_sizes)], np.int64), self._encode())
        widest = max(phase[END_LANE] - phase[FIRST_LANE] for phase in phases)
        self._mailboxes = new_mailboxes(min(threads, widest) - 1 if IS_COMPILING else 0)
        halt = np.zeros(1, np.int64) if halt is None else halt
        self._lead = as_function(Call(lead, [*self._tables, self._mailboxes, self._cursor, halt]))
        self._closed = False
        self._threads = [self._start_thread(number) for number in range(len(self._mailboxes))]

    @property
    def rounds(self) -> int:
        return int(self._cursor[ROUND])

    def run(self, until_round: int, phases: int = 2**62) -> None:
        """Go on until so many rounds are done in all, but for no more than `phases` phases."""
        if self._closed:
            raise RuntimeError("The runner is closed.")
        self._cursor[UNTIL_ROUND], self._cursor[BUDGET] = until_round, phases
        self._lead()

    def close(self) -> None:
        for mailbox, thread in zip(self._mailboxes, self._threads, strict=True):
            dismiss(mailbox)
            thread.join()
            free(mailbox)
        self._mailboxes, self._threads, self._closed = self._mailboxes[:0], [], True

    def _encode(self) -> Any:
        """The address of each call's words. The calls themselves are kept, because they own the arrays."""
        if not IS_COMPILING:
            return self._calls
        encoded = [words_of(call) for call in self._calls]
        self._words = np.array([word for words in encoded for word in words], np.int64)
        starts = np.array([0, *accumulate(len(words) for words in encoded)], np.int64)
        return self._words.ctypes.data + self._words.itemsize * starts

    def _start_thread(self, number: int) -> threading.Thread:
        following = as_function(follow(*self._tables, self._mailboxes, number))
        thread = threading.Thread(target=following, name="lane", daemon=True)
        thread.start()
        return thread
