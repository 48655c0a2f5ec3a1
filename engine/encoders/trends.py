"""Finds the columns that a numeric target follows in a straight line, so that the line can go on past their range.

Bins and the soft clip both level off where the training values end. A straight column needs neither, and gets neither.
"""

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from engine.arrays import Array, Rows, evenly, spans_of
from engine.data.table import Table
from engine.encoders.base import SLOT_LIMIT
from engine.encoders.category import CategoryEncoder
from engine.encoders.number import NumberEncoder, ScaledColumn
from engine.encoders.schema import InputSchema, Schema
from engine.encoders.transform import encode_inputs, encode_targets
from engine.threads import one_blas_thread

MOST_ROWS = 2000
ROWS_FOR_A_COLUMN = 10
PIECES, ROWS_FOR_A_PIECE = 24, 12
ROUNDS = 4
LEAST_T, SURE_T, LEAST_SHARE = 10.0, 30.0, 0.1
"""The slope that a line needs, in standard errors. Below the second, it must also explain that share of the target."""
FEWEST_VALUES = 5
"""Fewer are levels of a setting, and do not show a line."""
MOST_INFLATION = 10
"""Of a slope's variance. A column that others nearly determine cannot move without them."""
MOST_LEVERAGE = 0.25
"""A line that rests on one row by more than this share is no trend."""
MOST_BEND = 0.01
"""What a curve may explain beyond the line and beyond chance, as a share of what the line explains."""
GAIN = 2.0
"""The one feature that is left is scaled to about the variance that it had together with its bins."""
REACH = 5.0
"""The line ends this many times as far from the centre as the furthest value seen. Past that lie typing errors."""


def with_trends(schema: Schema, table: Table, rows: Rows) -> Schema:
    """The schema with the bins and the soft clip taken off each column that the targets follow in a straight line."""
    usable = (each for block in schema.input_blocks if not block.shape for each in block.encoders)
    encoders = tuple(each for each in usable if isinstance(each, NumberEncoder | CategoryEncoder))
    straight = _straight_encoders(replace(schema, input_blocks=(InputSchema(encoders),)), table, rows)
    blocks = (
        replace(block, encoders=tuple(straight.get(id(each), each) for each in block.encoders))
        for block in schema.input_blocks
    )
    return replace(schema, input_blocks=tuple(blocks))


def _straight_encoders(schema: Schema, table: Table, rows: Rows) -> dict[int, NumberEncoder]:
    """By the id of the encoder that each replaces."""
    columns = list(zip(schema.inputs, spans_of(encoder.width for encoder in schema.inputs), strict=True))
    numbers = {span.start: each for each, span in columns if isinstance(each, NumberEncoder) and each.slots[0].edges}
    rows = evenly(rows, MOST_ROWS)
    if not 0 < ROWS_FOR_A_COLUMN * len(numbers) <= len(rows):
        return {}
    slots = np.nan_to_num(encode_inputs(schema, table, rows).values.astype(np.float64))
    groups = [_pieces(slots[:, slot]) for slot in numbers]
    for encoder, span in columns:
        if isinstance(encoder, CategoryEncoder):
            groups.append(np.unique(slots[:, span.start], return_inverse=True)[1])
        else:
            groups += [_pieces(slots[:, slot]) for slot in range(span.start, span.stop) if slot not in numbers]
    targets = encode_targets(schema, table, rows)
    with one_blas_thread():
        found = [_backfit(slots[:, list(numbers)], groups, each) for each in targets.T]
    return {
        id(encoder): _straightened(encoder, slots[:, slot], slopes)
        for (slot, encoder), (slopes, lines, bends) in zip(numbers.items(), np.transpose(found), strict=True)
        if _is_trend(slots[:, slot], targets, slopes, lines.sum(), bends.sum())
    }


def _is_trend(values: Array, targets: Array, slopes: Array, line: float, bend: float) -> bool:
    squares = np.square(values - values.mean())
    is_large = squares.mean() * (slopes @ slopes) > LEAST_SHARE * targets.var(axis=0).sum()
    is_sure = line > (LEAST_T if is_large else SURE_T) ** 2 and squares.max() < MOST_LEVERAGE * squares.sum()
    return bool(is_sure and bend < MOST_BEND * line) and len(np.unique(values)) >= FEWEST_VALUES


def _straightened(encoder: NumberEncoder, values: Array, slopes: Array) -> NumberEncoder:
    value, *cycles = encoder.slots
    limit = min(REACH * GAIN * float(np.abs(values).max()), SLOT_LIMIT)
    line = ScaledColumn(value.centre, value.scale / GAIN, limit=limit, slopes=tuple((slopes / GAIN).tolist()))
    return replace(encoder, slots=(line, *cycles))


def _pieces(values: Array) -> NDArray[np.intp]:
    """The quantile bin of each value."""
    edges = evenly(np.sort(values), min(PIECES, max(len(values) // ROWS_FOR_A_PIECE, 2)) + 1)[1:-1]
    return np.unique(np.searchsorted(edges, values), return_inverse=True)[1]


def _backfit(numbers: Array, groups: list[NDArray[np.intp]], target: Array) -> Array:
    """Backfit an additive model: a line for each of `numbers`, and a level for each value of each of `groups`.

    The first groups are the numbers' bins. The result's rows hold each number's slope, the sum of squares that only its
    line explains, and that which its bins explain beyond chance. The sums are in units of the residual variance.
    """
    centred, rows = numbers - numbers.mean(axis=0), len(target)
    centred /= (lengths := np.maximum(np.linalg.norm(centred, axis=0), 1e-30))
    inverse = np.linalg.inv(centred.T @ centred + 1e-9 * np.eye(centred.shape[1]))
    residual = target - target.mean(dtype=np.float64)
    slopes, levels = np.zeros(len(inverse)), np.zeros((len(groups), rows))
    for _round in range(ROUNDS):
        step = inverse @ (residual @ centred)
        slopes, residual = slopes + step, residual - centred @ step
        # Labels and cycles come first, so that bins take only what those leave.
        for place in reversed(range(len(groups))):
            residual, group = residual + levels[place], groups[place]
            levels[place] = (np.bincount(group, residual) / np.bincount(group))[group]
            if place < len(slopes):
                tilt = levels[place] @ centred[:, place]
                slopes[place] += tilt
                residual, levels[place] = residual - tilt * centred[:, place], levels[place] - tilt * centred[:, place]
            residual = residual - levels[place]
    freedom = np.array([group.max() for group in groups])
    noise = residual @ residual / max(rows - freedom.sum(), rows / 10) + 1e-12
    chance = freedom[: len(slopes)] + 2 * np.sqrt(2 * freedom[: len(slopes)])
    bends = np.square(levels[: len(slopes)]).sum(axis=1) / noise - chance
    inflation = np.diag(inverse)
    return np.array([slopes / lengths, np.where(inflation < MOST_INFLATION, slopes**2 / inflation / noise, 0), bends])
