"""One training step of the engine with everything in it laid open, and the cases that the contract tests take.

`python -m tests.support.stepping OUT.npz CASE...` saves the same results, for a process with other compiler settings.
"""

import sys
from typing import NamedTuple, get_args

import numpy as np
from msgspec.structs import replace

from engine.data.choices import Task
from engine.encoders.expansion import expansions_of
from engine.encoders.schema import positional_schema
from engine.graph.lowering import lower_backward, lower_forward
from engine.graph.weights import WeightLayout
from engine.jit.arena import Arena
from engine.jit.runner import Runner, Section
from engine.kernels.activations import ActivationName
from engine.kernels.layer import Lane, phases_of
from engine.kernels.random import CLOCK_SIZE
from engine.training.losses import LOSS, add_loss
from tests.support.networks import PICTURE, Example, block_examples, random_example, random_model, random_rows

LANE_ROWS = (3, 2, 2)


class Case(NamedTuple):
    example: Example
    loss: str = "mse"
    classes: str = ""
    reconstructs: bool = False

    def build(self):
        """The model, a batch of rows, and their targets."""
        schema = (
            replace(positional_schema([self.example.shape], 0), task=Task.AUTOENCODER) if self.reconstructs else None
        )
        model = random_model(*self.example, classes=self.classes, schema=schema)
        generator, count = np.random.default_rng(1), sum(LANE_ROWS)
        if self.classes:
            targets = generator.integers(len(self.classes), size=(count, 1)).astype(np.float32)
        else:
            targets = None if self.reconstructs else generator.standard_normal((count, 3), np.float32)
        return model, random_rows(model, count), targets.clip(0) if self.loss == "tweedie" else targets


def _dense(hidden="tanh", output="auto"):
    return Example(f'["Input", "Dense(21, {hidden})", "Output({output})"]', (5,))


def _shaped(*hidden):
    return Example(str(["Input", *hidden, "Output"]), PICTURE)


CASES = {
    **{name: Case(example) for name, example in block_examples().items()},
    **{f"random-{seed}": Case(random_example(seed)) for seed in range(10)},
    **{f"activation-{name}": Case(_dense(name, name)) for name in get_args(ActivationName)},
    "mae": Case(_dense(output="silu"), "mae"),
    "tweedie": Case(_dense(output="softplus"), "tweedie"),
    "two-classes": Case(_dense(), "cross_entropy", "ab"),
    "many-classes": Case(_dense(), "cross_entropy", "abcde"),
    "independent-classes": Case(_dense(output="sigmoid"), "cross_entropy", "abc"),
    "perceptron": Case(_dense(output="sign"), "mse", "ab"),
    "frozen": Case(_shaped("frozen Conv2D(2)", "BatchNorm", "frozen BatchNorm", "Flatten", "frozen Dense(4, tanh)")),
    "split-neurons": Case(
        Example(str(["Input", "Dense(100)", "Dense(70, relu, 0.3)", "Dense(99, silu)", "Output"]), (65,))
    ),
    "split-autoencoder": Case(_shaped("Flatten", "Dense(120)"), reconstructs=True),
    "dense-autoencoder": Case(_shaped("Flatten", "Dense(4, tanh)"), reconstructs=True),
    "denoising-autoencoder": Case(_shaped("Noise", "Conv2D(4, 3, silu, 1, same)"), "mae", reconstructs=True),
}


def take_step(case):
    """Named arrays, in which a block is known by its place: outputs in both modes, gradients and the loss."""
    model, rows, targets = case.build()
    keys, layout, arena = list(model.network.nodes), WeightLayout(model.network), Arena()
    span = np.zeros(layout.size, np.float32)
    gradients = np.zeros((len(LANE_ROWS), layout.trained), np.float32)

    def run(rows, targets, lane_rows):
        layout.fill(span, model.weights)
        clock, totals, lanes, layers = np.zeros(CLOCK_SIZE, np.int64), np.zeros(2), [], []
        for number, count in enumerate(lane_rows):
            first = sum(lane_rows[:number])
            lane = Lane(arena, clock, count, True, number, len(lane_rows), first, len(rows))
            features = [each.expand(lane, rows[first : first + count]) for each in expansions_of(model.schema)]
            own = lower_forward(model.network, lane, features, layout.views(span), layout.views(gradients[number]))
            wanted = features[0] if targets is None else targets[first : first + count]
            slope = add_loss(own[keys[-1]], model.output, case.loss, wanted, model.context.classifies, totals)
            lower_backward(model.network, own, slope)
            lanes.append(lane)
            layers.append(own)
        Runner([Section(phases_of(lanes))]).run(1)
        return layers, totals[LOSS] / len(rows)

    # As in an epoch, the batch is a short one that finds the memory used by a longer one.
    longer = np.arange(len(rows) + len(LANE_ROWS)) % len(rows)
    run(rows[longer] + 1, None if targets is None else targets[longer], [count + 1 for count in LANE_ROWS])
    layers, loss = run(rows, targets, LANE_ROWS)

    results, predicted = {"loss": loss}, model.activations(rows)
    for place, key in enumerate(keys):
        results[f"predicting {place}"] = predicted[key]
        results[f"training {place}"] = np.concatenate([own[key].y for own in layers])
        learned = layout.views(gradients.sum(axis=0)).get(key, {})
        results |= {f"gradient {place} {name}": array for name, array in learned.items()}
        for name, array in layout.views(span).get(key, {}).items():
            if not np.array_equal(array, model.weights[key][name]):
                results[f"remembered {place} {name}"] = array
    return results


def assert_alike(found, expected):
    assert found.keys() == expected.keys()
    for name, array in expected.items():
        assert np.shape(found[name]) == np.shape(array), name
        np.testing.assert_allclose(found[name], array, rtol=0, atol=2e-6 + 5e-5 * np.abs(array).max(), err_msg=name)


if __name__ == "__main__":
    path, *names = sys.argv[1:]
    np.savez(path, **{f"{name}/{key}": array for name in names for key, array in take_step(CASES[name]).items()})
