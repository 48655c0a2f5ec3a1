import threading

import numpy as np
import pytest

from engine.data.choices import Task
from engine.encoders.transform import encode_inputs, encode_targets
from engine.errors import UserError
from engine.jit import arena
from engine.training import fit
from engine.training.batches import lane_count
from engine.training.trainer import Trainer
from tests.support.learning import NO_SPLIT, dataset_of, flat_weights, plan_of, separable, train

SMALL = '["Input", "Dense(16)", "Output"]'
RANDOM_AND_WIDE = (
    '["Input(8, 8, 1)", "Noise", "Brightness", "Conv2D(24, 3, relu, 1, same)", "BatchNorm", '
    '"Conv2D(24, 3, relu, 1, same)", "AvgPool(4)", "Flatten", "Dropout", "Output"]'
)
CORNERS = [[0, 0], [0, 1], [1, 0], [1, 1]]


def encoded(plan, rows):
    table = plan.dataset.table
    return encode_inputs(plan.schema, table, rows).values, encode_targets(plan.schema, table, rows)[:, 0]


def accuracy(plan, model, rows):
    values, classes = encoded(plan, rows)
    return (model.labels(model.answers(values)) == classes).mean()


def solves(answers, net, seed):
    plan = plan_of(dataset_of(CORNERS, answers), net, seed=seed)
    return accuracy(plan, train(plan)[0], np.arange(4)) == 1


def test_the_perceptron_learns_and():
    assert all(solves([0, 0, 0, 1], '["Input", "Output(sign)"]', seed) for seed in range(10))


def test_xor_needs_a_hidden_layer():
    assert sum(solves([0, 1, 1, 0], '["Input", "Dense(8, tanh)", "Output"]', seed) for seed in range(20)) >= 19
    assert not any(solves([0, 1, 1, 0], '["Input", "Output"]', seed) for seed in range(20))


@pytest.mark.parametrize("seed", range(3))
def test_a_hidden_layer_of_sign_neurons_learns_a_separable_problem(seed):
    plan = plan_of(separable(400, 2), '["Input", "Dense(8, sign)", "Output"]', seed=seed)
    assert accuracy(plan, train(plan)[0], plan.dataset.split.control) > 0.92


@pytest.fixture(scope="module")
def wide_plan():
    plan = plan_of(separable(230, 64), RANDOM_AND_WIDE, epochs=2, batch_size=100)
    assert lane_count(plan.network, plan.recipe.batch_size) > 2
    return plan


def test_any_number_of_threads_gives_the_same_bits(wide_plan):
    before = threading.active_count()
    (model, history), *others = (train(wide_plan, threads) for threads in (1, 2, 3))
    for other_model, other_history in others:
        np.testing.assert_array_equal(flat_weights(other_model), flat_weights(model))
        assert other_history.validation_loss == history.validation_loss
    assert threading.active_count() == before


def test_threads_that_share_out_the_neurons_give_the_same_bits():
    plan = plan_of(separable(230, 64), '["Input", "Dense(200)", "Dense(150)", "Output"]', epochs=3, batch_size=24)
    assert lane_count(plan.network, plan.recipe.batch_size) == 2
    np.testing.assert_array_equal(*(flat_weights(train(plan, threads)[0]) for threads in (1, 2)))


def test_pausing_and_looking_never_change_the_result(wide_plan, monkeypatch):
    expected, history = train(wide_plan)
    monkeypatch.setattr(fit, "SLICE_SECONDS", 1e-12)
    values, pauses = encoded(wide_plan, np.arange(3))[0], 0
    with Trainer(wide_plan, 2) as trainer:
        while next(trainer.run(), None):
            trainer.current_model().answers(values)
            pauses += 1
        np.testing.assert_array_equal(flat_weights(trainer.model()), flat_weights(expected))
        assert trainer.history().training_loss == history.training_loss
    assert pauses > history.steps


def test_the_seed_alone_decides_the_weights():
    first, again, other = (flat_weights(train(plan_of(separable(), SMALL, epochs=2, seed=n))[0]) for n in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_the_kept_weights_are_those_of_the_best_validation_loss():
    generator = np.random.default_rng(0)
    noise = dataset_of(generator.standard_normal((300, 6)), generator.choice(["a", "b", "c"], 300))
    plan = plan_of(noise, '["Input", "Dense", "BatchNorm", "Output"]', epochs=20, last_fit=False)
    model, history = train(plan)
    values, classes = encoded(plan, noise.split.validation)
    chances = model.answers(values)[np.arange(len(values)), classes.astype(int)]
    best = history.best_epoch - 1
    assert best == np.argmin(history.validation_loss) < 19
    assert history.validation_loss[best] == pytest.approx(-np.log(chances).mean(), rel=1e-5)
    assert history.validation_score[best] == pytest.approx(accuracy(plan, model, noise.split.validation))


@pytest.mark.parametrize("loss", ["mse", "mae"])
def test_the_curves_of_numbers_show_the_loss_and_r2(loss):
    plan = plan_of(separable(task=Task.REGRESSION), SMALL, epochs=5, loss=loss, keep="last", last_fit=False)
    model, history = train(plan)
    values, wanted = encoded(plan, plan.dataset.split.validation)
    misses = model.answers(values)[:, 0] - wanted
    assert history.validation_loss[-1] == pytest.approx(np.mean(abs(misses) ** (2 if loss == "mse" else 1)), rel=1e-5)
    assert history.validation_score[-1] == pytest.approx(1 - np.mean(misses**2) / wanted.var(), abs=1e-5)


def test_stopping_keeps_the_best_weights_so_far():
    with Trainer(plan_of(separable(), SMALL, epochs=1000)) as trainer:
        assert list(trainer.run(3))[-1].epoch == 3
        kept = flat_weights(trainer.model())
        trainer.stop()
        assert list(trainer.run()) == []
        assert (trainer.history().ending, trainer.history().epochs) == ("stopped", 3)
        np.testing.assert_array_equal(flat_weights(trainer.model()), kept)


@pytest.mark.parametrize("rate", [0.9, 1000])
def test_divergence_ends_with_the_last_good_weights(rate):
    dataset = separable(task=Task.REGRESSION, split=NO_SPLIT)
    net = '["Input", "Dense(16, linear)", "Dense(16, linear)", "Output"]'
    plan = plan_of(dataset, net, recipe="plain", optimizer="sgd", learning_rate=rate)
    model, history = train(plan)
    assert history.ending == "diverged"
    assert history.epochs < plan.recipe.epochs
    assert np.isfinite(history.training_loss).all()
    assert np.isfinite(model.answers(encoded(plan, np.arange(9))[0])).all()


def test_a_network_that_cannot_fit_in_memory_is_refused_at_once(monkeypatch):
    monkeypatch.setattr(arena, "free_memory", lambda: 200_000_000)
    with pytest.raises(UserError, match=r"more than the 0\.2 GB of free memory"):
        Trainer(plan_of(separable(), '["Input", "Dense(9000)", "Dense(9000)", "Output"]'))


@pytest.mark.parametrize(
    ("net", "settings", "cause"),
    [
        ('["Input", "Dense"]', {}, "exactly one Output"),
        ('["Input", "frozen Output"]', {}, "nothing can learn"),
        ('["Input", "Output(sign)"]', {"loss": "cross_entropy"}, "Cross-entropy needs"),
    ],
)
def test_what_cannot_train_is_refused_with_the_cause(net, settings, cause):
    with pytest.raises(UserError, match=cause):
        Trainer(plan_of(separable(), net, **settings))
