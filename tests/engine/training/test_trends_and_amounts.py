import numpy as np
import pytest

from engine import api
from engine.errors import UserError

RANDOM = np.random.default_rng(0)
CELSIUS = RANDOM.uniform(0, 40, 200).round(1)
X = RANDOM.normal(size=600).round(3)
AMOUNTS = {"x": X, "y": np.exp(6 + 1.5 * X + RANDOM.normal(0, 0.1, 600)).round(1)}


def answers(model, **columns):
    return api.predict(model, columns).frame["predicted_y"].cast(float).to_numpy()


@pytest.fixture(scope="module")
def thermometer():
    return api.train({"x": CELSIUS, "y": 1.8 * CELSIUS + 32}, "y", epochs=80)


@pytest.fixture(scope="module")
def amounts():
    return api.train(AMOUNTS, "y", epochs=30)


def test_a_straight_relation_goes_on_past_both_ends(thermometer):
    np.testing.assert_allclose(answers(thermometer, x=[-25, 20, 70]), [-13, 68, 158], atol=3)


def test_a_typing_error_is_not_followed_all_the_way(thermometer):
    far, further = answers(thermometer, x=[4000, 4e9])
    assert far == further < 300


def test_a_trend_in_time_goes_on_through_the_seasons():
    days = np.arange(1080)
    dates, sales = (np.datetime64("2021-03-01") + days).astype(str), 0.2 * days + 10 * np.sin(days / 58.13) + 300
    run = api.train({"day": dates[:900], "y": sales[:900] + RANDOM.normal(0, 3, 900)}, "y", epochs=20)
    assert np.abs(answers(run, day=dates[900:]) - sales[900:]).mean() < 5


@pytest.mark.parametrize(
    ("x", "y"),
    [(X, np.tanh(X)), (X, X + (X > 0)), (np.append(CELSIUS, 9999), np.append(CELSIUS, 20))],
    ids=["curve", "step", "outlier"],
)
def test_other_columns_keep_their_bins_and_their_clip(x, y):
    [slot] = (
        api.plan({"x": x, "y": y}, api.DataSettings(targets=("y",), split=api.SplitSettings(0, 0)))
        .schema.inputs[0]
        .slots
    )
    assert (slot.soft_clip, bool(slot.edges), slot.slopes) == (True, True, ())


def test_columns_that_move_together_are_not_moved_apart():
    twin = CELSIUS + RANDOM.normal(0, 1, 200)
    plan = api.plan({"x": CELSIUS, "twin": twin, "y": 3 * CELSIUS - 2 * twin}, api.DataSettings(targets=("y",)))
    assert len(plan.schema.inputs) == 2 and not plan.schema.trends


def test_amounts_are_positive_right_in_proportion_and_right_on_average(amounts):
    found = answers(amounts, x=X)
    assert answers(amounts, x=[-50, -4]).min() > 0
    assert np.median(np.abs(found / AMOUNTS["y"] - 1)[X < -0.7]) < 0.15
    assert found.mean() == pytest.approx(AMOUNTS["y"].mean(), rel=0.1)


@pytest.mark.parametrize(
    ("options", "activation", "loss"),
    [
        ({}, "softplus", "tweedie"),
        ({"loss": "mae"}, "softplus", "mae"),
        ({"recipe": "plain"}, "linear", "mse"),
        ({"net": ["Input", "Output"]}, "linear", "mse"),
        ({"net": ["Input", "Dense", "Output(linear)"]}, "linear", "mse"),
        ({"net": ["Input", "Output(softplus)"]}, "softplus", "tweedie"),
    ],
)
def test_what_is_drawn_or_set_decides_how_amounts_are_learned(options, activation, loss):
    net = options.pop("net", None)
    plan = api.plan(AMOUNTS, api.DataSettings(targets=("y",)), api.TrainingSettings(**options), net)
    assert (plan.network.output.block.activation, plan.recipe.loss) == (activation, loss)


def test_the_tweedie_loss_refuses_negative_targets():
    with pytest.raises(UserError, match="never negative"):
        api.train({"x": X, "y": X**3}, "y", loss="tweedie")


def test_training_further_keeps_the_answers_unless_the_amounts_have_turned_negative(amounts):
    further = api.train({"x": X[:300], "y": AMOUNTS["y"][:300]}, "y", start=amounts, epochs=1, learning_rate=1e-8)
    np.testing.assert_allclose(answers(further, x=X[:9]), answers(amounts, x=X[:9]), rtol=1e-3)
    losses = api.train({"x": X, "y": -AMOUNTS["y"]}, "y", start=amounts, epochs=5)
    assert answers(losses, x=[2.0]) < 0


def test_a_last_fit_that_went_wrong_is_dropped(monkeypatch):
    monkeypatch.setattr(
        "engine.training.rehearsal.feature_gains", lambda schema, _: np.zeros(len(schema.features()), "f")
    )
    run = api.train({"x": X, "y": np.tanh(X)}, "y", epochs=10)
    assert (run.history.last_fit_epochs, run.model.validated_weights) == (0, None)
    np.testing.assert_allclose(answers(run, x=[-1, 1]), np.tanh([-1, 1]), atol=0.1)
