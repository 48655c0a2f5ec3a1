"""A layer of one neuron, as most networks end in. A matrix product would use one value of each vector for it."""

from engine.jit.kernel import Flat, kernel
from engine.jit.simd import WIDTH, load, load_like, store, total, zeros


@kernel
def weigh_rows(x: Flat, weights: Flat, bias: Flat, floor: float, y: Flat) -> None:
    """y = max(x · weights + bias, floor)."""
    width = len(weights)
    for row in range(len(y)):
        sums = zeros(1)
        for j in range(0, width, WIDTH):
            sums = sums + load(x, row * width + j, width - j) * load(weights, j, width - j)
        value = total(sums) + bias[0]
        y[row] = floor if value < floor else value


@kernel
def weigh_columns(x: Flat, dy: Flat, gradient: Flat) -> None:
    """gradient = xᵀ · dy."""
    width = len(gradient)
    for j in range(0, width, 4 * WIDTH):
        sums = zeros(4)
        for row in range(len(dy)):
            sums = sums + dy[row] * load_like(sums, x, row * width + j, width - j)
        store(gradient, j, width - j, sums)


@kernel
def outer_product(dy: Flat, weights: Flat, dx: Flat) -> None:
    width = len(weights)
    for row in range(len(dy)):
        for j in range(0, width, WIDTH):
            store(dx, row * width + j, width - j, dy[row] * load(weights, j, width - j))
