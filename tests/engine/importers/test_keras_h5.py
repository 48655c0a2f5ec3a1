"""Files of Keras 2. Those that Keras 3 writes are tested beside its .keras files."""

import json
import random
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

import engine
from engine.cli.app import main
from engine.errors import UserError
from tests.stress.fuzzers.mutation import mutate_json
from tests.support.foreign import assert_predicts, import_or_none

FOLDER = Path(__file__).parent / "keras2"
ANSWERS = json.loads((FOLDER / "answers.json").read_text())
KERNEL = "model_weights/dense/dense/kernel:0"


def assert_gives_the_answers_of(name, path):
    assert_predicts(engine.load(path), np.divide(ANSWERS[name]["rows"], 4), ANSWERS[name]["outputs"])


def changed(name, folder, change):
    with h5py.File(path := shutil.copy(FOLDER / f"{name}.h5", folder), "r+") as file:
        change(file)
    return Path(path)


@pytest.mark.parametrize(("name", "suffix"), [("table", ".h5"), ("nested", ".HDF5"), ("table", ".keras")])
def test_the_command_imports_a_model_that_gives_the_answers_of_keras_2(name, suffix, tmp_path):
    path = shutil.copy(FOLDER / f"{name}.h5", tmp_path / f"m{suffix}")
    assert main(["import", str(path), "-o", str(tmp_path / "m.nbmodel")]) == 0
    assert_gives_the_answers_of(name, tmp_path / "m.nbmodel")


def test_an_early_sequential_model_is_a_list_of_layers_in_bytes_with_no_input_layer(tmp_path):
    def as_in_2017(file):
        layers = json.loads(file.attrs["model_config"])["config"]["layers"][1:]
        file.attrs["model_config"] = np.bytes_(json.dumps({"class_name": "Sequential", "config": layers}))

    assert_gives_the_answers_of("table", changed("table", tmp_path, as_in_2017))


def test_a_nested_model_may_number_its_arrays_anew_and_list_them_in_pieces(tmp_path):
    def renumber(file):
        group = file["model_weights/sequential_1"]
        names = [name.replace("/", "_7/") for name in group.attrs.pop("weight_names")]
        for layer in list(group):
            group.move(layer, f"{layer}_7")
        group.attrs.update(weight_names0=names[:3], weight_names1=names[3:])

    assert_gives_the_answers_of("nested", changed("nested", tmp_path, renumber))


def kernel_as(make):
    def change(file):
        del file[KERNEL]
        make(file)

    return change


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda file: file.attrs.pop("model_config"), "no model. In Keras, use save"),
        (lambda file: file.attrs.update(keras_version="1.2.2"), "Keras 1.2.2"),
        (lambda file: file.attrs.update(backend="theano"), "backend = theano"),
        (lambda file: file.attrs.update(model_config=7), "not text"),
        (kernel_as(lambda file: file.update({KERNEL: h5py.ExternalLink(FOLDER / "table.h5", KERNEL)})), "not plain"),
        (kernel_as(lambda file: file.create_dataset(KERNEL, (5, 4), "f4", compression="gzip")), "not plain"),
        (kernel_as(lambda file: file.create_dataset(KERNEL, (10**6, 10**6), "f4")), "larger than they are"),
    ],
)
def test_what_is_no_plain_model_is_refused_with_the_cause(change, cause, tmp_path):
    with pytest.raises(UserError, match=cause):
        engine.load(changed("table", tmp_path, change))


def test_a_false_description_never_escapes_as_a_traceback(tmp_path):
    chance = random.Random(0)

    def falsify(file):
        file.attrs["model_config"] = json.dumps(mutate_json(chance, json.loads(file.attrs["model_config"])))

    assert sum(import_or_none(changed("nested", tmp_path, falsify)) is None for _ in range(40)) > 5


@pytest.mark.parametrize("header", [bytes(16), b"\x01" + bytes(7) + (2**64 - 16).to_bytes(8, "little")])
def test_a_damaged_heap_of_texts_is_refused_before_the_library_loops_on_it(header, tmp_path):
    data = bytearray((FOLDER / "table.h5").read_bytes())
    first = data.index(b"GCOL") + 16
    data[first : first + 16] = header
    (tmp_path / "m.h5").write_bytes(data)
    with pytest.raises(UserError, match="is damaged"):
        engine.load(tmp_path / "m.h5")
