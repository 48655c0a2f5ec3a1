"""Exports of a model that takes a picture and other columns."""

import csv
import runpy
import sys
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
from msgspec import structs
from PIL import Image

from engine import api
from engine.graph.notation import write_notation
from engine.readers.pictures import load_picture
from tests.support.exports import assert_close
from tests.support.networks import random_model

SHAPE = (6, 6, 3)
BRANCHES = [[{"Input": ["age"]}, "Dense(3)"], [{"Input(6, 6, 3)": ["photo"]}, "Conv2D(2)", "Flatten"], ["Input"]]


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    """The folder, the model, its rows and pictures, and the product's answers."""
    folder, random = tmp_path_factory.mktemp("shop"), np.random.default_rng(0)
    rows = [
        {"age": str(n % 7), "photo": f"{n}.jpg", "image": "ab"[n % 2], "price": f"{random.normal():.3f}"}
        for n in range(12)
    ]
    for row in rows:
        Image.fromarray(random.integers(256, size=(40, 30, 3), dtype=np.uint8)).save(folder / row["photo"])
    (folder / "rows.csv").write_text("\n".join(",".join(cells) for cells in [rows[0], *map(dict.values, rows)]))
    plan = api.plan(folder / "rows.csv", net=[{"Concat": BRANCHES}, "Output"])
    model = random_model(write_notation(plan.graph), schema=plan.schema)
    levels = np.array([load_picture(folder / row["photo"], SHAPE) for row in rows], np.float32)
    return folder, model, rows, levels, api.predict(model, folder / "rows.csv").frame["predicted_price"].to_list()


def run_script(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", list(map(str, arguments)))
    runpy.run_path(sys.argv[0], run_name="__main__")
    with arguments[-1].open() as file:
        return [float(row["predicted_price"]) for row in csv.DictReader(file)]


def test_onnx_takes_the_picture_and_each_column(case):
    folder, model, rows, levels, expected = case
    api.export(model, folder / "model.onnx")
    ages, letters = np.array([[float(row["age"])] for row in rows]), np.array([[row["image"]] for row in rows], object)
    given = {"image_": levels, "age": ages, "image": letters}
    assert_close(onnxruntime.InferenceSession(folder / "model.onnx").run(None, given)[0][:, 0], expected)


def test_the_script_takes_rows_with_their_samples_or_a_picture_file(case, monkeypatch):
    folder, model, _rows, levels, expected = case
    api.export(model, script := folder / "model.py")
    np.save(folder / "levels.npy", levels)
    found = run_script(monkeypatch, script, folder / "rows.csv", folder / "levels.npy", folder / "out.csv")
    assert_close(found, expected)
    (folder / "one.csv").write_text("age,image\n0,a\n")
    assert_close(
        run_script(monkeypatch, script, folder / "one.csv", folder / "0.jpg", folder / "out.csv"), expected[:1]
    )
    with pytest.raises(SystemExit, match="12 rows and 1 samples"):
        run_script(monkeypatch, script, folder / "rows.csv", folder / "0.jpg", folder / "out.csv")


def test_the_script_crops_as_a_pretrained_network_does_and_says_if_it_lacks_pillow(case, monkeypatch):
    folder, model, *_rest = case
    blocks = [
        structs.replace(block, encoders=(structs.replace(model.schema.media, crop=0.875),))
        if block.encoders[0] is model.schema.media
        else block
        for block in model.schema.input_blocks
    ]
    model = replace(model, schema=structs.replace(model.schema, input_blocks=tuple(blocks)))
    api.export(model, script := folder / "cropping.py")
    (folder / "one.csv").write_text("age,image\n0,a\n")
    arguments = script, folder / "one.csv", folder / "0.jpg", folder / "out.csv"
    expected = api.predict(model, folder / "rows.csv").frame["predicted_price"].to_list()
    assert_close(run_script(monkeypatch, *arguments), expected[:1])
    monkeypatch.setitem(sys.modules, "PIL", None)
    with pytest.raises(SystemExit, match="Install Pillow"):
        run_script(monkeypatch, *arguments)
