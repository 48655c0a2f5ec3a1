"""The activation functions, each written once for kernels and for the plots that teach them."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy import float32

from engine.jit.kernel import Flat, Integers, Kernel, Matrix, helper, kernel
from engine.jit.simd import WIDTH, Vector, load_like, power_of_two, store, where_less, zeros

ActivationName = Literal[
    "relu", "leaky_relu", "relu6", "silu", "hard_swish", "gelu", "tanh", "sigmoid", "hard_sigmoid", "sign", "linear",
    "softplus", "softmax",
]  # fmt: skip
Curve = Callable[[Any], Any]
"""Of a number, or of a vector."""

LEAK = 0.01
INTERLEAVED = 4
ZERO, ONE, TWO = float32(0), float32(1), float32(2)
THREE, SIX, SIXTH = float32(3), float32(6), float32(1 / 6)
# Adding this rounds to a whole number and leaves that number in the lowest bits.
ROUNDER = float32(1.5 * 2**23)
# Beyond e^±60 nothing changes in float32 but the risk of slow denormal numbers.
LARGEST_POWER = float32(60)
# The normal distribution's tail beyond z is e^(−z²/2) · t · P(t), where t = 1 / (1 + TAIL_STRETCH · z).
# P was fitted for z from 0 to 12, and is off by less than 1e-7 of its value. Its highest power comes first.
TAIL_STRETCH = 0.3
TAIL_POLYNOMIAL = (
    0.0367434534, -0.161687278, 0.214146886, -0.060933084, 0.132447279, 0.0987170191, 0.120949435, 0.119616249
)  # fmt: skip


@helper
def exp(x: float32) -> float32:
    """e^x to float32's precision. Unlike the C library's, this one vectorises."""
    x = -LARGEST_POWER if x < -LARGEST_POWER else LARGEST_POWER if x > LARGEST_POWER else x
    rounded = float32(x * float32(1.442695041) + ROUNDER)
    twos = rounded - ROUNDER
    return _exp_of_rest(x, twos) * np.int32(((rounded.view(np.int32) + 127) & 255) << 23).view(np.float32)


@helper
def vector_exp(x: Vector) -> Vector:
    x = where_less(x, -LARGEST_POWER, -LARGEST_POWER, x)
    x = where_less(LARGEST_POWER, x, LARGEST_POWER, x)
    twos = (x * float32(1.442695041) + ROUNDER) - ROUNDER
    return _exp_of_rest(x, twos) * power_of_two(twos)


@helper
def _exp_of_rest(x: Any, twos: Any) -> Any:
    """e^x / 2^twos, of numbers or of vectors, where that is near 1."""
    rest = x - twos * float32(0.693359375) + twos * float32(2.12194440e-4)
    series = float32(1 / 24) + rest * (float32(1 / 120) + rest * (float32(1 / 720) + rest * float32(1 / 5040)))
    return ONE + rest * (ONE + rest * (float32(1 / 2) + rest * (float32(1 / 6) + rest * series)))


@helper
def sigmoid(z: float32) -> float32:
    return ONE / (ONE + exp(-z))


@helper
def _relu6(z: float32) -> float32:
    z = ZERO if z < ZERO else z
    return SIX if z > SIX else z


def _tanh(z: float32) -> float32:
    # Near zero the quotient would lose its digits, so the series takes over.
    square = z * z
    near = z + z * square * (float32(-1 / 3) + square * (float32(2 / 15) - square * float32(17 / 315)))
    far = ONE - TWO / (exp(TWO * z) + ONE)
    return near if square < float32(0.03) else far


def _softplus(z: float32) -> float32:
    return (ZERO if z < ZERO else z) + float32(np.log1p(np.float64(exp(-abs(z)))))


def _silu_slope(z: float32) -> float32:
    gate = sigmoid(z)
    return gate * (ONE + z * (ONE - gate))


@helper
def _normal(z: Vector) -> tuple[Vector, Vector]:
    """The standard normal distribution at z: the share that lies below, and the density."""
    size = where_less(z, ZERO, ZERO - z, z)
    bell, t = vector_exp(z * z * float32(-0.5)), ONE / (ONE + float32(TAIL_STRETCH) * size)
    series: Any = float32(TAIL_POLYNOMIAL[0]) * t + float32(TAIL_POLYNOMIAL[1])
    for power in range(2, len(TAIL_POLYNOMIAL)):
        series = series * t + float32(TAIL_POLYNOMIAL[power])
    tail = bell * t * series
    return where_less(z, ZERO, tail, ONE - tail), bell * float32(0.398942280)


def _gelu_slope(z: Vector) -> Vector:
    below, density = _normal(z)
    return below + z * density


Loops = tuple[Callable[[Flat], None], Callable[[Flat, Flat], None]]


def _number_loops(value: Curve, slope: Curve) -> Loops:
    def activate(y: Flat) -> None:
        for i in range(len(y)):
            y[i] = value(y[i])

    def apply_slope(dy: Flat, kept: Flat) -> None:
        for i in range(len(dy)):
            dy[i] *= slope(kept[i])

    return activate, apply_slope


def _vector_loops(value: Curve, slope: Curve) -> Loops:
    """For a long formula. The compiler would take one register at a time, and each step would wait for the last."""

    def activate(y: Flat) -> None:
        for i in range(0, len(y), INTERLEAVED * WIDTH):
            store(y, i, len(y) - i, value(load_like(zeros(INTERLEAVED), y, i, len(y) - i)))

    def apply_slope(dy: Flat, kept: Flat) -> None:
        for i in range(0, len(dy), INTERLEAVED * WIDTH):
            slopes = slope(load_like(zeros(INTERLEAVED), kept, i, len(dy) - i))
            store(dy, i, len(dy) - i, slopes * load_like(slopes, dy, i, len(dy) - i))

    return activate, apply_slope


class Activation:
    """`slope` takes the output y, or the sum z if `slope_needs_sum`. `formula` is for people."""

    def __init__(
        self,
        name: str,
        formula: str,
        value: Curve,
        slope: Curve,
        slope_needs_sum: bool = False,
        on_vectors: bool = False,
    ) -> None:
        self.name, self.formula, self.slope_needs_sum = name, formula, slope_needs_sum
        self.value, self.slope = helper(value), helper(slope)
        activate, apply_slope = (_vector_loops if on_vectors else _number_loops)(value, slope)
        self.activate, self.apply_slope = Kernel(helper(activate), name), Kernel(apply_slope, name)

    @cached_property
    def activate_real_steps(self) -> Kernel:
        """`activate` for padded sequences, each of which is a row of `y`. Few networks need it compiled."""
        activate = self.activate.body

        def activate_real_steps(y: Matrix, lengths: Integers, width: int) -> None:
            for row in range(len(y)):
                activate(y[row, : lengths[row] * width])

        return Kernel(activate_real_steps, self.name)


# Softmax is missing here because it works on a whole layer, not on one neuron.
ACTIVATIONS = {
    activation.name: activation
    for activation in (
        Activation("relu", "max(0, z)", lambda z: ZERO if z < ZERO else z, lambda y: ONE if y > ZERO else ZERO),
        Activation(
            "leaky_relu",
            f"max({LEAK}·z, z)",
            lambda z: z * float32(LEAK) if z < ZERO else z,
            lambda y: ONE if y > ZERO else float32(LEAK),
        ),
        Activation("relu6", "min(max(0, z), 6)", lambda z: _relu6(z), lambda y: ONE if ZERO < y < SIX else ZERO),
        Activation(
            "hard_swish",
            "z·min(max(0, z + 3), 6) / 6",
            lambda z: z * (_relu6(z + THREE) * SIXTH),
            lambda z: ZERO if z <= -THREE else ONE if z >= THREE else (z + z + THREE) * SIXTH,
            slope_needs_sum=True,
        ),
        Activation("silu", "z / (1 + e^−z)", lambda z: z * sigmoid(z), _silu_slope, slope_needs_sum=True),
        Activation(
            "gelu",
            "z·(1 + erf(z/√2)) / 2",
            lambda z: z * _normal(z)[0],
            _gelu_slope,
            slope_needs_sum=True,
            on_vectors=True,
        ),
        Activation("softplus", "ln(1 + e^z)", _softplus, lambda z: sigmoid(z), slope_needs_sum=True),
        Activation("tanh", "(e^z − e^−z) / (e^z + e^−z)", _tanh, lambda y: ONE - y * y),
        Activation("sigmoid", "1 / (1 + e^−z)", lambda z: sigmoid(z), lambda y: y * (ONE - y)),
        Activation(
            "hard_sigmoid",
            "min(max(0, z + 3), 6) / 6",
            lambda z: _relu6(z + THREE) * SIXTH,
            lambda y: SIXTH if ZERO < y < ONE else ZERO,
        ),
        # The true slope is zero, so training passes the error straight through, as the perceptron rule does.
        Activation("sign", "−1, 0, 1", lambda z: ONE if z > ZERO else -ONE if z < ZERO else z, lambda y: ONE),
        Activation("linear", "z", lambda z: z, lambda y: ONE),
    )
}


@kernel
def softmax(y: Flat, width: int) -> None:
    for start in range(0, len(y), width):
        row = y[start : start + width]
        top = row[0]
        for value in row:
            top = value if value > top else top
        for j in range(len(row)):
            row[j] -= top
    for i in range(len(y)):
        y[i] = exp(y[i])
    for start in range(0, len(y), width):
        row = y[start : start + width]
        total = ZERO
        for value in row:
            total += value
        for j in range(len(row)):
            row[j] /= total


@kernel
def apply_softmax_slope(dy: Matrix, y: Matrix) -> None:
    for row in range(len(y)):
        shared = ZERO
        for j in range(y.shape[1]):
            shared += dy[row, j] * y[row, j]
        for j in range(y.shape[1]):
            dy[row, j] = (dy[row, j] - shared) * y[row, j]
