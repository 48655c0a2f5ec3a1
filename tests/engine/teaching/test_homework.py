import csv
import dataclasses
import json
from pathlib import Path

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

import engine
from engine.cli.app import main
from engine.data.choices import DataSettings, SplitSettings
from engine.data.prepare import prepare_dataset
from engine.errors import UserError
from engine.files.project_file import Project, save_project
from engine.graph.notation import parse_notation
from engine.readers.read import read_pasted
from engine.teaching.homework import Progress, Question, load_homework, make_homework, progress_in, save_homework
from engine.teaching.lessons import Check
from engine.training.recipe import TrainingSettings

NETWORK = '["Input", "Dense(4, tanh)", "Output"]'
SETTINGS = TrainingSettings(recipe="plain", epochs=20, learning_rate=0.05)


def homework_of(table, settings=None, **choices):
    choices = {"title": "Irises", "task": "", "goal": Check(rows="validation", least_score=0.8)} | choices
    return make_homework(table, prepare_dataset(table, settings), parse_notation(NETWORK), SETTINGS, **choices)


def train(homework, data=None, **data_settings):
    table = read_pasted(data or homework.data, homework.data_settings.read)
    return engine.fit(engine.plan(table, replace(homework.data_settings, **data_settings), SETTINGS, NETWORK))


def hand_in(path, homework, student, *runs, **progress):
    extras = {"homework": msgspec.to_builtins(Progress(student=student, homework=homework, **progress), str_keys=True)}
    current = runs[-1].id if runs else None
    save_project(Project(parse_notation(NETWORK), runs=runs, current_run=current, extras=extras), path)


@pytest.fixture(scope="module")
def homework():
    return homework_of(engine.read("sample:iris"), question=Question("How many outputs?", ("1", "3"), 2))


@pytest.fixture(scope="module")
def run(homework):
    return train(homework)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, homework, run):
    folder = tmp_path_factory.mktemp("class")
    save_homework(homework, folder / "irises.nblesson")
    zeros = {key: {name: array * 0 for name, array in own.items()} for key, own in run.model.weights.items()}
    forged = dataclasses.replace(run, id="forged", model=dataclasses.replace(run.model, weights=zeros))
    (folder / "ann").mkdir()
    hand_in(folder / "ann" / "work.nbproj", homework, "Ann", run, passed=(0, 1), shown=(0,))
    hand_in(folder / "forged.nbproj", homework, "=1+1", forged, passed=(0,))
    hand_in(folder / "went-on.nbproj", homework, "Вера", run, forged)
    hand_in(folder / "split.nbproj", homework, "Split", train(homework, split=SplitSettings(seed=5)), passed=(0,))
    hand_in(folder / "other.nbproj", homework, "Other", train(homework, homework.data.replace("5.1", "5.2")))
    hand_in(folder / "idle.nbproj", replace(homework, title="Last week"), "Idle", passed=(0, 1))
    (folder / "cut.nbproj").write_bytes((folder / "forged.nbproj").read_bytes()[:-9])
    return folder


def test_scores_come_from_the_weights_and_each_odd_project_is_noted_in_its_row(folder, homework, run):
    grades = {grade.file.removesuffix(".nbproj"): grade for grade in engine.mark(folder).grades}
    ann, dataset = grades["ann/work"], homework.dataset()
    control = dataset.table.cells[dataset.split.control]
    right = engine.predict(run, control.drop("species")).frame["predicted_species"] == control["species"]
    assert (ann.student, ann.passed, ann.shown, ann.note) == ("Ann", (1, 2), (1,), "")
    assert ann.scores["control"] == pytest.approx(right.mean())
    assert grades["forged"].scores["control"] == pytest.approx(1 / 3, abs=0.05) and not grades["forged"].passed
    assert grades["went-on"].scores == ann.scores and grades["went-on"].passed == (1,)
    for name, cause in {
        "split": "another split",
        "other": "other data",
        "idle": "not made from",
        "cut": "damaged",
    }.items():
        assert cause in grades[name].note and not grades[name].passed
    assert not grades["other"].scores


def test_the_command_saves_a_table_in_which_names_stay_text(folder, tmp_path, capsys):
    assert main(["mark", str(folder), "-o", str(tmp_path / "marks.csv"), "--json"]) == 0
    assert len(json.loads(capsys.readouterr().out)["grades"]) == 7
    names = [line[0] for line in csv.reader((tmp_path / "marks.csv").read_text("utf-8-sig").splitlines())]
    assert "Вера" in names and "'=1+1" in names
    assert main(["mark", str(tmp_path), "--lesson", str(folder / "irises.nblesson")]) == 2
    assert "holds no projects" in capsys.readouterr().err


def test_students_get_the_teachers_numbers_and_split_however_the_file_was_saved(tmp_path):
    lines = ["Отчёт", "", "город;цена;спрос", *(f'"Тверь, {n % 3}";{n * 7 % 40},125;{n * n % 31},5' for n in range(60))]
    (tmp_path / "prices.csv").write_text("\n".join(lines), "cp1251")
    table, settings = (
        engine.read(tmp_path / "prices.csv"),
        DataSettings(targets=("спрос",), split=SplitSettings(seed=3)),
    )
    save_homework(homework_of(table, settings), tmp_path / "prices.nblesson")
    own, theirs = prepare_dataset(table, settings), load_homework(tmp_path / "prices.nblesson").dataset()
    assert theirs.table.cells.equals(table.cells) and np.array_equal(own.split.control, theirs.split.control)
    assert engine.inspect(theirs.table).columns[1].mean == engine.inspect(table).columns[1].mean < 40
    assert str(tmp_path).encode() not in (tmp_path / "prices.nblesson").read_bytes()


def test_a_lesson_file_that_names_a_path_or_is_of_another_kind_is_refused(homework, folder, tmp_path):
    naming = replace(homework, data_settings=DataSettings(split=SplitSettings(control_file="other.csv")))
    save_homework(naming, tmp_path / "naming.nblesson")
    for path, cause in (
        (tmp_path / "naming.nblesson", "one table"),
        (folder / "idle.nbproj", "not a"),
        (Path(__file__), "not a"),
    ):
        with pytest.raises(UserError, match=cause):
            load_homework(path)
    for kept in (msgspec.to_builtins(Progress(homework=naming)), {"step": -1}, "text", None):
        assert progress_in({"homework": kept}, "homework") is None


def test_a_column_that_the_teacher_left_out_does_not_help(homework, run, tmp_path):
    left_out = homework.dataset().inputs[-1]
    harder = replace(homework, data_settings=replace(homework.data_settings, ignored=(left_out,)))
    save_homework(harder, tmp_path / "harder.nblesson")
    hand_in(tmp_path / "ann.nbproj", harder, "Ann", run, passed=(0,))
    [grade] = engine.mark(tmp_path).grades
    assert left_out in grade.note and not grade.passed


def test_a_lesson_file_of_format_2_still_gives_its_split():
    saved = load_homework(Path(__file__).parents[2] / "fixtures" / "version_2" / "irises.nblesson")
    assert saved.question.right == 2 and saved.dataset().split.control[:6].tolist() == [7, 12, 14, 29, 31, 32]
