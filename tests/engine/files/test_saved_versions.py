"""Files saved in each format version must open whole, and answer as they did then, in every later version.

They were trained on the samples, and the text model on made-up requests. Never save them again: add files of the newer
version beside them.
"""

from pathlib import Path

import pytest

import engine
from engine.data.prepare import prepare_dataset
from engine.decision import DecisionRule, DecisionSettings
from engine.files.project_file import load_project
from engine.graph.notation import write_notation
from engine.samples import find_sample

VERSION_1 = Path(__file__).parents[2] / "fixtures" / "version_1"
VERSION_2 = VERSION_1.with_name("version_2")
ROWS = {
    "species": ["Adelie", "Gentoo", "Chinstrap"],
    "island": ["Torgersen", "Biscoe", "Dream"],
    "bill_length_mm": [39.0, 47.5, 45.0],
    "bill_depth_mm": [18.5, 15.0, None],
    "flipper_length_mm": [185, 217, 192],
    "body_mass_g": [3700, 5100, 3600],
    "sex": ["male", "female", None],
    "year": [2007, 2008, 2009],
}


@pytest.mark.parametrize("name", ["penguins.nbmodel", "penguins.nbproj"])
def test_a_classifier_of_version_1_gives_the_known_answers(name):
    frame = engine.predict(VERSION_1 / name, ROWS).frame
    assert frame["predicted_species"].to_list() == ROWS["species"]
    assert frame["probability_Adelie"].to_list() == pytest.approx([0.997995, 0.000271, 0.181825], abs=1e-5)
    assert frame["probability_Gentoo"].to_list() == pytest.approx([0.000491, 0.997760, 0.079877], abs=1e-5)


def test_a_project_of_version_1_opens_whole():
    project = load_project(VERSION_1 / "penguins.nbproj")
    mass, species = project.runs
    assert [(run.name, run.pinned) for run in project.runs] == [("Масса", True), ("Species", False)]
    assert project.run is species and project.graph == species.model.graph
    assert write_notation(mass.model.graph) == '["Input", "Dense(4, tanh)", "Output"]'
    assert (project.settings.epochs, project.data_settings.targets) == (30, ("species",))
    assert project.data_settings.split.shuffle and species.data_settings.split == species.model.origin.split
    assert project.data_path.samefile(sample := find_sample("penguins").path)
    assert project.data_digest == engine.read(sample).digest
    assert (species.history.epochs, species.history.best_epoch) == (30, 28)
    assert species.assessment.scores.accuracy == pytest.approx(68 / 69)
    assert species.model.validated_weights and species.verdict.text
    assert species.model.scorecard.assessment == species.assessment and species.model.scorecard.training.epochs == 30
    grams = engine.predict(mass.model, ROWS).frame["predicted_body_mass_g"].to_list()
    assert grams == pytest.approx([3940.14, 4816.83, 3321.38], abs=0.05)


def test_a_label_corrected_in_version_1_stays_on_its_row_under_a_header_of_two_rows():
    project = load_project(VERSION_1 / "tall_header.nbproj")
    table = engine.read(project.data_path, project.data_settings.read)
    cells = prepare_dataset(table, project.data_settings).table.cells
    assert cells.filter(kind="c")["name"].to_list() == ["n2"]


def test_a_text_model_of_version_2_gives_the_known_answers():
    texts = {"request": ["Refund my invoice!", "где посылка, courier?", "密码 unheard"]}
    frame = engine.predict(VERSION_2 / "text.nbmodel", texts).frame
    assert frame["predicted_topic"].to_list() == ["billing", "delivery", "account"]
    assert frame["probability_account"].to_list() == pytest.approx([0.008828, 0.005974, 0.645233], abs=1e-5)
    assert frame["probability_billing"].to_list() == pytest.approx([0.975985, 0.030957, 0.230441], abs=1e-5)


def test_a_forecast_of_version_2_gives_the_known_answers():
    frame = engine.predict(VERSION_2 / "forecast.nbmodel", "sample:sales", range=0.8).frame
    shops, weeks = ("Airport", "Centre", "Harbour", "Station"), ("2025-12-29", "2026-01-05", "2026-01-12")
    assert frame.select("shop", "week").rows() == [(shop, week) for shop in shops for week in weeks]
    chosen = frame[[0, 4, 8, 9]]
    assert chosen["predicted_sales"].to_list() == pytest.approx([5593.16, 11080.53, 2841.05, 5064.87], rel=1e-5)
    assert chosen["low_sales"].to_list() == pytest.approx([5151.19, 10372.73, 2466.20, 4740.49], rel=1e-5)
    assert chosen["high_sales"].to_list() == pytest.approx([6072.16, 11835.77, 3271.20, 5410.92], rel=1e-5)


def test_a_regression_of_version_2_gives_the_known_ranges():
    frame = engine.predict(VERSION_2 / "ranges.nbmodel", ROWS, range=0.9).frame
    assert frame["predicted_body_mass_g"].to_list() == pytest.approx([3765.48, 4931.98, 3346.43], abs=0.05)
    assert frame["low_body_mass_g"].to_list() == pytest.approx([3246.00, 4439.68, 2818.30], abs=0.05)
    assert frame["high_body_mass_g"].to_list() == pytest.approx([4307.78, 5445.90, 3897.75], abs=0.05)


def test_a_model_of_version_2_gives_the_known_segments():
    assert engine.predict(VERSION_2 / "segments.nbmodel", ROWS).frame["segment"].to_list() == ["3", "1", "2"]


def test_a_project_of_version_2_opens_whole():
    project = load_project(VERSION_2 / "penguins.nbproj")
    odd, sex = project.runs
    assert [(run.name, run.pinned) for run in project.runs] == [("Странные", True), ("Sex", False)]
    assert project.run is sex and project.graph == sex.model.graph
    assert write_notation(project.graph) == '["Input", {"Concat": [["Dense(3, tanh)"], ["Dense(2)"]]}, "Output"]'
    decision = DecisionSettings(costs=(("female", 3),))
    assert (project.settings.epochs, project.settings.decision) == (30, decision)
    assert project.data_settings.targets == ("sex",)
    assert project.data_path.samefile(sample := find_sample("penguins").path)
    assert project.data_digest == engine.read(sample).digest
    assert sex.model.rule == DecisionRule((0.75, 0.25), flagged=(0,), costs=(3, 1), settings=decision)
    assert (sex.history.epochs, sex.history.best_epoch) == (30, 30)
    assert (sex.assessment.scores.accuracy, sex.assessment.scores.cost) == pytest.approx((53 / 67, 16 / 67))
    assert sex.verdict.text and odd.verdict.text
    frame = engine.predict(sex, ROWS).frame
    assert frame["predicted_sex"].to_list() == ["female"] * 3
    assert frame["probability_female"].to_list() == pytest.approx([0.430477, 0.485753, 0.896398], abs=1e-5)
    assert engine.predict(odd, ROWS).frame["oddness"].to_list() == pytest.approx([1.029, 0.944, 5.097], abs=0.002)
