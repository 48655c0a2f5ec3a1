"""Model and project files: what comes back, and what is refused."""

import json
import math
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import pytest
import safetensors
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

import engine
from engine.data.choices import DataSettings, SplitSettings
from engine.decision import DecisionRule
from engine.errors import UserError
from engine.files import container
from engine.files.model_file import load_model, save_model
from engine.files.project_file import Project, load_project, save_project
from engine.graph.notation import parse_notation
from tests.support.runs import customers, trained, write_csv

SAVED = Path(__file__).parents[2] / "fixtures" / "version_1"
TASKS = ("classification", "regression", "autoencoder")
ROWS = customers(20, seed=5)


def project_of(run, **fields):
    return Project(run.model.graph, run.settings, run.data_settings, runs=(run,), current_run=run.id, **fields)


def unpack(path):
    with safetensors.safe_open(path, "numpy") as file:
        return json.loads(file.metadata()["neuroblocks"]), safetensors.numpy.load_file(path)


def pack(path, envelope, arrays):
    """With a checksum that fits, as a program other than ours might write it."""
    content = msgspec.json.encode(envelope["content"])
    envelope = envelope | {"content": msgspec.Raw(content), "checksum": container._checksum(content, arrays)}
    path.write_bytes(safetensors.numpy.save(arrays, {"neuroblocks": msgspec.json.encode(envelope).decode()}))
    return path


@pytest.fixture
def model_path(tmp_path):
    save_model(trained().model, path := tmp_path / "моя модель.nbmodel")
    return path


@pytest.mark.parametrize("task", TASKS)
def test_a_saved_model_predicts_exactly_the_same_and_saves_the_same_bytes(task, tmp_path):
    model = replace(trained(task).model, rule=DecisionRule((0.2, 0.8) if task == "classification" else ()))
    save_model(model, first := tmp_path / "a.nbmodel")
    save_model(loaded := load_model(first), second := tmp_path / "b.nbmodel")
    assert engine.predict(loaded, ROWS).frame.equals(engine.predict(model, ROWS).frame)
    assert first.read_bytes() == second.read_bytes()


def test_a_model_holds_no_rows_and_no_paths(tmp_path):
    data, control = (write_csv(tmp_path / f"private{seed}.csv", customers(200, seed)) for seed in (0, 1))
    chosen = DataSettings(targets=("left",), split=SplitSettings(control_file=str(control)))
    engine.save(engine.fit(engine.plan(data, chosen, trained().settings)), path := tmp_path / "m.nbmodel")
    assert not any(word in path.read_bytes() for word in (b"SECRET", b"private", tmp_path.name.encode()))


def test_a_project_comes_back_whole_and_moves_with_its_data(tmp_path):
    run, other = replace(trained(), name="<first>", pinned=True), trained("regression")
    unfinished = parse_notation('["Input", "Dense(3)"]')
    (here := tmp_path / "here").mkdir()
    chosen = DataSettings(labels={3: "yes"}, split=SplitSettings(control_file=str(here / "later.csv")))
    extras = {"zoom": [1.5, None]}
    project = Project(unfinished, run.settings, chosen, here / "data" / "a.csv", "abc", "", (other, run), run.id)
    save_project(replace(project, model=other.model, start=run.model, extras=extras), here / "p.nbproj")
    there = here.rename(tmp_path / "там").resolve()
    loaded = load_project(there / "p.nbproj")
    assert (loaded.graph, loaded.data_digest, loaded.extras) == (unfinished, "abc", extras)
    assert loaded.data_path == there / "data" / "a.csv"
    assert (loaded.data_settings.labels, loaded.data_settings.split.control_file) == (
        {3: "yes"},
        str(there / "later.csv"),
    )
    assert vars(loaded.run) | {"model": None} == vars(run) | {"model": None}
    for model, original in ((loaded.run.model, run.model), (loaded.start, run.model), (loaded.model, other.model)):
        assert engine.predict(model, ROWS).frame.equals(engine.predict(original, ROWS).frame)


def test_data_named_in_bytes_that_are_no_text_is_explained(tmp_path):
    with pytest.raises(UserError, match="unreadable letters"):
        save_project(project_of(trained(), data_path=tmp_path / "\udce4.csv"), tmp_path / "p.nbproj")


def test_a_score_that_overflowed_does_not_make_a_project_unreadable(tmp_path):
    run = trained("regression")
    control = msgspec.structs.replace(run.assessment.control, mse=math.inf, r2=-math.inf, mae=math.nan)
    run = replace(run, assessment=msgspec.structs.replace(run.assessment, control=control))
    save_project(project_of(run), tmp_path / "p.nbproj")
    loaded = load_project(tmp_path / "p.nbproj").run.assessment.control
    assert (loaded.mse, loaded.r2) == (math.inf, -math.inf) and math.isnan(loaded.mae)


