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
