import csv
import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pytest import approx

import engine
from engine.cli.app import main
from engine.cli.dispatch import is_subcommand
from engine.files.project_file import load_project
from tests.support.runs import SMALL_NET, customers, trained, write_csv

MAIN = Path(engine.__file__).parents[1] / "main.py"
QUICK = ("--net", json.dumps(SMALL_NET), "--epochs", 5)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "data.csv", customers())
    engine.save(trained(), "m.nbmodel")
    return tmp_path


@pytest.fixture
def run(capsys):
    def run(*arguments):
        status = main([*map(str, arguments), "--json"])
        out, err = capsys.readouterr()
        assert (status, err) == (0, "")
        facts = json.loads(out)
        assert isinstance(facts["notices"], list)
        return facts

    return run


def rows_in(name):
    with Path(name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_a_file_or_nothing_opens_the_window():
    assert is_subcommand(["train", "x"]) and is_subcommand(["--help"])
    assert not is_subcommand([]) and not is_subcommand(["train.csv"])


def test_inspect_lists_the_columns_in_order(run):
    facts = run("inspect", "data.csv", "--missing", "gold")
    _id, months, plan, *_rest = facts["columns"]
    assert facts["rows"] == 600 and [column["name"] for column in facts["columns"]] == list(customers())
    assert months["mean"] == approx(customers()["months"].mean())
    assert plan == {"name": "plan", "kind": "category", "missing": sum(customers()["plan"] == "gold"), "distinct": 2}


def test_train_gives_the_numbers_of_the_python_api(run):
    facts = run("train", "data.csv", "-o", "new.nbmodel", "--target", 6, "--ignore", "SPEND", *QUICK, "--epochs", 30)
    assert (facts["task"], facts["inputs"], facts["epochs"]) == ("classification", ["months", "plan", "noise"], 30)
    assert facts["rows"] == {"training": 390, "validation": 90, "control": 120}
    assert json.loads(facts["network"]) == SMALL_NET
    assert facts["control"]["cross_entropy"] == trained().assessment.control.cross_entropy
    assert facts["verdict"] == trained().verdict.text


def test_the_plain_recipe_takes_every_step_and_turned_off_splits_are_null(run):
    options = ("--recipe", "plain", "--control", 0, "--validation", 0, "--batch-size", 50)
    facts = run("train", "data.csv", "-o", "new.nbmodel", *QUICK, *options)
    assert (facts["steps"], facts["control"], facts["training"]["rows"]) == (60, None, 600)


@pytest.mark.parametrize("name", ["control.csv", "control.xlsx"])
@pytest.mark.parametrize(
    ("spelling", "options"),
    [
        ({}, ("--target", "left")),
        ({"encoding": "cp1251", "delimiter": ";"}, ("--target", "spend", "--target", "noise")),
        ({"header": False}, ("--target", 3)),
        ({}, ("--task", "autoencoder")),
    ],
)
def test_evaluate_on_the_saved_control_rows_gives_the_control_scores(run, folder, spelling, options, name):
    write_csv(folder / "data.csv", customers(200), **spelling)
    control = run("train", "data.csv", "-o", "m.nbmodel", "--save-control", name, *QUICK, *options)["control"]
    assert run("evaluate", "m.nbmodel", name).items() >= control.items()


def test_evaluate_says_what_it_set_aside_and_when_the_rows_were_trained_on(run, folder):
    data = customers(50, seed=3)
    data["left"] = ["", "maybe", *data["left"][2:]]
    facts = run("evaluate", "m.nbmodel", write_csv(folder / "new.csv", data))
    assert facts["rows"] == 49
    assert "not scored (line 2)" in facts["notices"][-2] and "never saw" in facts["notices"][-1]
    run("train", "data.csv", "-o", "m.nbmodel", *QUICK)
    assert "not a control score" in run("evaluate", "m.nbmodel", "data.csv")["notices"][-1]


def test_predict_adds_the_answers_to_each_row(run):
    assert run("predict", "m.nbmodel", "data.csv", "-o", "out.csv")["rows"] == 600
    rows = rows_in("out.csv")
    assert list(rows[0]) == [*customers(), "predicted_left", "probability_no", "probability_yes"]
    assert np.mean([row["left"] == row["predicted_left"] for row in rows]) > 0.8


def test_a_sample_trains_into_a_project_whose_network_and_model_can_be_reused(run, folder):
    facts = run("train", "sample:iris", "-o", "iris.nbproj", *QUICK)
    assert load_project(folder / "iris.nbproj").run.verdict.text == facts["verdict"]
    (folder / "net.txt").write_text(f"сеть = {facts['network']};", encoding="utf-16")
    for net in ("iris.nbproj", "net.txt", "m.nbmodel"):
        assert (
            run("train", "sample:iris", "-o", "b.nbmodel", "--net", net, "--epochs", 5)["control"] == facts["control"]
        )
    further = run("train", "sample:iris", "-o", "b.nbmodel", "--start", "iris.nbproj", "--epochs", 5)
    assert further["training"]["cross_entropy"] < facts["training"]["cross_entropy"]


def test_a_folder_of_pictures_gives_control_files_reconstructions_and_features(run, folder):
    random = np.random.default_rng(0)
    for number in range(40):
        (subfolder := folder / "pictures" / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        levels = random.integers(0, 100, (8, 8), np.uint8) + 100 * (number % 2)
        Image.fromarray(levels).save(subfolder / f"{number}.png")
    net = ("--net", '["Input", "Flatten", "Dense(3)", "Output"]', "--epochs", 3)
    control = run("train", "pictures", "-o", "m.nbmodel", *net, "--save-control", "kept")["control"]
    assert run("evaluate", "m.nbmodel", "kept")["cross_entropy"] == approx(control["cross_entropy"])
    run("train", "pictures", "-o", "m.nbmodel", *net, "--task", "autoencoder")
    run("predict", "m.nbmodel", "pictures", "-o", "rebuilt")
    assert len(list(folder.glob("rebuilt/*/*.png"))) == 40
    run("predict", "m.nbmodel", "pictures", "-o", "features.csv", "--features")
    assert list(rows_in("features.csv")[0])[-3:] == ["feature_1", "feature_2", "feature_3"]


TRAIN = "train data.csv -o new.nbmodel"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("inspect absent.csv", "absent.csv"),
        ("inspect m.nbmodel", "m.nbmodel"),
        ("inspect sample:cats", "penguins"),
        ("inspect data.csv --header maybe", "--header"),
        ("train data.csv", "--output"),
        ("train data.csv -o data.csv", "is an input"),
        ("train data.csv -o new.onnx", ".nbmodel"),
        ("train data.csv -o nowhere/new.nbmodel", "folder does not exist"),
        ("train data.csv -o m.nbmodel --start m.nbmodel", "is an input"),
        (f"{TRAIN} --fast", "--fast"),
        (f"{TRAIN} --target month", "months"),
        (f"{TRAIN} --epochs 0", "epochs"),
        (f"{TRAIN} --learning-rate nan", "learning_rate"),
        (f"{TRAIN} --optimizer eve", "adam"),
        (f"{TRAIN} --control 1.5", "control"),
        (f"{TRAIN} --kind months", "--kind"),
        (f"{TRAIN} --net absent.txt", "absent.txt"),
        (f'{TRAIN} --net ["Input","Dense"]', "Output"),
        (f"{TRAIN} --control 0 --save-control c.csv", "no control rows"),
        (f"{TRAIN} --save-control data.csv", "is an input"),
        (f"train data.csv -o {'n' * 300}.nbmodel", f"{'n' * 300}.nbmodel: "),
        ("predict m.nbmodel data.csv -o ./data.csv", "is an input"),
        ("predict m.nbmodel data.csv -o m.nbmodel", "is an input"),
        ("predict m.nbmodel data.csv -o out", ".csv"),
        ("predict data.csv m.nbmodel -o out.csv", "not a Neuroblocks model"),
        ("predict m.nbmodel sample:iris -o out.csv", "months"),
        ("evaluate m.nbmodel sample:iris", "left"),
    ],
    ids=lambda text: text[:60],
)
def test_bad_input_gives_one_message_and_touches_no_file(command, cause, folder, capsys):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert main([*command.split(), "--json"]) == 2
    out, err = capsys.readouterr()
    assert out == "" and cause in err and err.count("\n") == 1
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_text_survives_a_narrow_console_and_cannot_steer_it(folder, monkeypatch):
    write_csv(folder / "odd.csv", {"цена\x1b[2J": [1, 2, 3], "b": [4, 5, 7]})
    monkeypatch.setattr(sys, "stdout", console := io.TextIOWrapper(io.BytesIO(), "cp437"))
    assert main(["inspect", "odd.csv"]) == 0 and main(["evaluate", "m.nbmodel", "data.csv"]) == 0
    printed = console.buffer.getvalue()
    assert b"Accuracy" in printed and b"\\u0446" in printed and b"\x1b" not in printed


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_bar_and_ctrl_c_ends_it_cleanly_without_qt(folder):
    ours, theirs = os.openpty()
    script = (
        "import signal, sys, main; signal.signal(signal.SIGINT, signal.default_int_handler); "
        "status = main.main(); print('PySide6' in sys.modules); sys.exit(status)"
    )
    command = [sys.executable, "-c", script, *TRAIN.split(), "--epochs", "1000000"]
    environment = os.environ | {"PYTHONPATH": str(MAIN.parent), "TERM": "xterm"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=theirs, env=environment) as child:
        os.close(theirs)
        try:
            shown = b""
            while b"Training" not in shown:
                shown += os.read(ours, 4096)
            child.send_signal(signal.SIGINT)
            while b"Interrupted" not in shown:
                shown += os.read(ours, 4096)
            assert (child.wait(60), child.stdout.read()) == (130, b"False\n")
        finally:
            child.kill()
            os.close(ours)
    assert b"Traceback" not in shown and not (folder / "new.nbmodel").exists()
