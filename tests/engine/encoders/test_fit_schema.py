import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import RobustScaler, StandardScaler

from engine.blocks.input import Input
from engine.data.choices import DataSettings, Encoding, Task
from engine.data.prepare import prepare_dataset
from engine.data.table import table_from_columns, table_from_rows
from engine.encoders.features import Rule
from engine.encoders.fit_schema import fit_schema
from engine.encoders.schema import InputSchema, Schema, positional_schema
from engine.encoders.transform import RowEncoder, decode_numbers, encode_inputs, encode_targets, true_answers
from engine.errors import UserError
from engine.readers.media_tables import open_data
from engine.samples import find_sample
from tests.support.datasets import customers, dataset_of

RICH = Encoding("robust", bins=8, gap_flags=True)
UNSPLIT = {"control": 0, "validation": 0}
SCHEMA = fit_schema(dataset_of(customers()), RICH)


def one_column(values, encoding):
    dataset = dataset_of({"x": values, "class": np.resize(["a", "b"], len(values))}, UNSPLIT, included=("x",))
    schema = fit_schema(dataset, encoding)
    return schema, encode_inputs(schema, dataset.table).values


@pytest.mark.parametrize(("scaling", "oracle"), [("standard", StandardScaler), ("robust", RobustScaler)])
def test_scaling_agrees_with_scikit_learn_where_float32_would_lose_the_numbers(scaling, oracle):
    stamps = 1.7e12 + np.random.default_rng(0).normal(0, 50, 101).round(2)
    _schema, slots = one_column(stamps, Encoding(scaling))
    np.testing.assert_allclose(slots, oracle().fit_transform(stamps[:, None]), atol=1e-4)


def test_a_mostly_zero_column_is_scaled_by_half_its_range_and_still_gets_bins():
    schema, slots = one_column([0] * 180 + list(range(1, 21)), Encoding("robust", bins=16))
    assert slots.max() == 2
    assert len(schema.inputs[0].slots[0].edges) > 5


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=4, max_size=40), st.booleans())
def test_any_numbers_give_finite_slots_and_bins_with_a_width(values, robust):
    schema, slots = one_column([0.5, 1.5, *values], RICH if robust else Encoding(bins=4))
    assert np.isfinite(slots**2).all()
    assert all(np.float32(each.end - each.start) > 1e-30 for each in schema.features() if each.rule is Rule.BIN)
    assert msgspec.json.decode(msgspec.json.encode(schema), type=Schema) == schema


def test_bins_share_the_rows_evenly_and_are_centred():
    schema, slots = one_column(np.random.default_rng(0).lognormal(size=800), RICH)
    bins = [feature for feature in schema.features() if feature.rule is Rule.BIN]
    assert len(bins) == 8
    for _slot, _rule, start, end, centre in bins:
        assert np.count_nonzero((slots > start) & (slots <= end)) == pytest.approx(100, abs=2)
        assert np.clip((slots - start) / (end - start), 0, 1).mean() == pytest.approx(centre, abs=1e-3)


def test_two_inputs_stay_two_inputs():
    dataset = dataset_of({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "xor": [0, 1, 1, 0]})
    schema = fit_schema(dataset, RICH)
    assert (schema.feature_names(), schema.output_shape, schema.classes) == (("a", "b"), (1,), ("0", "1"))


def test_thousands_of_labels_are_kept_and_leave_room_for_bins():
    random = np.random.default_rng(0)
    columns = {f"x{index}": random.random(9000).round(3) for index in range(10)}
    columns["town"] = [f"town{number % 1100}" if number else "seen once" for number in range(9000)]
    dataset = dataset_of(columns | {"class": random.integers(0, 2, 9000)})
    schema = fit_schema(dataset, Encoding(bins=32, max_features=200), rows=np.arange(9000))
    towns = schema.inputs[-1]
    assert (len(towns.categories), towns.pooled) == (1100, True)
    assert schema.input_shapes[0][0] == 1101 + 100
    rebuilding = fit_schema(dataset_of(columns, task=Task.AUTOENCODER), Encoding(max_features=200))
    assert len(rebuilding.inputs[-1].categories) == 100


def test_a_schema_holds_no_identifier_even_if_one_is_an_input():
    schema = fit_schema(dataset_of(customers(), included=("customer_id",)), RICH)
    assert "customer_id" in schema.input_names
    assert b"C-1" not in msgspec.json.encode(schema)


