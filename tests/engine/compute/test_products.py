import numpy as np
import pytest

from engine.compute.products import PANEL_SIZE, as_rows, product
from engine.compute.program import Section, alone
from engine.compute.runner import Runner

# On and beside the edges of strips, tiles and panels.
SIZES = [(1, 1, 1), (7, 3, 8), (8, 16, 16), (9, 17, 15), (3, 33, 32), (17, 193, 49), (2, 400, 64), (5, 9, 113)]
GUARD = 7.0


@pytest.mark.parametrize(("rows", "depth", "width"), SIZES)
@pytest.mark.parametrize("form", ["plain", "a transposed", "b transposed", "bias and floor", "adding"])
def test_a_product_agrees_with_numpy_and_writes_nowhere_else(rows, depth, width, form):
    generator = np.random.default_rng(0)
    a, b, bias = (generator.standard_normal(shape, np.float32) for shape in ((rows, depth), (depth, width), width))
    guarded = np.full((rows + 2, width), GUARD, np.float32)
    expected, left, options = a.astype(float) @ b, as_rows(a, depth), {}
    if form == "a transposed":
        left = as_rows(a.T.copy(), rows).transposed()
    elif form == "b transposed":
        b, options = b.T.copy(), {"transposed": True}
    elif form == "bias and floor":
        expected, options = np.maximum(expected + bias, 0), {"bias": bias, "floor": 0}
    elif form == "adding":
        expected, options = expected + GUARD, {"adds": True}
    call = product(left, b, as_rows(guarded[1:-1], width), np.full(PANEL_SIZE, np.nan, np.float32), **options)
    Runner([Section([alone(call)])]).run(1)
    np.testing.assert_allclose(guarded[1:-1], expected, atol=1e-4)
    assert (guarded[[0, -1]] == GUARD).all()


def test_matrices_that_do_not_fit_are_refused_before_anything_runs():
    a, b, c = (np.zeros(shape, np.float32) for shape in ((2, 3), (4, 5), (2, 5)))
    with pytest.raises(ValueError, match="do not fit"):
        product(as_rows(a, 3), b, as_rows(c, 5), np.zeros(PANEL_SIZE, np.float32))
