"""Numbers as people write them: either decimal mark, digit grouping, signs of all sorts, currency and units."""

import re
from collections import Counter
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.readers.cells.cell_format import CellFormat
from engine.readers.cells.runtime import (
    CURRENCY,
    MULTIPLIERS,
    NUMBER,
    OTHER_MARK,
    split_multiplier,
    unit_factor,
    written_with,
)

_TEMPERATURE = re.compile("temp|kelvin|темп", re.IGNORECASE)
_TWO_WAYS = r"^[1-9][0-9]{0,2}[.,][0-9]{3}$"


@cache
def _steps() -> tuple[pl.Expr, list[pl.Expr]]:
    text = pl.col("text").str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    parts = text.str.replace_many(["−", "–", "’"], ["-", "-", "'"]).str.extract_groups(NUMBER).struct.unnest()
    digits, signs = pl.col("digits"), pl.concat_str("before", "sign", "after")
    sign = (
        pl.when(signs.is_in(["", "+"])).then(1.0).when(signs.is_in(["-", "()"])).then(-1.0)  # (12) is −12 in accounts
    )

    def value(decimal: str) -> pl.Expr:
        plain = digits.str.replace_all(f"[^0-9{decimal}]", "").str.replace(",", ".", literal=True)
        number = (plain + pl.col("exponent").fill_null("")).cast(pl.Float64, strict=False)
        return pl.when(digits.str.contains(written_with(decimal))).then(number * sign).alias(decimal)

    unit = pl.concat_str("currency", "unit", ignore_nulls=True).str.strip_chars(" .").alias("unit")
    return parts, [value("."), value(","), unit, digits.str.contains(_TWO_WAYS).alias("two_ways")]


def take_apart(cells: pl.Series) -> pl.DataFrame:
    """For each cell: its value if the decimal mark is "." and if it is ",", its `unit`, and `two_ways` if both fit."""
    parts, values = _steps()
    return cells.to_frame("text").lazy().select(parts).select(values).collect()


def decimal_marks(parts: pl.DataFrame) -> str:
    """The decimal marks that some cells show beyond doubt, commonest first."""
    point, comma = parts["."].is_not_null(), parts[","].is_not_null()
    votes = Counter({".": int((point & ~comma).sum()), ",": int((comma & ~point).sum())})
    return "".join(mark for mark, count in votes.most_common() if count)


def shared_unit(parts: pl.DataFrame, scaled: bool) -> str:
    """The unit on at least half of the numbers. A rarer one may change the meaning."""
    units = Counter(parts["unit"].filter(parts["."].is_not_null() | parts[","].is_not_null()))
    named: Counter[str] = Counter()
    for unit, count in units.items():
        named[split_multiplier(unit)[1] if scaled else unit] += count
    return next((unit for unit, count in named.most_common() if unit and 2 * count >= units.total()), "")


def has_multipliers(cells: pl.Series, parts: pl.DataFrame) -> bool:
    """Whether the numbers count thousands or millions. A letter such as m or t may be a unit, so it is not enough."""
    found = [(word, rest) for word, rest in map(split_multiplier, parts["unit"].unique()) if word]
    if any(len(word) > 2 or word == "bn" or re.fullmatch(CURRENCY, rest) for word, rest in found):
        return True
    if not found or _TEMPERATURE.search(cells.name):
        return False
    several = len({MULTIPLIERS[word] for word, _rest in found}) > 1
    return several or bool(cells.str.contains(r"[0-9](?: ?[kKкК]|M)\b").any())


def parse_numbers(cells: pl.Series, cell_format: CellFormat) -> NDArray[np.float64]:
    """NaN where a cell is not a finite number. The result may be read-only."""
    plain = cells
    if cell_format.decimal == ",":
        plain = cells.str.replace_many([",", "."], [".", "?"])
    numbers = plain.cast(pl.Float64, strict=False)
    if numbers.null_count() > cells.null_count():
        rest = (numbers.is_null() & cells.is_not_null()).arg_true()
        numbers = numbers.scatter(rest, _parse_decorated(cells.gather(rest), cell_format))
    values = numbers.to_numpy()
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values


def _parse_decorated(cells: pl.Series, cell_format: CellFormat) -> pl.Series:
    distinct = cells.unique()
    # Most leftovers are a few words for a gap, which need no taking apart.
    if not distinct.str.contains(r"\d").any():
        return pl.Series([None], dtype=pl.Float64).new_from_index(0, len(cells))
    parts = take_apart(distinct)
    factors = {unit: unit_factor(unit, cell_format) for unit in parts["unit"].unique()}
    factor = pl.col("unit").replace_strict(factors, return_dtype=pl.Float64)
    values = parts.select(pl.coalesce(cell_format.decimal, OTHER_MARK[cell_format.decimal]) * factor).to_series()
    return cells.replace_strict(distinct, values, return_dtype=pl.Float64)
