"""The .keras export, written without Keras. It takes encoded rows, since Keras reads text only with TensorFlow."""

from __future__ import annotations

import io
import json
import math
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import h5py
import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Shape
from engine.blocks.operations import Cell, Margins, Pair, Weights
from engine.blocks.sliding import Slide
from engine.data.choices import Task
from engine.encoders.schema import Schema
from engine.exporters.operations import (
    Constant,
    Dtype,
    Function,
    Operand,
    Summary,
    Tensor,
    Writer,
    both_biases,
    window_places,
)
from engine.exporters.trace import Answers, trace_network, trace_probabilities, trace_targets
from engine.exporters.trace_ranges import interleaved, trace_ranges
from engine.files.embedded_model import KERAS_MEMBER, design_for_keras
from engine.files.keras_layout import (
    ATTENTION_PARTS,
    CELLS,
    CONFIG,
    METADATA,
    WEIGHTS,
    inner_group,
    layer_order,
    snake_case,
    weight_groups,
)
from engine.jit.kernel import Floats
from engine.kernels.activations import LEAK, ActivationName
from engine.model import Model

LAYERS = "keras.layers"
_NUMPY, _CORE = "keras.src.ops.numpy", "keras.src.ops.core"

_KERAS_VERSION = "3.16.0"


@dataclass(frozen=True, eq=False)
class KerasCall:
    """A layer or an operation, and what it is applied to: terms, lists of terms, and plain values."""

    kind: str
    name: str
    arguments: Sequence[Any]
    config: dict[str, Any] = field(default_factory=dict)
    weights: Sequence[Floats] = ()
    module: str = LAYERS
    masks: Mapping[str, Tensor] = field(default_factory=dict)
    """Its arguments by keyword."""
    inner_weights: Mapping[str, Sequence[Floats]] = field(default_factory=dict)
    """Those of the layers inside it, by their path."""

    @property
    def sources(self) -> list[Tensor]:
        flat = (
            each for argument in self.arguments for each in (argument if isinstance(argument, list) else [argument])
        )
        return [*(each for each in flat if isinstance(each, Tensor)), *self.masks.values()]


