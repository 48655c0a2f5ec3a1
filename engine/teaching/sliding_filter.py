"""One filter of a Conv2D at one place on its picture, with its products and their sum."""

from dataclasses import dataclass

import numpy as np

from engine.blocks.convolution import Conv2D
from engine.blocks.sliding import Slide
from engine.errors import UserError
from engine.kernels.activations import ACTIVATIONS
from engine.language import _
from engine.teaching.neuron import Neuron, Numbers, shown_products
from engine.teaching.scene import Scene

DIGITS, WIDEST_FILTER = 2, 7


@dataclass(frozen=True, eq=False)
class FilterStop:
    """`picture` is the chosen channel with its margins of zeros, and `corner` is where the window lies on it.

    `patch`, `weights` and `products` are rounded as they are shown. `others` is what the other channels add.
    `feature_map` is the engine's own output of the filter, and `place` is the window's line and column in it.
    """

    picture: Numbers
    corner: tuple[int, int]
    stride: int
    patch: Numbers
    weights: Numbers
    products: Numbers
    others: float
    bias: float
    activation: str
    feature_map: Numbers
    place: tuple[int, int]

    @property
    def total(self) -> float:
        return float(self.products.sum()) + self.others + self.bias

    @property
    def output(self) -> float:
        """Of the rounded `total`, so that it can be checked by hand. Softmax needs the other filters too."""
        if self.activation == "softmax":
            return float(self.feature_map[self.place])
        with np.errstate(over="ignore"):
            return float(ACTIVATIONS[self.activation].value(np.float32(self.total)))


def convolutions(scene: Scene) -> dict[str, Conv2D]:
    nodes = scene.model.network.nodes
    return {key: node.block for key, node in nodes.items() if isinstance(node.block, Conv2D)}


def filter_stop(scene: Scene, neuron: Neuron, channel: int, place: tuple[int, int]) -> FilterStop:
    """`channel` counts among those that the filter sees. A `place` outside the feature map is moved to its edge."""
    block, node = convolutions(scene)[neuron.block], scene.model.network.nodes[neuron.block]
    if block.size > WIDEST_FILTER:
        message = _("This filter is {size}×{size}, and there is room for the numbers of up to {most}×{most}.")
        raise UserError(message.format(size=block.size, most=WIDEST_FILTER))
    own = scene.model.weights[neuron.block]
    weights = own["weights"][..., neuron.unit].astype(np.float64)
    feature_map = scene.outputs[neuron.block][..., neuron.unit].astype(np.float64)
    first = neuron.unit // (block.filters // block.groups) * weights.shape[-1]
    seen = scene.outputs[node.sources[0]][..., first : first + weights.shape[-1]].astype(np.float64)
    slide = Slide(node.inputs[0], block.size, block.stride, block.padding == "same", block.margin)
    picture = np.pad(seen, (*slide.margins, (0, 0)))
    line, column = np.clip(place, 0, np.array(feature_map.shape) - 1).tolist()
    top, left = line * block.stride, column * block.stride
    patch = picture[top : top + block.size, left : left + block.size]
    return FilterStop(
        picture[..., channel],
        (top, left),
        block.stride,
        *shown_products(patch[..., channel], weights[..., channel], DIGITS),
        round(float(np.delete(patch * weights, channel, axis=-1).sum()), DIGITS),
        round(float(own["bias"][neuron.unit]), DIGITS),
        block.activation,
        feature_map,
        (line, column),
    )
