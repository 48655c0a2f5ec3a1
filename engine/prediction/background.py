"""A few made-up rows that stand in for the training data in a saved model, which holds none of its rows.

Each column holds evenly spaced quantiles of its training values. Reasons are measured from them, and so is drift.
"""

from collections.abc import Callable

import numpy as np

from engine.arrays import Array, evenly
from engine.encoders.category import CategoryEncoder
from engine.encoders.choices import ChoicesEncoder
from engine.encoders.number import NumberEncoder
from engine.encoders.schema import Schema
from engine.jit.kernel import Floats

ROWS = 16
_MOST_SAMPLED, _MOST_CELLS = 4000, 400_000
_FEWEST_IN_A_BAND = 10
_TRIES = 12


def summarised_slots(schema: Schema) -> Array:
    """Whether each slot has quantiles. The others stay 0: any text would be somebody's."""
    kinds = [isinstance(encoder, NumberEncoder | CategoryEncoder | ChoicesEncoder) for encoder in schema.inputs]
    return np.repeat(kinds, [encoder.width for encoder in schema.inputs])


def make_background(schema: Schema, values: Floats, answers: Array, answer: Callable[[Floats], Array]) -> Floats | None:
    """From encoded training rows and the `answers` [rows, k] that `answer` gives for them. None for files.

    The rows are cut into bands of like answers, and each column draws from each band on its own. So columns go together
    only as far as they go with the answer, and no row survives. Of a few tries, that with the truest mean answer wins.
    """
    if schema.media:
        return None
    random, slots = np.random.default_rng(0), np.flatnonzero(summarised_slots(schema))
    places = evenly(np.arange(len(values)), int(np.clip(_MOST_CELLS // max(len(slots), 1), 200, _MOST_SAMPLED)))
    places = places[np.argsort(answers[places, -1], kind="stable")]
    sample, count = values[np.ix_(places, slots)], len(places)
    quantiles = np.sort(sample, axis=0)[((np.arange(ROWS) + 0.5) / ROWS * count).astype(int)]
    bands = int(np.clip(count // _FEWEST_IN_A_BAND, 1, ROWS))
    tries = np.zeros((_TRIES, ROWS, schema.slot_count), np.float32)
    for rows in tries:
        shares = (np.arange(ROWS)[:, None] * bands // ROWS + random.random(quantiles.shape)) / bands
        drawn = np.take_along_axis(sample, (shares * count).astype(int), axis=0)
        order = np.lexsort(np.stack([random.random(drawn.shape), drawn]), axis=0)
        rows[:, slots] = np.take_along_axis(quantiles, order.argsort(axis=0), axis=0)
    means = answer(tries.reshape(-1, schema.slot_count)).reshape(_TRIES, ROWS, -1).mean(axis=1)
    return tries[np.abs(means - answers.mean(axis=0)).sum(axis=1).argmin()].copy()
