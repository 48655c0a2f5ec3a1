"""ONNX's recurrent layers and embeddings, and attention and gelu, which it spells out in several operations."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.blocks.dense import Dense
from engine.blocks.operations import Cell
from engine.importers import layers, sequence_layers
from engine.importers.onnx_moves import MOVES, Codes, Moved, along_last_axis, as_tensor, moved, settled
from engine.importers.onnx_nodes import OnnxNode, Tensor, in_order
from engine.importers.onnx_operations import FROM_THE_LAST_AXIS, OPERATIONS
from engine.importers.refusals import Unsupported, require, unknown_kind, unknown_setting
from engine.importers.steps import ImportedLayer, Numbers, Scaling
from engine.language import _

_GATE_ACTIVATIONS = {"lstm": [b"Sigmoid", b"Tanh", b"Tanh"], "gru": [b"Sigmoid", b"Tanh"]}


@dataclass(frozen=True)
class Scores:
    """queries · keys · gain on its way to become attention. Both are [..., step, size]."""

    queries: Moved
    keys: Moved
    gain: float = 1.0
    after_softmax: bool = False


@dataclass(frozen=True)
class Erf:
    """erf(x / √2) + shift on its way to become gelu."""

    x: Tensor
    shift: float = 0.0


def needs_following(kind: str, node: OnnxNode) -> bool:
    """Whether the operation is one for this module, and not for OPERATIONS, which keep the batch axis first."""
    if any(isinstance(each, Moved | Scores | Erf) for each in node.inputs):
        return True
    if not any(isinstance(each, Tensor) for each in node.inputs):
        return False
    match kind:
        case "Transpose":
            return node.peek("perm", [1])[0] != 0
        case "Reshape":
            return node.reshaped_sizes()[0] != node.reading.batch
        case "Unsqueeze":
            return 0 in (node.peek("axes", None) or node.given(1).tolist())
        case "MatMul":
            return isinstance(node.inputs[1], Tensor)
    return kind in ("Gather", "Slice", "Split", *_LAYERS)


def follow(kind: str, node: OnnxNode) -> list[object]:
    """The operation's outputs."""
    return [settled(each) if isinstance(each, Moved) else each for each in _follow(kind, node)]


def _follow(kind: str, node: OnnxNode) -> list[object]:
    reading = node.reading
    match kind, node.inputs:
        case _, [Scores() as scores, *_rest]:
            return [_continue_attention(kind, node, scores)]
        case "Add", [Erf(x, 0), np.ndarray(size=1) as one] | [np.ndarray(size=1) as one, Erf(x, 0)]:
            return [Erf(x, one.item())]
        case "Mul", [Erf(x, 1), Tensor() as other] | [Tensor() as other, Erf(x, 1)]:
            return [_gelu(x, other)]
        case _, inputs if any(isinstance(each, Scores | Erf) for each in inputs):
            raise unknown_kind()
        case "Gather", [np.ndarray() as table, Tensor() as indices]:
            node.only("axis", 0)
            vectors = sequence_layers.embed(node.arranged(indices.places.ravel(), indices), table)
            return [Tensor(vectors, in_order((*indices.shape, table.shape[1])))]
        case "MatMul", [queries, Tensor() | Moved() as keys]:
            return [Scores(moved(reading, queries), Moved(reading, moved(reading, keys).codes.swapaxes(-1, -2)))]
        case "Mul" | "Div", [Moved() as batch, np.ndarray(size=1, ndim=0 | 1) as number] if len(batch.layers) == 1:
            scaled = Tensor.of(layers.scale(batch.layers[0], gain=_gain(kind, number)))
            return [Moved(reading, moved(reading, scaled).codes.reshape(reading.rows, -1)[batch.rows, batch.places])]
    if kind in _LAYERS:
        return _LAYERS[kind](node)
    if kind in MOVES:
        codes = MOVES[kind](node, moved(reading, node.inputs[0]))
        return [Moved(reading, np.asarray(each)) for each in (codes if isinstance(codes, list) else [codes])]
    if kind not in OPERATIONS:
        raise unknown_kind()
    weights = node.inputs[2:] if kind in ("MatMul", "Gemm") else node.inputs
    if kind in (*FROM_THE_LAST_AXIS, "LayerNormalization") and all(getattr(each, "ndim", 0) < 2 for each in weights):
        require("axis", node.peek("axis", -1), [-1])
        return [along_last_axis(node, OPERATIONS[kind])]
    node.inputs = [as_tensor(each) if isinstance(each, Moved) else each for each in node.inputs]
    return [OPERATIONS[kind](node)]


def _gain(kind: str, number: Numbers) -> float:
    return number.item() if kind == "Mul" else 1 / number.item()


def _plain_gain(layer: ImportedLayer) -> float | None:
    """The one number that the layer multiplies by, if it does no more."""
    match layer.action:
        case Scaling(centre, gain, shift) if not (centre.any() or shift.any() or np.ptp(gain)):
            return float(gain.flat[0])
    return None


def _erf(node: OnnxNode) -> list[object]:
    if not math.isclose(_plain_gain(node.x.step) or 0, 0.5**0.5, rel_tol=1e-6):
        raise unknown_kind()
    return [Erf(Tensor(node.x.step.sources[0], node.x.places))]


def _gelu(x: Tensor, other: Tensor) -> Tensor:
    """other · (1 + erf(x / √2)), where `other` is x or a multiple of it."""
    gain = 1.0 if other.step is x.step else _plain_gain(other.step) if other.step.sources == (x.step,) else None
    if gain is None or not np.array_equal(x.places, other.places):
        raise unknown_kind()
    return Tensor(layers.scale(layers.activate(x.step, "gelu"), gain=2 * gain), x.places)


