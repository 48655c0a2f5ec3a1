"""Each Keras layer that can be imported, as steps."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from engine.blocks.base import Block
from engine.blocks.batch_norm import BatchNorm
from engine.blocks.borders import Crop, Pad
from engine.blocks.merges import Add, Average, Concat, Multiply
from engine.blocks.operations import Cell
from engine.blocks.pooling import Upsample
from engine.blocks.regularisation import Dropout, Noise
from engine.files.container import Damaged
from engine.importers import layers, sequence_layers
from engine.importers.layers import Summary, attach
from engine.importers.refusals import Unsupported, require, unknown_setting
from engine.importers.steps import ImportedLayer, Numbers
from engine.kernels.activations import ActivationName
from engine.language import _

_ACTIVATIONS: dict[str, ActivationName] = {
    "relu": "relu",
    "relu6": "relu6",
    "hard_silu": "hard_swish",
    "hard_swish": "hard_swish",
    "hard_sigmoid": "hard_sigmoid",
    "silu": "silu",
    "swish": "silu",
    "gelu": "gelu",
    "softplus": "softplus",
    "tanh": "tanh",
    "sigmoid": "sigmoid",
    "linear": "linear",
    "softmax": "softmax",
}
_NAMED_LEAK = 0.2
OLD_HARD_SIGMOID, _OLD_SLOPE = "hard_sigmoid of Keras 2", 0.2
_LEAST_DEVIATION = 1e-7
# These say how Keras starts and trains a layer, or repeat its weights' shape. No answer depends on them.
_INERT = ("name", "trainable", "seed", "synchronized", "units", "filters", "kernel_size")
_INERT_ENDINGS = ("_initializer", "_regularizer", "_constraint")


class KerasLayer:
    """Its settings and arrays are ticked off as they are read, so that none can be skipped unnoticed."""

    def __init__(self, config: Mapping[str, Any], inputs: list[ImportedLayer], arrays: list[Numbers]) -> None:
        self.inputs, self._unread, self._arrays = inputs, dict(config), arrays
        self._frozen = not config.get("trainable", True)
        policy = self.setting("dtype") or "float32"
        require("dtype", policy if isinstance(policy, str) else policy["config"]["name"], ("float32",))
        self.only("data_format", "channels_last")

    @property
    def x(self) -> ImportedLayer:
        [x] = self.inputs
        return x

    def setting(self, name: str, default: Any = None) -> Any:
        return self._unread.pop(name, default)

    def only(self, name: str, *allowed: object) -> None:
        """The first value allowed is the default."""
        require(name, self.setting(name, allowed[0]), allowed)

    def on_last_axis(self) -> None:
        last = len(self.inputs[0].shape)
        self.only("axis", -1, last, [-1], [last])

    def array(self) -> Numbers:
        if not self._arrays:
            raise Damaged(_("Some of its weights are missing."))
        return self._arrays.pop(0)

    def bias(self) -> Numbers | None:
        return self.array() if self.setting("use_bias", True) else None

    def learned(self, step: ImportedLayer) -> ImportedLayer:
        """The step, frozen if the layer is, and followed by the layer's activation."""
        return self.activated(self.frozen_alike(step))

    def frozen_alike(self, step: ImportedLayer) -> ImportedLayer:
        return replace(step, frozen=self._frozen)

    def activated(self, x: ImportedLayer) -> ImportedLayer:
        name = self.setting("activation") or "linear"
        if name == "leaky_relu":
            return layers.leak(x, _NAMED_LEAK)
        if name == OLD_HARD_SIGMOID:
            return layers.ramp(x, _OLD_SLOPE)
        if not isinstance(name, str) or name not in _ACTIVATIONS:
            raise unknown_setting("activation", name.get("class_name") if isinstance(name, dict) else name)
        return layers.activate(x, _ACTIVATIONS[name])

    def inner(self, name: str) -> tuple[str, "KerasLayer"]:
        """The kind of a layer that this one wraps, and that layer, which takes its arrays from the same list."""
        entry = self.setting(name)
        require("module", entry.get("module") or "keras.layers", ["keras.layers"])
        return entry["class_name"], KerasLayer(entry["config"], self.inputs, self._arrays)

    def require_all_read(self) -> None:
        self.require_settings_read()
        if self._arrays:
            raise Damaged(_("It has weights that belong to no layer."))

    def require_settings_read(self) -> None:
        for name, value in self._unread.items():
            if value is not None and value is not False and name not in _INERT and not name.endswith(_INERT_ENDINGS):
                raise unknown_setting(name, value)


