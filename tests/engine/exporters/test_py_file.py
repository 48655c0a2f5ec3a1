import csv
import os
import pickle
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from engine.exporters.formats import export_model
from engine.prediction.predictions import predict_table, save_predictions
from engine.readers.read import read_table
from tests.support.exports import AWKWARD_NAME, CASES, Case, assert_close, case_named, new_rows, write_rows
from tests.support.networks import random_model

RUN_ALL = """
import importlib.util, pathlib, pickle, runpy, sys
assert not importlib.util.find_spec("engine") and not importlib.util.find_spec("polars")
for folder in pathlib.Path(sys.argv[1]).iterdir():
    rows = pickle.loads((folder / "rows").read_bytes())
    (folder / "answers").write_bytes(pickle.dumps(runpy.run_path(str(folder / "model.py"))["predict"](rows)))
"""


@pytest.fixture(scope="module")
def bare_python(tmp_path_factory):
    """Runs a Python that has NumPy and no other package, with warnings as errors."""
    packages = tmp_path_factory.mktemp("packages")
    for part in Path(np.__file__).parents[1].glob("numpy*"):
        # On Windows, only an administrator may make a link.
        (shutil.copytree if os.name == "nt" else os.symlink)(part, packages / part.name)

    def run(*arguments):
        command = [sys.executable, "-S", "-W", "error", *map(str, arguments)]
        environment = os.environ | {"PYTHONPATH": str(packages)}
        return subprocess.run(command, env=environment, cwd=packages, capture_output=True, text=True)

    return run


@pytest.fixture(scope="module")
def answered(tmp_path_factory, bare_python):
    """A folder for each case. One process answers them all."""
    root = tmp_path_factory.mktemp("scripts")
    for name in CASES:
        (root / name).mkdir()
        case_named(name).export(root / name, ".py")
        (root / name / "rows").write_bytes(pickle.dumps(case_named(name).rows))
    assert bare_python("-c", RUN_ALL, root).stderr == ""
    return root


def columns_of(case, answers):
    return {name: [answer.get(name) for answer in answers] for name in case.expected}


@pytest.mark.parametrize("name", CASES)
def test_the_script_agrees_with_numpy_alone(name, answered):
    case = case_named(name)
    case.check(columns_of(case, pickle.loads((answered / name / "answers").read_bytes())))


def records(path, separator):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file, delimiter=separator))


@pytest.mark.parametrize("separator", ",;")
def test_it_scores_a_file_as_predict_does(separator, tmp_path, bare_python):
    case, rows = case_named("classes"), new_rows()
    if separator == ";":
        rows = [
            row | {name: row[name].replace(".", ",") for name in ("size", "share", "price", "weight")} for row in rows
        ]
    source = write_rows(tmp_path / "in.csv", rows, separator)
    save_predictions(predict_table(case.model, read_table(source)), tmp_path / "ours.csv")
    assert bare_python(case.export(tmp_path, ".py"), source, tmp_path / "out.csv").stderr == ""
    ours, found = (records(tmp_path / name, separator) for name in ("ours.csv", "out.csv"))
    assert found[0] == ours[0]
    for (name, *expected), (_name, *cells) in zip(zip(*ours, strict=True), zip(*found, strict=True), strict=True):
        if name.startswith("probability_"):
            assert_close(*([float(cell.replace(",", ".")) for cell in each] for each in (cells, expected)))
        else:
            assert cells == expected


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("size", ["1,234.5", "(12)", "−3", "$40", "1 234", "4e1", ".5", "12k", "n.a.", "inf", "7-", "1,234", 41.5, 7]),
        ("size", ["51,5", "1.234", "1.234,5"]),
        ("share", ["12 %", "12", "12 kg"]),
        ("opened", ["1970-02-03", "3 March 1971", "01.02.69", "26000", "31.02.1970", "soon"]),
        ("opened", ["02/28/1970", "03/04/1970"]),
        ("seen", ["2024-03-05T10:20:30Z", "2024-03-05 01:20 pm", "2024-03-05 10:20:30+03:00", "20240305T102030"]),
        (AWKWARD_NAME, [" oslo ", "SÃO  PAULO", "москва.", "'=1+1", "null", None]),
    ],
)
def test_it_reads_cells_as_the_product_does(column, cells, tmp_path):
    case = Case(case_named("numbers").model, [new_rows()[1] | {column: cell} for cell in cells])
    case.check(columns_of(case, runpy.run_path(case.export(tmp_path, ".py"))["predict"](case.rows)))


def test_bad_files_get_a_message_and_nothing_is_written(tmp_path, bare_python):
    script = case_named("numbers").export(tmp_path, ".py")
    source = write_rows(tmp_path / "in.csv", [{"size": "1"}])
    result = bare_python(script, source, tmp_path / "out.csv")
    assert result.returncode == 1
    assert "missing: share" in result.stderr
    assert "Traceback" not in result.stderr
    assert not (tmp_path / "out.csv").exists()
    assert "overwrite the input" in bare_python(script, source, source).stderr
    source.write_bytes("размер\n1\n".encode("cp1251"))
    assert "not UTF-8" in bare_python(script, source, tmp_path / "out.csv").stderr


def test_large_weights_are_packed_and_columns_go_by_position(tmp_path):
    model = random_model('["Input", "Dense(900)", "Output"]', (3,), outputs=1)
    export_model(model, tmp_path / "model.py")
    assert "unpack(" in (tmp_path / "model.py").read_text("utf-8")
    (tmp_path / "in.csv").write_text(",name,id,a,b,c\n0,first,71,1,2,3\n1,second,72,4,,6\n")
    runpy.run_path(tmp_path / "model.py")["score_file"](tmp_path / "in.csv", tmp_path / "out.csv")
    expected = model.answers(np.array([[1, 2, 3], [4, 0, 6]], np.float32))
    assert_close([[float(row[6])] for row in records(tmp_path / "out.csv", ",")[1:]], expected)