class KerasWriter(Writer):
    """Uses a layer wherever Keras has one, so that the model reads and trains like one written by hand."""

    def activate(self, x: Tensor, name: ActivationName) -> Tensor:
        if name == "leaky_relu":
            return Tensor(self, x.shape, self._layer("LeakyReLU", x, negative_slope=LEAK))
        if name == "sign":
            # Exactly zero, but with a slope of one: the straight-through estimate that we train with.
            through = x - Tensor(self, x.shape, replace(self._operation("StopGradient", x), module=_CORE))
            return Tensor(self, x.shape, self._operation("Sign", x)) + through
        if x.form.kind not in ("Dense", "Conv2D", "DepthwiseConv2D") or not x.form.name.startswith(self.stage):
            return Tensor(self, x.shape, self._layer("Activation", x, activation=name))
        return replace(x, form=replace(x.form, config=x.form.config | {"activation": name}))

    def rescale(self, x: Tensor, gain: ArrayLike, shift: ArrayLike) -> Tensor:
        if np.all(np.equal(gain, 1)) and not np.any(shift):
            return x
        scale, offset = (np.squeeze(numbers).tolist() for numbers in (gain, shift))
        return Tensor(self, x.shape, self._layer("Rescaling", x, scale=scale, offset=offset))

    def add(self, x: Tensor, other: Tensor) -> Tensor:
        return Tensor(self, x.shape, self._layer("Add", [x, other]))

    def multiply(self, x: Tensor, other: Tensor) -> Tensor:
        return Tensor(self, x.shape, self._layer("Multiply", [x, other]))

    def normalise(self, x: Tensor, weights: Weights, momentum: float, epsilon: float) -> Tensor:
        arrays = [weights[name] for name in ("scale", "shift", "mean", "variance")]
        return Tensor(self, x.shape, self._layer("BatchNormalization", x, arrays, momentum=momentum, epsilon=epsilon))

    def add_positions(self, x: Tensor, table: Floats) -> Tensor:
        """Keras has no layer for it, but an Embedding of each step's number does the same."""
        places = self._take(x, 0, 1) * 0.0 + Constant("places", np.arange(len(table), dtype=np.float64))
        return self.add(x, Tensor(self, x.shape, self._embed(places, table)))

    def training_only(self, x: Tensor, way: Literal["dropout", "noise"], amount: float) -> Tensor:
        if way == "dropout":
            return Tensor(self, x.shape, self._layer("Dropout", x, rate=amount))
        # Keras takes no deviation above 1, so stronger noise is added to a smaller copy.
        size = max(amount, 1.0)
        noisy = self._layer("GaussianNoise", self.rescale(x, 1 / size, 0.0), stddev=amount / size)
        return self.rescale(Tensor(self, x.shape, noisy), size, 0.0)

    def _layer(self, kind: str, x: Tensor | list[Tensor], weights: Sequence[Floats] = (), **config: Any) -> KerasCall:
        if weights:
            config["trainable"] = self.learns
        name = self.stage if weights else f"{self.stage}_{snake_case(kind)}"
        return KerasCall(kind, self.fresh(name), [x], config, weights)

    def _operation(self, kind: str, *arguments: Any, **config: Any) -> KerasCall:
        return KerasCall(kind, self.fresh(f"{self.stage}_{snake_case(kind)}"), arguments, config, module=_NUMPY)

    def _take(self, x: Tensor, places: ArrayLike, axis: int) -> Tensor:
        shape = (*x.shape[:axis], *np.shape(places), *x.shape[axis + 1 :])
        return Tensor(self, shape, self._operation("Take", x, _array(places, "int32"), axis=axis + 1))

    def _apply(self, function: Function, operands: Sequence[Operand], dtype: Dtype) -> KerasCall:
        arguments = (_array(each.values, "float32") if isinstance(each, Constant) else each for each in operands)
        return self._operation(function.title(), *arguments)

    def _pick(self, x: Tensor, places: list[int]) -> KerasCall:
        return self._take(x, places, 0).form

    def _summarise(self, x: Tensor, summary: Summary) -> KerasCall:
        return self._operation(summary.title(), x, axis=-1, keepdims=True)

    def _reshape(self, x: Tensor, shape: Shape) -> KerasCall:
        if x.dtype == "bool":
            # A layer would turn a mask into numbers.
            return self._operation("Reshape", x, newshape=[-1, *shape])
        return self._layer("Flatten", x) if len(shape) == 1 else self._layer("Reshape", x, target_shape=shape)

    def _linear(self, x: Tensor, matrix: Floats, bias: Floats) -> KerasCall:
        return self._layer("Dense", x, [matrix, bias], units=len(bias))

    def _concatenate(self, parts: Sequence[Tensor]) -> KerasCall:
        return self._layer("Concatenate", list(parts), axis=-1)

    def _pad(self, x: Tensor, margins: Margins, fill: str) -> KerasCall:
        if fill == "zeros":
            return self._layer("ZeroPadding2D", x, padding=margins, data_format="channels_last")
        for axis in (0, 1):
            x = self._take(x, np.pad(np.arange(x.shape[axis]), margins[axis], "edge"), axis)
        return x.form

    def _crop(self, x: Tensor, margins: Margins) -> KerasCall:
        return self._layer("Cropping2D", x, cropping=margins, data_format="channels_last")

    def _convolve(self, x: Tensor, filters: Floats, bias: Floats, stride: Pair) -> KerasCall:
        size, padding = filters.shape[:2], "valid"
        if x.form.kind == "ZeroPadding2D":
            [bare] = x.form.sources
            # Windows are square, or one row high on a sequence.
            shape = bare.shape if size[0] > 1 else bare.shape[1:]
            if Slide(shape, size[1], stride[1], padded=True).margins == x.form.config["padding"]:
                x, padding = bare, "same"
        config = {"kernel_size": size, "strides": stride, "padding": padding, "data_format": "channels_last"}
        groups = x.shape[2] // filters.shape[2]
        if 1 < groups == x.shape[2] == len(bias):
            return self._layer("DepthwiseConv2D", x, [filters.reshape(*size, groups, 1), bias], **config)
        return self._layer("Conv2D", x, [filters, bias], filters=len(bias), groups=groups, **config)

    def _pool(self, x: Tensor, summary: str, size: Pair, stride: Pair) -> KerasCall:
        if summary == "median":
            down, across = (window_places(x, axis, size, stride) for axis in (0, 1))
            return self._operation("Median", self._take(self._take(x, across, 1), down, 0), axis=[2, 4])
        kind = "MaxPooling2D" if summary == "max" else "AveragePooling2D"
        return self._layer(kind, x, pool_size=size, strides=stride, data_format="channels_last")

    def _repeat(self, x: Tensor, times: Pair) -> KerasCall:
        return self._layer("UpSampling2D", x, size=times, data_format="channels_last")

    def _sort_by(self, x: Tensor, keys: Tensor) -> KerasCall:
        order = Tensor(self, x.shape, self._operation("Argsort", keys, axis=1))
        return self._operation("TakeAlongAxis", x, order, axis=1)

    def _embed(self, x: Tensor, table: Floats) -> KerasCall:
        return self._layer("Embedding", x, [table], input_dim=len(table), output_dim=table.shape[1])

    def _mean(self, x: Tensor) -> KerasCall:
        return self._layer(f"GlobalAveragePooling{len(x.shape) - 1}D", x, data_format="channels_last")

    def _layer_norm(self, x: Tensor, scale: Floats, shift: Floats, epsilon: float) -> KerasCall:
        return self._layer("LayerNormalization", x, [scale, shift], epsilon=epsilon)

    def _attend(self, x: Tensor, weights: Weights, heads: int) -> KerasCall:
        steps, channels = x.shape
        matrices, biases = weights["weights"].reshape(channels, 3, heads, -1), weights["bias"].reshape(3, heads, -1)
        inner = {name: [matrices[:, part], biases[part]] for part, name in enumerate(ATTENTION_PARTS[:3])}
        inner[ATTENTION_PARTS[3]] = [weights["output_weights"].reshape(heads, -1, channels), weights["output_bias"]]
        config = {"num_heads": heads, "key_dim": biases.shape[2], "trainable": self.learns}
        masks = {"attention_mask": self.reshape(self.padding.real, (1, steps))} if self.padding else {}
        return KerasCall("MultiHeadAttention", self.fresh(self.stage), [x, x], config, masks=masks, inner_weights=inner)

    def _recur(self, x: Tensor, cell: Cell, weights: Weights, every_step: bool) -> KerasCall:
        biases = both_biases(weights) if cell == "gru" else weights["bias"]
        cells = list(zip(weights["weights"], weights["recurrent"], biases, strict=True))
        kind, masks = cell.upper(), {"mask": self.padding.real} if self.padding else {}
        config: dict[str, Any] = {"units": weights["recurrent"].shape[1], "return_sequences": every_step}
        config |= {"reset_after": True} if cell == "gru" else {}
        if len(cells) == 2:
            kind, config = "Bidirectional", {"layer": {"module": LAYERS, "class_name": kind, "config": config}}
        inner = dict(zip(CELLS[len(cells)], cells, strict=True))
        config["trainable"] = self.learns
        return KerasCall(kind, self.fresh(self.stage), [x], config, masks=masks, inner_weights=inner)


