"""Whatever users do, in whatever order. `python -m tests.stress.walk` goes on for much longer."""

from tests.support.walk import Walk

ACTIONS = 120


def test_a_random_walk_raises_nothing_leaves_no_thread_and_can_be_undone(tmp_path):
    with Walk(0, tmp_path) as walk:
        for _action in range(ACTIONS):
            walk.step()
        walk.check_undo()
    assert not walk.faults, "\n\n".join(walk.faults.values())
    assert walk.done["finished runs"]
