from dataclasses import replace

import msgspec
import numpy as np
import pytest

from engine import api
from engine.data.choices import SplitSettings
from engine.errors import UserError
from engine.evaluation.run import make_run
from engine.ranges import Answered, fit_ranges
from tests.support.datasets import customers, rows_of


def noisy(rows, seed):
    """The noise grows with the first input and is threefold for label 2. The answer says nothing of either."""
    random = np.random.default_rng(seed)
    inputs = np.column_stack([random.random(rows), random.integers(0, 3, rows), random.random(rows)])
    answers, noise = random.normal(size=rows), (0.3 + inputs[:, 0]) * np.where(inputs[:, 1] == 2, 3, 1)
    return Answered(inputs.astype(np.float32), answers, answers + noise * random.standard_t(5, rows))


def inside(ranges, rows, share):
    low, high = ranges.bounds(rows.inputs, rows.answers, share)
    return (low <= rows.truth) & (rows.truth <= high)


@pytest.fixture(scope="module")
def model():
    return api.train(customers(400), "spend", epochs=10).model


@pytest.mark.parametrize("share", [0.5, 0.83, 0.95])
def test_any_share_holds_among_quiet_and_noisy_rows_alike(share):
    new = noisy(20_000, 2)
    ranges = fit_ranges(noisy(2000, 0), noisy(4000, 1), new, {0: False, 1: True, 2: False})
    held = inside(ranges, new, share)
    assert ranges.spread.inputs == (0, 1)
    assert ranges.share_held(share) == pytest.approx(held.mean(), abs=1e-3)
    for rows in (new.inputs[:, 0] < 0.3, new.inputs[:, 0] > 0.7, new.inputs[:, 1] == 2):
        assert held[rows].mean() == pytest.approx(share, abs=0.04)


def test_memorised_training_rows_do_not_narrow_the_ranges():
    training = noisy(500, 1)
    ranges = fit_ranges(noisy(1000, 0), training._replace(answers=training.truth))
    assert inside(ranges, noisy(5000, 2), 0.9).mean() == pytest.approx(0.9, abs=0.03)


def test_few_held_out_rows_hold_the_share_on_average():
    new = noisy(1000, 0)
    held = [inside(fit_ranges(noisy(30, seed), noisy(100, 99)), new, 0.8).mean() for seed in range(1, 61)]
    assert 0.8 <= np.mean(held) < 0.84
    assert fit_ranges(noisy(9, 0)) is None


def test_a_spread_that_could_fit_its_own_calibration_rows_does_not_narrow_the_ranges():
    new = noisy(1000, 0)
    held = [inside(fit_ranges(noisy(40, seed)), new, 0.9).mean() for seed in range(1, 61)]
    assert 0.895 <= np.mean(held) < 0.93


def test_the_weights_from_before_the_last_fit_calibrate():
    """Spoil those weights alone, and the ranges must widen."""

    plan = api.plan(customers(400), api.DataSettings(targets=("spend",)), api.TrainingSettings(epochs=10))
    run = api.fit(plan)
    idle = {key: {name: 0 * array for name, array in own.items()} for key, own in run.model.weights.items()}
    spoiled = make_run(plan, replace(run.model, validated_weights=idle), run.history).model
    widths = [api.predict(one, customers(50, 1), range=0.9).frame for one in (run.model, spoiled)]
    usual, wider = ((frame["high_spend"] - frame["low_spend"]).mean() for frame in widths)
    assert wider > 1.5 * usual


def test_ranges_are_saved_and_leave_the_answers_alone(model, tmp_path):
    api.save(model, tmp_path / "spend.nbmodel")
    new = customers(30, 1)
    frame = api.predict(tmp_path / "spend.nbmodel", new, range=0.8).frame
    assert frame.equals(api.predict(model, new, range=0.8).frame)
    assert frame.drop("low_spend", "high_spend").equals(api.predict(model, new).frame)
    assert api.predictor(model, range=0.8)(rows_of(new)[0])["high_spend"] == pytest.approx(frame["high_spend"][0])


def test_a_range_that_cannot_be_given_is_refused(model, tmp_path):
    with pytest.raises(UserError, match="between 0 and 1"):
        api.predict(model, customers(3), range=90)
    with pytest.raises(UserError, match="no ranges"):
        api.predict(replace(model, ranges=()), customers(3), range=0.9)
    assert "vouch" in api.summarise(api.predict(model, customers(3), range=0.999)).sentences[1]
    [ranges] = model.ranges
    astray = msgspec.structs.replace(ranges, spread=msgspec.structs.replace(ranges.spread, inputs=(999,)))
    api.save(replace(model, ranges=(astray,)), tmp_path / "bad.nbmodel")
    with pytest.raises(UserError, match="ranges do not match"):
        api.load(tmp_path / "bad.nbmodel")


def test_after_a_split_in_order_the_ranges_allow_for_the_latest_drift():
    """In the last fifth, prices rise for no reason that the columns show."""
    random = np.random.default_rng(0)
    size = random.uniform(0, 10, 1200).round(2)
    price = 5 * size + random.normal(size=1200) + 6 * (np.arange(1200) >= 800)
    settings = api.DataSettings(targets=("price",), split=SplitSettings(in_order=True))
    plan = api.plan({"size": size[:1000], "price": price[:1000]}, settings, api.TrainingSettings(epochs=10))
    found = api.predict(api.fit(plan), {"size": size[1000:], "price": price[1000:]}, range=0.9)
    low, high = found.frame["low_price", "high_price"].to_numpy().T
    assert ((low <= price[1000:]) & (price[1000:] <= high)).mean() > 0.75
    assert "as times change" in " ".join(api.summarise(found).sentences)
