import numpy as np

from engine.evaluation import importance
from engine.evaluation.split_predictions import answer_rows, answers_for
from engine.importers import layers
from engine.importers.assembly import assemble


def test_a_wide_table_is_screened_for_its_needed_columns_in_few_passes(monkeypatch):
    width, passes = 1000, []
    weights = np.full((width, 1), 0.01, np.float32)
    weights[[777, 3, 999], 0] = 4, 2, 1
    model = assemble(layers.dense(layers.entrance([width]), weights))
    values = np.random.default_rng(0).standard_normal((100, width), np.float32)
    predicted = answer_rows(model, np.arange(100), values, values @ weights.astype(float))
    monkeypatch.setattr(importance, "MOST_COLUMNS", 20)
    monkeypatch.setattr(importance, "answers_for", lambda *arguments: passes.append(1) or answers_for(*arguments))
    found = importance.permutation_importance(predicted)
    assert [one.column for one in found[:3]] == ["778", "4", "1000"]
    assert len(found) == 20 and len(passes) < width / 5
