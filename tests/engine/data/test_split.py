import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import api
from engine.data import split_order
from engine.data.choices import DataSettings, SplitSettings
from engine.data.prepare import prepare_dataset
from engine.data.table import table_from_columns
from engine.encoders.fit_schema import fit_schema
from engine.encoders.transform import encode_inputs
from engine.errors import UserError
from engine.training.plan import plan_training
from engine.training.recipe import TrainingSettings
from engine.training.starters import starter_network
from tests.support.datasets import customers, dataset_of


def sides(dataset):
    return [rows.tolist() for rows in (dataset.split.training, dataset.split.validation, dataset.split.control)]


def values_by_side(dataset, values):
    return [{values[row] for row in rows} for rows in sides(dataset)]


@given(
    st.lists(st.tuples(st.integers(0, 30), st.integers(0, 3)), min_size=2, max_size=80),
    st.sampled_from([0, 0.01, 0.15, 0.4]),
    st.sampled_from([0, 0.01, 0.2, 0.5]),
)
def test_every_row_gets_one_side_and_units_stay_whole(pairs, validation, control):
    units, strata = np.array(pairs).T
    rows = np.arange(len(units))
    dealt = split_order.cut_in_order(rows, split_order.shuffled_order(units, strata, 0), validation, control)
    assert sorted(np.concatenate(dealt)) == rows.tolist()
    assert sum(len(set(units[side])) for side in dealt) == len(set(units))
    assert len(dealt[0])
    if len(set(units)) >= 3:
        assert [bool(len(side)) for side in dealt[1:]] == [bool(validation), bool(control)]


def test_a_table_sorted_by_class_is_split_in_proportion():
    labels = ["a"] * 700 + ["b"] * 200 + ["c"] * 100
    dataset = dataset_of({"x": np.random.default_rng(0).random(1000), "class": labels})
    for rows, share in zip(sides(dataset), (0.65, 0.15, 0.2), strict=True):
        counts = [sum(labels[row] == label for row in rows) for label in "abc"]
        assert counts == pytest.approx([700 * share, 200 * share, 100 * share], abs=1.5)


def test_the_split_follows_its_own_seed_and_not_the_columns_or_the_spelling_of_labels():
    columns = customers()
    usual = sides(dataset_of(columns))
    assert sides(dataset_of(columns, ignored=("fee", "plan"))) == usual
    assert (
        sides(dataset_of(columns | {"churn": [{"Yes": "a", "No": "b"}[label] for label in columns["churn"]]})) == usual
    )
    assert sides(dataset_of(columns, {"validation": 0}))[2] == usual[2]
    assert sides(dataset_of(columns, {"seed": 1})) != usual


def test_copies_of_a_row_stay_on_one_side():
    columns = {name: values * 2 for name, values in customers().items()}
    assert sum(map(len, values_by_side(dataset_of(columns), columns["customer_id"]))) == 200


def test_a_row_that_is_a_third_of_the_table_is_on_every_side():
    columns = {name: values + values[:1] * 100 for name, values in customers().items()}
    assert all("C-1000" in side for side in values_by_side(dataset_of(columns), columns["customer_id"]))


def test_rare_classes_reach_training_and_are_named():
    columns = customers()
    columns["churn"][:3] = ["Once", "Twice", "Twice"]
    for seed in range(5):
        dataset = dataset_of(columns, {"seed": seed, "control": 0.5})
        assert values_by_side(dataset, columns["churn"])[0] == {"Yes", "No", "Once", "Twice"}
    assert any("Once, Twice" in notice for notice in dataset.notices)


def test_a_tiny_table_trains_on_all_rows_and_says_so():
    dataset = dataset_of({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "xor": [0, 1, 1, 0]})
    assert sides(dataset) == [[0, 1, 2, 3], [], []]
    assert any("not a control score" in notice for notice in dataset.notices)


def test_shares_that_leave_nothing_to_train_on_are_refused():
    with pytest.raises(UserError, match="Control"):
        dataset_of(customers(), {"control": 0.6, "validation": 0.4})


