import html
import re

import numpy as np
import pytest

import engine
from engine.errors import UserError
from engine.evaluation.effects import column_effect
from engine.evaluation.evaluate import rebuild_evaluation_data
from tests.support.runs import SMALL_NET, customers, trained


def report_text(run, tmp_path, data=None, **options):
    engine.export(run, tmp_path / "report.html", data or customers(), **options)
    source = (tmp_path / "report.html").read_text("utf-8").partition("<main>")[2]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", source)).split())


def test_the_finding_the_pushes_and_the_decision_come_before_the_scores(tmp_path):
    run = engine.train(customers(), "left", ignore="spend", net=SMALL_NET, epochs=30, costs={"yes": 7})
    text, catch = report_text(run, tmp_path), run.assessment.catch
    missed = catch.rows[0] - catch.caught[0]
    parts = [
        f"the model finds {catch.recall:.0%} of all “yes”. ",
        "The model goes mostly by months, plan.",
        "As it rises, the chance of “yes” falls from",
        "At basic, the chance of “yes” is highest",
        f"Missed {missed} False alarms {catch.false_alarms} Cost {7 * missed + catch.false_alarms} ",
        f"chosen {catch.alarms} ",
        "ROC AUC",
    ]
    assert (places := [text.index(part) for part in parts]) == sorted(places)


def test_rows_are_listed_only_on_request(tmp_path):
    assert "SECRET-" not in report_text(trained(), tmp_path)
    text = report_text(trained(), tmp_path, rows=7)
    assert text.count("SECRET-") == 7 and "no rows of the data" not in text
    with pytest.raises(UserError, match="needs the data"):
        engine.export(trained(), tmp_path / "other.html", rows=7)


def test_an_effect_follows_the_true_curve_and_one_that_turns_has_no_direction():
    run = trained("regression")
    eval_data = rebuild_evaluation_data(run.model, run.data_settings, engine.read(customers()))
    effect = column_effect(eval_data.training_sample(1000), eval_data.dataset, "months", [0])
    fifths = np.array_split(np.sort(customers()["months"][eval_data.dataset.split.training]), 5)
    assert effect.answers == pytest.approx([1000 + np.mean((fifth - 30) ** 2) for fifth in fifths], abs=50)
    assert effect.direction is None


def test_a_model_that_learned_nothing_explains_nothing(tmp_path):
    data = customers(300) | {"left": np.random.default_rng(1).permutation(customers(300)["left"])}
    text = report_text(engine.train(data, "left", net=SMALL_NET, epochs=30), tmp_path, data)
    assert "do not act on it" in text and "main columns push" not in text and "acting on it" not in text
