"""Scaled dot-product attention, one row and one head at a time, over the row's real steps only.

A step of `qkv` holds its queries, its keys and its values, each head by head. A head's attention weights lie as
[key, query], so that the softmax runs down the columns and needs no sums across a vector.
"""

import numpy as np

from engine.jit.kernel import Flat, Integers, Matrix, helper, kernel
from engine.jit.simd import WIDTH, Vector, load_like, store, where_less, zeros
from engine.kernels.activations import ONE, vector_exp
from engine.kernels.small_matmul import small_matmul
from engine.kernels.views import pack_transposed

COLUMNS = 2 * WIDTH
"""The queries that are worked on at once. A map's stride is a multiple of it."""


@kernel
def attend(
    qkv: Flat, lengths: Integers, steps: int, heads: int, size: int, turned: Flat, maps: Matrix, mixed: Flat
) -> None:
    """`turned` is scratch. `maps` has a row for each head of each row, or else one of only COLUMNS queries for all."""
    width, stride = heads * size, maps.shape[1] // steps
    for row in range(len(lengths)):
        count = lengths[row]
        for head in range(heads):
            queries, results = qkv[row * steps * 3 * width + head * size :], mixed[row * steps * width + head * size :]
            keys, values, whole_map = queries[width:], queries[2 * width :], maps[(row * heads + head) % len(maps)]
            # A few queries at a time keep their part of the map in the fastest cache.
            for first in range(0, count, COLUMNS):
                taken, shares = min(count - first, COLUMNS), whole_map[first % stride :]
                pack_transposed(queries[first * 3 * width :], 3 * width, taken, size, turned, COLUMNS)
                small_matmul((keys, 3 * width, 1), (turned, COLUMNS), (shares, stride), count, size, _whole(taken), 0)
                _softmax_columns(shares, count, stride, ONE / np.sqrt(np.float32(size)))
                result = results[first * width :], width
                small_matmul((shares, 1, stride), (values, 3 * width), result, taken, count, size, 0)


@kernel
def attention_gradient(
    qkv: Flat,
    lengths: Integers,
    steps: int,
    heads: int,
    size: int,
    turned: Flat,
    maps: Matrix,
    d_mixed: Flat,
    d_map: Flat,
    d_qkv: Flat,
) -> None:
    width, stride = heads * size, len(turned) // size
    line = 3 * width
    for row in range(len(lengths)):
        count = lengths[row]
        for head in range(heads):
            first = row * steps * line + head * size
            queries, keys, values = qkv[first:], qkv[first + width :], qkv[first + 2 * width :]
            d_queries, d_keys, d_values = d_qkv[first:], d_qkv[first + width :], d_qkv[first + 2 * width :]
            shares, d_result = maps[row * heads + head], d_mixed[row * steps * width + head * size :]
            small_matmul((shares, stride, 1), (d_result, width), (d_values, line), count, count, size, 0)
            pack_transposed(d_result, width, count, size, turned, stride)
            small_matmul((values, line, 1), (turned, stride), (d_map, stride), count, size, _whole(count), 0)
            _softmax_columns_gradient(shares, count, stride, ONE / np.sqrt(np.float32(size)), d_map)
            small_matmul((d_map, 1, stride), (keys, line), (d_queries, line), count, count, size, 0)
            small_matmul((d_map, stride, 1), (queries, line), (d_keys, line), count, count, size, 0)


@helper
def _whole(count: int) -> int:
    return -(-count // WIDTH) * WIDTH


@helper
def _load(values: Flat, at: int) -> Vector:
    return load_like(zeros(2), values, at, COLUMNS)


@helper
def _softmax_columns(scores: Flat, count: int, stride: int, scale: np.float32) -> None:
    """Of the first COLUMNS."""
    top, total = _load(scores, 0), zeros(2)
    for key in range(count):
        values = _load(scores, key * stride)
        top = where_less(top, values, values, top)
    for key in range(count):
        powers = vector_exp((_load(scores, key * stride) - top) * scale)
        store(scores, key * stride, COLUMNS, powers)
        total = total + powers
    share = ONE / total
    for key in range(count):
        store(scores, key * stride, COLUMNS, _load(scores, key * stride) * share)


@helper
def _softmax_columns_gradient(shares: Flat, count: int, stride: int, scale: np.float32, gradient: Flat) -> None:
    for column in range(0, count, COLUMNS):
        common = zeros(2)
        for key in range(count):
            common = common + _load(shares, key * stride + column) * _load(gradient, key * stride + column)
        for key in range(count):
            at = key * stride + column
            store(gradient, at, COLUMNS, (_load(gradient, at) - common) * _load(shares, at) * scale)