def _array(values: ArrayLike, dtype: str) -> dict[str, Any]:
    return {"class_name": "__numpy__", "config": {"value": np.asarray(values).tolist(), "dtype": dtype}}


def feature_tensors(writer: KerasWriter, schema: Schema) -> list[Tensor]:
    entries = [
        KerasCall("InputLayer", writer.fresh("features"), (), {"batch_shape": [None, *shape], "dtype": "float32"})
        for shape in schema.input_shapes
    ]
    return [Tensor(writer, *each) for each in zip(schema.input_shapes, entries, strict=True)]


def write(model: Model, path: Path, share: float | None = None) -> None:
    writer, schema = KerasWriter(), model.schema
    features = feature_tensors(writer, schema)
    output = trace_network(writer, model, features)
    if schema.task is Task.CLASSIFICATION:
        output = trace_probabilities(writer, model, output)
    elif schema.task is Task.REGRESSION:
        output = trace_targets(writer, schema, output)
        if share is not None:
            flat = writer.concatenate([writer.reshape(each, (math.prod(each.shape),)) for each in features])
            ends = trace_ranges(writer, model, flat, Answers(numbers=output), share)
            output = interleaved(writer, output, *ends)
    calls = calls_leading_to(output.form)
    config = json.dumps(_model_config(calls, [entry.form for entry in features])).encode()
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


def calls_leading_to(last: KerasCall) -> list[KerasCall]:
    calls, pending = {}, [last]
    while pending:
        call = pending.pop()
        if call.name not in calls:
            calls[call.name] = call
            pending += [source.form for source in call.sources]
    sources = {name: [source.form.name for source in call.sources] for name, call in calls.items()}
    return [calls[name] for name in layer_order(sources, last.name)]


def _model_config(calls: list[KerasCall], entries: list[KerasCall]) -> dict[str, Any]:
    return {
        "module": "keras.src.models.functional",
        "class_name": "Functional",
        "registered_name": "Functional",
        "config": {
            "name": "neuroblocks",
            "trainable": True,
            "layers": [_call_config(call) for call in calls],
            "input_layers": [[entry.name, 0, 0] for entry in entries],
            "output_layers": [[calls[-1].name, 0, 0]],
        },
    }


def _call_config(call: KerasCall) -> dict[str, Any]:
    masks = {name: _argument(mask) for name, mask in call.masks.items()}
    return {
        "module": call.module,
        "class_name": call.kind,
        "registered_name": None if call.module == LAYERS else call.kind,
        "name": call.name,
        "config": {"name": call.name, **call.config},
        "inbound_nodes": [{"args": _argument(list(call.arguments)), "kwargs": masks}] if call.arguments else [],
    }


def _argument(value: Any) -> Any:
    if isinstance(value, list):
        return [_argument(each) for each in value]
    if not isinstance(value, Tensor):
        return value
    tensor = {"shape": [None, *value.shape], "dtype": value.dtype, "keras_history": [value.form.name, 0, 0]}
    return {"class_name": "__keras_tensor__", "config": tensor}


def _weights(layers: list[KerasCall]) -> bytes:
    content = io.BytesIO()
    with h5py.File(content, "w") as file:
        file.create_group("vars")
        for layer, name in zip(layers, weight_groups(layer.kind for layer in layers), strict=True):
            inner = {inner_group(name, path): arrays for path, arrays in layer.inner_weights.items()}
            for path, arrays in {name: layer.weights, **inner}.items():
                group = file.create_group(path)
                for number, array in enumerate(arrays):
                    group.create_dataset(str(number), data=array, track_times=False)
    return content.getvalue()
