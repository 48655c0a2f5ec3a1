"""Numbers as people write them: either decimal mark, digit grouping, signs of all sorts, currency and units."""

from collections import Counter
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.readers.cells.cell_format import CellFormat
from engine.readers.cells.runtime import CURRENCY, NUMBER, OTHER_MARK, written_with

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


def shared_unit(parts: pl.DataFrame) -> str:
    """The unit on at least half of the numbers. A rarer one, as in 12k, may change the meaning."""
    units = parts["unit"].filter(parts["."].is_not_null() | parts[","].is_not_null())
    commonest = Counter(unit for unit in units if unit).most_common(1)
    return commonest[0][0] if commonest and 2 * commonest[0][1] >= len(units) else ""


def parse_numbers(cells: pl.Series, spelling: CellFormat) -> NDArray[np.float64]:
    """NaN where a cell is not a finite number. The result may be read-only."""
    plain = cells
    if spelling.decimal == ",":
        plain = cells.str.replace_many([",", "."], [".", "?"])
    numbers = plain.cast(pl.Float64, strict=False)
    if numbers.null_count() > cells.null_count():
        rest = (numbers.is_null() & cells.is_not_null()).arg_true()
        numbers = numbers.scatter(rest, _parse_decorated(cells.gather(rest), spelling))
    values = numbers.to_numpy()
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values


def _parse_decorated(cells: pl.Series, spelling: CellFormat) -> pl.Series:
    distinct = cells.unique()
    # Most leftovers are a few words for a gap, which need no taking apart.
    if not distinct.str.contains(r"\d").any():
        return pl.Series([None], dtype=pl.Float64).new_from_index(0, len(cells))
    unit = pl.col("unit")
    fits = unit.is_in(["", spelling.unit]) if spelling.unit else unit.str.contains(f"^{CURRENCY}?$")
    value = pl.coalesce(spelling.decimal, OTHER_MARK[spelling.decimal])
    percent = (unit == "%") & bool(spelling.percent)
    values = (
        take_apart(distinct).select(pl.when(fits).then(value).when(percent).then(value * spelling.percent)).to_series()
    )
    return cells.replace_strict(distinct, values, return_dtype=pl.Float64)
