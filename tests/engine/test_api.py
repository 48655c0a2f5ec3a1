from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import engine
from engine.errors import UserError
from tests.support.runs import customers, trained, write_csv


def test_every_form_of_data_gets_the_same_answers(tmp_path):
    columns = customers(30, seed=2)
    frame = pd.DataFrame(columns)
    forms = [columns, frame, pl.DataFrame(columns), frame.to_dict("records"), write_csv(tmp_path / "a.csv", columns)]
    answers = [engine.predict(trained().model, form).frame["probability_yes"].to_list() for form in forms]
    assert len(answers[0]) == 30 and all(other == answers[0] for other in answers)


@pytest.mark.parametrize(("options", "cause"), [({"task": "guess"}, "task"), ({"epoch": 3}, "epochs")])
def test_a_wrong_option_is_named(options, cause):
    with pytest.raises(UserError, match=cause):
        engine.train(customers(), **options)


def test_learned_features_follow_the_rows_own_columns():
    frame = engine.features(trained("autoencoder").model, customers(10)).frame
    assert frame.columns == [*customers(), "feature_1", "feature_2"] and frame["feature_1"].n_unique() == 10


def test_one_row_gets_the_answer_that_it_gets_in_a_table():
    rows = pd.DataFrame(customers(3)).to_dict("records")
    answer = engine.predictor(trained().model)(rows[2])["probability_yes"]
    assert answer == pytest.approx(engine.predict(trained().model, rows).frame["probability_yes"][2])


def test_a_run_and_one_row_of_plain_values_are_enough_to_predict():
    row = {"months": "12", "plan": "basic", "noise": 0.5}
    answer = engine.predictor(trained())(row)["probability_yes"]
    assert engine.predict(trained(), row).frame["probability_yes"].to_list() == pytest.approx([answer])
    assert engine.read({"a": "12", "b": "34"}).cells.rows() == [("12", "34")]


def test_an_array_is_a_table_without_a_header():
    x = np.random.default_rng(0).normal(size=(100, 2))
    run = engine.train(np.column_stack([x, x[:, 0] > 0]), target=3, recipe="plain", epochs=20)
    assert run.model.schema.target_names == ("3",)
    assert engine.predict(run, [[2, 0], [-2, 0]]).frame["predicted_3"].to_list() == ["1", "0"]
    with pytest.raises(UserError, match="no header"):
        engine.predict(run, np.ones((2, 5)))


@pytest.mark.parametrize("value", [1.234, np.float32(1.234), Decimal("1.234"), "1,234"])
def test_a_number_is_no_thousand_for_a_model_that_learned_decimal_commas(value):
    columns = customers(100)
    columns["months"] = [str(months).replace(".", ",") for months in columns["months"]]
    run = engine.train(columns, "spend", ignore="left", net=["Input", "Output"], recipe="plain", epochs=1)
    row, answer = {"months": value, "plan": "gold", "noise": 0}, engine.predictor(run)
    expected = pytest.approx(answer(row | {"months": "1,2340"})["predicted_spend"])
    assert engine.predict(run, [row]).frame["predicted_spend"][0] == expected
    assert answer(row)["predicted_spend"] == expected