def _dense(layer: KerasLayer) -> ImportedLayer:
    return layer.learned(layers.dense(layer.x, layer.array(), layer.bias()))


def _convolution(layer: KerasLayer) -> ImportedLayer:
    return _convolved(layer, layer.array(), layer.bias(), layer.setting("groups", 1))


def _depthwise(layer: KerasLayer, is_biased: bool = True) -> ImportedLayer:
    """Keras keeps [*window, channel, multiplier], which is a filter after filter for each channel's group."""
    layer.setting("depth_multiplier")
    layer.only("groups", 1)
    filters = layer.array()
    bias = layer.bias() if is_biased else None
    return _convolved(layer, filters.reshape(*filters.shape[:-2], 1, -1), bias, filters.shape[-2])


def _separable(layer: KerasLayer) -> ImportedLayer:
    activation = layer.setting("activation")
    x, pointwise = _depthwise(layer, is_biased=False), layer.array()
    y = layers.dense(x, pointwise.reshape(pointwise.shape[-2:]), layer.bias())
    return KerasLayer({"activation": activation}, [], []).activated(layer.frozen_alike(y))


def _convolved(layer: KerasLayer, filters: Numbers, bias: Numbers | None, groups: int) -> ImportedLayer:
    padding, ones = layer.setting("padding", "valid"), [1] * (filters.ndim - 2)
    strides, gaps = layer.setting("strides", ones), layer.setting("dilation_rate", ones)
    require("padding", padding, ("same", "valid"))
    if not _is_sequence(layer.x, filters.shape) or layer.x.shape[1] == 1:
        return layer.learned(layers.convolve(layer.x, filters, bias, strides, padding, gaps, groups))
    y = layer.learned(layers.convolve(_lowered(layer.x), filters[0], bias, strides[1:], padding, gaps[1:], groups))
    return layers.reshape(y, (1, *y.shape))


def _border(block: type[Pad | Crop], setting: str, layer: KerasLayer) -> ImportedLayer:
    return layers.border(block, layer.x, np.reshape(layer.setting(setting), (-1, 2)).tolist())


def _dropout(layer: KerasLayer) -> ImportedLayer:
    """EfficientNet drops whole rows of a branch. No answer depends on that, and here training drops single values."""
    layer.only("noise_shape", None, [None, *[1] * len(layer.x.shape)])
    return attach(Dropout(layer.setting("rate")), layer.x)


def _pool(summary: Summary, layer: KerasLayer) -> ImportedLayer:
    window, padding = layer.setting("pool_size"), layer.setting("padding", "valid")
    strides = layer.setting("strides") or window
    if not _is_sequence(layer.x, window):
        return layers.pool(layer.x, summary, window, strides, padding)
    y = layers.pool(_lowered(layer.x), summary, window[1:], strides[1:], padding)
    return layers.reshape(y, (1, *y.shape))


def _is_sequence(x: ImportedLayer, window: Sequence[int]) -> bool:
    """Our own exports hold a sequence as a picture one value high."""
    return len(x.shape) == 3 and x.shape[0] == window[0] == 1


def _lowered(x: ImportedLayer) -> ImportedLayer:
    return layers.reshape(x, x.shape[1:])


def _pool_all(summary: Summary, layer: KerasLayer) -> ImportedLayer:
    y = layers.pool_all(layer.x, summary)
    return layers.reshape(y, (*[1] * (len(layer.x.shape) - 1), *y.shape)) if layer.setting("keepdims") else y


def _reshape(layer: KerasLayer) -> ImportedLayer:
    sizes = layer.setting("target_shape")
    rest = math.prod(layer.x.shape) // abs(math.prod(sizes))
    return layers.reshape(layer.x, tuple(rest if size == -1 else size for size in sizes))


