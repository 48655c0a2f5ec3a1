import csv
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from engine import api
from engine.data.choices import DataSettings, SplitSettings
from engine.encoders.schema import positional_schema
from engine.errors import UserError
from engine.prediction.predictions import RowPredictor
from engine.samples import find_sample
from tests.support.datasets import customers, rows_of
from tests.support.tables import read

NEW = customers(12, seed=1)
ADDED = ["predicted_churn", "probability_No", "probability_Yes"]


@pytest.fixture(scope="module")
def model():
    return api.train(customers(), "churn", epochs=10).model


def chances(model, data):
    return api.predict(model, data).frame["probability_Yes"].to_numpy()


def text_of(columns, **options):
    return pl.DataFrame(columns).write_csv(**options)


def test_own_columns_come_first_and_labels_keep_their_spelling(model):
    frame = api.predict(model, NEW).frame
    assert frame.columns == [*NEW, *ADDED]
    assert frame["customer_id"].to_list() == NEW["customer_id"]
    expected = np.where(frame["probability_Yes"].to_numpy() > model.threshold, "Yes", "No")
    assert frame["predicted_churn"].to_list() == expected.tolist()


def test_columns_match_in_any_order_case_or_padding(model):
    other = {f" {name.upper()} ": values for name, values in reversed(NEW.items()) if name != "churn"}
    np.testing.assert_array_equal(chances(model, other | {"extra": range(12)}), chances(model, NEW))


def test_a_missing_column_is_named_with_its_nearest_match(model):
    other = {name.replace("tenure", "tenure_days"): values for name, values in NEW.items()}
    for predict in (lambda: api.predict(model, other), lambda: RowPredictor(model)(rows_of(other)[0])):
        with pytest.raises(UserError, match="nearest match for tenure is tenure_days"):
            predict()


def test_a_file_without_a_header_needs_all_columns_or_all_but_the_target(model, tmp_path):
    def headless(*dropped):
        return read(tmp_path, text_of({name: NEW[name] for name in NEW if name not in dropped}, include_header=False))

    for table in (headless(), headless("churn")):
        np.testing.assert_array_equal(chances(model, table), chances(model, NEW))
    with pytest.raises(UserError, match="no header and 5 columns"):
        api.predict(model, headless("churn", "customer_id"))


def test_a_row_gets_the_same_answer_alone(model):
    predict_row = RowPredictor(model)
    for row, together in zip(rows_of(NEW), api.predict(model, NEW).frame.select(ADDED).to_dicts(), strict=True):
        assert predict_row(row) == pytest.approx(together, abs=1e-6)
        assert chances(model, [row]) == pytest.approx(together["probability_Yes"], abs=1e-6)


def test_doubtful_cells_are_flagged_on_their_rows_and_spoil_no_other(model):
    spoiled = {name: list(values) for name, values in NEW.items()}
    spoiled["plan"][1], spoiled["fee"][1], spoiled["tenure"][4], spoiled["tenure"][6] = "gold", "ask", 900, None
    predictions = api.predict(model, spoiled)
    assert predictions.flagged.tolist() == [1, 4, 6]
    assert predictions.frame["notice"].drop_nulls().to_list() == [
        "fee cannot be read, and counts as a gap. plan has a value that training never saw.",
        "tenure is far outside the training range.",
        "tenure is empty, and it never was in training.",
    ]
    assert any("gold" in notice and "line 2" in notice for notice in predictions.notices)
    others = np.delete(np.arange(12), predictions.flagged)
    np.testing.assert_array_equal(chances(model, spoiled)[others], chances(model, NEW)[others])


def test_the_result_is_in_the_dialect_of_the_input_and_holds_no_formula(model, tmp_path):
    table = read(tmp_path, text_of(NEW | {"customer_id": ["=1+1"] * 12}, separator=";", decimal_comma=True))
    api.save(api.predict(model, table), tmp_path / "out.csv")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines(), delimiter=";"))
    assert rows[0]["customer_id"] == "'=1+1"
    assert "," in rows[0]["probability_Yes"]
    assert [float(row["probability_Yes"].replace(",", ".")) for row in rows] == pytest.approx(chances(model, NEW))


