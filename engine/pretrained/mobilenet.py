"""MobileNetV3-Large (Howard et al., 2019) as our blocks, with the weights of timm. Batch norms are folded in."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Array
from engine.blocks.composite import INPUT
from engine.blocks.convolution import Conv2D
from engine.blocks.dense import Dense
from engine.blocks.depthwise import DepthwiseConv2D
from engine.blocks.merges import Add, Multiply
from engine.blocks.pooling import GlobalAvgPool
from engine.kernels.activations import ActivationName
from engine.language import _
from engine.pretrained.base import Layer, Tensors, WeightSource

_EPSILON = 1e-5


class Bottleneck(NamedTuple):
    """An inverted residual block. It widens its input, filters each channel, perhaps gates them, and narrows them."""

    size: int
    expanded: int
    channels: int
    squeezed: int = 0
    """The hidden neurons of its squeeze-and-excitation gate, if it has one."""


class Stage(NamedTuple):
    """Only its first bottleneck takes the `stride`. The others have skip connections."""

    stride: int
    activation: ActivationName
    bottlenecks: list[Bottleneck]


_STAGES = (
    Stage(2, "relu", [Bottleneck(3, 64, 24), Bottleneck(3, 72, 24)]),
    Stage(2, "relu", [Bottleneck(5, 72, 40, 24), Bottleneck(5, 120, 40, 32), Bottleneck(5, 120, 40, 32)]),
    Stage(2, "hard_swish", [Bottleneck(3, expanded, 80) for expanded in (240, 200, 184, 184)]),
    Stage(1, "hard_swish", [Bottleneck(3, 480, 112, 120), Bottleneck(3, 672, 112, 168)]),
    Stage(2, "hard_swish", [Bottleneck(5, 672, 160, 168), Bottleneck(5, 960, 160, 240), Bottleneck(5, 960, 160, 240)]),
)


def mobilenet_layers() -> dict[str, Layer]:
    group, first = (_("Stem"),), "blocks.0.0"
    layers = {
        "stem": Layer(Conv2D(16, 3, "hard_swish", 2, margin=1), _folded("conv_stem", "bn1"), (INPUT,), group),
        "stem_filter": Layer(DepthwiseConv2D(margin=1), _folded(f"{first}.conv_dw", f"{first}.bn1"), (), group),
        "stem_project": Layer(Conv2D(16, 1, "linear"), _folded(f"{first}.conv_pw", f"{first}.bn2"), (), group),
        "stem_skip": Layer(Add(), {}, ("stem", "stem_project"), group),
    }
    for number, stage in enumerate(_STAGES, 1):
        for place in range(len(stage.bottlenecks)):
            layers |= _bottleneck(stage, number, place, source=next(reversed(layers)))
    group = (_("Features"),)
    return layers | {
        "widen": Layer(Conv2D(960, 1, "hard_swish"), _folded("blocks.6.0.conv", "blocks.6.0.bn1"), (), group),
        "mean": Layer(GlobalAvgPool(), {}, (), group),
        "features": Layer(Dense(1280, "hard_swish", 0.0), _dense("conv_head"), (), group),
    }


def _bottleneck(stage: Stage, number: int, place: int, source: str) -> dict[str, Layer]:
    size, expanded, channels, squeezed = stage.bottlenecks[place]
    ours, theirs = f"stage{number}_{place + 1}", f"blocks.{number}.{place}"
    group = _("Stage {number}").format(number=number), _("Bottleneck {number}").format(number=place + 1)
    depthwise = DepthwiseConv2D(size, stage.activation, 1 if place else stage.stride, margin=size // 2)
    layers = {
        "expand": Layer(Conv2D(expanded, 1, stage.activation), _folded(f"{theirs}.conv_pw", f"{theirs}.bn1")),
        "filter": Layer(depthwise, _folded(f"{theirs}.conv_dw", f"{theirs}.bn2")),
    }
    if squeezed:
        layers |= {
            "mean": Layer(GlobalAvgPool()),
            "squeeze": Layer(Dense(squeezed, "relu", 0.0), _dense(f"{theirs}.se.conv_reduce")),
            "excite": Layer(Dense(expanded, "hard_sigmoid", 0.0), _dense(f"{theirs}.se.conv_expand")),
            "gate": Layer(Multiply(), sources=(f"{ours}_filter", f"{ours}_excite")),
        }
    layers["project"] = Layer(Conv2D(channels, 1, "linear"), _folded(f"{theirs}.conv_pwl", f"{theirs}.bn3"))
    if place:
        layers["skip"] = Layer(Add(), sources=(source, f"{ours}_project"))
    return {f"{ours}_{name}": Layer(each.block, each.weights, each.sources, group) for name, each in layers.items()}


def _folded(convolution: str, norm: str) -> dict[str, WeightSource]:
    """A convolution without a bias, and the batch norm after it, as one convolution."""

    def gain(tensors: Tensors) -> Array:
        return tensors(f"{norm}.weight") / np.sqrt(tensors(f"{norm}.running_var") + _EPSILON)

    return {
        "weights": lambda tensors: tensors(f"{convolution}.weight").transpose(2, 3, 1, 0) * gain(tensors),
        "bias": lambda tensors: tensors(f"{norm}.bias") - tensors(f"{norm}.running_mean") * gain(tensors),
    }


def _dense(convolution: str) -> dict[str, WeightSource]:
    """A convolution over a single pixel."""
    return {"weights": lambda tensors: tensors(f"{convolution}.weight")[..., 0, 0].T, "bias": f"{convolution}.bias"}
