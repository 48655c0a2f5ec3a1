"""Tells whole numbers that name things, such as stores and postcodes, from those whose size means something."""

import re

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.data.table import Table
from engine.readers.cells.cell_format import Kind
from engine.readers.cells.inference import base_format
from engine.readers.cells.values import read_numbers, sample

_THING = (
    r"store|shop|branch|outlet|dept|department|warehouse|region|district|county|station|site|product|item|sku|vendor"
    r"|supplier|brand|zip|filiale|tienda|magasin|магазина?|филиала?|отдела?|склада?|региона?|товара?"
)
_CODE_NAME = re.compile(
    rf"(?:(?:id|код|номер|№)[\W_]*)?(?:{_THING})[\W_]*(?:id|no\.?|nr\.?|nbr|num|number|#)?"
    r"|plz|(?:.*[\W_]|zip|post|postal)code",
    re.IGNORECASE,
)
_COUNT_NAME = re.compile(
    r"age|year|month|week|day|hour|time|step|period|count|tenure|возраст|год|месяц|недел|день|час|колич", re.IGNORECASE
)
_NUMBER_LIKE = re.compile(r"[\W_]*\d[\W\d_]*")
_ROWS_EACH = 5
_FEWEST_TO_TEST, _MOST_TO_TEST = 12, 1000
_MOST_COLUMNS = 40
_ROWS_TESTED = 10_000


def are_codes(cells: pl.Series, values: NDArray[np.float64], distinct: int, table: Table) -> bool:
    """`values` are the cells as whole numbers, with NaN for a gap."""
    # Leading zeros mark postcodes and the like. Padded days and hours are numbers.
    if sample(cells).str.contains(r"^0[0-9]{2,}$").any():
        return True
    if distinct < 3 or len(values) < _ROWS_EACH * distinct:
        return False
    if _CODE_NAME.fullmatch(cells.name):
        return bool(np.nanmin(values) >= 0)
    if not _FEWEST_TO_TEST <= distinct <= _MOST_TO_TEST or table.cells.width > _MOST_COLUMNS:
        return False
    low, high = np.nanmin(values), np.nanmax(values)
    numbered = low >= 0 and low % 100 <= 1 and distinct >= 0.9 * (high - low + 1)
    return bool(numbered) and not _COUNT_NAME.search(cells.name) and _order_means_nothing(cells.name, values, table)


def _order_means_nothing(name: str, codes: NDArray[np.float64], table: Table) -> bool:
    """Some column's level depends much on the code, and no column's moves smoothly from one code to the next."""
    rows = np.flatnonzero(~np.isnan(codes))
    rows = np.random.default_rng(0).choice(rows, min(len(rows), _ROWS_TESTED), replace=False)
    cell_format, jumps = base_format(table), False
    for cells in table.cells:
        if cells.name == name or not any(cell and _NUMBER_LIKE.fullmatch(cell) for cell in cells[rows[:50]].to_list()):
            continue
        values = read_numbers(cells[rows], Kind.NUMBER, cell_format).values
        filled = ~np.isnan(values)
        explained, roughness = _levels(codes[rows][filled], _ranks(values[filled]))
        if explained > 0.05 and roughness < 1:
            return False
        # A column that the codes explain wholly is only another fact about the same customers or things.
        jumps |= 0.3 < explained < 0.999 and roughness > 1.3
    return jumps


def _ranks(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Equal values share their mean rank."""
    _distinct, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[places]


def _levels(codes: NDArray[np.float64], ranks: NDArray[np.float64]) -> tuple[float, float]:
    """The share of variance that the codes explain beyond chance, and von Neumann's ratio of their means.

    The ratio is near 2 if neighbouring codes are no more alike than any others, and near 0 along a trend.
    """
    _codes, groups, counts = np.unique(codes, return_inverse=True, return_counts=True)
    if len(counts) < _FEWEST_TO_TEST or len(ranks) <= len(counts) or not np.ptp(ranks):
        return 0.0, 0.0
    means = np.bincount(groups, ranks) / counts
    within = np.square(ranks - means[groups]).sum() / (len(ranks) - len(counts))
    # Rare codes have noisy means, which would pass for jumps.
    means = means[counts >= max(_ROWS_EACH, counts.mean() / 4)]
    if len(means) < _FEWEST_TO_TEST or not np.ptp(means):
        return 0.0, 0.0
    return float(1 - within / ranks.var(ddof=1)), float(np.square(np.diff(means)).mean() / means.var(ddof=1))
