"""What the contract test cannot show of the blocks for sequences."""

from dataclasses import replace

import numpy as np
import pytest

import engine
from engine.errors import UserError
from engine.exporters.formats import export_model
from engine.graph.edits import open_composite
from tests.support.networks import on_words, random_model, random_rows


def test_equal_transformers_that_share_scratch_answer_as_their_opened_parts():
    closed = random_model(*on_words("Transformer(2, 7)", {"Add": [[], ["Transformer(2, 7)"]]}))
    opened = replace(
        closed, graph=open_composite(closed.network, list(closed.network.nodes)[2]), weights=closed.reusable_weights
    )
    rows = random_rows(closed, 5)
    np.testing.assert_array_equal(closed.answers(rows), opened.answers(rows))


def test_padding_changes_no_answer_wherever_it_stands_and_wild_indices_are_safe():
    model = random_model(*on_words("Position", "Transformer(2)", "LSTM(3, bidirectional=true)"))
    rows = np.zeros((3, 11), np.float32)
    rows[0, :3], rows[1, [2, 5, 10]], rows[2, :6] = (4, 8, 1), (4, 8, 1), (4, -7, np.nan, 1e30, 0.5, 1)
    first, *others = model.answers(rows)
    np.testing.assert_array_equal(others, [first, first])


@pytest.mark.parametrize("blocks", [["GRU(8)"], ["Dense(8, linear)", "Position", "Transformer(2)", "GlobalAvgPool"]])
def test_it_learns_which_of_two_peaks_comes_first(blocks):
    random = np.random.default_rng(0)
    steps = random.permuted(np.tile([3, -3, 0, 0, 0, 0], (400, 1)), axis=1) + random.normal(0, 0.1, (400, 6))
    rows = [{**dict(zip("abcdef", row, strict=True)), "up": str(row.argmax() < row.argmin())} for row in steps]
    run = engine.train(rows, "up", net=["Input(6, 1)", *blocks, "Output"], epochs=40, learning_rate=0.01)
    assert engine.evaluate(run.model, rows).scores.accuracy > 0.95


@pytest.mark.parametrize("block", ["LSTM", "GRU", "Attention", "Position", "Transformer", "GlobalAvgPool", "LayerNorm"])
def test_a_workbook_refuses_by_name(block, tmp_path):
    with pytest.raises(UserError, match=f"has {block},"):
        export_model(random_model(str(["Input", block, "Flatten", "Output"]), (4, 2)), tmp_path / "model.xlsx")
