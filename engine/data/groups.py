"""Finds the column that names the customer, loan, patient or device of which a table has several rows.

Rows that share a town have alike targets too, but new rows will share it. What marks a group is that its other
columns give it away, so that a network can recognise it and recall its target. Names only settle the close cases.
"""

import math
import re
from dataclasses import dataclass

import numpy as np

from engine.arrays import Rows
from engine.data.leaks import Values
from engine.data.profile import Column, names_rows
from engine.data.row_sample import SIGNIFICANT, RowSample, distances
from engine.readers.cells.cell_format import Kind

_FEWEST_GROUPS, _FEWEST_NAMED_GROUPS = 10, 6
_FEW_GROUPS, _MANY_ROWS = 20, 60
"""With fewer values, or more rows of each, a column is likelier to list kinds, such as species, than individuals."""
_FEWEST_PAIRS = 20
_MOST_PAIRS_OF_A_GROUP = 20
_MOST_CANDIDATES = 24
_LARGEST_GROUP = 0.25
# Intraclass correlations: 0 if the rows of a group differ as any two rows do, and 1 if they agree.
_ALIKE, _TRAIT, _ONE_CLASS, _CONSTANT = 0.15, 0.3, 0.95, 0.995

_INDIVIDUAL = re.compile(
    r"customer|client|user|patient|subject|person|participant|student|employee|member|speaker|household|account|loan"
    r"|device|machine|session|kunde|paciente|клиент|пациент|пользовател|сотрудник|заём|займ|кредит|договор|устройств",
    re.IGNORECASE,
)
_SHARED = re.compile(
    r"town|(?<![a-z])city|village|region|district|county|country|neighbo|zip|postc|postal|store|shop|branch|product|sku"
    r"|brand|categor|stadt|produkt|ville|produit|ciudad|город|регион|район|стран|магазин|филиал|товар|продукт|категор",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Grouping:
    column: Column
    is_key: bool
    """False for a measurement, such as an income, that gives the groups away in a table without their key."""
    is_certain: bool
    """The target or the name says that new rows will be of new groups, even if the rows also run in time."""


def find_grouping(sample: RowSample) -> Grouping | None:
    """Of several, a key comes before a measurement, and then the largest groups: patients before their visits."""
    candidates = [column for column in sample.columns if _could_group(column, sample.table.rows)]
    candidates.sort(key=lambda column: (not _is_key(column, sample), -column.distinct))
    found = filter(None, (_grouping_by(column, sample) for column in candidates[:_MOST_CANDIDATES]))
    return min(found, key=lambda one: (not one.is_key, one.column.distinct), default=None)


def _could_group(column: Column, rows: int) -> bool:
    if column.kind not in (Kind.IDENTIFIER, Kind.CATEGORY, Kind.NUMBER, Kind.TEXT) or _SHARED.search(column.name):
        return False
    fewest = _FEWEST_NAMED_GROUPS if _names_individuals(column) else _FEWEST_GROUPS
    return column.distinct >= fewest and rows - column.missing - column.distinct >= max(_FEWEST_PAIRS, rows / 20)


def _names_individuals(column: Column) -> bool:
    """As `patient` and `loan_no` do, and `loan_amount` does not."""
    rest = re.sub(r"id|no|nr|num|number|code|key|name|ид|код|номер|[\W_]", "", _INDIVIDUAL.sub("", column.name.lower()))
    return bool(_INDIVIDUAL.search(column.name)) and len(rest) <= 2


def _is_key(column: Column, sample: RowSample) -> bool:
    """Labels, or whole numbers that count things off or stand where keys do."""
    if column.kind is not Kind.NUMBER:
        return True
    if not column.whole or column.low is None or column.high is None or column.low < 0:
        return False
    counts_off = column.high - column.low < 1.05 * column.distinct
    digits = {len(f"{end:.0f}") for end in (column.low, column.high)}
    drawn_by_lot = len(digits) == 1 and column.low >= 1e4 and 8 * min(column.histogram) > max(column.histogram)
    return (
        counts_off
        or drawn_by_lot
        or column is sample.columns[0]
        or names_rows(column.name)
        or _names_individuals(column)
    )


def _grouping_by(column: Column, sample: RowSample) -> Grouping | None:
    keys = sample.values(column)
    first, second, strangers = _pairs(keys, column.reads_as is Kind.NUMBER)
    if len(first) < _FEWEST_PAIRS or not (alike := _target_resemblance(sample, first, second)):
        return None
    if np.unique(keys[~np.isnan(keys)], return_counts=True)[1].max() > _LARGEST_GROUP * len(keys):
        return None
    is_key, named = _is_key(column, sample), _names_individuals(column)
    constant = alike >= (_ONE_CLASS if sample.classifies else _CONSTANT)
    grouping = Grouping(column, is_key, constant or named)
    if column.kind is Kind.IDENTIFIER or (named and is_key and constant):
        return grouping
    if not (is_key or constant):
        return None
    traits = _traits(sample, column, first, second, strangers)
    bits = sum(_bits(one, share, constant) for one, share in traits)
    if bits < 0.6 * math.log2(column.distinct):
        # Nothing but the key tells the groups apart. It is still no category if it has many values of few rows each.
        many_small = column.kind is Kind.CATEGORY and column.distinct**2 > 2 * sample.table.rows
        return grouping if constant and many_small and _is_collected_by(column, sample) else None
    # A town's facts are copied into each of its rows, while a patient's are measured anew, and are most of the row.
    measured = sum(share < _CONSTANT for _one, share in traits) >= max(3, len(sample.features) / 2)
    if named or not is_key or (constant and measured):
        return grouping
    if column.distinct < _FEW_GROUPS:
        return None
    several = len(traits) > 1
    if (constant and several) or (measured and sample.table.rows < _MANY_ROWS * column.distinct):
        return grouping
    return grouping if (constant or several) and _is_collected_by(column, sample) else None


def _pairs(keys: Values, are_numbers: bool) -> tuple[Rows, Rows, Rows]:
    """Pairs of places with the same key, and for each a place with another key.

    For numbers that is the next key up, since rows of nearly the same size or age are alike without being related.
    """
    order = np.argsort(keys, kind="stable")[: np.count_nonzero(~np.isnan(keys))]
    _keys, starts, group, sizes = np.unique(keys[order], return_index=True, return_inverse=True, return_counts=True)
    place = np.arange(len(order)) - starts[group]
    paired = np.flatnonzero((place > 0) & (place <= _MOST_PAIRS_OF_A_GROUP))
    random = np.random.default_rng(0)
    step = 1 if are_numbers else random.integers(1, max(2, len(sizes)), len(paired))
    other = (group[paired] + step) % max(1, len(sizes))
    return order[paired], order[paired - 1], order[starts[other] + random.integers(sizes[other])]


def _target_resemblance(sample: RowSample, first: Rows, second: Rows) -> float:
    """The target's intraclass correlation, or 0 if it is slight or could be chance."""
    scores = sample.answer_scores
    paired = np.union1d(first, second)
    strangers = np.random.default_rng(0).choice(paired, (2, 4 * len(paired)))
    usual = distances(scores, sample.classifies, *strangers)
    gain = usual.mean() - distances(scores, sample.classifies, first, second).mean()
    clear = gain > max(SIGNIFICANT * usual.std() / math.sqrt(len(first)), _ALIKE * usual.mean())
    return float(gain / usual.mean()) if clear else 0.0


def _traits(sample: RowSample, key: Column, first: Rows, second: Rows, strangers: Rows) -> list[tuple[Column, float]]:
    """The columns in which a group's rows are alike, each with its intraclass correlation."""
    traits = []
    for column in sample.features:
        are_labels = column.reads_as is Kind.CATEGORY
        # A product's name beside its code is the same key again.
        if column is key or (are_labels and column.distinct > key.distinct / 2):
            continue
        within, between = (distances(sample.scores(column), are_labels, first, other) for other in (second, strangers))
        gain = between.mean() - within.mean()
        if gain > max(_TRAIT * between.mean(), 3 * between.std() / math.sqrt(len(first))):
            traits.append((column, float(gain / between.mean())))
    return traits


def _bits(trait: Column, correlation: float, constant_target: bool) -> float:
    """How much a trait tells about a row's group. Beside a constant target, a rare slip does not count against it."""
    whole = math.log2(trait.distinct)
    if correlation >= (_ONE_CLASS if constant_target else 1):
        return whole
    return min(-math.log2(1 - correlation) / 2, whole)


def _is_collected_by(column: Column, sample: RowSample) -> bool:
    """Whether each group has about as many rows, or has them in one run. Rows drawn one by one do neither."""
    cells = sample.table.cells[column.name].drop_nulls()
    sizes = cells.unique_counts().to_numpy()
    runs = 1 + int((cells != cells.shift()).sum())
    return bool(sizes.var() < 0.25 * (sizes.mean() - 1) or runs < 1.1 * len(sizes))