def test_earlier_results_make_room_for_the_new_ones(model):
    frame = api.predict(model, NEW | {"predicted_churn": ["old"] * 12}).frame
    assert frame.columns[-4:] == ["predicted_churn (2)", *ADDED]


def test_several_numbers_come_back_in_their_own_units():
    x = np.random.default_rng(0).uniform(-1, 1, (2, 200))
    columns = {"a": x[0], "b": x[1], "big": 1e9 + 1e3 * x.sum(0), "small": 1e-6 * (x[0] - x[1])}
    frame = api.predict(api.train(columns, ["big", "small"], net=["Input", "Output"]).model, columns).frame
    np.testing.assert_allclose(frame["predicted_big"], columns["big"], atol=100, rtol=0)
    np.testing.assert_allclose(frame["predicted_small"], columns["small"], atol=1e-7)


def test_an_imported_model_takes_numeric_columns_by_position_and_unscaled():
    trained = api.train({"a": [1, 2, 4], "b": [3, 1, 5], "y": [0.5, 2, 7]}, "y", net=["Input", "Output"], epochs=1)
    model = replace(trained.model, schema=positional_schema([(2,)], 1))
    [weights] = [node for node in model.weights.values() if node]
    matrix, bias = sorted(weights.values(), key=np.size, reverse=True)
    predictions = api.predict(model, {"who": ["Ann", "Bo"], "p": [10, 20], "q": [300, None], "r": [1, 2]})
    expected = np.array([[10, 300], [20, 0]]) @ matrix.ravel() + bias.ravel()
    np.testing.assert_allclose(predictions.frame["predicted_1"], expected, rtol=1e-5)
    assert predictions.flagged.tolist() == [1]
    assert RowPredictor(model)({"p": 10, "q": 300}) == {"predicted_1": pytest.approx(expected[0], rel=1e-5)}
    with pytest.raises(UserError, match="needs 2 numeric columns"):
        api.predict(model, {"who": ["Ann"], "where": ["Oslo"], "p": [10]})


def test_a_table_is_reconstructed_in_its_own_terms():
    columns = customers()
    model = api.train(columns, task="autoencoder", net=["Input", "Dense(32, linear)", "Output"], epochs=60).model
    frame = api.predict(model, columns).frame
    assert frame["predicted_plan"].to_list() == columns["plan"]
    np.testing.assert_allclose(frame["predicted_tenure"], columns["tenure"], atol=3)
    assert frame["predicted_joined"].str.to_date().is_not_null().all()
    assert frame["reconstruction_error"].max() < 0.2


def test_reconstructed_pixel_rows_are_saved_as_pictures(tmp_path):
    digits = api.read(find_sample("digits").path).cells.head(60)
    model = api.train(digits, task="autoencoder", net=["Input", "Dense(8)", "Output"], epochs=1).model
    api.save(api.predict(model, digits.head(10)), tmp_path / "out")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [f"{row:02}.png" for row in range(1, 11)]


def test_wild_cells_in_an_input_and_in_the_target_do_not_spoil_the_other_rows():
    random = np.random.default_rng(0)
    x, z = random.normal(size=(2, 300))
    y = x + z
    run = api.train(
        {"x": [*x, 1e12, 0.5], "z": [*z, 0.1, 0.2], "y": [*y, 0.3, 1e12]}, control=0, validation=0, epochs=30
    )
    assert np.abs(api.predict(run.model, {"x": x, "z": z}).frame["predicted_y"].to_numpy() - y).mean() < 0.2
    assert any("Check y on line 302" in notice for notice in run.notices)


def upper_case(frame):
    return frame.rename(str.upper).with_columns(pl.col("PLAN").str.to_uppercase() + " ")


