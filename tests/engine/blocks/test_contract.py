"""What every block, and every network of blocks, must do."""

import numpy as np
import pytest

from engine.blocks import fully_connected
from engine.blocks.base import Context
from engine.blocks.registry import BLOCKS
from engine.files.model_file import load_model, save_model
from engine.graph.notation import parse_notation, write_notation
from engine.graph.shapes import check_network
from tests.support.networks import block_examples, random_model, random_rows
from tests.support.oracle import expected_step
from tests.support.stepping import CASES, assert_alike, take_step

every_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


@every_case
def test_shapes_values_and_gradients_agree_with_jax(case):
    found = take_step(case)
    assert_alike(found, expected_step(*case.build(), case.loss, seen=found))
    assert all(np.any(array) for name, array in found.items() if name.startswith("predicting"))


@pytest.mark.parametrize(
    ("name", "split"), [("split-neurons", {1, 2, 3}), ("split-autoencoder", {2, 3}), ("many-classes", set())]
)
def test_only_large_layers_are_split_by_neurons(name, split, monkeypatch):
    found, weigh = set(), fully_connected._split_forward
    monkeypatch.setattr(
        fully_connected, "_split_forward", lambda layer, *rest: (found.add(layer.position), weigh(layer, *rest))
    )
    take_step(CASES[name])
    assert found == split


@every_case
def test_notation_and_file_keep_the_network(case, tmp_path):
    model, rows, _targets = case.build()
    assert parse_notation(write_notation(model.graph)).design() == model.graph.design()
    save_model(model, tmp_path / "model.nbmodel")
    loaded = load_model(tmp_path / "model.nbmodel")
    assert loaded.graph == model.graph
    np.testing.assert_array_equal(loaded.answers(rows), model.answers(rows))


@every_case
def test_a_row_alone_gets_the_same_bits_as_in_a_batch(case):
    model = case.build()[0]
    rows = random_rows(model, 21)
    together = model.answers(rows)
    for row in (0, 9, 20):
        np.testing.assert_array_equal(model.answers(rows[row : row + 1])[0], together[row])


@pytest.mark.parametrize("name", BLOCKS)
def test_a_block_has_help_an_icon_and_working_defaults(name):
    kind = BLOCKS[name]
    assert kind.help.endswith(".")
    assert kind.icon.startswith("mdi6.")
    assert kind() in [node.block for node in parse_notation(block_examples()[f"{name}-0"].notation).nodes.values()]


@pytest.mark.parametrize(
    ("block", "shape", "cure"),
    [
        ("Dense", (4, 4, 1), "Flatten"),
        ("Conv2D", (16,), "Reshape"),
        ("Conv2D", (9, 2), "Conv1D"),
        ("Conv2D(2, 5)", (4, 4, 1), "Conv2D"),
        ("Conv2D(6, groups=4)", (4, 4, 2), "Conv2D"),
        ("DepthwiseConv2D", (16,), "Reshape"),
        ("Crop(2, 2)", (4, 9, 1), "Crop"),
        ("Conv1D", (7,), "Reshape"),
        ("MaxPool(9)", (4, 6, 1), "MaxPool"),
        ("LSTM", (7,), "Reshape"),
        ("Position", (4, 5, 3), "Reshape"),
        ("Attention", (999, 1, 2), "Reshape"),
        ("Transformer", (9, 1), "Dense"),
        ("LayerNorm", (9, 1), "BatchNorm"),
        ("Embedding(4, 9)", (9, 2), "Flatten"),
        ("Upsample", (9,), "Reshape"),
        ("Reshape(5, 5, 1)", (16,), "Reshape"),
    ],
)
def test_a_shape_fault_says_what_arrived_and_its_fix_works(block, shape, cure):
    network = check_network(parse_notation(f'["Input", "{block}", "Flatten", "Output"]'), Context((shape,), (1,)))
    [faulty] = [node for node in network.nodes.values() if node.fault]
    fix = faulty.fault.fix
    assert " × ".join(map(str, shape)) in faulty.fault.message
    assert fix.block.name == cure
    fixed = fix.block.output_shape([shape])
    assert min(faulty.block.output_shape([fixed]) if fix.action == "insert" else fixed) >= 1


def disturbed_ones(block):
    model = random_model(f'["Input", "{block}", "Output"]', (100,))
    return list(model.activations(np.ones((2000, 100), np.float32), training_mode=True).values())[1]


def test_dropout_silences_its_share_anew_in_each_row():
    y = disturbed_ones("Dropout(0.3)")
    assert (y == 0).mean() == pytest.approx(0.3, abs=0.005)
    assert y.mean() == pytest.approx(1, abs=0.005)
    assert len(np.unique(y, axis=0)) == len(y)


def test_noise_is_bell_shaped_independent_and_as_strong_as_asked():
    noise = disturbed_ones("Noise(0.5)") - 1
    assert (noise.mean(), noise.std()) == pytest.approx((0, 0.5), abs=0.005)
    assert (abs(noise) < 0.5).mean() == pytest.approx(0.68, abs=0.02)
    assert abs(np.corrcoef(noise.T) - np.eye(100)).max() < 0.12


@pytest.mark.parametrize("block", ["Brightness(0.4)", "Contrast(0.4)"])
def test_a_random_tone_changes_a_whole_sample_evenly_within_its_limit(block):
    change = disturbed_ones(block) - 1
    assert not np.ptp(change, axis=1).any()
    assert np.quantile(change, [0, 0.25, 0.5, 0.75, 1]) == pytest.approx([-0.4, -0.2, 0, 0.2, 0.4], abs=0.03)
