"""Reads Keras's legacy .h5 file, as Keras 2 and Keras 3 write it, by restating its description as in a .keras file."""

import json
import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec

from engine.files.container import Damaged
from engine.importers.hdf5 import Hdf5File
from engine.importers.keras_layers import OLD_HARD_SIGMOID
from engine.importers.keras_model import MAX_DESCRIPTION_BYTES, MODELS, OPERATIONS_MODULE, Entry, LayerPath, model_from
from engine.importers.refusals import Unsupported, quoted, require, require_few_steps
from engine.importers.steps import Numbers
from engine.language import _
from engine.model import Model

Json = dict[str, Any]


def read_h5(path: Path) -> Model:
    with closing(Hdf5File(path.read_bytes())) as file:
        model = _restated(_description(file))
        return model_from(msgspec.convert(model, Entry), _Weights(file, model).arrays_of)


def _description(file: Hdf5File) -> Json:
    versions, descriptions = file.texts("", "keras_version"), file.texts("", "model_config")
    if not descriptions:
        raise Unsupported(_("It holds weights or data, but no model. In Keras, use save and not save_weights."))
    version = versions[0] if versions else "1"
    if not version.startswith(("2.", "3.")):
        raise Unsupported(_("It was saved by Keras {version}, not by Keras 2 or 3.").format(version=quoted(version)))
    for backend in file.texts("", "backend"):
        # Theano flips the filters of a convolution.
        require("backend", backend, {backend} - {"theano"})
    if (size := len(descriptions[0])) > MAX_DESCRIPTION_BYTES:
        message = _("Its {member} unpacks to {size:,} bytes, and the limit is {limit:,}.")
        raise Unsupported(message.format(member="model_config", size=size, limit=MAX_DESCRIPTION_BYTES))
    return json.loads(descriptions[0], object_hook=_with_old_activation if version.startswith("2.") else None)


def _with_old_activation(config: Json) -> Json:
    """Keras 3 changed the slope of hard_sigmoid, and kept the name."""
    return config | {"activation": OLD_HARD_SIGMOID} if config.get("activation") == "hard_sigmoid" else config


def _restated(entry: Json) -> Json:
    """A layer or a model in Keras 3's words."""
    kind, config = entry["class_name"], entry.get("config", {})
    # The first releases of Keras 2 call a Functional model Model, and describe a Sequential one by its layers alone.
    config = {"layers": config} if isinstance(config, list) else dict(config)
    kind = "Functional" if kind == "Model" else kind
    shape = config.pop("batch_input_shape", None)
    if kind in MODELS:
        require_few_steps(len(config["layers"]))
        entries = [*(_implied_input(config) if kind == "Sequential" else []), *config["layers"]]
        config["layers"] = [_restated(each) for each in entries]
    elif kind == "InputLayer":
        config.setdefault("batch_shape", shape)
    elif kind == "LeakyReLU" and "alpha" in config:
        config["negative_slope"] = config.pop("alpha")
    # No module is named, and some operations on tensors share a layer's name. Only layers can be trainable.
    is_layer = kind in (*MODELS, "InputLayer") or "trainable" in config
    calls = [_call(node) for node in entry.get("inbound_nodes", [])]
    module = "keras.layers" if is_layer else OPERATIONS_MODULE
    return entry | {
        "class_name": kind,
        "config": config,
        "module": entry.get("module") or module,
        "inbound_nodes": [] if kind == "InputLayer" else calls,
    }


def _implied_input(sequential: Json) -> list[Json]:
    """Keras 2 may give the input's shape with the first layer, in place of an InputLayer."""
    first = sequential["layers"][0]
    shape = first["config"].get("batch_input_shape") or sequential.get("build_input_shape")
    if first["class_name"] == "InputLayer" or not shape:
        return []
    return [{"class_name": "InputLayer", "config": {"name": "", "batch_shape": shape, "dtype": "float32"}}]


def _call(node: Json | list[Any]) -> Json:
    """Keras 2 lists a call's inputs, each as a layer's name, two indices and the call's keyword arguments."""
    if isinstance(node, dict):
        return node
    # An operation of TensorFlow lists its one input bare.
    node = [node] if node and isinstance(node[0], str) else node
    tensors = [{"class_name": "__keras_tensor__", "config": {"keras_history": source[:3]}} for source in node]
    keywords = {name: value for source in node for given in source[3:] for name, value in given.items()}
    return {"args": tensors, "kwargs": keywords}


class _Weights:
    """Each outermost layer has a group that lists its arrays. A nested model's list mixes those of all its layers."""

    def __init__(self, file: Hdf5File, model: Json) -> None:
        self._file, self._paths = file, dict[tuple[str, str], list[str]]()
        for layer in model["config"].get("layers", []):
            outer = layer["config"].get("name", "")
            inner = set(_layer_names(layer))
            for name in file.texts(group := f"model_weights/{outer}", "weight_names"):
                owner = _owner(name, inner) if layer["class_name"] in MODELS else outer
                self._paths.setdefault((outer, owner), []).append(f"{group}/{name}")

    def arrays_of(self, layer: LayerPath) -> list[Numbers]:
        return [self._file.array(path) for path in self._paths.pop((layer.names[0], layer.names[-1]), [])]


def _layer_names(entry: Json) -> Iterator[str]:
    if entry["class_name"] in MODELS:
        for layer in entry["config"]["layers"]:
            yield from _layer_names(layer)
    else:
        yield entry["config"].get("name", "")


def _owner(array: str, layers: set[str]) -> str:
    """The layer that an array such as "model/dense/kernel" belongs to. TensorFlow 1 numbers a name that is taken."""
    for scope in reversed(array.split("/")[:-1]):
        for name in (scope, re.sub(r"_[0-9]{1,9}$", "", scope)):
            if name in layers:
                return name
    raise Damaged(_("It has weights that belong to no layer."))