def _recurrent(cell: Cell, node: OnnxNode) -> list[object]:
    reading, weights, recurrent = node.reading, node.given(1), node.given(2)
    directions, sums, units = recurrent.shape
    node.only("hidden_size", units)
    node.only("layout", 0)
    node.only("input_forget", 0)
    node.only("activations", _GATE_ACTIVATIONS[cell] * directions)
    require(
        "direction", node.setting("direction", "forward"), ["forward", "bidirectional"][directions - 1 : directions]
    )
    require("linear_before_reset", node.setting("linear_before_reset", 0), [int(cell == "gru")])
    require("sequence_lens", node.constant(4), [None])
    for place, name in enumerate(("initial_h", "initial_c", "P"), 5):
        if np.any(node.constant(place)):
            raise unknown_setting(name, node.constant(place))
    x = as_tensor(Moved(reading, moved(reading, node.inputs[0]).codes.swapaxes(0, 1)))
    # An LSTM's output gate comes second in ONNX, and last in Keras.
    order = np.arange(sums).reshape(-1, units)[[0, 2, 3, 1] if cell == "lstm" else [0, 1, 2]].ravel()
    biases = np.zeros((directions, 2, sums)) if node.constant(3) is None else node.given(3).reshape(directions, 2, sums)
    arrays = weights[:, order].swapaxes(1, 2), recurrent[:, order].swapaxes(1, 2), biases[..., order]
    steps = node.channels_last(x, -1)
    states, last = (
        moved(reading, Tensor.of(sequence_layers.recur(steps, cell, *arrays, every_step))).codes
        for every_step in (True, False)
    )
    states, last = (each.reshape(*each.shape[:-1], directions, units) for each in (states, last))
    return [Moved(reading, states.transpose(1, 2, 0, 3)), Moved(reading, last.swapaxes(0, 1))]


def _continue_attention(kind: str, node: OnnxNode, scores: Scores) -> Scores | Moved:
    match kind, node.inputs[1:], scores.after_softmax:
        case "Mul" | "Div", [np.ndarray(size=1, ndim=0 | 1) as number], False:
            return replace(scores, gain=scores.gain * _gain(kind, number))
        case "Softmax", [], False:
            last = scores.queries.codes.ndim - 1
            require("axis", node.setting("axis", -1 if node.reading.opset >= 13 else 1), (-1, last))
            return replace(scores, after_softmax=True)
        case "MatMul", [values], True:
            return _attention(scores, moved(node.reading, values))
    raise _not_self_attention()


def _attention(scores: Scores, values: Moved) -> Moved:
    """Attention whose output layer changes nothing. The Dense block that follows then joins it."""
    reading, shape = values.reading, values.codes.shape
    order = np.argsort(values.rows[..., 0, 0], axis=None, kind="stable")
    parts = [_projection(each, order, shape) for each in (scores.queries, scores.keys, values)]
    sources, matrices, biases = zip(*parts, strict=True)
    x, (channels, heads, size) = sources[0], matrices[0].shape
    if len(set(sources)) > 1 or heads * size != channels:
        raise _not_self_attention()
    gains = np.array([scores.gain * size**0.5, 1, 1])[:, None, None]
    arrays = np.stack(matrices, axis=1) * gains, np.stack(biases) * gains, np.eye(channels), np.zeros(channels)
    mixed = moved(reading, Tensor.of(sequence_layers.attend(x, *arrays))).codes
    by_head = mixed.reshape(reading.rows, -1, heads, size).swapaxes(1, 2).reshape(len(order), *shape[-2:])
    return Moved(reading, by_head[np.argsort(order)].reshape(shape))


def _projection(x: Moved, order: Codes, shape: tuple[int, ...]) -> tuple[ImportedLayer, Numbers, Numbers]:
    """The sequence that queries, keys or values are made from, their [channel, head, size] matrix and their bias."""
    if x.codes.shape != shape or len(x.layers) > 1:
        raise _not_self_attention()
    [layer], (steps, size) = x.layers, shape[-2:]
    codes = x.codes.reshape(-1, steps, size)[order].reshape(x.reading.rows, -1, steps, size)
    whole = moved(x.reading, Tensor.of(layer)).codes
    columns = Moved(x.reading, codes[0, :, 0]).places
    if layer.shape[:-1] != (steps,) or not np.array_equal(codes, whole[:, :, columns].swapaxes(1, 2)):
        raise _not_self_attention()
    gain, shift = np.ones(layer.shape[-1]), np.zeros(layer.shape[-1])
    while isinstance(scaling := layer.action, Scaling):
        gain, shift = gain * scaling.gain, gain * (scaling.shift - scaling.centre * scaling.gain) + shift
        layer = layer.sources[0]
    if not isinstance(layer.action, Dense) or layer.action.activation != "linear":
        raise _not_self_attention()
    matrix, bias = layer.weights["weights"] * gain, layer.weights["bias"] * gain + shift
    return layer.sources[0], matrix[:, columns], bias[columns]


def _not_self_attention() -> Unsupported:
    return Unsupported(_("Attention can be imported only from a sequence to itself, without a mask."))


_LAYERS: dict[str, Callable[[OnnxNode], list[object]]] = {
    "LSTM": partial(_recurrent, "lstm"),
    "GRU": partial(_recurrent, "gru"),
    "Erf": _erf,
}
