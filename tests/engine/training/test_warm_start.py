import numpy as np
import pytest
from msgspec.structs import replace

from engine.blocks.dense import Dense
from engine.data.choices import DataSettings, SplitSettings, Task
from engine.data.prepare import prepare_dataset
from engine.encoders.transform import decode_numbers, encode_inputs
from engine.errors import UserError
from engine.training.trainer import Trainer
from tests.support.learning import plan_of, separable, train


@pytest.fixture(scope="module")
def dataset():
    return separable(task=Task.REGRESSION)


@pytest.fixture(scope="module")
def trained(dataset):
    return train(plan_of(dataset, '["Input", "Dense(12)", "BatchNorm", "Output"]', epochs=3))[0]


def changed(model, place, **fields):
    key = list(model.network.nodes)[place]
    return replace(model.graph, nodes=model.graph.nodes | {key: replace(model.graph.nodes[key], **fields)}), key


def numbers(model, table):
    return decode_numbers(model.schema, model.answers(encode_inputs(model.schema, table).values))


def test_training_further_on_other_data_begins_with_the_same_answers_and_improves(dataset, trained):
    other = separable(task=Task.REGRESSION, seed=5)
    plan = plan_of(other, trained.graph, trained, epochs=20)
    with Trainer(plan) as trainer:
        np.testing.assert_allclose(numbers(trainer.model(), other.table), numbers(trained, other.table), atol=1e-5)
    further, wanted = train(plan)[0], other.table.cells["y"].cast(float).to_numpy()[:, None]
    before, after = (abs(numbers(model, other.table) - wanted).mean() for model in (trained, further))
    assert after < before / 2
    assert further.origin.saw_other_data


@pytest.mark.parametrize("place", [1, 2])
def test_a_frozen_block_keeps_its_weights_statistics_and_input_scaling(trained, place):
    graph, frozen = changed(trained, place, frozen=True)
    model = train(plan_of(separable(seed=5), graph, trained, epochs=3))[0]
    assert model.schema.inputs == trained.schema.inputs
    for key, own in model.weights.items():
        for name, array in own.items():
            assert np.array_equal(array, trained.weights[key][name]) == (key == frozen)


@pytest.mark.parametrize(
    "settings",
    [
        DataSettings(targets=("y",), split=SplitSettings(seed=7, control=0.4)),
        DataSettings(task=Task.AUTOENCODER),
    ],
)
def test_reused_weights_keep_their_split_on_the_same_data(dataset, trained, settings):
    asked = prepare_dataset(dataset.table, settings)
    kept = plan_of(asked, trained.graph, trained).dataset.split
    assert set(asked.split.control) != set(dataset.split.control) == set(kept.control)
    assert set(kept.training) == set(dataset.split.training)


def test_a_resized_block_starts_afresh_with_a_notice_unless_it_is_frozen(dataset, trained):
    plan = plan_of(dataset, changed(trained, 1, block=Dense(5))[0], trained)
    assert "Dense has changed, so it starts from random weights." in plan.notices
    with pytest.raises(UserError, match="Dense is frozen, but its trained weights do not fit"):
        Trainer(plan_of(dataset, changed(trained, 1, block=Dense(5), frozen=True)[0], trained))
