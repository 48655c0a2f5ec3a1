"""The errors that training makes smaller, with their gradients, and the score that is plotted beside them."""

import numpy as np
from numpy import float32

from engine.blocks import neurons
from engine.blocks.output import FittedOutput
from engine.jit.kernel import Flat, Floats, Matrix, Sums, kernel
from engine.kernels.layer import Layer
from engine.training.recipe import LossName

# Each lane sums its loss, and its right answers or squared errors.
LOSS, SCORE = range(2)
LEAST_PROBABILITY = float32(1e-7)
LEAST_AMOUNT = 1e-12
CROSS_ENTROPY_ACTIVATIONS = ("softmax", "sigmoid")


def add_loss(
    layer: Layer, output: FittedOutput, loss: LossName, targets: Floats, classifies: bool, totals: Sums
) -> Floats:
    """Add the batch to `totals`, and give the gradient of its mean loss with respect to Output's weighted sums.

    For classes, `targets` holds each row's class index. The squared and absolute errors skip a target of NaN.
    """
    y, per_value = layer.y, 1 / layer.y[0].size
    layer.dy = layer.scratch("dy", y.shape)
    if classifies:
        wanted = layer.scratch("wanted", y.shape)
        layer.add(mark_classes(targets, y, output.no, wanted, totals[SCORE:]))
    else:
        wanted = targets
        if loss != "mse":
            layer.add(squared_error(y, wanted, layer.dy, 0, per_value, totals[SCORE:]))
    gain = 1 / layer.lane.batch_rows
    if loss == "cross_entropy":
        layer.add(cross_entropy(y, wanted, layer.dy, gain, output.activation == "sigmoid", totals))
        return layer.dy
    error = {"mse": squared_error, "mae": absolute_error, "tweedie": tweedie_deviance}[loss]
    layer.add(error(y, wanted, layer.dy, gain * per_value, per_value, totals))
    if layer.training:
        neurons.activation_backward(layer, output.activation, y)
    return layer.dy


@kernel
def mark_classes(classes: Flat, y: Matrix, no: float, wanted: Matrix, hits: Sums) -> None:
    """Write the output that each row's class calls for, and count the rows that are right."""
    right = 0
    for row in range(len(y)):
        if y.shape[1] == 1:
            wanted[row, 0] = 1 if classes[row] == 1 else no
            right += (y[row, 0] > (1 + no) / 2) == (classes[row] == 1)
            continue
        answer, top = 0, y[row, 0]
        for j in range(y.shape[1]):
            wanted[row, j] = 1 if classes[row] == j else no
            answer, top = (j, y[row, j]) if y[row, j] > top else (answer, top)
        right += answer == classes[row]
    hits[0] += right


@kernel
def cross_entropy(y: Flat, wanted: Flat, dy: Flat, gain: float, independent: int, total: Sums) -> None:
    """After softmax, or after `independent` sigmoids, the gradient of the sums is simply y - wanted."""
    for i in range(len(y)):
        dy[i] = (y[i] - wanted[i]) * gain
    # One logarithm serves a product of many chances.
    loss, likelihood = 0.0, 1.0
    for i in range(len(y)):
        chance = y[i] if wanted[i] else float32(1) - y[i] if independent else float32(1)
        likelihood *= np.float64(LEAST_PROBABILITY if chance < LEAST_PROBABILITY else chance)
        if i % 32 == 31:
            loss, likelihood = loss - np.log(likelihood), 1.0
    total[0] += loss - np.log(likelihood)


@kernel
def squared_error(y: Flat, wanted: Flat, dy: Flat, gain: float, weight: float, total: Sums) -> None:
    loss = 0.0
    for i in range(len(y)):
        miss = y[i] - wanted[i] if wanted[i] == wanted[i] else float32(0)
        dy[i] = float32(2) * gain * miss
        loss += np.float64(miss) * np.float64(miss)
    total[0] += loss * weight


@kernel
def absolute_error(y: Flat, wanted: Flat, dy: Flat, gain: float, weight: float, total: Sums) -> None:
    loss = 0.0
    for i in range(len(y)):
        miss = y[i] - wanted[i] if wanted[i] == wanted[i] else float32(0)
        dy[i] = gain * np.sign(miss)
        loss += np.float64(abs(miss))
    total[0] += loss * weight


@kernel
def tweedie_deviance(y: Flat, wanted: Flat, dy: Flat, gain: float, weight: float, total: Sums) -> None:
    """Of power 1.5. Like the squared error it is least at the mean, but a miss counts for less on a large amount."""
    loss = 0.0
    for i in range(len(y)):
        root, wanted_root = np.sqrt(np.float64(y[i]) + LEAST_AMOUNT), np.sqrt(np.float64(wanted[i]))
        dy[i] = 2 * gain * (np.float64(y[i]) - wanted[i]) / (root * root * root)
        loss += 4 * (root - wanted_root) ** 2 / root
    total[0] += loss * weight
