import copy
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from engine.data.choices import Task
from engine.decision import DecisionRule
from engine.encoders.category import CategoryEncoder
from engine.encoders.features import Rule
from engine.encoders.number import NumberEncoder, ScaledColumn
from engine.encoders.schema import InputSchema, Schema, Target
from engine.graph import lowering
from engine.readers.cells.cell_format import CellFormat
from tests.support.networks import random_model, random_rows

NET = '["Input", "Dense(40, tanh)", "Output"]'


def expected_feature(feature, slots):
    v = np.nan_to_num(slots[:, feature.slot].astype(float))
    return {
        Rule.VALUE: lambda: v,
        Rule.SOFT_CLIP: lambda: v / np.sqrt(1 + (v / 3) ** 2),
        Rule.GAP: lambda: np.isnan(slots[:, feature.slot]),
        Rule.MATCH: lambda: v == feature.start,
        Rule.BIN: lambda: (np.interp(v, [feature.start, feature.end], [0, 1]) - feature.centre) / 2,
    }[feature.rule]()


def test_slots_expand_to_features_by_their_rules():
    binned = ScaledColumn(soft_clip=True, edges=tuple(np.linspace(-2, 2, 20)), bin_centres=tuple(np.linspace(0, 1, 19)))
    numbers = [((ScaledColumn(),), False)] * 18 + [
        ((binned,), True),
        ((ScaledColumn(soft_clip=True),) * 2, True),
        ((binned,), False),
    ]
    inputs = [NumberEncoder(f"n{n}", CellFormat(), *column) for n, column in enumerate(numbers)]
    inputs += [CategoryEncoder(name, CellFormat(), tuple("abcdefghijklmnopq"), True, True) for name in "cd"]
    schema = Schema(Task.REGRESSION, (InputSchema(tuple(inputs)),), (Target("y", CellFormat()),))
    generator = np.random.default_rng(0)
    slots = generator.choice([np.nan, 1e18, -1e18, *generator.normal(0, 2, 30)], (99, schema.slot_count))
    slots[:, -2:] = generator.integers(-1, 18, (99, 2))
    slots = slots.astype(np.float32)
    assert {feature.rule for feature in schema.features()} == set(Rule) - {Rule.BAG}
    expected = np.transpose([expected_feature(feature, slots) for feature in schema.features()])
    np.testing.assert_allclose(random_model(NET, schema=schema).features(slots), expected, rtol=1e-6, atol=2e-6)


@pytest.mark.parametrize("classes", ["ab", "abcd"])
@pytest.mark.parametrize("output", ["auto", "sigmoid", "sign", "tanh", "linear", "relu"])
def test_any_output_gives_probabilities(output, classes):
    model = random_model(f'["Input", "Output({output})"]', (5,), classes=classes)
    probabilities = model.answers(random_rows(model, 50))
    assert probabilities.shape == (50, len(classes))
    assert probabilities.min() >= 0
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-6)


def test_the_threshold_decides_between_two_classes():
    model = replace(random_model(NET, (5,), classes="ab"), rule=DecisionRule((0.2, 0.8)))
    assert model.labels(np.array([[0.9, 0.1], [0.7, 0.3]])).tolist() == [0, 1]


def test_chunks_and_threads_change_no_answer(monkeypatch):
    model = random_model(NET, (5,))
    rows = random_rows(model, 1003)
    expected, reports = model.answers(rows), []
    monkeypatch.setattr(lowering, "CHUNK_VALUES", 1)
    monkeypatch.setattr(lowering, "THREADED_WORK", 0)
    np.testing.assert_array_equal(copy.deepcopy(model).answers(rows, reports.append), expected)
    assert reports[0] < reports[-1] == 1


def test_threads_can_share_a_model():
    model = random_model(NET, (5,))
    batches = [random_rows(model, 500, seed) for seed in range(24)]
    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_array_equal(list(pool.map(model.answers, batches)), list(map(model.answers, batches)))


def test_no_rows_give_no_answers_and_rows_of_another_width_are_refused():
    model = random_model(NET, (5,))
    assert model.answers(random_rows(model, 0)).shape == (0, 3)
    with pytest.raises(ValueError, match="5 slots"):
        model.answers(np.zeros((2, 4), np.float32))