def _upsample(layer: KerasLayer) -> ImportedLayer:
    layer.only("interpolation", "nearest")
    sizes = np.ravel(layer.setting("size")).tolist()
    if _is_sequence(layer.x, sizes):
        y = attach(Upsample(sizes[1]), _lowered(layer.x))
        return layers.reshape(y, (1, *y.shape))
    require("size", sizes, [sizes[:1] * (len(layer.x.shape) - 1)])
    return attach(Upsample(sizes[0]), layer.x)


def _batch_norm(layer: KerasLayer) -> ImportedLayer:
    layer.on_last_axis()
    if not layer.setting("renorm"):
        layer.setting("renorm_momentum")
    channels = layer.x.shape[-1]
    scale = layer.array() if layer.setting("scale", True) else np.ones(channels)
    shift = layer.array() if layer.setting("center", True) else np.zeros(channels)
    block = BatchNorm(layer.setting("momentum"), layer.setting("epsilon"))
    return layer.learned(attach(block, layer.x, scale=scale, shift=shift, mean=layer.array(), variance=layer.array()))


def _normalization(layer: KerasLayer) -> ImportedLayer:
    """Given statistics are in the settings. Adapted ones are weights, followed by a count of rows."""
    last = len(layer.x.shape)
    layer.only("axis", [-1], [last], [], None)
    mean, variance = layer.setting("mean"), layer.setting("variance")
    if mean is None:
        mean, variance, _count = layer.array(), layer.array(), layer.array()
    return layers.scale(layer.x, mean, 1 / np.maximum(np.sqrt(np.asarray(variance, float)), _LEAST_DEVIATION))


def _relu(layer: KerasLayer) -> ImportedLayer:
    layer.only("threshold", 0)
    slope, most = float(layer.setting("negative_slope", 0)), layer.setting("max_value")
    require("max_value", most, [None] if slope else [None, 6])
    return layers.clip(layer.x, 0, most) if most else layers.leak(layer.x, slope)


def _softmax(layer: KerasLayer) -> ImportedLayer:
    layer.on_last_axis()
    return layers.activate(layer.x, "softmax")


def _concatenate(layer: KerasLayer) -> ImportedLayer:
    layer.on_last_axis()
    return layers.merge(Concat(), layer.inputs)


def _merge(block: Block, layer: KerasLayer) -> ImportedLayer:
    return layers.merge(block, layer.inputs)


def _subtract(layer: KerasLayer) -> ImportedLayer:
    first, second = layer.inputs
    return layers.merge(Add(), [first, layers.scale(second, gain=-1)])


def _layer_norm(layer: KerasLayer) -> ImportedLayer:
    layer.on_last_axis()
    scale, shift = (layer.array() if layer.setting(name, True) else None for name in ("scale", "center"))
    return layer.learned(sequence_layers.layer_norm(layer.x, scale, shift, layer.setting("epsilon")))


def _embedding(layer: KerasLayer) -> ImportedLayer:
    for name in ("input_dim", "output_dim", "input_length"):
        layer.setting(name)
    return layer.learned(sequence_layers.embed(layer.x, layer.array(), bool(layer.setting("mask_zero"))))


def _direction(cell: Cell, layer: KerasLayer, backwards: bool = False) -> tuple[Numbers, Numbers, Numbers, bool]:
    """A recurrent layer's two matrices, its biases of the input and of the state, and whether it gives every step."""
    layer.only("activation", "tanh")
    layer.only("recurrent_activation", "sigmoid")
    layer.only("go_backwards", backwards)
    require("reset_after", layer.setting("reset_after", False), [cell == "gru"])
    # No answer depends on these.
    for name in (
        "dropout",
        "recurrent_dropout",
        "unit_forget_bias",
        "unroll",
        "implementation",
        "zero_output_for_mask",
    ):
        layer.setting(name)
    weights, recurrent, bias = layer.array(), layer.array(), layer.bias()
    biases = np.zeros((2, recurrent.shape[1]))
    if bias is not None:
        biases[: bias.ndim] = bias
    return weights, recurrent, biases, bool(layer.setting("return_sequences"))


def _recurrent(cell: Cell, layer: KerasLayer) -> ImportedLayer:
    weights, recurrent, biases, every_step = _direction(cell, layer)
    return layer.learned(sequence_layers.recur(layer.x, cell, weights[None], recurrent[None], biases[None], every_step))


