"""ONNX files from PyTorch, TensorFlow and our own exporter, changed field by field."""

import shutil
from pathlib import Path

import onnx

from engine.importers.load import import_model
from engine.importers.onnx_file import CONSTANTS
from engine.importers.onnx_operations import OPERATIONS
from tests.stress.fuzzers.keras_files import changed_design
from tests.stress.fuzzers.mutation import mutate_bytes, mutate_proto
from tests.stress.fuzzers.using import use_model
from tests.support.exports import CASES, case_named

WORDS = (*OPERATIONS, *CONSTANTS)
FOREIGN = Path(__file__).parents[2] / "engine" / "formats" / "importers"


def sow(folder):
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
    data = proto.SerializeToString()
    (path := folder / "case.onnx").write_bytes(data if draw < 0.9 else mutate_bytes(chance, data, draw < 0.97))
    use_model(chance, import_model(path), folder)
