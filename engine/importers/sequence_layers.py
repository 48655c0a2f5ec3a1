"""The layers for sequences that other libraries have, made of our blocks."""

import numpy as np

from engine.blocks.attention import Attention
from engine.blocks.embedding import Embedding
from engine.blocks.layer_norm import LayerNorm
from engine.blocks.operations import Cell
from engine.blocks.recurrent import GRU, LSTM
from engine.importers.layers import attach
from engine.importers.steps import ImportedLayer, Numbers


def embed(x: ImportedLayer, table: Numbers, padding: bool = False) -> ImportedLayer:
    vocabulary, size = table.shape
    return attach(Embedding(size, vocabulary, padding), x, table=table)


def layer_norm(x: ImportedLayer, scale: Numbers | None, shift: Numbers | None, epsilon: float) -> ImportedLayer:
    scale = np.ones(x.shape[-1]) if scale is None else scale
    return attach(LayerNorm(epsilon), x, scale=scale, shift=np.zeros_like(scale) if shift is None else shift)


def recur(
    x: ImportedLayer, cell: Cell, weights: Numbers, recurrent: Numbers, biases: Numbers, every_step: bool
) -> ImportedLayer:
    """The arrays are in Keras's order, by direction. `biases` is [direction, of the input or of the state, sum]."""
    directions, units, _sums = recurrent.shape
    arrays = {"weights": weights, "recurrent": recurrent, "bias": biases.sum(axis=1)}
    if cell == "gru":
        # The reset gate scales the candidate's second bias, so that one cannot join the first.
        arrays["bias"][:, -units:], arrays["recurrent_bias"] = biases[:, 0, -units:], biases[:, 1, -units:]
    return attach((GRU if cell == "gru" else LSTM)(units, every_step, directions == 2), x, **arrays)


def attend(x: ImportedLayer, matrices: Numbers, biases: Numbers, output: Numbers, shift: Numbers) -> ImportedLayer:
    """`matrices` is [channel, query or key or value, head, size], and `output` [head and size, channel]."""
    channels, _parts, heads, size = matrices.shape
    block = Attention(heads, None if size == Attention(heads).head_size(channels) else size)
    weights = matrices.reshape(channels, -1)
    return attach(block, x, weights=weights, bias=biases.ravel(), output_weights=output, output_bias=shift)
