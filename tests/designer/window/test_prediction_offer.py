import polars as pl
import pytest

from engine import api
from tests.support.datasets import customers
from tests.support.window import answer, question, settle


@pytest.fixture(scope="module")
def model():
    return api.train(customers(60), "churn", epochs=1).model


def test_a_file_that_the_model_can_answer_is_offered_for_prediction(qtbot, window, tmp_path, model):
    document, tabs, table = window.document, window.workspace.tabs, pl.DataFrame(customers(30, seed=1))
    document.set_model(model)

    def drop(name, frame):
        frame.write_csv(tmp_path / name)
        window.files.open_path(tmp_path / name)
        settle(qtbot, document)
        return question(window)

    assert drop("next.csv", table.with_columns(churn=None))
    answer(window, "Predict the rows")
    settle(qtbot, document)
    assert document.table is None and tabs.pages["predict"].panel.rows.predictions.frame.height == 30
    assert drop("answered.csv", table)
    answer(window, "Open for training")
    settle(qtbot, document)
    assert document.table.name == "answered.csv"
    for name, frame in (("more.csv", table), ("other.csv", table.drop("fee", "churn"))):
        assert not drop(name, frame) and document.table.name == name
