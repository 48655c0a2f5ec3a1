"""Ridge and logistic regression and principal components, small and quick enough to run after every training."""

from collections.abc import Callable

import numpy as np

from engine.arrays import Array
from engine.evaluation.scores import magnitude_of, spread_of
from engine.kernels.sparse import SparseMatrix

_PENALTY = 1.0
_MOST_STEPS = 50
_TOLERANCE = 1e-5
_MEMORY = 8
_MANY_WEIGHTS, _STEPS_FOR_MANY = 100_000, 12
"""A text has so many weights that each step is dear, and the later steps change few answers."""
WIDEST_DENSE = 400
"""Wider features are not whitened, and are better given as a sparse matrix if they are one."""
Features = Array | SparseMatrix
Loss = Callable[[Array], tuple[float, Array]]
"""From outputs [k, rows] to the summed loss and its gradient."""
Predictor = Callable[[Features], Array]
Preconditioner = Callable[[Array], Array]


def fit_ridge(features: Features, targets: Array) -> Predictor:
    units = magnitude_of(targets)
    mean, scale = targets.mean(axis=0), np.sqrt(spread_of(targets / units)) * units
    wanted = np.ascontiguousarray(((targets - mean) / scale).T, dtype=np.float32)

    def loss(outputs: Array) -> tuple[float, Array]:
        outputs -= wanted
        return float(np.square(outputs).sum(dtype=np.float64)) / 2, outputs

    outputs_of = _fit_weights(features, len(wanted), loss, curvature=1.0)
    return lambda new: outputs_of(new).T * scale + mean


def fit_logistic(features: Features, truth: Array, classes: int) -> Predictor:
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


def _fit_weights(features: Features, outputs: int, loss: Loss, curvature: float) -> Predictor:
    rows, width = features.shape
    dtype, steps = (np.float32, _STEPS_FOR_MANY) if outputs * width > _MANY_WEIGHTS else (np.float64, _MOST_STEPS)
    mean = _transposed_times(features, np.ones((rows, 1), np.float32))[:, 0] / rows
    # Centring a sparse matrix would fill it, so there the mean is taken off each product instead.
    is_sparse = isinstance(features, SparseMatrix)
    centre, left = (np.zeros_like(mean), mean) if is_sparse else (mean, np.zeros_like(mean))

    def centred(values: Features) -> Features:
        return values if isinstance(values, SparseMatrix) else values - centre

    def outputs_at(weights: Array, values: Features) -> Array:
        slopes, offsets = weights[:, :-1].astype(np.float32), weights[:, -1].astype(np.float32)
        return np.ascontiguousarray((values @ slopes.T).T) + (offsets - slopes @ left)[:, np.newaxis]

    def objective(weights: Array) -> tuple[float, Array]:
        value, slopes = loss(outputs_at(weights, inputs))
        total = slopes.sum(axis=1)
        summed = _transposed_times(inputs, slopes.T).T - np.outer(total, left)
        gradient = np.column_stack([summed + _PENALTY * weights[:, :-1], total])
        return value + _PENALTY * float(np.square(weights[:, :-1]).sum()) / 2, gradient

    inputs = centred(features)
    whiten = _whitening(inputs, curvature)

    def precondition(gradient: Array) -> Array:
        return np.column_stack([whiten(gradient[:, :-1]), gradient[:, -1] / (curvature * rows)]).astype(
            dtype, copy=False
        )

    weights = _minimise(objective, np.zeros((outputs, width + 1), dtype), precondition, steps)
    return lambda new: outputs_at(weights, centred(new))


def _transposed_times(features: Features, matrix: Array) -> Array:
    return features.transposed_times(matrix) if isinstance(features, SparseMatrix) else (matrix.T @ features).T


def _whitening(features: Features, curvature: float) -> Preconditioner:
    """Undoing the features' correlations makes ridge exact in a step, and logistic regression quick."""
    rows, width = features.shape
    if isinstance(features, SparseMatrix):
        diagonal = curvature * rows * features.variances() + _PENALTY
        return lambda slopes: slopes / diagonal.astype(slopes.dtype)
    if width > WIDEST_DENSE:
        return lambda slopes: slopes / (curvature * rows)
    exact = features.astype(np.float64)
    inverse = np.linalg.inv(curvature * (exact.T @ exact) + _PENALTY * np.eye(width))
    return lambda slopes: slopes @ inverse


def _minimise(objective: Loss, point: Array, precondition: Preconditioner, steps: int) -> Array:
    """L-BFGS with backtracking. SciPy has it, but is large, and takes longer to import than the whole fit."""
    value, gradient = objective(point)
    memory: list[tuple[Array, Array]] = []
    for _step in range(steps):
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


def _newton_direction(gradient: Array, memory: list[tuple[Array, Array]], precondition: Preconditioner) -> Array:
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
