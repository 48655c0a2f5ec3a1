"""The compiled loops that go through a program: one thread leads, and gives shares of each phase to the followers."""

from engine.compute.arrays import Integers, IntegerTable
from engine.compute.kernels import helper, kernel
from engine.compute.mailbox import IDLE, follower_fails, next_order, order, report, take_back
from engine.compute.processor import FLUSHING, call_fails, swap_flushing

# A cursor is the place in the program and the count of whole rounds, then the round and the phases to stop after.
PHASE, REPEAT, ROUND, UNTIL_ROUND, BUDGET = range(5)
CURSOR_SIZE = 5
# A phase is its lanes, and at the end of a section also how often and from where the section repeats.
FIRST_LANE, END_LANE, REPEATS, SECTION_START = range(4)

Tables = tuple[IntegerTable, Integers, Integers]
"""The phases, the place of each lane's first call, and the calls."""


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
