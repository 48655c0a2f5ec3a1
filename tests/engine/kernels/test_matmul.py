import numpy as np
import pytest

from engine.jit.arena import Arena
from engine.jit.runner import Runner, Section
from engine.kernels.layer import Lane, phases_of
from engine.kernels.views import View, offsets, view_of

# On and beside the edges of strips, tiles, marks and panels.
SIZES = [
    (1, 1, 1),
    (7, 3, 8),
    (8, 16, 16),
    (9, 17, 15),
    (3, 33, 32),
    (17, 193, 49),
    (2, 400, 64),
    (5, 9, 113),
    (21, 64, 64),
    (18, 65, 128),
    (33, 150, 230),
]
GUARD = 7.0
every_size = pytest.mark.parametrize(("rows", "depth", "width"), SIZES)


def factors(rows, depth, width, zeros):
    generator = np.random.default_rng(0)
    a, b = generator.standard_normal((rows, depth), np.float32), Arena().take("b", (depth, width))
    b[:] = generator.standard_normal(b.shape)
    a[generator.random(a.shape) < zeros] = 0
    return a, b


def within_nan(matrix):
    """The same values as a slice of a wider matrix, which spoils any sum that reads beside it."""
    return np.pad(matrix, 3, constant_values=np.nan)[3:-3, 3:-3]


def run(method, *operands, **options):
    lane = Lane(Arena(), np.zeros(0, np.int64), 0)
    lane.take("panel", (100_000,))[:] = np.nan
    method(lane, *operands, **options)
    Runner([Section(phases_of([lane]))]).run(1)


@every_size
@pytest.mark.parametrize("zeros", [0, 0.6])
@pytest.mark.parametrize("form", ["plain", "slices", "a transposed", "b transposed", "bias and floor", "adding"])
def test_a_product_agrees_with_numpy_and_writes_nowhere_else(rows, depth, width, zeros, form):
    a, b = factors(rows, depth, width, zeros)
    guarded = np.full((rows + 2, width + 2), GUARD, np.float32)
    expected, options = a.astype(float) @ b, {}
    if form == "slices":
        a, b = within_nan(a), within_nan(b)
    elif form == "a transposed":
        a = view_of(a.T.copy()).transposed()
    elif form == "b transposed":
        b = within_nan(b.T.copy()).T
    elif form == "bias and floor":
        expected, options = np.maximum(expected + b[0], 0), {"bias": b[0], "floor": 0}
    elif form == "adding":
        expected, options = expected + GUARD, {"adds": True}
    run(Lane.multiply, a, b, guarded[1:-1, 1:-1], **options)
    np.testing.assert_allclose(guarded, np.pad(expected, 1, constant_values=GUARD), atol=1e-4)


@every_size
@pytest.mark.parametrize("order", "CF")
def test_columns_are_multiplied_into_a_matrix_that_lies_either_way(rows, depth, width, order):
    a, b = factors(rows, depth, width, zeros=0.5)
    result = np.zeros((rows, width), np.float32, order)
    run(Lane.multiply_columns, within_nan(a.T.copy()), b, result)
    np.testing.assert_allclose(result, a.astype(float) @ b, atol=1e-4)


@pytest.mark.parametrize("zeros", [0, 0.6])
def test_rows_of_the_result_may_overlap_when_adding(zeros):
    a, b = factors(19, 40, 48, zeros)
    found, expected = np.zeros(18 * 16 + 48, np.float32), np.zeros(18 * 16 + 48)
    for row, sums in enumerate(a.astype(float) @ b):
        expected[row * 16 : row * 16 + 48] += sums
    run(Lane.multiply, a, b, View(found, offsets((19, 16)), offsets((48, 1))), adds=True)
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize(("depth", "width"), [(64, 64), (500, 128), (201, 300)])
def test_a_row_gets_the_same_bits_whether_or_not_zeros_are_skipped(depth, width):
    sparse, b = factors(12, depth, width, zeros=0.7)
    among_full_rows = np.concatenate([sparse, factors(100, depth, width, zeros=0)[0]])
    results = [np.zeros((len(a), width), np.float32) for a in (sparse, among_full_rows)]
    for a, result in zip((sparse, among_full_rows), results, strict=True):
        run(Lane.multiply, a, b, result, bias=b[0])
    np.testing.assert_array_equal(results[0], results[1][:12])


def test_zeros_are_skipped_but_a_gap_is_not():
    a, b = factors(12, 64, 64, zeros=0.7)
    a[:, 5], b[5], a[3, 9] = 0, np.inf, np.nan
    result = np.zeros((12, 64), np.float32)
    run(Lane.multiply, a, b, result)
    assert np.isfinite(result).all(axis=1).tolist() == [row != 3 for row in range(12)]


def test_matrices_that_do_not_fit_are_refused_before_anything_runs():
    with pytest.raises(ValueError, match="do not fit"):
        run(Lane.multiply, *(np.zeros(shape, np.float32) for shape in ((2, 3), (4, 5), (2, 5))))