def test_dates_give_the_weekday_and_the_time_of_day():
    hours = np.datetime64("2024-01-01T00:00") + np.arange(0, 24 * 20, 7).astype("timedelta64[h]")
    schema, slots = one_column(hours.astype(str), Encoding("none"))
    assert schema.feature_names() == ("x", "x: day of week", "x: time of day")
    moments = hours.tolist()
    np.testing.assert_array_equal(slots[:, 1] // 1, [moment.weekday() for moment in moments])
    np.testing.assert_allclose(slots[:, 2] * 24, [moment.hour for moment in moments], atol=1e-4)


def test_targets_are_standardised_on_training_rows_and_decoded_again():
    dataset = dataset_of(customers(), targets=("spend", "tenure"))
    schema, rows = fit_schema(dataset), dataset.split.training
    truth, targets = true_answers(schema, dataset.table, rows), encode_targets(schema, dataset.table, rows)
    np.testing.assert_allclose(targets, StandardScaler().fit_transform(truth), atol=1e-6)
    np.testing.assert_allclose(decode_numbers(schema, targets), truth, atol=1e-4)


def test_true_answers_tell_an_unknown_class_from_a_gap():
    answers = true_answers(SCHEMA, table_from_columns({"CHURN": [" yes", "No", "Maybe", None]}))
    np.testing.assert_array_equal(answers.ravel(), [1, 0, -1, np.nan])


@pytest.mark.parametrize("shape", [None, (8, 8, 1)])
def test_pixels_keep_every_column_and_share_one_scale_without_bins(shape):
    dataset = prepare_dataset(open_data(find_sample("digits").path))
    schema = fit_schema(dataset, RICH, [Input(*shape or ())])
    assert (schema.input_shapes[0], schema.features()) == (shape or (64,), None)
    levels = dataset.table.cells[dataset.split.training].drop("digit").to_numpy().astype(float)
    slots = encode_inputs(schema, dataset.table, dataset.split.training).values
    np.testing.assert_allclose(slots, (levels - levels.mean()) / levels.std(), atol=1e-5)


def test_a_shaped_input_takes_constant_columns_back_and_must_fit():
    columns = {f"v{index}": np.arange(40) % 7 * index for index in range(4)} | {"class": ["a", "b"] * 20}
    assert fit_schema(dataset_of(columns), blocks=[Input(2, 2, 1)]).input_names == ("v0", "v1", "v2", "v3")
    with pytest.raises(UserError, match="takes 9 columns, and the data has 4"):
        fit_schema(dataset_of(columns), blocks=[Input(3, 3, 1)])


def test_a_reused_schema_keeps_its_inputs_and_never_takes_the_target_as_one():
    table = table_from_columns(customers(seed=5))
    assert fit_schema(prepare_dataset(table), reuse=SCHEMA) == SCHEMA
    with pytest.raises(UserError, match="takes spend as an input"):
        fit_schema(prepare_dataset(table, DataSettings(targets=("spend",))), reuse=SCHEMA)


def test_an_imported_model_may_take_its_columns_in_another_order():
    plain = positional_schema([(3,)], 3)
    schema = msgspec.structs.replace(
        plain, input_blocks=(InputSchema((*plain.inputs[1:], plain.inputs[0]), plain.shape),)
    )
    columns = {"a": [1.5, 4], "b": [2.5, 9], "c": [3.5, 7]}
    assert encode_inputs(schema, table_from_columns(columns)).values[0].tolist() == [2.5, 3.5, 1.5]
    assert RowEncoder(schema).read({"a": 1.5, "b": 2.5, "c": 3.5})[0] == [2.5, 3.5, 1.5]
    assert fit_schema(dataset_of(columns | {"y": [0.1, 0.7]}), reuse=schema).input_names == ("b", "c", "a")


def test_an_imported_model_with_as_many_outputs_as_inputs_is_scored_on_the_later_columns():
    assert true_answers(positional_schema([(1,)], 1), table_from_columns({"x": [1], "y": [5]})).tolist() == [[5]]


NUMBERS = (
    st.sampled_from(["", "NA", "soon", " 7 ", "1,5", "1,234", "1e3", "$4", "inf", "-0", None, 5, 2.5]) | st.floats()
)
DATES = st.sampled_from(["2021-03-04", "2021-02-30", "13.02.2022", "2021-03-04 10:30", "5 May 2020", "", "never"])


@given(NUMBERS, NUMBERS, st.sampled_from(["pro", " PLUS", "gold", "", "?", None]), DATES)
def test_one_row_is_encoded_and_flagged_as_it_is_in_a_table(tenure, fee, plan, joined):
    row = {"tenure": tenure, "FEE": fee, "plan": plan, "joined": joined, "spend": 100}
    encoder, encoded = RowEncoder(SCHEMA), encode_inputs(SCHEMA, table_from_rows([row]))
    values, notices = encoder.read(row)
    np.testing.assert_array_equal(encoder.encode([values]), encoded.values)
    assert notices == [flag.problem.sentence(flag.column) for flag in encoded.flags]
