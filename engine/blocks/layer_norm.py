from collections.abc import Mapping, Sequence

import numpy as np

from engine.arrays import Shape
from engine.blocks.base import Block, Fix, Parameter, ShapeFault, shape_text
from engine.blocks.batch_norm import BatchNorm, Epsilon
from engine.blocks.operations import Operations, Value, Weights
from engine.jit.kernel import Flat, Floats, Integers, Matrix, kernel
from engine.jit.simd import WIDTH, load, store, total, zeros
from engine.kernels.elementwise import fill
from engine.kernels.layer import Layer
from engine.language import N_, _

EPSILON = 1e-5


class LayerNorm(Block, frozen=True):
    icon = "mdi6.align-vertical-center"
    help = N_("Brings the values of each vector or step to a steady mean and spread, whatever the other rows hold.")
    family = N_("Regularisation")

    epsilon: Epsilon = EPSILON

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        if inputs[0][-1] == 1:
            message = _("It compares the channels with each other, but the {shape} values that arrive have only one.")
            raise ShapeFault(
                message.format(shape=shape_text(inputs[0])), Fix(_("Use BatchNorm"), BatchNorm(), "replace")
            )
        return inputs[0]

    def parameters(self, inputs: Sequence[Shape]) -> Mapping[str, Parameter]:
        return {"scale": Parameter(inputs[0][-1:], fill=1), "shift": Parameter(inputs[0][-1:])}

    def forward(self, layer: Layer) -> None:
        scale, shift = layer.weights["scale"], layer.weights["shift"]
        layer.add(layer_norm(layer.x, layer.step_counts, self.epsilon, scale, shift, _moments(layer), layer.y))

    def backward(self, layer: Layer) -> None:
        scale = layer.weights["scale"]
        sums = [layer.gradients.get(name, layer.scratch(name, scale.shape)) for name in ("scale", "shift")]
        layer.add(*(fill(each, 0) for each in sums))
        layer.add(layer_norm_gradient(layer.x, layer.step_counts, scale, _moments(layer), layer.dy, *sums))
        layer.pass_backward()

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        return ops.layer_norm(inputs[0], weights["scale"], weights["shift"], self.epsilon)


def _moments(layer: Layer) -> Floats:
    """Each step's mean, and one over its standard deviation."""
    return layer.scratch("moments", (layer.x.size // layer.x.shape[-1], 2))


@kernel
def layer_norm(x: Flat, lengths: Integers, epsilon: float, scale: Flat, shift: Flat, moments: Matrix, y: Flat) -> None:
    width, steps = len(scale), len(moments) // len(lengths)
    share, whole = np.float32(1 / width), width // WIDTH * WIDTH
    for row in range(len(lengths)):
        # Each pass goes over all of the row's steps, so that the processor can work on several at once.
        real = range(row * steps, row * steps + lengths[row])
        for step in real:
            sums = zeros(1)
            for j in range(0, width, WIDTH):
                sums = sums + load(x, step * width + j, width - j)
            moments[step, 0] = total(sums) * share
        for step in real:
            mean, squares, rest = moments[step, 0], zeros(1), np.float32(0)
            for j in range(0, whole, WIDTH):
                deviation = load(x, step * width + j, WIDTH) - mean
                squares = squares + deviation * deviation
            for j in range(step * width + whole, (step + 1) * width):
                rest += (x[j] - mean) * (x[j] - mean)
            moments[step, 1] = np.float32(1) / np.sqrt((total(squares) + rest) * share + epsilon)
        for step in real:
            mean, gain = moments[step, 0], moments[step, 1]
            for j in range(0, width, WIDTH):
                at, left = step * width + j, width - j
                store(y, at, left, (load(x, at, left) - mean) * gain * load(scale, j, left) + load(shift, j, left))


@kernel
def layer_norm_gradient(
    x: Flat, lengths: Integers, scale: Flat, moments: Matrix, dy: Flat, d_scale: Flat, d_shift: Flat
) -> None:
    """Turn `dy` into the gradient of x, and add to those of the weights."""
    width, steps = len(scale), len(moments) // len(lengths)
    share = np.float32(1 / width)
    for row in range(len(lengths)):
        for step in range(row * steps, row * steps + lengths[row]):
            mean, gain, sums, products = moments[step, 0], moments[step, 1], zeros(1), zeros(1)
            for j in range(0, width, WIDTH):
                at, left = step * width + j, width - j
                slope, standard = load(dy, at, left), (load(x, at, left) - mean) * gain
                store(d_shift, j, left, load(d_shift, j, left) + slope)
                store(d_scale, j, left, load(d_scale, j, left) + slope * standard)
                slope = slope * load(scale, j, left)
                sums, products = sums + slope, products + slope * standard
            through_mean, through_variance = total(sums) * share, total(products) * share * gain
            for j in range(0, width, WIDTH):
                at, left = step * width + j, width - j
                direct = load(dy, at, left) * load(scale, j, left)
                store(dy, at, left, (direct - through_mean - (load(x, at, left) - mean) * through_variance) * gain)
