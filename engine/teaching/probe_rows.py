"""The rows on which a network is watched: few enough to run many times a second."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Rows
from engine.data.choices import Task
from engine.data.dataset import Dataset
from engine.encoders.transform import encode_inputs, encode_targets
from engine.errors import UserError
from engine.graph.shapes import Network
from engine.jit.kernel import Floats
from engine.model import Model
from engine.training.warm_start import with_earlier_split

MOST_ROWS, FEWEST_ROWS = 1000, 8
# What one pass may cost, in multiplications and in values kept, for a frame to take a few milliseconds.
WORK_IN_A_PASS, VALUES_IN_A_PASS = 150_000_000, 3_000_000
TRAINING, VALIDATION, CONTROL = range(3)


@dataclass(frozen=True, eq=False)
class ProbeRows:
    """`rows` are the table's, and `parts` their sides of the split. `targets` are as the network learns them."""

    rows: Rows
    parts: NDArray[np.int64]
    values: Floats
    targets: Floats | None
    complete: bool
    """Whether these are all of the labelled rows."""


def affordable_rows(network: Network) -> int:
    values = sum(math.prod(node.shape or ()) for node in network.nodes.values())
    return min(WORK_IN_A_PASS // network.work_per_row, VALUES_IN_A_PASS // values)


def take_probe_rows(model: Model, dataset: Dataset) -> ProbeRows | None:
    """None if the table lacks the model's columns, or is split into windows for a forecast and not into rows."""
    if dataset.periods:
        return None
    split = with_earlier_split(dataset, model.origin).split
    sides = (split.training, split.validation, split.control)
    if model.origin and model.origin.saw_validation:
        sides = (np.union1d(split.training, split.validation), split.validation[:0], split.control)
    total = sum(len(side) for side in sides)
    share = np.clip(affordable_rows(model.network), FEWEST_ROWS, MOST_ROWS) / total
    random = np.random.default_rng(0)
    taken = [np.sort(random.choice(side, min(math.ceil(len(side) * share), len(side)), False)) for side in sides]
    rows = np.concatenate(taken)
    schema, table = model.schema, dataset.table
    try:
        values = encode_inputs(schema, table, rows).values
        answered = schema.task is not Task.AUTOENCODER and not schema.by_position
        targets = encode_targets(schema, table, rows) if answered else None
    except UserError:
        return None
    parts = np.repeat([TRAINING, VALIDATION, CONTROL], [len(side) for side in taken])
    usable = np.ones(len(rows), bool) if targets is None else np.isfinite(targets).all(axis=1)
    if not (usable & (parts == TRAINING)).any():
        return None
    targets = None if targets is None else targets[usable]
    return ProbeRows(rows[usable], parts[usable], values[usable], targets, len(rows) == total)
