"""Files saved in format version 1 must open whole, and answer as they did then, in every later version.

Both were trained on the penguins sample. Never save them again: add files of the newer version beside them.
"""

from pathlib import Path

import pytest

import engine
from engine.files.project_file import load_project
from engine.graph.notation import write_notation
from engine.samples import find_sample

SAVED = Path(__file__).parents[2] / "fixtures" / "version_1"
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
def test_the_classifier_gives_the_known_answers(name):
    frame = engine.predict(SAVED / name, ROWS).frame
    assert frame["predicted_species"].to_list() == ROWS["species"]
    assert frame["probability_Adelie"].to_list() == pytest.approx([0.997995, 0.000271, 0.181825], abs=1e-5)
    assert frame["probability_Gentoo"].to_list() == pytest.approx([0.000491, 0.997760, 0.079877], abs=1e-5)


def test_the_project_opens_whole():
    project = load_project(SAVED / "penguins.nbproj")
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
    grams = engine.predict(mass.model, ROWS).frame["predicted_body_mass_g"].to_list()
    assert grams == pytest.approx([3940.14, 4816.83, 3321.38], abs=0.05)
