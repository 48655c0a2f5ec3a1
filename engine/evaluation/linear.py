"""Ridge and logistic regression and principal components, small and quick enough to run after every training."""

from collections.abc import Callable

import numpy as np

from engine.arrays import Array
from engine.evaluation.scores import magnitude_of, spread_of

_PENALTY = 1.0
_MOST_STEPS = 50
_TOLERANCE = 1e-5
_MEMORY = 8
_WIDEST_WHITENED = 400
Loss = Callable[[Array], tuple[float, Array]]
"""From outputs [k, rows] to the summed loss and its gradient."""
Predictor = Callable[[Array], Array]


def fit_ridge(features: Array, targets: Array) -> Predictor:
    units = magnitude_of(targets)
    mean, scale = targets.mean(axis=0), np.sqrt(spread_of(targets / units)) * units
    wanted = np.ascontiguousarray(((targets - mean) / scale).T, dtype=np.float32)

    def loss(outputs: Array) -> tuple[float, Array]:
        outputs -= wanted
        return float(np.square(outputs).sum(dtype=np.float64)) / 2, outputs

    outputs_of = _fit_weights(features, len(wanted), loss, curvature=1.0)
    return lambda new: outputs_of(new).T * scale + mean


def fit_logistic(features: Array, truth: Array, classes: int) -> Predictor:
    """The predictor gives one probability for each class. Two classes share one output, as in the network."""
    own = (truth, np.arange(len(truth)))

    def log_probabilities(outputs: Array) -> Array:
        logits = np.vstack([np.zeros_like(outputs), outputs]) if classes == 2 else outputs
        logits -= logits.max(axis=0)
        # The floor keeps exp away from subnormal numbers, which are very slow to multiply.
        np.maximum(logits, -40, out=logits)
        return logits - np.log(np.exp(logits).sum(axis=0))

    def loss(outputs: Array) -> tuple[float, Array]:
        logs = log_probabilities(outputs)
        gradient = np.exp(logs)
        gradient[own] -= 1
        return -float(logs[own].sum(dtype=np.float64)), gradient[1:] if classes == 2 else gradient

    outputs_of = _fit_weights(features, 1 if classes == 2 else classes, loss, curvature=0.1 / classes)
    return lambda new: np.exp(log_probabilities(outputs_of(new))).T


def fit_components(features: Array, count: int) -> tuple[Array, Array]:
    """The mean and the `count` main directions [count, width], by randomised subspace iteration (Halko et al.)."""
    mean = features.mean(axis=0)
    centred = features - mean
    basis = np.random.default_rng(0).standard_normal((features.shape[1], count + 8), dtype=np.float32)
    for _round in range(3):
        basis = np.linalg.qr(centred.T @ (centred @ basis))[0]
    within = (centred @ basis).astype(np.float64)
    directions = np.linalg.eigh(within.T @ within)[1][:, ::-1][:, :count]
    return mean, (basis @ directions).T.astype(np.float32)


def _fit_weights(features: Array, outputs: int, loss: Loss, curvature: float) -> Predictor:
    rows, width = features.shape
    mean = features.mean(axis=0)
    centred = features - mean

    def outputs_at(weights: Array, values: Array) -> Array:
        single = weights.astype(np.float32)
        return single[:, :-1] @ values.T + single[:, -1:]

    def objective(weights: Array) -> tuple[float, Array]:
        value, slopes = loss(outputs_at(weights, centred))
        gradient = np.column_stack([slopes @ centred + _PENALTY * weights[:, :-1], slopes.sum(axis=1)])
        return value + _PENALTY * float(np.square(weights[:, :-1]).sum()) / 2, gradient

    if width <= _WIDEST_WHITENED:
        # Undoing the features' correlations makes ridge exact in a step, and logistic regression quick.
        exact = centred.astype(np.float64)
        inverse = np.linalg.inv(curvature * (exact.T @ exact) + _PENALTY * np.eye(width))
    else:
        inverse = None

    def precondition(gradient: Array) -> Array:
        slopes = gradient[:, :-1] / (curvature * rows) if inverse is None else gradient[:, :-1] @ inverse
        return np.column_stack([slopes, gradient[:, -1] / (curvature * rows)])

    weights = _minimise(objective, np.zeros((outputs, width + 1)), precondition)
    return lambda new: outputs_at(weights, new - mean)


def _minimise(objective: Loss, point: Array, precondition: Predictor) -> Array:
    """L-BFGS with backtracking. SciPy has it, but is large, and takes longer to import than the whole fit."""
    value, gradient = objective(point)
    memory: list[tuple[Array, Array]] = []
    for _step in range(_MOST_STEPS):
        move = -_newton_direction(gradient, memory, precondition)
        for _halving in range(20):
            next_value, next_gradient = objective(point + move)
            if next_value <= value + 1e-4 * np.vdot(gradient, move):
                break
            move /= 2
        else:
            break
        if np.vdot(move, next_gradient - gradient) > 0:
            memory = [*memory[1 - _MEMORY :], (move, next_gradient - gradient)]
        point, gain, value, gradient = point + move, value - next_value, next_value, next_gradient
        if gain <= _TOLERANCE * value:
            break
    return point


def _newton_direction(gradient: Array, memory: list[tuple[Array, Array]], precondition: Predictor) -> Array:
    shares = []
    for move, change in reversed(memory):
        shares.append(np.vdot(move, gradient) / np.vdot(move, change))
        gradient = gradient - shares[-1] * change
    direction = precondition(gradient)
    if memory:
        move, change = memory[-1]
        direction *= np.vdot(move, change) / np.vdot(change, precondition(change))
    for (move, change), share in zip(memory, reversed(shares), strict=True):
        direction += move * (share - np.vdot(change, direction) / np.vdot(move, change))
    return direction
