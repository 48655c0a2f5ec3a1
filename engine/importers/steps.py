"""The steps of a model that is being imported, and how they settle into blocks."""

import math
from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from engine.arrays import Shape
from engine.blocks.activation import Activation
from engine.blocks.attention import Attention
from engine.blocks.base import Block
from engine.blocks.batch_norm import BatchNorm
from engine.blocks.convolution import Conv2D, Convolution
from engine.blocks.dense import Dense
from engine.blocks.depthwise import DepthwiseConv2D
from engine.blocks.input import Input
from engine.blocks.merges import Multiply
from engine.blocks.regularisation import Dropout
from engine.blocks.reshape import Flatten, Reshape
from engine.importers.refusals import Unsupported
from engine.kernels.activations import ActivationName
from engine.language import _

Numbers = NDArray[np.floating]

MAX_PASSED_VALUES = 4096
# So small that a variance of 1 stays exactly 1 in float32.
LEAST_EPSILON = 1e-12


@dataclass(frozen=True)
class Activating:
    name: ActivationName


@dataclass(frozen=True)
class Scaling:
    """(x - centre) · gain + shift, with one of each for every channel."""

    centre: Numbers
    gain: Numbers
    shift: Numbers


@dataclass(frozen=True, eq=False, repr=False)
class ImportedLayer:
    """Other libraries have layers for activating and scaling alone. Here those join the block before, if they can."""

    action: Block | Activating | Scaling
    sources: tuple["ImportedLayer", ...]
    shape: Shape
    weights: dict[str, Numbers] = field(default_factory=dict)
    frozen: bool = False
    inputs: frozenset[int] = frozenset()
    """The numbers of the model's inputs that it depends on. Only an Input is given its own."""

    def __post_init__(self) -> None:
        if self.sources:
            object.__setattr__(self, "inputs", frozenset[int]().union(*(source.inputs for source in self.sources)))

    @property
    def size(self) -> int:
        """The values of its output and its weights."""
        return math.prod(self.shape) + sum(array.size for array in self.weights.values())


def neurons_at_each_position(shape: Shape, count: int) -> Block:
    return Conv2D(count, 1, "linear") if len(shape) == 3 else Dense(count, "linear", 0.0)


def at_each_position(shape: Shape, matrix: Numbers) -> Numbers:
    """The matrix as those neurons hold it."""
    return matrix[np.newaxis, np.newaxis] if len(shape) == 3 else matrix


def passing(source: ImportedLayer) -> ImportedLayer:
    """Frozen neurons that each take one value as it is."""
    count = source.shape[-1]
    if count > MAX_PASSED_VALUES:
        message = _("{count:,} values would need a layer of their own to pass through, and the limit is {limit:,}.")
        raise Unsupported(message.format(count=count, limit=MAX_PASSED_VALUES))
    matrix = at_each_position(source.shape, np.eye(count, dtype=np.float32))
    block = neurons_at_each_position(source.shape, count)
    return ImportedLayer(block, (source,), source.shape, {"weights": matrix, "bias": np.zeros(count)}, frozen=True)


def leading_to(last: ImportedLayer) -> list[ImportedLayer]:
    """The steps that `last` needs, each after its sources."""
    order: dict[ImportedLayer, None] = {}
    pending = [last]
    while pending:
        if waiting := [source for source in pending[-1].sources if source not in order]:
            pending += waiting
        else:
            order[pending.pop()] = None
    return list(order)


def on_vectors(last: ImportedLayer) -> ImportedLayer:
    """The same network, with vectors for the pictures of one pixel that gates and heads are written on."""
    new: dict[ImportedLayer, ImportedLayer] = {}
    for step in leading_to(last):
        moved = replace(step, sources=tuple(new[source] for source in step.sources))
        new[step] = _on_vector(moved) or moved
    return new[last]


