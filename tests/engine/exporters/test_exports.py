"""Exporting as users do it: a trained model, from the command line and from Python."""

import json
import re
import zipfile
from html.parser import HTMLParser

import pytest

import engine
from engine.cli.app import main
from engine.errors import UserError
from engine.exporters.formats import EXPORTS, export_model
from engine.files.project_file import Project, save_project
from engine.importers.load import import_model
from tests.support.datasets import write_pictures
from tests.support.exports import AWKWARD_LABELS, AWKWARD_NAME, case_named, new_rows, training_rows, write_rows

NET = ["Input", "Dense(6)", "Output"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.source, self.tags, self.attributes, self.texts = path.read_text("utf-8"), [], set(), []
        self.feed(self.source)
        self.text = "\n".join(self.texts)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _value in attributes)

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_rows(tmp_path_factory.mktemp("private-folder") / "customers.csv", training_rows())


@pytest.fixture(scope="module")
def run(data):
    return engine.train(data, "kind", net=NET, epochs=6, bins=0)


@pytest.fixture(scope="module")
def saved(run, data):
    engine.save(run, data.with_name("model.nbmodel"))
    return data.with_name("model.nbmodel")


@pytest.mark.parametrize("suffix", EXPORTS)
def test_no_export_holds_identifiers_or_paths(suffix, saved, data, tmp_path, capsys):
    path = tmp_path / f"OUT{suffix.upper()}"
    assert main(["export", str(saved), str(path), "--data", str(data), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["format"] == suffix[1:]
    content = path.read_bytes()
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
    assert b"north" in content
    for private in ("SECRET", "only once", "private-folder", str(tmp_path), engine.__path__[0]):
        assert private.encode() not in content


@pytest.mark.parametrize("suffix", [".onnx", ".keras"])
def test_an_export_imports_back_and_answers_the_same(suffix, run, tmp_path):
    engine.export(run, tmp_path / f"model{suffix}")
    back = import_model(tmp_path / f"model{suffix}")
    assert engine.predict(back, new_rows()).frame.equals(engine.predict(run.model, new_rows()).frame)


def test_the_report_has_every_part_and_keeps_text_as_text(run, data, tmp_path):
    assert engine.export(run, tmp_path / "report.html", data) == ()
    page = Page(tmp_path / "report.html")
    for words in (
        run.verdict.text,
        AWKWARD_NAME,
        AWKWARD_LABELS[1],
        "Answers for each class",
        "Learning rate",
        "Dense",
    ):
        assert words in page.text
    assert page.source.count('class="bar"') == len(run.model.schema.inputs)
    assert "Left out: customer id" in page.text
    assert "script" not in page.tags
    assert not page.attributes & {"src", "href"}
    assert "url(" not in page.source
    curves = re.findall(r'polyline class="line (?:first|second)" points="([^"]*)"', page.source)
    assert [len(points.split()) for points in curves[-4:]] == [run.history.epochs] * 4


def test_a_model_alone_gives_a_report_with_curves_and_a_notice(run, saved, tmp_path):
    [notice] = engine.export(saved, tmp_path / "report.html")
    assert "Without the training data" in notice
    page = Page(tmp_path / "report.html")
    assert run.verdict.text in page.text
    assert "polyline" in page.tags
    assert "The columns that matter" not in page.text
    [notice] = engine.export(saved, tmp_path / "report.html", training_rows(50))
    assert "not the data that the model trained on" in notice


def test_a_project_reports_on_its_current_run(run, data, tmp_path):
    save_project(Project(run.model.graph, runs=(run,), current_run=run.id), tmp_path / "work.nbproj")
    assert engine.export(tmp_path / "work.nbproj", tmp_path / "report.html", data) == ()
    assert run.verdict.text in Page(tmp_path / "report.html").text


@pytest.mark.parametrize(
    ("choices", "words"),
    [
        ({"target": ["price", "weight"]}, "Errors in weight"),
        ({"target": "churn", "control": 0, "validation": 0}, "Threshold"),
        ({"task": "autoencoder"}, "Reconstruction error"),
    ],
)
def test_each_task_has_a_report(choices, words, data, tmp_path):
    engine.export(engine.train(data, net=NET, epochs=1, **choices), tmp_path / "report.html", data)
    page = Page(tmp_path / "report.html")
    assert words in page.text
    assert not re.search(r"\b(nan|inf|None)\b", page.source)


def test_a_folder_of_pictures_has_a_report_without_file_names(tmp_path):
    write_pictures(tmp_path / "pictures")
    run = engine.train(tmp_path / "pictures", net=["Input(6, 6, 1)", "Flatten", "Output"], epochs=1)
    assert engine.export(run, tmp_path / "report.html", tmp_path / "pictures") == ()
    page = Page(tmp_path / "report.html")
    assert "6 × 6 × 1" in page.text
    assert not any(path.name in page.source for path in (tmp_path / "pictures").glob("*/*"))
    assert str(tmp_path) not in page.source


def test_a_model_that_was_never_scored_says_so(tmp_path):
    assert "has not been scored" in Page(case_named("random-0").export(tmp_path, ".html")).text


def test_keras_users_are_told_the_threshold(tmp_path):
    model = case_named("two-classes").model
    assert str(model.threshold) in " ".join(export_model(model, tmp_path / "model.keras"))


def test_bad_names_are_refused_and_nothing_is_lost(run, saved, tmp_path, capsys):
    with pytest.raises(UserError, match=r"\.onnx"):
        engine.export(run, tmp_path / "model.pdf")
    with pytest.raises(UserError, match="Cannot write"):
        engine.export(run, tmp_path / "absent" / "model.xlsx")
    before = saved.read_bytes()
    assert main(["export", str(saved), str(saved)]) == 2
    assert "is an input" in capsys.readouterr().err
    assert saved.read_bytes() == before
    assert not list(tmp_path.iterdir())
