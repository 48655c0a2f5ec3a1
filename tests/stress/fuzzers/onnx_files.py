"""ONNX files from PyTorch, TensorFlow and our own exporter, changed field by field."""

import shutil
from pathlib import Path

import onnx

from engine.importers.onnx_constants import CONSTANTS
from engine.importers.onnx_operations import OPERATIONS
from tests.stress.fuzzers.keras_files import changed_design, imported_or_drawn
from tests.stress.fuzzers.mutation import mutate_bytes, mutate_proto
from tests.stress.fuzzers.using import use_model
from tests.support.exports import CASES, case_named

WORDS = (*OPERATIONS, *CONSTANTS)
ODD_ENTRIES = ("", ".", "../case.data", "case.onnx", "absent", "a\0", "x" * 5000, -1, 0, 4, 10**30, "1e3")
FOREIGN = Path(__file__).parents[2] / "engine" / "importers"


def sow(folder):
    from tests.engine.importers import test_onnx_file as made

    for name, steps in made.CHAINS.items():
        made.chain(folder, made.PICTURE, *steps).rename(folder / f"{name}.onnx")
    for copy in range(8):
        made.with_second_input(folder).rename(folder / f"two inputs {copy}.onnx")
    for name in CASES[::4]:
        case_named(name).export(folder, ".onnx").rename(folder / f"{name}.onnx")
    for path in FOREIGN.rglob("*.onnx"):
        for copy in range(5):
            shutil.copy(path, folder / f"{path.stem} {copy}.onnx")


def case(chance, originals, folder):
    proto, draw = onnx.load(chance.choice(sorted(originals.glob("*.onnx")))), chance.random()
    own = [entry for entry in proto.metadata_props if entry.key == "neuroblocks"]
    if own and draw < 0.6:
        graph = proto.graph.SerializeToString(deterministic=True)
        own[0].value = changed_design(chance, own[0].value, graph).decode()
    elif draw < 0.9:
        del proto.metadata_props[:], proto.graph.value_info[:]
        mutate_proto(chance, proto, WORDS)
    if not own and chance.random() < 0.25:
        _move_weights_out(chance, proto, folder / "case.data")
    data = proto.SerializeToString()
    (path := folder / "case.onnx").write_bytes(data if draw < 0.9 else mutate_bytes(chance, data, draw < 0.97))
    use_model(chance, imported_or_drawn(path), folder)


def _move_weights_out(chance, proto, path):
    """As external data, of which a few entries are wrong."""
    data = b""
    for tensor in (each for each in proto.graph.initializer if each.raw_data):
        entries = {"location": path.name, "offset": len(data), "length": len(tensor.raw_data)}
        if chance.random() < 0.1:
            entries[chance.choice(list(entries))] = chance.choice(ODD_ENTRIES)
        data += tensor.raw_data
        tensor.ClearField("raw_data")
        tensor.data_location = onnx.TensorProto.EXTERNAL
        for key, value in entries.items():
            tensor.external_data.add(key=key, value=str(value))
    path.write_bytes(data if chance.random() < 0.9 else mutate_bytes(chance, data or b"0", False))
