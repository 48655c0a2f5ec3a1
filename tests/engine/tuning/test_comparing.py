import pytest

import engine
from engine.tuning.run_history import differences, gaps_to
from tests.support.runs import customers
from tests.support.searching import small_plan


def test_a_real_gap_is_told_from_noise_and_from_runs_that_do_not_compare():
    plans = [
        small_plan("spend", epochs=60),
        small_plan("spend", epochs=60),
        small_plan("spend", epochs=1),
        small_plan("spend", split={"seed": 1}),
        small_plan("spend", data=customers(300, seed=1)),
        small_plan("left"),
    ]
    reference, *others = map(engine.fit, plans)
    same, brief, *unlike = gaps_to(reference, others, plans[3].dataset)
    assert (same.standing, brief.standing) == ("level", "worse")
    assert brief.difference == pytest.approx(others[1].assessment.validation.r2 - reference.assessment.validation.r2)
    assert [gap.reason.split()[-1] for gap in unlike] == ["split", "data", "target"]
    assert "Open the data" in gaps_to(reference, others[:1], None)[0].reason
    assert differences([reference, others[1]]) == [["Epochs", "60", "1"]]