def _on_vector(step: ImportedLayer) -> ImportedLayer | None:
    vectors = tuple(map(_vector_in, step.sources))
    if vectors == step.sources or len(set(vectors)) < len(vectors):
        return None
    match step.action:
        case Flatten() | Reshape():
            return vectors[0] if step.shape == vectors[0].shape else replace(step, sources=vectors)
        case Multiply() if math.prod(step.shape[:-1]) > 1:
            return replace(step, sources=vectors)
        case Convolution(size=1, groups=1, margin=0, filters=count, activation=activation):
            weights = step.weights | {"weights": step.weights["weights"].reshape(-1, count)}
            step = replace(step, action=Dense(count, activation, 0.0), weights=weights)
        case Activating() | Scaling() | Dropout() | BatchNorm() | Multiply():
            pass
        case _:
            return None
    return ImportedLayer(Reshape(*step.shape), (replace(step, sources=vectors, shape=step.shape[-1:]),), step.shape)


def _vector_in(step: ImportedLayer) -> ImportedLayer:
    """The vector that the step makes one pixel of, or else the step itself."""
    is_pixel = isinstance(step.action, Reshape) and step.shape == (1, 1, *step.sources[0].shape)
    return step.sources[0] if is_pixel else step


def joined(last: ImportedLayer) -> ImportedLayer:
    """The same network, with each step merged into the one before it where that changes no answer."""
    steps = leading_to(last)
    uses = Counter(source for step in steps for source in step.sources)
    new: dict[ImportedLayer, ImportedLayer] = {}
    for step in steps:
        moved = replace(step, sources=tuple(new[source] for source in step.sources))
        alone = len(step.sources) == 1 and uses[step.sources[0]] == 1
        new[step] = (_merged(moved.sources[0], moved) if alone else None) or moved
    return new[last]


def as_block(step: ImportedLayer) -> ImportedLayer:
    match step.action:
        case Activating(name):
            return replace(step, action=Activation(name))
        case Scaling(centre, gain, shift) if not (centre.any() or shift.any()) and (gain == 1).all():
            return step.sources[0]
        case Scaling(centre, gain, shift):
            weights = {"scale": gain, "shift": shift, "mean": centre, "variance": np.ones_like(gain)}
            return replace(step, action=BatchNorm(epsilon=LEAST_EPSILON), weights=weights, frozen=True)
    return step


def _merged(before: ImportedLayer, step: ImportedLayer) -> ImportedLayer | None:
    match before.action, step.action:
        case (Dense() | Convolution() | DepthwiseConv2D()) as block, Activating(name) if block.activation == "linear":
            return replace(before, action=structs.replace(block, activation=name))
        case (Dense() | Convolution() | DepthwiseConv2D()) as block, Scaling(centre, gain, shift) if (
            block.activation == "linear"
        ):
            matrix, bias = before.weights["weights"], before.weights["bias"]
            return replace(before, weights={"weights": matrix * gain, "bias": (bias - centre) * gain + shift})
        case Attention(), Dense(activation="linear") if step.shape == before.shape and _passes_heads_on(before):
            output = {"output_weights": step.weights["weights"], "output_bias": step.weights["bias"]}
            return replace(before, weights=before.weights | output)
        case Attention(), Scaling(centre, gain, shift):
            matrix, bias = before.weights["output_weights"], before.weights["output_bias"]
            output = {"output_weights": matrix * gain, "output_bias": (bias - centre) * gain + shift}
            return replace(before, weights=before.weights | output)
        case Scaling() as first, Scaling(centre, gain, shift):
            return replace(
                before, action=Scaling(first.centre, first.gain * gain, (first.shift - centre) * gain + shift)
            )
        case Flatten() | Reshape(), Flatten() | Reshape():
            return replace(step, sources=before.sources)
        case Input(), Reshape():
            return replace(before, shape=step.shape)
    return None


def _passes_heads_on(attention: ImportedLayer) -> bool:
    matrix, bias = attention.weights["output_weights"], attention.weights["output_bias"]
    return np.array_equal(matrix, np.eye(len(bias))) and not bias.any()
