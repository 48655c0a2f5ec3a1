import time

import numpy as np
import pytest

from engine.jit.runner import Runner, Section, alone
from engine.jit.system import IS_X86
from engine.kernels.elementwise import add_to, copy, rescale


def relay(lanes, size):
    """Each lane adds one to what its neighbour had, so a lane that runs early, late or twice spoils the count."""
    counts, seen = np.zeros((2, lanes, size), np.float32)
    reading = [[copy(counts[number - 1], seen[number])] for number in range(lanes)]
    writing = [[rescale(seen[number], 1, 1, counts[number])] for number in range(lanes)]
    return counts, [Section([reading, writing])]


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_every_lane_runs_once_between_barriers_whether_threads_spin_or_sleep(threads):
    counts, sections = relay(5, 3000)
    runner = Runner(sections, threads)
    for burst in range(1, 31):
        runner.run(burst * 100)
        time.sleep(burst % 3 / 1000)
    runner.close()
    assert (counts == 3000).all()


def test_the_leader_waits_for_a_follower_that_takes_much_longer():
    short, long = np.zeros(100_000, np.float32), np.zeros(2_000_000, np.float32)
    ones, last = np.ones_like(long), np.zeros(1, np.float32)
    phases = [[[add_to(short, ones, 1)] * 20, [add_to(long, ones, 1)] * 5], alone(add_to(last, long[-1:], 1))]
    runner = Runner([Section(phases)], threads=2)
    runner.run(20)
    runner.close()
    assert last[0] == sum(range(5, 101, 5))


def test_closing_ends_the_threads_at_any_moment():
    counts, sections = relay(3, 10)
    for rounds in range(100):
        runner = Runner(sections, threads=3)
        threads = list(runner._threads)
        runner.run(rounds % 4)
        runner.close()
        assert [thread.is_alive() for thread in threads] == [False, False]
    assert (counts == 150).all()


@pytest.mark.skipif(not IS_X86, reason="Only x86 is slow on such numbers.")
def test_numbers_under_1e_38_are_zero_in_kernels_and_nowhere_else():
    small, result = np.full(4, 1e-30, np.float32), np.ones(4, np.float32)
    Runner([Section([alone(rescale(small, 1e-10, 0, result))])]).run(1)
    assert result.tobytes() == bytes(16)
    assert (small * np.float32(1e-10)).tobytes() != bytes(16)


def test_a_closed_runner_refuses_to_run():
    runner = Runner(relay(2, 10)[1], threads=2)
    runner.close()
    with pytest.raises(RuntimeError, match="closed"):
        runner.run(1)
