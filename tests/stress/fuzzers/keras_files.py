"""Keras files, with their description, their HDF5 weights or our own design changed, and zipped anew; and .h5 files."""

import io
import json
import shutil
import zipfile
from pathlib import Path

import h5py
import msgspec
import numpy as np

from engine.files import embedded_model
from engine.files.keras_layout import CONFIG, METADATA, WEIGHTS
from engine.graph.graph import Graph
from engine.graph.notation import write_notation
from engine.graph.shapes import check_network
from engine.importers.keras_layers import LAYERS
from engine.importers.load import OnlyDrawn, import_model
from tests.stress.fuzzers.mutation import mutate_bytes, mutate_json, mutate_json_text
from tests.stress.fuzzers.using import use_model
from tests.support.exports import CASES, case_named

WORDS = (*LAYERS, "Sequential", "Functional", "same", "causal", "channels_first", "softmax", "bilinear", "float16")


def sow(folder):
    from tests.engine.importers import test_keras_file as made

    for name in CASES:
        case_named(name).export(folder, ".keras").rename(folder / f"{name}.keras")
    for make in (made.table, made.pictures, made.waves, made.nested, made.mobile, made.separable, made.two_inputs):
        made.saved(network := make(), folder, f"{make.__name__}.h5")
        data = made.saved(network, folder).read_bytes()
        for copy in range(15):
            (folder / f"{make.__name__} {copy}.keras").write_bytes(data)
    for path in Path(made.__file__).parent.glob("keras2/*.h5"):
        shutil.copy(path, folder / f"keras2 {path.name}")


def case(chance, originals, folder):
    change = _changed_h5 if chance.random() < 0.4 else _changed_archive
    use_model(chance, imported_or_drawn(change(chance, originals, folder)), folder)


def imported_or_drawn(path):
    """What is only drawn must be a graph that the canvas can show and a project can keep, and that cannot train."""
    try:
        return import_model(path)
    except OnlyDrawn as refusal:
        graph = msgspec.json.decode(msgspec.json.encode(refusal.graph), type=Graph)
        assert write_notation(graph)
        assert check_network(graph, None).problem()
        raise


def _changed_h5(chance, originals, folder):
    data, draw = chance.choice(sorted(originals.glob("*.h5"))).read_bytes(), chance.random()
    if draw < 0.55:
        data = _changed_attribute(chance, data)
    elif draw < 0.65:
        data = _changed_weights(chance, data)
    else:
        data = mutate_bytes(chance, data, keep_length=True)
    (path := folder / "case.h5").write_bytes(data)
    return path


def _changed_attribute(chance, data):
    with h5py.File(whole := io.BytesIO(data), "r+") as file:
        if chance.random() < 0.8:
            description = mutate_json_text(chance, file.attrs["model_config"].encode(), WORDS)
            file.attrs["model_config"] = description.decode(errors="replace").replace("\0", "")
        else:
            attributes = chance.choice([file, *file["model_weights"].values()]).attrs
            odd = (1.0, "", "x", ["/"], ["..", "."], np.bytes_(b"\xff"), np.ones((2, 2)), h5py.Empty("S1"), file.ref)
            attributes[chance.choice(list(attributes))] = chance.choice(odd)
    return whole.getvalue()


def _changed_archive(chance, originals, folder):
    with zipfile.ZipFile(chance.choice(sorted(originals.glob("*.keras")))) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    design, draw = members.pop(embedded_model.KERAS_MEMBER, None), chance.random()
    if design and draw < 0.15:
        members[embedded_model.KERAS_MEMBER] = changed_design(chance, design, members[CONFIG], members[WEIGHTS])
    elif draw < 0.65:
        name = CONFIG if chance.random() < 0.97 else METADATA
        members[name] = mutate_json_text(chance, members[name], WORDS)
    elif draw < 0.75:
        members[WEIGHTS] = _changed_weights(chance, members[WEIGHTS])
    elif draw < 0.95:
        members[WEIGHTS] = mutate_bytes(chance, members[WEIGHTS], keep_length=True)
    with zipfile.ZipFile(whole := io.BytesIO(), "w", zipfile.ZIP_DEFLATED * (draw > 0.97)) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    data = whole.getvalue()
    (path := folder / "case.keras").write_bytes(data if draw < 0.95 else mutate_bytes(chance, data, keep_length=True))
    return path


def changed_design(chance, text, *covered):
    """With a checksum that fits it and the `covered` parts of the file."""
    envelope = json.loads(text)
    design = msgspec.json.encode(mutate_json(chance, envelope["design"]))
    fitting = {"design": msgspec.Raw(design), "checksum": embedded_model._checksum(design, *covered)}
    return msgspec.json.encode(envelope | fitting)


def _changed_weights(chance, data):
    with h5py.File(whole := io.BytesIO(data), "r+") as file:
        file.visit((names := []).append)
        name = chance.choice([name for name in names if isinstance(file[name], h5py.Dataset)] or names)
        array = np.asarray(file[name] if isinstance(file[name], h5py.Dataset) else 1.0)
        del file[name]
        odd = (array.T, array.ravel(), array.ravel()[:1], array.ravel()[:0], array[None], -array, array * np.nan)
        kinds = (*(array.astype(kind) for kind in ("f2", ">f8", "i1", "?", "c8", "S3")), h5py.Empty("f4"), 1.0, "x")
        if chance.random() < 0.9:
            file[name] = chance.choice((*odd, *kinds, h5py.SoftLink("/"), file["/"]))
    return whole.getvalue()
