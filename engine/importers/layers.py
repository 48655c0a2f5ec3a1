"""The layers that other libraries have, made of our blocks. Each gives exactly the same answers, or is refused."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from msgspec.structs import asdict
from numpy.typing import ArrayLike

from engine.arrays import Shape
from engine.blocks.base import Block, shape_text
from engine.blocks.convolution import Conv1D, Conv2D
from engine.blocks.embedding import Position
from engine.blocks.filter import Filter
from engine.blocks.input import Input
from engine.blocks.merges import Add, Multiply
from engine.blocks.operations import Pair
from engine.blocks.pooling import AvgPool, GlobalAvgPool, Max, MaxPool
from engine.blocks.reshape import Flatten, Reshape
from engine.blocks.sliding import Slide
from engine.files.container import Damaged
from engine.graph.shapes import MAX_VALUES
from engine.importers.refusals import MAX_INPUTS, Unsupported, require, unknown_setting
from engine.importers.steps import (
    Activating,
    ImportedLayer,
    Numbers,
    Scaling,
    at_each_position,
    neurons_at_each_position,
)
from engine.kernels.activations import LEAK, ActivationName
from engine.language import _
from engine.settings import with_values

Padding = Sequence[Pair] | Literal["same", "valid"]
"""The zeros before and after each axis, or a word as in Keras."""
Summary = Literal["max", "mean"]

# A window is padded with zero weights only while its filters stay this small.
MAX_WIDENED_WEIGHTS = 2**22


def entrance(shape: Sequence[object]) -> ImportedLayer:
    sizes = tuple(size for size in shape if isinstance(size, int) and size > 0)
    if len(sizes) < len(shape) or not 1 <= len(sizes) <= 3 or math.prod(sizes) > MAX_INPUTS:
        message = _("Its input must have one to three fixed sizes and at most {limit:,} values, but it is {shape}.")
        raise Unsupported(message.format(limit=MAX_INPUTS, shape=" × ".join(str(size or "?") for size in shape[:9])))
    return ImportedLayer(Input(), (), sizes)


def attach(block: Block, *sources: ImportedLayer, **weights: Numbers) -> ImportedLayer:
    """A block, with its settings, shape and weights checked."""
    block = with_values(block, asdict(block))
    inputs = [source.shape for source in sources]
    shape, parameters = block.output_shape(inputs), block.parameters(inputs)
    if math.prod(shape) > MAX_VALUES:
        message = _("It would put out {shape} values for each row, and the limit is {limit:,}.")
        raise Unsupported(message.format(shape=shape_text(shape), limit=MAX_VALUES))
    if {name: each.shape for name, each in parameters.items()} != {name: each.shape for name, each in weights.items()}:
        raise Damaged(_("The weights of {block} do not fit the network.").format(block=block.name))
    return ImportedLayer(block, sources, shape, weights)


def reshape(x: ImportedLayer, shape: Shape) -> ImportedLayer:
    if not 1 <= len(shape) <= 3:
        raise unknown_setting("shape", shape)
    return x if x.shape == shape else attach(Flatten() if shape == (math.prod(x.shape),) else Reshape(*shape), x)


def flatten(x: ImportedLayer) -> ImportedLayer:
    return reshape(x, (math.prod(x.shape),))


def dense(x: ImportedLayer, matrix: Numbers, bias: Numbers | None = None) -> ImportedLayer:
    """Along the last axis, so on a picture it is a convolution of size 1."""
    _inputs, count = matrix.shape
    weights = at_each_position(x.shape, matrix)
    block = neurons_at_each_position(x.shape, count)
    return attach(block, x, weights=weights, bias=np.zeros(count) if bias is None else bias)


def activate(x: ImportedLayer, name: ActivationName) -> ImportedLayer:
    return x if name == "linear" else ImportedLayer(Activating(name), (x,), x.shape)


def leak(x: ImportedLayer, slope: float) -> ImportedLayer:
    """Our leaky_relu has one slope, so another is made of two branches."""
    if slope == 0 or np.float32(slope) == np.float32(LEAK):
        return activate(x, "leaky_relu" if slope else "relu")
    return merge(Add(), [attach(Filter("above"), x), scale(attach(Filter("below"), x), gain=slope)])


def scale(x: ImportedLayer, centre: ArrayLike = 0, gain: ArrayLike = 1, shift: ArrayLike = 0) -> ImportedLayer:
    """(x - centre) · gain + shift. Numbers that differ within a channel need the values as one vector."""
    spread = [np.broadcast_to(np.asarray(numbers, float), x.shape) for numbers in (centre, gain, shift)]
    first = (0,) * (len(x.shape) - 1)
    if all((numbers == numbers[first]).all() for numbers in spread) or not first:
        return ImportedLayer(Scaling(*(numbers[first] for numbers in spread)), (x,), x.shape)
    if len(x.shape) == 2 and not spread[0].any() and (spread[1] == 1).all():
        return attach(Position(), x, table=spread[2])
    return reshape(scale(flatten(x), *(numbers.ravel() for numbers in spread)), x.shape)


def merge(block: Block, branches: Sequence[ImportedLayer]) -> ImportedLayer:
    if isinstance(block, Multiply) and len(branches) == 2:
        for x, gate in (branches, branches[::-1]):
            if gate.sources == (x,) and gate.action == Activating("sigmoid"):
                return activate(x, "silu")
    # Two blocks share one wire at most, so a branch that comes again passes through a block that changes nothing.
    distinct = [attach(Reshape(*x.shape), x) if x in branches[:place] else x for place, x in enumerate(branches)]
    return attach(block, *distinct) if len(branches) > 1 else branches[0]


def convolve(
    x: ImportedLayer,
    filters: Numbers,
    bias: Numbers | None,
    strides: Sequence[int],
    padding: Padding,
    gaps: Sequence[int],
) -> ImportedLayer:
    """`filters` is [*window, channels, filters], and `gaps` is the dilation.

    Our windows are square and solid, with Keras's margins. Any other is placed inside a larger one of zero weights.
    """
    *window, channels, count = filters.shape
    stride = _only("strides", strides)
    reach = [(size - 1) * gap + 1 for size, gap in zip(window, gaps, strict=True)]
    margins = _margins(x.shape, reach, stride, padding)
    slide, starts = _enclosing(x.shape, reach, stride, margins)
    shape = (*[slide.side] * len(window), channels, count)
    if math.prod(shape) > max(MAX_WIDENED_WEIGHTS, filters.size):
        raise unknown_setting("window", reach)
    widened = np.zeros(shape, np.float32)
    widened[tuple(slice(at, at + size, gap) for at, size, gap in zip(starts, reach, gaps, strict=True))] = filters
    block = (Conv1D, Conv2D)[len(window) - 1](count, slide.side, "linear", stride, "same" if slide.padded else "valid")
    return attach(block, x, weights=widened, bias=np.zeros(count) if bias is None else bias)


def pool(
    x: ImportedLayer, summary: Summary, window: Sequence[int], strides: Sequence[int], padding: Padding
) -> ImportedLayer:
    if tuple(window) == x.shape[:-1] and padding != "same" and not any(map(any, _margins(x.shape, window, 1, padding))):
        return reshape(pool_all(x, summary), (*[1] * len(window), x.shape[-1]))
    size, stride = _only("window", window), _only("strides", strides)
    if any(map(any, _margins(x.shape, window, stride, padding))):
        raise unknown_setting("padding", padding)
    return attach((MaxPool if summary == "max" else AvgPool)(size, None if stride == size else stride), x)


def pool_all(x: ImportedLayer, summary: Summary) -> ImportedLayer:
    """One value for each channel."""
    return x if len(x.shape) == 1 else attach(Max() if summary == "max" else GlobalAvgPool(), x)


def _only(name: str, sizes: Sequence[int]) -> int:
    """The one size that a block has for all its axes."""
    if len(set(sizes)) != 1 or sizes[0] < 1:
        raise unknown_setting(name, sizes)
    return sizes[0]


def _margins(shape: Shape, window: Sequence[int], stride: int, padding: Padding) -> Sequence[Pair]:
    if len(window) != len(shape) - 1 or min(window) < 1:
        raise unknown_setting("window", window)
    if not isinstance(padding, str):
        return padding
    require("padding", padding, ("same", "valid"))
    slides = (Slide((length, 1), size, stride, padding == "same") for length, size in zip(shape, window, strict=False))
    return [slide.margins[1] for slide in slides]


def _enclosing(shape: Shape, window: Sequence[int], stride: int, margins: Sequence[Pair]) -> tuple[Slide, list[int]]:
    """The smallest slide of ours that covers the window at each of its stops, and where the window begins in it."""
    axes = list(zip(shape[:-1], window, margins, strict=True))
    stops = tuple((length + sum(margin) - size) // stride + 1 for length, size, margin in axes)
    for side in range(max(window), max(window) + 2 * min(stride, max(window)) + 2):
        for slide in (Slide(shape, side, stride), Slide(shape, side, stride, padded=True)):
            starts = [ours[0] - theirs[0] for ours, theirs in zip(slide.margins[-len(axes) :], margins, strict=True)]
            fits = all(0 <= start <= side - size for start, size in zip(starts, window, strict=True))
            if fits and slide.stops[-len(axes) :] == stops:
                return slide, starts
    message = _("No block has a window of {window} with the padding {padding}.")
    raise Unsupported(message.format(window=shape_text(tuple(window)), padding=list(margins)))
