import json

import numpy as np
import polars as pl
import pytest

from engine import api
from engine.cli.app import main
from engine.data.row_query import Filter, RowFinder, RowQuery
from engine.errors import UserError
from tests.support.datasets import customers

SALES = {
    "who": ["bob", "Ann", None, "ann (2)", "Cy"],
    "paid": ["$1,200", "$95", "$300", None, "$95"],
    "day": ["02/01/2024", "25/12/2023", "01/02/2024", "13/01/2024", "31/01/2024"],
    "a>b": ["x", "y", "x", "y", "x"],
}


@pytest.fixture(scope="module")
def model():
    return api.train(customers(400), "churn", epochs=10).model


def found(*where, search="", sort=None, descending=False, top=None):
    table = api.read(SALES)
    query = RowQuery.parse(table.names, where, search, sort, descending, top)
    return RowFinder(table.cells, table).find(query).tolist()


def test_cells_sort_by_their_values_with_gaps_last():
    assert found(sort="paid") == [1, 4, 2, 0, 3]
    assert found(sort="PAID", descending=True) == [0, 2, 1, 4, 3]
    assert found(sort="day", top=3) == [1, 0, 3]
    assert found(sort="who") == [1, 3, 0, 4, 2]


def test_filters_and_search():
    assert found("paid>=300") == [0, 2]
    assert found("paid < $1,000", "day>2024-01-15") == [2, 4]
    assert found("day<=13/01/2024") == [0, 1, 3]
    assert (found("who=ANN"), found("who~ann"), found("who="), found("paid=")) == ([1], [1, 3], [2], [3])
    assert found("a>b!=x") == [1, 3]
    assert found(search="N (") == [3]
    assert str(Filter.on("paid", " >= 3")) == "paid ≥ 3"


@pytest.mark.parametrize(
    ("where", "words"), [("paid>lots", "cannot be compared"), ("paid", "Write a"), ("pad=1", "paid")]
)
def test_a_bad_filter_is_explained(where, words):
    with pytest.raises(UserError, match=words):
        found(where)


def test_the_top_rows_keep_their_own_answers_and_reasons(model):
    new = customers(60, 1)
    whole = api.predict(model, new, reasons=1).frame.filter(pl.col("plan") != "pro", pl.col("probability_Yes") > 0.3)
    listed = api.predict(model, new, reasons=1, top=5, where=["plan!=pro", "probability_Yes>30%"])
    assert listed.frame.equals(whole.sort("probability_Yes", descending=True).head(5))
    assert listed.answer_of(2)[1] == listed.frame["probability_Yes"][2]
    assert api.predict(model, new, reasons=1, where="tenure>999").frame.is_empty()


def test_the_command_scores_the_whole_file_and_saves_the_list(model, tmp_path, capsys):
    new, paths = customers(60, 1), [str(tmp_path / name) for name in ("m.nbmodel", "new.csv", "out.csv")]
    api.save(model, paths[0])
    pl.DataFrame(new).write_csv(paths[1])
    assert main(["predict", *paths[:2], "-o", paths[2], "--top", "7", "--reasons", "2", "--json"]) == 0
    facts, saved = json.loads(capsys.readouterr().out), pl.read_csv(paths[2])
    answers = api.predict(model, new).frame["predicted_churn"]
    assert facts["scores"]["accuracy"] == pytest.approx((answers == pl.Series(new["churn"])).mean())
    assert facts["flagged"] == (answers == "Yes").sum()
    assert saved.height == 7 and saved.columns[-2:] == ["reason_1", "reason_2"]
    assert api.summarise(api.predict(model, new | {"churn": ["later"] * 60})).scores is None


def test_drift_is_one_sentence_and_odd_rows_keep_their_notices(model):
    new = customers(200, 1)
    assert api.predict(model, new).drifted == ()
    new |= {"joined": ["2030-01-01"] * 200, "spend": [value + 120 for value in new["spend"]]}
    new["plan"][5] = "gold"
    predictions = api.predict(model, new)
    assert predictions.drifted == ("joined", "spend") and predictions.flagged.tolist() == [5]
    assert [notice for notice in predictions.notices if "joined" in notice] == [predictions.notices[0]]


def test_labels_that_were_often_rare_in_training_flag_no_rows():
    def listings(seed):
        random = np.random.default_rng(seed)
        hosts = np.where(random.random(300) < 0.6, random.choice(["Ann", "Bo"], 300), random.integers(0, 999, 300))
        return {"host": [f"host {host}" for host in hosts], "beds": random.random(300), "price": random.random(300)}

    model = api.train(listings(0), "price", epochs=1).model
    predictions = api.predict(model, listings(1))
    assert model.schema.inputs[0].pooled and (len(predictions.flagged), predictions.drifted) == (0, ())
