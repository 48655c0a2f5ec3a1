import numpy as np
import pytest

import engine
from engine.data.row_sketch import MOST_BYTES, sketch_rows


def rows(seed, count, width=6):
    return np.random.default_rng(seed).normal(size=(count, width)).astype(np.float32)


@pytest.mark.parametrize("count", [1000, 100_000])
def test_a_batch_of_trained_rows_is_told_and_a_new_one_is_not(count):
    trained = rows(0, count)
    sketch = sketch_rows(trained)
    assert len(sketch.bits) <= MOST_BYTES
    assert sketch.share_seen(trained[:100]) == 1
    assert sketch.share_seen(np.vstack([trained[:1000], rows(1, 1000)])) == pytest.approx(0.5, abs=0.1)
    assert not any(sketch.share_seen(rows(seed, 200)) for seed in range(1, 100))


def test_a_single_row_cannot_be_shown_to_have_been_there():
    sketch = sketch_rows(trained := rows(0, 1000))
    assert sketch.chance > 0.2 and not sketch.share_seen(trained[:1])


def test_new_rows_that_equal_old_ones_by_nature_are_not_told():
    assert not sketch_rows(np.sign(rows(0, 1000))).share_seen(np.sign(rows(1, 300)))


def test_evaluate_names_trained_rows_in_another_order_and_spelling(tmp_path):
    columns = dict(zip("abcy", rows(0, 200, 4).astype(float).round(2).T, strict=True))
    engine.save(engine.train(columns, epochs=1), tmp_path / "m.nbmodel")
    model = engine.load(tmp_path / "m.nbmodel")
    again = {name: [f"{value:.4f}" for value in columns[name][90::-1]] for name in "ycba"}
    assert any("was trained on about" in notice for notice in engine.evaluate(model, again).notices)
    new = dict(zip("abcy", rows(1, 200, 4).T, strict=True))
    assert not any("was trained on" in notice for notice in engine.evaluate(model, new).notices)