def dotted_dates(frame):
    return frame.with_columns(pl.col("joined").str.to_date().dt.strftime("%d.%m.%Y"))


SAVINGS = {
    "semicolons.csv": lambda frame, path: dotted_dates(frame).write_csv(path, separator=";", decimal_comma=True),
    "tabs.txt": lambda frame, path: path.write_text(frame.write_csv(separator="\t", null_value="NA"), "utf-16"),
    "quoted.csv": lambda frame, path: frame.write_csv(path, quote_style="always", include_bom=True),
    "title.csv": lambda frame, path: path.write_text("Customers\n\n" + frame.write_csv(line_terminator="\r\n") + "\n"),
    "capitals.csv": lambda frame, path: upper_case(frame).write_csv(path),
    "book.xlsx": lambda frame, path: frame.with_columns(pl.col("joined").str.to_date()).write_excel(path),
}


@pytest.mark.parametrize("name", SAVINGS)
def test_a_table_saved_in_another_way_trains_and_scores_the_same(name, model, tmp_path):
    SAVINGS[name](pl.DataFrame(customers()), tmp_path / name)
    expected = chances(model, customers())
    np.testing.assert_array_equal(chances(model, tmp_path / name), expected)
    np.testing.assert_array_equal(chances(api.train(tmp_path / name, "churn", epochs=10).model, customers()), expected)


def test_an_overlong_row_keeps_its_place_with_a_notice_and_no_answer(tmp_path):
    model = api.train({"x": range(8), "y": [0, 0, 0, 0, 1, 1, 1, 1]}, epochs=1).model
    (tmp_path / "new.csv").write_text("name,x\nAnn,1\nLee, Bo,2\nCy,7\nDi,3\nEd,4\nFay,5,6,7\n")
    predictions = api.predict(model, tmp_path / "new.csv")
    frame = predictions.frame
    assert frame["name"].to_list() == ["Ann", "Lee", "Cy", "Di", "Ed", "Fay"]
    assert frame["x"][5] == "5 | 6 | 7"
    assert frame["predicted_y"].is_null().to_list() == [False, True, False, False, False, True]
    assert frame["probability_1"][2] == api.predict(model, {"x": [7]}).frame["probability_1"][0]
    assert "more cells" in frame["notice"][1]
    assert (predictions.flagged.tolist(), predictions.lines.tolist()) == ([1, 5], [2, 3, 4, 5, 6, 7])


def test_a_control_workbook_keeps_its_percentages(tmp_path):
    pl.DataFrame({"rate": [0.5, 0.25], "y": [1.5, 2.5]}).write_excel(
        tmp_path / "control.xlsx", column_formats={"rate": "0%"}
    )
    data = {"rate": [f"{row * 7 % 90}%" for row in range(60)], "y": np.sin(range(60))}
    dataset = api.plan(data, DataSettings(split=SplitSettings(control_file=str(tmp_path / "control.xlsx")))).dataset
    assert dataset.table.cells["rate"][dataset.split.control].to_list() == ["50%", "25%"]


def test_percentages_and_codes_mean_the_same_after_a_spreadsheet_has_saved_them(tmp_path):
    rates, codes = [f"{row * 7 % 90}%" for row in range(60)], ["02134", "00501", "10001"] * 20
    model = api.train({"rate": rates, "zip": codes, "y": np.sin(range(60))}, epochs=1).model
    pl.DataFrame({"rate": [0.5, 0.07], "zip": [2134, 501]}).write_excel(
        tmp_path / "new.xlsx", column_formats={"rate": "0%"}
    )
    expected = api.predict(model, {"rate": ["50%", "7%"], "zip": codes[:2]}).answers
    np.testing.assert_allclose(api.predict(model, tmp_path / "new.xlsx").answers, expected, rtol=1e-6)
    pl.DataFrame({"rate": [50, 7], "zip": codes[:2]}).write_excel(tmp_path / "plain.xlsx")
    np.testing.assert_array_equal(api.predict(model, tmp_path / "plain.xlsx").answers, expected)
