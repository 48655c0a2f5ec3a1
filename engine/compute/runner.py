"""Runs a program round and round in compiled code, without the GIL, on one thread or several."""

import threading
from functools import cache
from itertools import accumulate
from typing import Any

import numpy as np
from numba import types

from engine.compute.arrays import Integers, IntegerTable
from engine.compute.compiler import IS_COMPILING, call_fails, compiled, words_of
from engine.compute.kernels import helper
from engine.compute.mailbox import (
    IDLE,
    dismiss,
    follower_fails,
    free,
    new_mailboxes,
    next_order,
    order,
    report,
    take_back,
)
from engine.compute.processor import FLUSHING, swap_flushing
from engine.compute.program import Section

# A cursor is the place in the program, and the count of whole rounds.
PHASE, REPEAT, ROUND = range(3)
# A phase is its lanes, and at the end of a section also how often and from where the section repeats.
FIRST_LANE, END_LANE, REPEATS, SECTION_START = range(4)

Tables = tuple[IntegerTable, Integers, Integers]


class Runner:
    """With more than one thread it must be closed. A kernel ends the program by setting `halt[0]`."""

    def __init__(self, sections: list[Section], threads: int = 1, halt: Integers | None = None) -> None:
        self._halt = np.zeros(1, np.int64) if halt is None else halt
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
        self._lead = _leader()
        self._cursor = np.zeros(3, np.int64)
        self._tables = (np.array(phases, np.int64), np.array([0, *accumulate(lane_sizes)], np.int64), self._encode())
        widest = max(phase[END_LANE] - phase[FIRST_LANE] for phase in phases)
        self._mailboxes = new_mailboxes(min(threads, widest) - 1 if IS_COMPILING else 0)
        self._threads = [self._start_thread(number) for number in range(len(self._mailboxes))]

    @property
    def rounds(self) -> int:
        return int(self._cursor[ROUND])

    def run(self, until_round: int, phases: int = 2**62) -> None:
        """Go on until so many rounds are done in all, but for no more than `phases` phases."""
        if not self._lead(self._tables, self._mailboxes, self._cursor, self._halt, until_round, phases):
            raise RuntimeError("A kernel raised an exception. NUMBA_DISABLE_JIT=1 shows where.")

    def close(self) -> None:
        for mailbox, thread in zip(self._mailboxes, self._threads, strict=True):
            dismiss(mailbox)
            thread.join()
            free(mailbox)
        self._mailboxes, self._threads = self._mailboxes[:0], []

    def _encode(self) -> Any:
        """The address of each call's words. The calls themselves are kept, because they own the arrays."""
        if not IS_COMPILING:
            return self._calls
        encoded = [words_of(call) for call in self._calls]
        self._words = np.array([word for words in encoded for word in words], np.int64)
        starts = np.array([0, *accumulate(len(words) for words in encoded)], np.int64)
        return self._words.ctypes.data + self._words.itemsize * starts

    def _start_thread(self, number: int) -> threading.Thread:
        arguments = (self._tables, self._mailboxes, number)
        thread = threading.Thread(target=_follower(), args=arguments, name="lane", daemon=True)
        thread.start()
        return thread


def prepare_runner() -> None:
    _leader()
    _follower()


def _interpret(call: Any) -> bool:
    with np.errstate(all="ignore"):
        call.kernel.body(*call.operands)
    return False


_fails = call_fails if IS_COMPILING else _interpret
_swap_flushing = swap_flushing if IS_COMPILING else int
_TABLES = types.Tuple([types.int64[:, ::1], types.int64[::1], types.int64[::1]])


@cache
def _leader() -> Any:
    integers = types.int64[::1]
    return compiled(_lead, types.boolean(_TABLES, types.int64[:, ::1], integers, integers, types.int64, types.int64))


@cache
def _follower() -> Any:
    return compiled(_follow, types.none(_TABLES, types.int64[:, ::1], types.int64))


def _lead(
    tables: Tables, mailboxes: IntegerTable, cursor: Integers, halt: Integers, until_round: int, budget: int
) -> bool:
    phases = tables[0]
    while budget > 0 and cursor[ROUND] < until_round and not halt[0]:
        phase = cursor[PHASE]
        if _phase_fails(tables, mailboxes, phase):
            return False
        budget -= 1
        cursor[PHASE] += 1
        if cursor[REPEAT] + 1 < phases[phase, REPEATS]:
            cursor[REPEAT] += 1
            cursor[PHASE] = phases[phase, SECTION_START]
        elif phases[phase, REPEATS]:
            cursor[REPEAT] = 0
        if cursor[PHASE] == len(phases):
            cursor[PHASE] = 0
            cursor[ROUND] += 1
    return True


@helper
def _phase_fails(tables: Tables, mailboxes: IntegerTable, phase: int) -> bool:
    threads = len(mailboxes) + 1
    followers = min(threads, tables[0][phase, END_LANE] - tables[0][phase, FIRST_LANE]) - 1
    for number in range(followers):
        order(mailboxes[number], phase)
    failed = _share_fails(tables, phase, 0, threads)
    for number in range(followers):
        # A thread that has not begun by now has no core to run on, so its share is taken back.
        if take_back(mailboxes[number], phase):
            failed |= _share_fails(tables, phase, number + 1, threads)
        else:
            failed |= follower_fails(mailboxes[number])
    return failed


def _follow(tables: Tables, mailboxes: IntegerTable, number: int) -> None:
    while True:
        phase = next_order(mailboxes[number])
        if phase == IDLE:
            return
        report(mailboxes[number], _share_fails(tables, phase, number + 1, len(mailboxes) + 1))


@helper
def _share_fails(tables: Tables, phase: int, thread: int, threads: int) -> bool:
    phases, lane_starts, calls = tables
    # Late in training many gradients are under 1e-38, and x86 takes several times as long over such numbers.
    failed, before = False, _swap_flushing(FLUSHING)
    for lane in range(phases[phase, FIRST_LANE] + thread, phases[phase, END_LANE], threads):
        for call in range(lane_starts[lane], lane_starts[lane + 1]):
            failed = failed or _fails(calls[call])
    _swap_flushing(before)
    return failed
