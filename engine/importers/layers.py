"""The layers that other libraries have, made of our blocks. Each gives exactly the same answers, or is refused."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from msgspec.structs import asdict
from numpy.typing import ArrayLike

from engine.arrays import Shape
from engine.blocks.base import Block, shape_text
from engine.blocks.borders import Crop, Pad
from engine.blocks.convolution import Conv1D, Conv2D
from engine.blocks.depthwise import DepthwiseConv2D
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
from engine.importers.refusals import MAX_INPUT_BLOCKS, MAX_INPUTS, Unsupported, require, unknown_setting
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
_SELF_GATED: dict[str, ActivationName] = {"sigmoid": "silu", "hard_sigmoid": "hard_swish"}
USUAL_SIDE = 224
"""For a picture whose size the file leaves open. It is that of the networks trained on ImageNet."""


def entrances(shapes: Sequence[Sequence[object]]) -> list[ImportedLayer]:
    if not 1 <= len(shapes) <= MAX_INPUT_BLOCKS:
        message = _("It has {count:,} inputs, and the limit is {limit:,}.")
        raise Unsupported(message.format(count=len(shapes), limit=MAX_INPUT_BLOCKS))
    steps = [entrance(shape, number) for number, shape in enumerate(shapes)]
    if sum(step.size for step in steps) > 2 * MAX_INPUTS:
        raise Unsupported(_("Its inputs hold more than {limit:,} values.").format(limit=2 * MAX_INPUTS))
    return steps


def entrance(shape: Sequence[object], number: int = 0) -> ImportedLayer:
    match shape:
        case (None | 0, None | 0, 1 | 3) | (1 | 3, None | 0, None | 0):
            shape = [size or USUAL_SIDE for size in shape]
    sizes = tuple(size for size in shape if type(size) is int and size > 0)
    if len(sizes) < len(shape) or not 1 <= len(sizes) <= 3 or math.prod(sizes) > MAX_INPUTS:
        message = _("Its input must have one to three fixed sizes and at most {limit:,} values, but it is {shape}.")
        raise Unsupported(message.format(limit=MAX_INPUTS, shape=" × ".join(str(size or "?") for size in shape[:9])))
    return ImportedLayer(Input(), (), sizes, inputs=frozenset([number]))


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


def clip(x: ImportedLayer, low: float | None, high: float | None) -> ImportedLayer:
    if low != 0 or high not in (None, 6):
        raise unknown_setting("min, max", (low, high))
    return activate(x, "relu6" if high else "relu")


def ramp(x: ImportedLayer, slope: float, middle: float = 0.5) -> ImportedLayer:
    """slope · x + middle, kept between 0 and 1. Our hard_sigmoid has the slope 1/6."""
    is_ours = (np.float32(slope), middle) == (np.float32(1 / 6), 0.5)
    return activate(x if is_ours else scale(x, gain=6 * slope, shift=6 * middle - 3), "hard_sigmoid")


def scale(x: ImportedLayer, centre: ArrayLike = 0, gain: ArrayLike = 1, shift: ArrayLike = 0) -> ImportedLayer:
    """(x - centre) · gain + shift. Numbers that differ within a channel need the values as one vector."""
    spread = [np.broadcast_to(np.asarray(numbers, float), x.shape) for numbers in (centre, gain, shift)]
    first = (0,) * (len(x.shape) - 1)
    # Keras's MobileNetV3 spells hard_sigmoid out, as relu6(x + 3) / 6.
    if x.action == Activating("relu6") and _are_all(spread, 0, 1 / 6, 0):
        inner = x.sources[0]
        if isinstance(inner.action, Scaling) and _are_all(list(vars(inner.action).values()), 0, 1, 3):
            return activate(inner.sources[0], "hard_sigmoid")
    if all((numbers == numbers[first]).all() for numbers in spread) or not first:
        return ImportedLayer(Scaling(*(numbers[first] for numbers in spread)), (x,), x.shape)
    if len(x.shape) == 2 and not spread[0].any() and (spread[1] == 1).all():
        return attach(Position(), x, table=spread[2])
    return reshape(scale(flatten(x), *(numbers.ravel() for numbers in spread)), x.shape)


def _are_all(arrays: Sequence[Numbers], *values: float) -> bool:
    return all(np.allclose(array, value, rtol=1e-7, atol=0) for array, value in zip(arrays, values, strict=True))


def merge(block: Block, branches: Sequence[ImportedLayer]) -> ImportedLayer:
    if isinstance(block, Multiply) and len(branches) == 2:
        for x, gate in (branches, branches[::-1]):
            if gate.sources == (x,) and isinstance(gate.action, Activating) and gate.action.name in _SELF_GATED:
                return activate(x, _SELF_GATED[gate.action.name])
    # Two blocks share one wire at most, so a branch that comes again passes through a block that changes nothing.
    distinct = [attach(Reshape(*x.shape), x) if x in branches[:place] else x for place, x in enumerate(branches)]
    return attach(block, *distinct) if len(branches) > 1 else branches[0]


def border(block: type[Pad | Crop], x: ImportedLayer, margins: Sequence[Pair]) -> ImportedLayer:
    """`margins` has a pair for each axis but the channels."""
    require("padding", margins, [margins] if len(margins) == len(x.shape) - 1 else [])
    (top, bottom), (left, right) = [(0, 0), *margins][-2:]
    return attach(block(top, bottom, left, right), x) if any(map(any, margins)) else x


def convolve(
    x: ImportedLayer,
    filters: Numbers,
    bias: Numbers | None,
    strides: Sequence[int],
    padding: Padding,
    gaps: Sequence[int],
    groups: int = 1,
) -> ImportedLayer:
    """`filters` is [*window, channels of a group, filters], and `gaps` is the dilation.

    Our windows are square and solid. Any other is placed inside a larger one of zero weights.
    """
    *window, channels, count = filters.shape
    stride = _only("strides", strides)
    reach = [(size - 1) * gap + 1 for size, gap in zip(window, gaps, strict=True)]
    margins, side = np.array(_margins(x.shape, reach, stride, padding), np.int64), max(reach)
    shape = (*[side] * len(window), channels, count)
    if math.prod(shape) > max(MAX_WIDENED_WEIGHTS, filters.size):
        raise unknown_setting("window", reach)
    widened, starts = np.zeros(shape, np.float32), [(side - size) // 2 for size in reach]
    widened[tuple(slice(at, at + size, gap) for at, size, gap in zip(starts, reach, gaps, strict=True))] = filters
    margins += [(at, side - size - at) for at, size in zip(starts, reach, strict=True)]
    if isinstance(pad := x.action, Pad):
        x, margins = x.sources[0], margins + [(pad.top, pad.bottom), (pad.left, pad.right)][-len(window) :]
    own = _own_padding(x.shape, side, stride, margins.tolist())
    x = x if own else border(Pad, x, margins.tolist())
    word, margin = own or ("valid", 0)
    block: Block = (Conv1D, Conv2D)[len(window) - 1](count, side, "linear", stride, word, margin, groups)
    if len(window) == 2 and groups == count == x.shape[-1] > 1:
        block = DepthwiseConv2D(side, "linear", stride, word, margin)
    return attach(block, x, weights=widened, bias=np.zeros(count) if bias is None else bias)


def pool(
    x: ImportedLayer,
    summary: Summary,
    window: Sequence[int],
    strides: Sequence[int],
    padding: Padding,
    counts_margins: bool = False,
) -> ImportedLayer:
    """With `counts_margins`, the zeros around x take part in an average."""
    if tuple(window) == x.shape[:-1] and padding != "same" and not any(map(any, _margins(x.shape, window, 1, padding))):
        return reshape(pool_all(x, summary), (*[1] * len(window), x.shape[-1]))
    size, stride = _only("window", window), _only("strides", strides)
    margins = _margins(x.shape, window, stride, padding)
    own = _own_padding(x.shape, size, stride, margins)
    if counts_margins:
        x, own = border(Pad, x, margins), ("valid", 0)
    if own is None:
        raise unknown_setting("padding", padding)
    return attach((MaxPool if summary == "max" else AvgPool)(size, None if stride == size else stride, *own), x)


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


def _own_padding(
    shape: Shape, side: int, stride: int, margins: Sequence[Pair]
) -> tuple[Literal["valid", "same"], int] | None:
    """The padding and the margin with which a block's window stops at the same places, if there are any."""
    axes = zip(shape[:-1], margins, strict=True)
    wanted = [(before, (length + before + after - side) // stride + 1) for length, (before, after) in axes]
    for is_same, margin in ((False, 0), (True, 0), (False, margins[0][0])):
        slide = Slide(shape, side, stride, is_same, margin)
        ours = [(before, stops) for (before, _after), stops in zip(slide.margins, slide.stops, strict=True)]
        if ours[-len(wanted) :] == wanted:
            return "same" if is_same else "valid", margin
    return None
