from collections.abc import Mapping, Sequence
from typing import Annotated

from msgspec import Meta

from engine.arrays import Shape
from engine.blocks.base import Block, Parameter, ShapeFault
from engine.blocks.operations import Operations, Value, Weights
from engine.blocks.sequences import FAMILY, require_sequence
from engine.jit.arena import LINE
from engine.jit.kernel import Floats
from engine.kernels.attention import COLUMNS, attend, attention_gradient
from engine.kernels.elementwise import sum_rows
from engine.kernels.layer import Layer
from engine.kernels.views import as_rows
from engine.language import N_, _, ngettext

Heads = Annotated[
    int, Meta(title=N_("Heads"), description=N_("In how many ways at once a step looks at the others."), ge=1, le=128)
]
HeadSize = Annotated[
    int,
    Meta(
        title=N_("Head size"),
        description=N_("The values in each head's queries and keys. Unless it is set, the heads share the channels."),
        ge=1,
        le=1024,
    ),
]

MOST_STEPS = 4096
"""Time and memory grow with the square of the length."""


class Attention(Block, frozen=True):
    """Multi-head self-attention. The columns of `weights` make the queries, keys and values, each head by head."""

    icon = "mdi6.eye-arrow-left-outline"
    help = N_("Lets each step of a sequence look at all the others, and take most from those that matter to it.")
    family = FAMILY

    heads: Heads = 4
    size: HeadSize | None = None

    def summary(self) -> str:
        return heads_text(self.heads)

    def head_size(self, channels: int) -> int:
        return self.size or -(-channels // self.heads)

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        require_sequence(inputs[0], MOST_STEPS)
        if self.heads * self.head_size(inputs[0][1]) * inputs[0][0] > 2**24:
            raise ShapeFault(_("Its heads are too many or too large for {steps:,} steps.").format(steps=inputs[0][0]))
        return inputs[0]

    def parameters(self, inputs: Sequence[Shape]) -> Mapping[str, Parameter]:
        channels = inputs[0][1]
        width = self.heads * self.head_size(channels)
        return {
            "weights": Parameter((channels, 3 * width), "matrix"),
            "bias": Parameter((3 * width,)),
            "output_weights": Parameter((width, channels), "matrix"),
            "output_bias": Parameter((channels,)),
        }

    def work(self, inputs: Sequence[Shape]) -> int:
        steps, channels = inputs[0]
        return steps * self.heads * self.head_size(channels) * (4 * channels + 2 * steps)

    def forward(self, layer: Layer) -> None:
        weights = layer.weights
        (flat, qkv), mixed = self._steps(layer, "qkv", 3), self._steps(layer, "mixed", 1)[1]
        layer.multiply_steps(layer.x, weights["weights"], qkv, bias=weights["bias"])
        maps = self.maps(layer) if layer.training else layer.scratch("map", (1, layer.x.shape[1] * COLUMNS))
        layer.add(attend(flat, layer.step_counts, *self._heads(layer), maps, mixed))
        layer.multiply_steps(mixed, weights["output_weights"], layer.y, bias=weights["output_bias"])

    def backward(self, layer: Layer) -> None:
        weights, gradients = layer.weights, layer.gradients
        (d_flat, d_mixed), d_qkv = self._steps(layer, "d_mixed", 1), self._steps(layer, "d_qkv", 3)[1]
        if gradients:
            layer.add(sum_rows(layer.dy, gradients["output_bias"]))
            mixed = self._steps(layer, "mixed", 1)[1]
            layer.lane.multiply_columns(as_rows(mixed), as_rows(layer.dy), gradients["output_weights"])
        layer.multiply_steps(layer.dy, weights["output_weights"].T, d_mixed)
        kept = (self._steps(layer, "qkv", 3)[0], layer.step_counts, *self._heads(layer))
        layer.add(attention_gradient(*kept, self.maps(layer), d_flat, self._maps(layer, "d_map", 1), d_qkv))
        if gradients:
            layer.clear_padding(d_qkv)
            layer.add(sum_rows(d_qkv, gradients["bias"]))
            layer.lane.multiply_columns(as_rows(layer.x), as_rows(d_qkv), gradients["weights"])
        if layer.dx is not None:
            layer.multiply_steps(d_qkv, weights["weights"].T, layer.dx)

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        return ops.attend(inputs[0], weights, self.heads)

    def maps(self, layer: Layer) -> Floats:
        """What a training pass keeps for each head of each row: [key, query], flat, with spare columns."""
        return self._maps(layer, "maps", layer.lane.rows * self.heads)

    def _maps(self, layer: Layer, name: str, count: int) -> Floats:
        return layer.scratch(name, (count, layer.x.shape[1] * _stride(layer)))

    def _heads(self, layer: Layer) -> tuple[int, int, int, Floats]:
        """The steps, the heads, their size, and scratch for the transpose of one."""
        size = self.head_size(layer.x.shape[2])
        return layer.x.shape[1], self.heads, size, layer.scratch("turned", (size, _stride(layer)))

    def _steps(self, layer: Layer, name: str, parts: int) -> tuple[Floats, Floats]:
        """Scratch with so many values for each head and step: flat with room to read past its end, and in shape."""
        rows, steps, channels = layer.x.shape
        size = rows * steps * parts * self.heads * self.head_size(channels)
        flat = layer.scratch(name, (size + LINE,))
        return flat, flat[:size].reshape(rows, steps, -1)


def heads_text(heads: int) -> str:
    return ngettext("{count} head", "{count} heads", heads).format(count=heads)


def _stride(layer: Layer) -> int:
    """Rows that lie a large power of two apart would compete for a few places in the cache."""
    stride = -(-layer.x.shape[1] // COLUMNS) * COLUMNS
    return stride if stride % (8 * LINE) else stride + COLUMNS
