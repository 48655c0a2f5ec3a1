"""The .keras export, written without Keras. It takes encoded rows, since Keras reads text only with TensorFlow."""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

import h5py

from engine.data.choices import Task
from engine.formats.keras_layout import CONFIG, METADATA, WEIGHTS, layer_order, weight_groups
from engine.formats.own_design import KERAS_MEMBER, design_for_keras
from engine.formats.writers.keras_layers import LAYERS, Call, KerasWriter
from engine.formats.writers.stages import describe_network, describe_probabilities, describe_targets
from engine.formats.writers.terms import Term
from engine.model import Model

_KERAS_VERSION = "3.16.0"


def write(model: Model, path: Path) -> None:
    writer, schema = KerasWriter(), model.schema
    entry = Call("InputLayer", "features", (), {"batch_shape": [None, *schema.input_shape], "dtype": "float32"})
    output = describe_network(writer, model, Term(writer, schema.input_shape, entry))
    if schema.task is Task.CLASSIFICATION:
        output = describe_probabilities(writer, model, output)
    elif schema.task is Task.REGRESSION:
        output = describe_targets(writer, schema, output)
    calls = _in_order(output.form)
    config = json.dumps(_model_config(calls)).encode()
    weights = _weights([call for call in calls if call.module == LAYERS])
    members = {
        METADATA: json.dumps({"keras_version": _KERAS_VERSION}).encode(),
        CONFIG: config,
        WEIGHTS: weights,
        KERAS_MEMBER: design_for_keras(model, config, weights),
    }
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def _in_order(last: Call) -> list[Call]:
    calls, pending = {}, [last]
    while pending:
        call = pending.pop()
        if call.name not in calls:
            calls[call.name] = call
            pending += [source.form for source in call.sources]
    sources = {name: [source.form.name for source in call.sources] for name, call in calls.items()}
    return [calls[name] for name in layer_order(sources, last.name)]


def _model_config(calls: list[Call]) -> dict[str, Any]:
    return {
        "module": "keras.src.models.functional",
        "class_name": "Functional",
        "registered_name": "Functional",
        "config": {
            "name": "neuroblocks",
            "trainable": True,
            "layers": [_call_config(call) for call in calls],
            "input_layers": [[calls[0].name, 0, 0]],
            "output_layers": [[calls[-1].name, 0, 0]],
        },
    }


def _call_config(call: Call) -> dict[str, Any]:
    return {
        "module": call.module,
        "class_name": call.kind,
        "registered_name": None if call.module == LAYERS else call.kind,
        "name": call.name,
        "config": {"name": call.name, **call.config},
        "inbound_nodes": [{"args": _argument(list(call.arguments)), "kwargs": {}}] if call.arguments else [],
    }


def _argument(value: Any) -> Any:
    if isinstance(value, list):
        return [_argument(each) for each in value]
    if not isinstance(value, Term):
        return value
    tensor = {"shape": [None, *value.shape], "dtype": value.dtype, "keras_history": [value.form.name, 0, 0]}
    return {"class_name": "__keras_tensor__", "config": tensor}


def _weights(layers: list[Call]) -> bytes:
    content = io.BytesIO()
    with h5py.File(content, "w") as file:
        file.create_group("vars")
        for layer, name in zip(layers, weight_groups(layer.kind for layer in layers), strict=True):
            group = file.create_group(name)
            for number, array in enumerate(layer.weights):
                group.create_dataset(str(number), data=array, track_times=False)
    return content.getvalue()
