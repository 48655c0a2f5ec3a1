from collections.abc import Mapping, Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta

from engine.arrays import Shape
from engine.blocks.base import Block, Parameter
from engine.blocks.operations import Operations, Value, Weights
from engine.jit.kernel import Flat, Floats, Matrix, kernel
from engine.jit.simd import WIDTH, load, sqrt, store, zeros
from engine.kernels.elementwise import copy, sum_rows
from engine.kernels.layer import Layer
from engine.language import N_

Momentum = Annotated[
    float,
    Meta(title=N_("Momentum"), description=N_("How slowly the remembered mean and variance change."), ge=0, le=1),
]
Epsilon = Annotated[
    float, Meta(title=N_("Epsilon"), description=N_("Added to the variance, so that it is never zero."), ge=1e-12, le=1)
]


class BatchNorm(Block, frozen=True):
    """It measures the whole batch, across lanes. When predicting or frozen, it uses the statistics it remembers."""

    icon = "mdi6.chart-bell-curve"
    help = N_("Brings each channel to a steady mean and spread, which helps deep networks to train.")
    family = N_("Regularisation")

    momentum: Momentum = 0.9
    epsilon: Epsilon = 0.001

    def parameters(self, inputs: Sequence[Shape]) -> Mapping[str, Parameter]:
        channels = inputs[0][-1:]
        return {
            "scale": Parameter(channels, fill=1),
            "shift": Parameter(channels),
            "mean": Parameter(channels, "statistic"),
            "variance": Parameter(channels, "statistic", fill=1),
        }

    def forward(self, layer: Layer) -> None:
        weights, lane, channels = layer.weights, layer.lane, layer.x.shape[-1]
        mean, variance = self._statistics(layer)
        if layer.gradients:
            moments = layer.shared("moments", 2 * channels + 1)
            layer.add(measure_lane(layer.x, channels, moments[lane.number]))
            lane.barrier()
            layer.add(pool_lanes(moments, mean, variance))
            # A few leftover rows would make poor statistics, and they come last, just before the weights are kept.
            if lane.number == 0 and not lane.is_remainder:
                layer.add(remember(weights["mean"], mean, self.momentum))
                layer.add(remember(weights["variance"], variance, self.momentum))
        layer.add(normalise(layer.x, mean, variance, self.epsilon, weights["scale"], weights["shift"], layer.y))

    def backward(self, layer: Layer) -> None:
        lane, channels, scale = layer.lane, layer.x.shape[-1], layer.weights["scale"]
        statistics = (*self._statistics(layer), self.epsilon)
        totals = layer.scratch("totals", (2, channels))
        if layer.gradients:
            sums = layer.shared("sums", 2 * channels)
            own = sums[lane.number].reshape(2, channels)
            layer.add(sum_rows(layer.dy, own[0]), sum_scale_gradient(layer.x, *statistics, layer.dy, own[1]))
            layer.add(copy(own[0], layer.gradients["shift"]), copy(own[1], layer.gradients["scale"]))
            if layer.dx is not None:
                lane.barrier()
                layer.add(sum_rows(sums, totals))
        if layer.dx is not None:
            share = channels / (layer.x[0].size * lane.batch_rows)
            layer.add(input_gradient(layer.x, *statistics, scale, totals, share, layer.dy, layer.dx))

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        return ops.normalise(inputs[0], weights, self.momentum, self.epsilon)

    def _statistics(self, layer: Layer) -> tuple[Floats, Floats]:
        if layer.gradients:
            return layer.scratch("mean", layer.x.shape[-1:]), layer.scratch("variance", layer.x.shape[-1:])
        return layer.weights["mean"], layer.weights["variance"]


@kernel
def measure_lane(x: Flat, channels: int, moments: Flat) -> None:
    """Each channel's mean, then each one's variance, then the number of values in a channel."""
    count = len(x) // channels
    for j in range(0, channels, WIDTH):
        total, squares = zeros(1), zeros(1)
        for at in range(j, len(x), channels):
            total = total + load(x, at, channels - j)
        mean = total / np.float32(count)
        for at in range(j, len(x), channels):
            deviation = load(x, at, channels - j) - mean
            squares = squares + deviation * deviation
        store(moments, j, channels - j, mean)
        store(moments, channels + j, channels - j, squares / np.float32(count))
    moments[2 * channels] = count


@kernel
def pool_lanes(moments: Matrix, mean: Flat, variance: Flat) -> None:
    channels = len(mean)
    for j in range(0, channels, WIDTH):
        count, total, squares = np.float32(0), zeros(1), zeros(1)
        for lane in moments:
            count += lane[2 * channels]
            total = total + load(lane, j, channels - j) * lane[2 * channels]
        for lane in moments:
            offset = load(lane, j, channels - j) - total / count
            squares = squares + (load(lane, channels + j, channels - j) + offset * offset) * lane[2 * channels]
        store(mean, j, channels - j, total / count)
        store(variance, j, channels - j, squares / count)


@kernel
def remember(remembered: Flat, fresh: Flat, momentum: float) -> None:
    for i in range(len(fresh)):
        remembered[i] = fresh[i] + (remembered[i] - fresh[i]) * momentum


@kernel
def normalise(x: Flat, mean: Flat, variance: Flat, epsilon: float, scale: Flat, shift: Flat, y: Flat) -> None:
    for j in range(0, len(mean), WIDTH):
        left = len(mean) - j
        centre, offset = load(mean, j, left), load(shift, j, left)
        gain = load(scale, j, left) / sqrt(load(variance, j, left) + epsilon)
        for at in range(j, len(x), len(mean)):
            store(y, at, left, (load(x, at, left) - centre) * gain + offset)


@kernel
def sum_scale_gradient(x: Flat, mean: Flat, variance: Flat, epsilon: float, dy: Flat, gradient: Flat) -> None:
    for j in range(0, len(mean), WIDTH):
        left = len(mean) - j
        centre, total = load(mean, j, left), zeros(1)
        for at in range(j, len(x), len(mean)):
            total = total + (load(x, at, left) - centre) * load(dy, at, left)
        store(gradient, j, left, total / sqrt(load(variance, j, left) + epsilon))


@kernel
def input_gradient(
    x: Flat, mean: Flat, variance: Flat, epsilon: float, scale: Flat, totals: Matrix, share: float, dy: Flat, dx: Flat
) -> None:
    """`totals` holds the batch's gradients of shift and scale. They stay zero while the statistics are fixed."""
    for j in range(0, len(mean), WIDTH):
        left = len(mean) - j
        centre, deviation = load(mean, j, left), sqrt(load(variance, j, left) + epsilon)
        gain = load(scale, j, left) / deviation
        through_mean, through_variance = load(totals[0], j, left) * share, load(totals[1], j, left) * share / deviation
        for at in range(j, len(x), len(mean)):
            direct = load(dy, at, left)
            store(dx, at, left, (direct - through_mean - (load(x, at, left) - centre) * through_variance) * gain)
