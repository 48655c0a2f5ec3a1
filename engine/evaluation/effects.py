"""Which way a column pushes a model's answer: its partial dependence, in a few groups of the column's own values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.arrays import Array
from engine.data.dataset import Dataset
from engine.encoders.base import Encoder
from engine.encoders.number import NumberEncoder
from engine.evaluation.split_predictions import SplitPredictions, answers_for
from engine.language import _
from engine.readers.cells.cell_format import Kind
from engine.readers.cells.values import read_labels, read_numbers

_NUMBER_GROUPS, _MOST_LABELS = 5, 6
_FEWEST_ROWS = 5
"""A group of fewer rows would say little, and might point to one person."""
_STEADY = 0.8
"""The least share of all movement that goes one way, for that to be called the direction."""


@dataclass(frozen=True)
class Effect:
    """The mean answer were every row's `column` in each of `groups`. `output` is the class or target that moves most.

    `direction` is None for labels, and for numbers that push both ways.
    """

    column: str
    output: int
    groups: tuple[str, ...]
    answers: tuple[float, ...]
    direction: Literal["up", "down"] | None


def column_effect(rows: SplitPredictions, dataset: Dataset, name: str, outputs: Sequence[int]) -> Effect | None:
    """None if the column does not fall into groups. Each row borrows the cell of a random row of the group."""
    encoders, random = rows.model.schema.inputs, np.random.default_rng(0)
    place = rows.model.schema.input_names.index(name)
    first = sum(encoder.width for encoder in encoders[:place])
    slots = slice(first, first + encoders[place].width)
    groups = {
        title: members
        for title, members in _groups(encoders[place], dataset, rows.rows).items()
        if len(members) >= _FEWEST_ROWS
    }
    if len(groups) < 2:
        return None
    values, means = rows.values.copy(), []
    for members in groups.values():
        values[:, slots] = rows.values[random.choice(members, len(values)), slots]
        means.append(answers_for(rows.model, values).mean(axis=0, dtype=np.float64))
    moves = np.ptp(means, axis=0) / (1 if rows.model.schema.classes else rows.answers.std(axis=0) + 1e-300)
    output = max(outputs, key=lambda index: moves[index])
    titles, answers = list(groups), np.array(means)[:, output]
    if not isinstance(encoders[place], NumberEncoder):
        order = np.argsort(-answers, kind="stable")
        return Effect(name, output, tuple(titles[index] for index in order), tuple(answers[order].tolist()), None)
    steps = np.diff(answers)
    is_steady = abs(steps.sum()) > (2 * _STEADY - 1) * np.abs(steps).sum()
    return Effect(
        name,
        output,
        tuple(titles),
        tuple(answers.tolist()),
        ("up" if steps.sum() > 0 else "down") if is_steady else None,
    )


def _groups(encoder: Encoder, dataset: Dataset, rows: Array) -> dict[str, Array]:
    """Each group's title, and its places among `rows`."""
    cells, cell_format = dataset.table.column(encoder.name, rows), dataset.column(encoder.name).cell_format
    if isinstance(encoder, NumberEncoder):
        return _number_groups(read_numbers(cells, encoder.kind, cell_format).values, encoder)
    if encoder.kind is not Kind.CATEGORY:
        return {}
    labels = read_labels(cells, cell_format)
    commonest = np.argsort(-np.bincount(labels.codes[labels.codes >= 0]), kind="stable")[:_MOST_LABELS]
    return {labels.names[code]: np.flatnonzero(labels.codes == code) for code in commonest}


def _number_groups(numbers: Array, encoder: NumberEncoder) -> dict[str, Array]:
    """About equal in size, lowest first. A value that fills a group, such as 0, leaves the others to the rest."""
    left, groups = np.flatnonzero(~np.isnan(numbers)), {}
    for remaining in range(_NUMBER_GROUPS, 0, -1):
        if not len(left):
            break
        top = np.quantile(numbers[left], 1 / remaining, method="lower")
        members, left = left[numbers[left] <= top], left[numbers[left] > top]
        low, high = encoder.text(numbers[members].min()), encoder.text(top)
        groups[high if low == high else _("{low} to {high}").format(low=low, high=high)] = members
    return groups
