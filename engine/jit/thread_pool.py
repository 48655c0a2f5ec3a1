"""A mailbox is one cache line through which the leading thread gives work to a follower.

Its state goes round from IDLE to an order, which is the number of a phase, to TAKEN and back. A thread that has waited
long for the other says so in the state and sleeps on a lock. The other releases that lock as it moves the state on.
"""

import numpy as np

from engine.jit.arena import Arena
from engine.jit.kernel import Integers, IntegerTable, helper, kernel
from engine.jit.system import (
    FLUSHING,
    acquire,
    atomic_load,
    call_fails,
    compare_and_swap,
    free_lock,
    new_lock,
    release,
    swap_flushing,
    yield_thread,
)

STATE, FAILED, CLOSED, FOLLOWER_LOCK, LEADER_LOCK = range(5)
IDLE, TAKEN, FOLLOWER_SLEEPS, LEADER_SLEEPS = -1, -2, -3, -4

# Waking a sleeping thread costs more than a small phase, but spinning for long starves other trainings.
SPINS = 20_000
# The thread that is waited for may need this very core.
SPINS_IN_A_ROW = 256

# A cursor is the place in the program and the count of whole rounds, then the round and the phases to stop after.
PHASE, REPEAT, ROUND, UNTIL_ROUND, BUDGET = range(5)
CURSOR_SIZE = 5
# A phase is its lanes, and at the end of a section also how often and from where the section repeats.
FIRST_LANE, END_LANE, REPEATS, SECTION_START = range(4)

Tables = tuple[IntegerTable, Integers, Integers]
"""The phases, the place of each lane's first call, and the calls."""


def new_mailboxes(count: int) -> IntegerTable:
    # Processors fetch cache lines in pairs, so a mailbox takes two.
    mailboxes = Arena().take("mailboxes", (count, 16), np.int64)
    for mailbox in mailboxes:
        mailbox[STATE] = IDLE
        for place in (FOLLOWER_LOCK, LEADER_LOCK):
            mailbox[place] = lock = new_lock()
            acquire(lock, False)
    return mailboxes


def dismiss(mailbox: Integers) -> None:
    """Make `next_order` give up, so that the follower's thread ends."""
    mailbox[CLOSED] = True
    # The lock is still free if the follower has not yet woken for an order that was taken back.
    acquire(mailbox[FOLLOWER_LOCK], False)
    release(mailbox[FOLLOWER_LOCK])


def free(mailbox: Integers) -> None:
    for place in (FOLLOWER_LOCK, LEADER_LOCK):
        free_lock(int(mailbox[place]))


@helper
def order(mailbox: Integers, phase: int) -> None:
    if not compare_and_swap(mailbox, IDLE, phase):
        compare_and_swap(mailbox, FOLLOWER_SLEEPS, phase)
        release(mailbox[FOLLOWER_LOCK])


@helper
def take_back(mailbox: Integers, phase: int) -> bool:
    """Withdraw the order, unless the follower has begun."""
    return atomic_load(mailbox) == phase and compare_and_swap(mailbox, phase, IDLE)


@helper
def follower_fails(mailbox: Integers) -> bool:
    """Wait for the follower to finish the order that it has taken."""
    _outwait(mailbox, TAKEN, LEADER_SLEEPS, LEADER_LOCK)
    return mailbox[FAILED] != 0


@helper
def next_order(mailbox: Integers) -> int:
    """Wait for an order and take it. IDLE means that no more will come."""
    while not mailbox[CLOSED]:
        phase = _outwait(mailbox, IDLE, FOLLOWER_SLEEPS, FOLLOWER_LOCK)
        if phase >= 0 and compare_and_swap(mailbox, phase, TAKEN):
            return phase
    return IDLE


@helper
def report(mailbox: Integers, failed: bool) -> None:
    mailbox[FAILED] = failed
    if not compare_and_swap(mailbox, TAKEN, IDLE):
        compare_and_swap(mailbox, LEADER_SLEEPS, IDLE)
        release(mailbox[LEADER_LOCK])


@helper
def _outwait(mailbox: Integers, state: int, asleep: int, lock: int) -> int:
    """Wait for the mailbox to leave this state, and give the one that it is then in."""
    for spin in range(1, SPINS):
        if spin % SPINS_IN_A_ROW == 0:
            yield_thread()
        seen = atomic_load(mailbox)
        if seen != state:
            return seen
    if compare_and_swap(mailbox, state, asleep):
        acquire(mailbox[lock], True)
    return atomic_load(mailbox)


@kernel
def lead(
    phases: IntegerTable, lanes: Integers, calls: Integers, mailboxes: IntegerTable, cursor: Integers, halt: Integers
) -> None:
    while cursor[BUDGET] > 0 and cursor[ROUND] < cursor[UNTIL_ROUND] and not halt[0]:
        phase = cursor[PHASE]
        if _phase_fails((phases, lanes, calls), mailboxes, phase):
            raise RuntimeError
        cursor[BUDGET] -= 1
        cursor[PHASE] += 1
        if cursor[REPEAT] + 1 < phases[phase, REPEATS]:
            cursor[REPEAT] += 1
            cursor[PHASE] = phases[phase, SECTION_START]
        elif phases[phase, REPEATS]:
            cursor[REPEAT] = 0
        if cursor[PHASE] == len(phases):
            cursor[PHASE] = 0
            cursor[ROUND] += 1


@kernel
def follow(phases: IntegerTable, lanes: Integers, calls: Integers, mailboxes: IntegerTable, number: int) -> None:
    while True:
        phase = next_order(mailboxes[number])
        if phase == IDLE:
            return
        report(mailboxes[number], _share_fails((phases, lanes, calls), phase, number + 1, len(mailboxes) + 1))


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


@helper
def _share_fails(tables: Tables, phase: int, thread: int, threads: int) -> bool:
    phases, lane_starts, calls = tables
    # Late in training many gradients are under 1e-38, and x86 takes several times as long over such numbers.
    failed, before = False, swap_flushing(FLUSHING)
    for lane in range(phases[phase, FIRST_LANE] + thread, phases[phase, END_LANE], threads):
        for call in range(lane_starts[lane], lane_starts[lane + 1]):
            failed = failed or call_fails(calls[call])
    swap_flushing(before)
    return failed
