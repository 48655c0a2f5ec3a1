"""Networks with several Inputs, each with its own columns."""

import json

import numpy as np
import pytest

import engine
from engine.errors import UserError
from engine.graph.notation import parse_notation, write_notation
from engine.graph.shapes import check_network


def branches(*inputs):
    return [{"Concat": [[each, "Dense(16)"] for each in inputs]}, "Dense(16)", "Output"]


PLACE = {"Input": ["town", "z"]}


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    x, z, town = random.normal(size=400), random.normal(size=400), random.integers(0, 3, 400)
    return {"x": x, "town": np.array(["Aba", "Bo", "Ely"])[town], "z": z, "y": x + z + 2 * town}


@pytest.fixture(scope="module")
def run(table):
    return engine.train(table, "y", net=branches(PLACE, "Input"))


def test_each_input_takes_its_columns_and_all_are_learned_from(run, table, tmp_path):
    assert [[encoder.name for encoder in block.encoders] for block in run.model.schema.input_blocks] == [
        ["town", "z"],
        ["x"],
    ]
    assert run.assessment.control.r2 > 0.97
    engine.save(run, tmp_path / "m.nbmodel")
    answers = engine.predict(tmp_path / "m.nbmodel", table).frame["predicted_y"]
    assert answers.to_list() == engine.predict(run, table).frame["predicted_y"].to_list()
    assert engine.predictor(run)({name: cells[0] for name, cells in table.items()})["predicted_y"] == answers[0]


def test_the_notation_keeps_any_column_name():
    text = json.dumps(branches({"Input(2, 1)": ['a "b", (c)', "цена"]}, "Input"), ensure_ascii=False)
    assert write_notation(parse_notation(text)) == text


def test_a_search_joins_its_members_at_the_same_inputs(table):
    found = engine.search(engine.plan(table, net=branches(PLACE, "Input")), trials=2, members=2)
    assert len(found.run.model.network.inputs) == 2
    assert found.run.assessment.control.r2 > 0.95


def test_training_goes_on_from_the_same_encoders(run, table):
    assert engine.plan(table, start=run).schema.input_blocks == run.model.schema.input_blocks


def test_only_one_input_may_take_the_remaining_columns():
    assert "Choose its columns" in check_network(parse_notation(json.dumps(branches("Input", "Input"))), None).problem()


@pytest.mark.parametrize(
    ("columns", "message"),
    [(["y"], "is a target or is left out"), (["twn"], "nearest match"), (["x", "z", "town"], "take every column")],
)
def test_columns_that_cannot_be_taken_are_named(table, columns, message):
    with pytest.raises(UserError, match=message):
        engine.train(table, "y", net=branches({"Input": columns}, "Input"))
