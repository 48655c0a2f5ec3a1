"""Augmentation that teaches a network to carry a trend on. Left to itself, it levels off where its rows end."""

import numpy as np

from engine.encoders.schema import Schema
from engine.training.batches import Examples

SHARE = 0.1
"""Of the real rows."""
NEAREST, FURTHEST = 0.2, 1.2
"""How far past the end a copy lands, in lengths of the column's range."""


def with_extrapolated_rows(examples: Examples, schema: Schema, seed: int) -> Examples:
    """Adds copies of rows from near each end of each trend, moved past that end with their targets along the line."""
    if not schema.trends or examples.targets is None:
        return examples
    random, values, targets = np.random.default_rng(seed), [examples.values], [examples.targets]
    count = max(round(SHARE * len(examples.values) / (2 * len(schema.trends))), 1)
    for slot, trend in schema.trends.items():
        column = np.nan_to_num(examples.values[:, slot])
        for side in (-1, 1):
            rows = random.choice(np.flatnonzero(side * column >= np.median(side * column)), count)
            moved = side * ((side * column).max() + np.ptp(column) * random.uniform(NEAREST, FURTHEST, count))
            values.append(examples.values[rows])
            values[-1][:, slot] = moved = moved.clip(-trend.limit, trend.limit)
            wanted = examples.targets[rows] + np.outer(moved - column[rows], trend.slopes)
            targets.append(wanted.clip(0, None) if schema.has_amounts else wanted)
    return Examples.of(np.concatenate(values), np.concatenate(targets, dtype=np.float32))
