"""Layers that look their weights up, against the same layers multiplying by every feature."""

from types import SimpleNamespace

import numpy as np
import pytest

from engine.blocks.base import Context
from engine.encoders import expansion
from engine.encoders.expansion import FeatureExpansion
from engine.encoders.features import Feature, Rule
from engine.graph.lowering import Predictor, lookups_of
from engine.graph.notation import parse_notation
from engine.graph.shapes import check_network
from engine.graph.weights import initial_weights
from engine.jit.runner import Runner
from engine.progress import ignore
from engine.training import epoch
from engine.training.batches import Examples
from engine.training.recipe import Recipe

WORDS, PAIRS, LABELS, ROWS = 700, 5, 40, 61
EDGES = np.array([-2, -1.5, -0.2, 0, 0.1, 0.9, 1, 2.5])
FEATURES = [
    Feature(0, Rule.SOFT_CLIP),
    *(Feature(0, Rule.BIN, *EDGES[j : j + 2], centre=0.9 - j / 8) for j in range(7)),
    Feature(0, Rule.GAP),
    Feature(1, Rule.VALUE),
    Feature(1, Rule.BIN, 0, 1, 0.5),
    *(Feature(2, Rule.MATCH, label) for label in (*range(LABELS), -1)),
    *(Feature(3, Rule.BAG, word, PAIRS) for word in range(WORDS)),
]
GAINS = np.random.default_rng(0).uniform(0.5, 2, len(FEATURES)).astype(np.float32)
NETS = {
    "wide": ["Input", "Dense(230, tanh, 0.2)", "Output"],
    "narrow": ["Input", "Output"],
    "words": ["Input", "Embedding(40, 6500)", "Position", "GlobalAvgPool", "Output"],
    "branches": ["Input", {"Concat": [["Dense(40, silu)"], ["frozen Dense(19)"]]}, "BatchNorm", "Output"],
}


def encoded_rows(count=ROWS):
    random = np.random.default_rng(1)
    slots = random.normal(size=(count, 3 + 2 * PAIRS))
    slots[:, 0] = random.choice([np.nan, 1e18, -1e18, *EDGES, *random.normal(size=9)], count)
    slots[:, 2] = random.integers(-1, LABELS + 1, count)
    # Common words, repeated words, unknown words and padding.
    slots[:, 3::2] = (random.random((count, PAIRS)) ** 4 * (WORDS + 50)).astype(int)
    slots[:, 4::2] *= random.random((count, PAIRS)) < 0.7
    return slots.astype(np.float32)


def features_by_rule(slots):
    v, columns = np.nan_to_num(slots.astype(float)), []
    for slot, rule, start, end, centre in FEATURES:
        columns.append(
            {
                Rule.VALUE: v[:, slot],
                Rule.SOFT_CLIP: v[:, slot] / np.sqrt(1 + (v[:, slot] / 3) ** 2),
                Rule.GAP: np.isnan(slots[:, slot]),
                Rule.MATCH: v[:, slot] == start,
                Rule.BIN: (np.interp(v[:, slot], [start, end], [0, 1]) - centre) / 2,
                Rule.BAG: ((v[:, 3::2] == start) * v[:, 4::2]).sum(axis=1),
            }[rule]
        )
    return np.transpose(columns) * GAINS


def network_of(name):
    tokens = [Feature(3 + 2 * step, Rule.VALUE) for step in range(PAIRS)]
    features, gains = (tokens, None) if name == "words" else (FEATURES, GAINS)
    network = check_network(parse_notation(str(NETS[name])), Context(((len(features),),), (2,)))
    return network, [FeatureExpansion.of(features, 3 + 2 * PAIRS, gains=gains)]


def trained(name, recipe, monkeypatch, lanes=2, threads=1):
    """The best and the latest weights, and the curves."""
    network, expansions = network_of(name)
    monkeypatch.setattr(epoch, "lane_count", lambda network, batch_size: lanes)
    monkeypatch.setattr(epoch, "expansions_of", lambda schema, gains: expansions)
    plan = SimpleNamespace(recipe=recipe, network=network, schema=None, feature_gains=None, context=Context((), (2,)))
    rows = encoded_rows()
    targets = np.sin(rows[:, 2:4])
    program = epoch.EpochProgram(plan, Examples.of(rows, targets), Examples.of(rows[:9], targets[:9]))
    for span in (program.optimizer.weights, program.optimizer.average):
        program.layout.fill(span, initial_weights(network, 0))
    runner = Runner(program.sections, threads, program.halt)
    runner.run(recipe.epochs)
    runner.close()
    weights = [program.layout.read(span) for span in (program.best, program.optimizer.weights)]
    return [*(array for each in weights for own in each.values() for array in own.values()), program.records]


@pytest.mark.parametrize("name", ["wide", "narrow", "branches"])
def test_predictions_are_the_product_of_features_and_weights(name):
    network, expansions = network_of(name)
    weights, rows = initial_weights(network, 0), encoded_rows()
    first, *_others = lookups = lookups_of(network, expansions)
    assert len(lookups) == 1 + (name == "branches")
    weights[first]["bias"] += 0.3
    predictor = Predictor(network, expansions, weights)
    features, found = predictor.outputs(rows, [*network.inputs, first], ignore)
    np.testing.assert_allclose(features, features_by_rule(rows), atol=2e-6)
    sums = features_by_rule(rows) @ weights[first]["weights"] + 0.3
    expected = {"wide": np.tanh(sums), "narrow": sums, "branches": sums / (1 + np.exp(-sums))}[name]
    np.testing.assert_allclose(found, expected, atol=2e-6)
    alone = [predictor.outputs(row[np.newaxis], [first], ignore)[0][0] for row in rows]
    np.testing.assert_array_equal(alone, found)


def test_variances_come_from_the_bag_alone():
    rows, [features] = encoded_rows(), network_of("narrow")[1]
    rows[:, 3::2] = rows[:, 3:4] + np.arange(PAIRS)
    np.testing.assert_allclose(features.sparse_features_of(rows).variances(), features_by_rule(rows).var(0), atol=1e-6)


@pytest.mark.parametrize(
    ("name", "optimizer", "batch_size", "lanes"),
    [
        ("wide", "adam", 6, 2),
        ("wide", "sgd", 2, 1),
        ("wide", "adam", ROWS, 3),
        ("narrow", "adam", 4, 2),
        ("words", "adam", 7, 2),
        ("branches", "rmsprop", 9, 3),
    ],
)
def test_training_gives_the_weights_of_the_dense_path(name, optimizer, batch_size, lanes, monkeypatch):
    settings = {"weight_decay": 0.5, "schedule": "cosine", "averaging": optimizer != "rmsprop", "beta2": 0.95}
    recipe = Recipe(epochs=4, batch_size=batch_size, optimizer=optimizer, learning_rate=0.003, **settings)
    found = trained(name, recipe, monkeypatch, lanes)
    for one, other in zip(found, trained(name, recipe, monkeypatch, lanes, threads=3), strict=True):
        np.testing.assert_array_equal(one, other)
    monkeypatch.setattr(expansion, "LOOKUP_COST", np.inf)
    monkeypatch.setattr(epoch, "LARGE_TABLE", np.inf)
    for one, other in zip(found, trained(name, recipe, monkeypatch, lanes), strict=True):
        # Adam's epsilon tells for the few weights whose gradient is almost zero.
        np.testing.assert_allclose(one, other, rtol=1e-4, atol=5e-4 if optimizer == "adam" else 2e-5)
        assert np.abs(one - other).mean() < 1e-5 * np.abs(other).mean() + 1e-6
