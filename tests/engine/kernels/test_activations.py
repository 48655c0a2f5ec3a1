import numpy as np
import pytest
from scipy import special

from engine.jit.runner import Runner, Section, alone
from engine.kernels.activations import ACTIVATIONS, softmax

DEFINITIONS = {
    "relu": lambda z: np.maximum(z, 0),
    "leaky_relu": lambda z: np.where(z > 0, z, 0.01 * z),
    "relu6": lambda z: np.clip(z, 0, 6),
    "hard_swish": lambda z: z * np.clip(z / 6 + 0.5, 0, 1),
    "hard_sigmoid": lambda z: np.clip(z / 6 + 0.5, 0, 1),
    "silu": lambda z: z * special.expit(z),
    "gelu": lambda z: z * special.ndtr(z),
    "softplus": lambda z: special.softplus(z),
    "tanh": np.tanh,
    "sigmoid": special.expit,
    "sign": np.sign,
    "linear": lambda z: z,
}


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_an_activation_is_precise_from_tiny_sums_to_huge_ones_and_passes_nan_on(name):
    sizes = np.geomspace(1e-8, 1e8, 2000)
    y = np.concatenate([-sizes, [0, np.nan], sizes]).astype(np.float32)
    with np.errstate(invalid="ignore"):
        expected = DEFINITIONS[name](y.astype(float))
    Runner([Section([alone(ACTIVATIONS[name].activate(y))])]).run(1)
    np.testing.assert_allclose(y, expected, rtol=3e-6, atol=1e-15)


def test_softmax_takes_sums_of_any_size():
    y = np.array([[1e30, 0, -1e30], [-5e4, -5e4, -5e4], [1000, 1001, 990]], np.float32)
    expected = special.softmax(y.astype(float), axis=1)
    Runner([Section([alone(softmax(y, 3))])]).run(1)
    np.testing.assert_allclose(y, expected, rtol=1e-6, atol=1e-20)