def test_a_newer_version_is_refused_by_name(model_path):
    entry = json.dumps({"format": "nbmodel", "version": 7, "anything": "else"})
    model_path.write_bytes(safetensors.numpy.save({"x": np.zeros(1, np.int8)}, {"neuroblocks": entry}))
    with pytest.raises(UserError, match="newer Neuroblocks, in format version 7"):
        load_model(model_path)


def test_each_wrong_file_is_named_for_what_it_is(model_path, tmp_path, monkeypatch):
    whole = model_path.read_bytes()
    contents = {
        "not a Neuroblocks": [b"", b"a,b\n1,2\n" * 9, safetensors.numpy.save({"x": np.zeros(1)})],
        "cut short": [whole[:100], whole[:-1]],
        "checksum": [whole[:-1] + bytes([whole[-1] ^ 1]), whole.replace(b"months", b"mouths")],
    }
    for words, wrong in contents.items():
        for content in wrong:
            (path := tmp_path / "wrong.nbmodel").write_bytes(content)
            with pytest.raises(UserError, match=words):
                load_model(path)
    for path, words in (
        (tmp_path / "none", "Cannot read"),
        (tmp_path, "Cannot read"),
        (SAVED / "penguins.nbproj", "project"),
    ):
        with pytest.raises(UserError, match=words):
            load_model(path)
    monkeypatch.setattr(container, "MAX_BYTES", len(whole) - 1)
    with pytest.raises(UserError, match="larger than"):
        load_model(model_path)


@pytest.mark.parametrize("spoil", [np.transpose, lambda array: array[:-1], lambda array: array * np.nan])
def test_weights_that_do_not_fit_are_refused(model_path, spoil):
    envelope, arrays = unpack(model_path)
    name = max(arrays, key=lambda name: arrays[name].size)
    with pytest.raises(UserError, match="do not fit"):
        load_model(pack(model_path, envelope, arrays | {name: np.ascontiguousarray(spoil(arrays[name]))}))


def test_a_model_that_takes_columns_by_position_must_name_them_so(model_path):
    envelope, arrays = unpack(model_path)
    envelope["content"]["schema"]["by_position"] = True
    with pytest.raises(UserError, match="input columns"):
        load_model(pack(model_path, envelope, arrays))


def test_a_file_is_byte_for_byte_what_the_safetensors_library_would_write(model_path):
    with safetensors.safe_open(model_path, "numpy") as file:
        expected = safetensors.numpy.save(safetensors.numpy.load_file(model_path), file.metadata())
    assert model_path.read_bytes() == expected


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    for task in TASKS:
        save_model(trained(task).model, folder / f"{task}.nbmodel")
    shutil.copy(SAVED / "penguins.nbproj", folder)
    return sorted(folder.iterdir())


def places_in(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        # Long lists of numbers would take nearly every draw.
        if not isinstance(key, int) or key < 4:
            yield from places_in(value[key])


ODD_VALUES = [
    None,
    True,
    -1,
    0,
    1,
    3,
    2**31,
    10**30,
    -0.5,
    1e308,
    "nan",
    "inf",
    "",
    "x",
    "\0",
    [],
    [0],
    [2**40] * 3,
    {},
]


@settings(max_examples=250)
@given(st.randoms(use_true_random=True))
def test_any_change_of_the_description_gives_a_working_file_or_a_clear_error(originals, random):
    original = random.choice(originals)
    envelope, arrays = unpack(original)
    places = list(places_in(envelope["content"]))
    owner, key = random.choice(places)
    if random.random() < 0.2:
        del owner[key]
    else:
        other, other_key = random.choice(places)
        owner[key] = random.choice([*ODD_VALUES, *[json.loads(json.dumps(other[other_key]))] * 4])
    path = pack(original.with_stem("changed"), envelope, arrays)
    with suppress(UserError), np.errstate(all="ignore"):
        if path.suffix == ".nbproj":
            assert all(run.verdict.text for run in load_project(path).runs)
        else:
            assert engine.predict(path, ROWS).frame.height == 20


@settings(max_examples=150)
@given(st.randoms(use_true_random=True))
def test_any_changed_byte_is_refused(originals, random):
    original = random.choice(originals)
    content = bytearray(original.read_bytes())
    # Not to a blank, which could take the place of the header's padding and change nothing.
    place = random.randrange(len(content))
    content[place] = random.choice([byte for byte in range(33, 256) if byte != content[place]])
    (path := original.with_stem("changed")).write_bytes(content)
    with pytest.raises(UserError):
        engine.load(path)