def _bidirectional(layer: KerasLayer) -> ImportedLayer:
    layer.only("merge_mode", "concat")
    (kind, forward), (other, backward) = layer.inner("layer"), layer.inner("backward_layer")
    require("layer", (kind, other), [("LSTM", "LSTM"), ("GRU", "GRU")])
    cell: Cell = "lstm" if kind == "LSTM" else "gru"
    both = zip(_direction(cell, forward), _direction(cell, backward, backwards=True), strict=True)
    weights, recurrent, biases, every_step = map(np.array, both)
    forward.require_settings_read()
    backward.require_settings_read()
    return layer.learned(sequence_layers.recur(layer.x, cell, weights, recurrent, biases, bool(every_step[0])))


def _attention(layer: KerasLayer) -> ImportedLayer:
    if len(set(layer.inputs)) > 1:
        raise Unsupported(_("Attention can be imported only from a sequence to itself, without a mask."))
    x, heads, size = layer.inputs[0], layer.setting("num_heads"), layer.setting("key_dim")
    layer.only("value_dim", size, None)
    layer.only("attention_axes", None, [1])
    layer.setting("dropout")
    has_bias = layer.setting("use_bias", True)
    shapes = [(heads, size)] * 3 + [x.shape[-1:]]
    *parts, (output, shift) = [(layer.array(), layer.array() if has_bias else np.zeros(shape)) for shape in shapes]
    matrices, biases = np.stack([matrix for matrix, _bias in parts], 1), np.stack([bias for _matrix, bias in parts])
    return layer.learned(sequence_layers.attend(x, matrices, biases, output.reshape(-1, output.shape[-1]), shift))


def with_number(operation: str, x: ImportedLayer, number: float, comes_first: bool) -> ImportedLayer:
    """Arithmetic on a tensor and a plain number, as in `x + 3`."""
    if operation == "Subtract":
        return layers.scale(x, gain=-1, shift=number) if comes_first else layers.scale(x, shift=-number)
    return layers.scale(x, shift=number) if operation == "Add" else layers.scale(x, gain=number)


_ALONG_ANY_AXES: dict[str, Callable[[KerasLayer], ImportedLayer]] = {
    "Conv": _convolution,
    "DepthwiseConv": _depthwise,
    "SeparableConv": _separable,
    "ZeroPadding": partial(_border, Pad, "padding"),
    "Cropping": partial(_border, Crop, "cropping"),
    "MaxPooling": partial(_pool, "max"),
    "AveragePooling": partial(_pool, "mean"),
    "GlobalMaxPooling": partial(_pool_all, "max"),
    "GlobalAveragePooling": partial(_pool_all, "mean"),
    "UpSampling": _upsample,
}

LAYERS: dict[str, Callable[[KerasLayer], ImportedLayer]] = {
    **{f"{name}{axes}D": read for name, read in _ALONG_ANY_AXES.items() for axes in (1, 2)},
    "Dense": _dense,
    "Embedding": _embedding,
    "LSTM": partial(_recurrent, "lstm"),
    "GRU": partial(_recurrent, "gru"),
    "Bidirectional": _bidirectional,
    "MultiHeadAttention": _attention,
    "LayerNormalization": _layer_norm,
    "Flatten": lambda layer: layers.flatten(layer.x),
    "Reshape": _reshape,
    "Identity": lambda layer: layer.x,
    "Dropout": _dropout,
    "GaussianNoise": lambda layer: attach(Noise(layer.setting("stddev")), layer.x),
    "BatchNormalization": _batch_norm,
    "Normalization": _normalization,
    "Rescaling": lambda layer: layers.scale(layer.x, 0, layer.setting("scale"), layer.setting("offset", 0)),
    "Activation": lambda layer: layer.activated(layer.x),
    "ReLU": _relu,
    "LeakyReLU": _relu,
    "Softmax": _softmax,
    "Concatenate": _concatenate,
    "Add": partial(_merge, Add()),
    "Multiply": partial(_merge, Multiply()),
    "Average": partial(_merge, Average()),
    "Subtract": _subtract,
}