def test_rows_without_a_target_are_set_aside_until_they_are_labelled():
    columns = customers()
    columns["churn"][4:6] = [None, "?"]
    dataset = dataset_of(columns)
    assert dataset.split.unlabelled.tolist() == [4, 5]
    assert any("lines 5, 6" in notice for notice in dataset.notices)
    corrected = dataset_of(columns, labels={4: "yes", 0: ""})
    assert corrected.split.unlabelled.tolist() == [0, 5]
    assert corrected.column("churn").distinct == 2


def test_an_in_order_split_scores_on_the_latest_rows():
    columns = customers()
    assert sides(dataset_of(columns, {"file_order": True}))[2] == list(range(160, 200))
    assert sides(dataset_of(columns, {"in_order": True})) == sides(dataset_of(columns, {"order": "joined"}))
    training, validation, control = values_by_side(dataset_of(columns, {"order": "joined"}), columns["joined"])
    assert max(training) < min(validation) <= max(validation) < min(control)


@pytest.mark.parametrize("in_order", [False, True])
def test_a_group_stays_on_one_side_and_is_no_input(in_order):
    columns = {"shop": [f"s{number % 20}" for number in range(200)], **customers()}
    dataset = dataset_of(columns, {"group": "shop", "in_order": in_order})
    assert [len(side) for side in values_by_side(dataset, columns["shop"])] == [13, 3, 4]
    assert "shop" in dataset.left_out


def test_a_control_file_in_another_spelling_gives_the_control_rows(tmp_path):
    later = customers(40, seed=1)
    frame = pl.DataFrame(later).drop("customer_id").rename(str.upper)
    frame = frame.with_columns(pl.col("JOINED").str.to_date().dt.strftime("%d.%m.%Y"))
    frame[::, ::-1].write_csv(tmp_path / "later.csv", separator=";", decimal_comma=True)
    dataset = dataset_of(customers(), {"control_file": str(tmp_path / "later.csv")})
    assert sides(dataset)[2] == list(range(200, 240))
    schema = fit_schema(dataset)
    control = encode_inputs(schema, dataset.table, dataset.split.control)
    np.testing.assert_array_equal(control.values, encode_inputs(schema, table_from_columns(later)).values)


@pytest.mark.parametrize("target", ["churn", "spend"])
def test_control_rows_change_neither_the_schema_nor_any_weight(target):
    columns = {"country": ["NL"] * 200, **customers()}
    settings = DataSettings(targets=(target,), split=SplitSettings(seed=3))
    first = prepare_dataset(table_from_columns(columns), settings)
    strange = {"country": "BE", "tenure": 1e6, "fee": None, "plan": "new", "joined": "1999-01-01 10:30:00"}
    for row in first.split.control:
        for name, value in (strange | {"spend": -5e4, "churn": "Maybe"}).items():
            columns[name][row] = value
    second = prepare_dataset(table_from_columns(columns), settings, split=first.split)
    graph = starter_network(first)
    plans = [plan_training(dataset, graph, TrainingSettings(epochs=3)) for dataset in (first, second)]
    before, after = (api.fit(plan).model for plan in plans)
    assert (before.schema, before.threshold) == (after.schema, after.threshold)
    np.testing.assert_equal(before.weights, after.weights)


def test_rows_that_are_equal_by_chance_are_parted_but_true_copies_are_not():
    random = np.random.default_rng(0)
    teacher, term = random.integers(0, 60, 900), random.integers(0, 6, 900)
    table = {"teacher": [f"T{each}" for each in teacher], "term": term}

    def shared_rows(marks):
        dataset = prepare_dataset(table_from_columns(table | {"mark": marks}), DataSettings(targets=("mark",)))
        rows = [set(dataset.table.cells[side].rows()) for side in (dataset.split.training, dataset.split.control)]
        return len(rows[0] & rows[1])

    assert shared_rows(random.integers(1, 4, 900)) > 30
    assert shared_rows(random.integers(1, 4, (60, 6))[teacher, term]) == 0
