"""Dates and times in the usual spellings, as days since 1970."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.readers.cells.cell_format import DateOrder
from engine.readers.cells.runtime import CLOCK, parse_day


def parse_dates(cells: pl.Series, order: DateOrder | None) -> NDArray[np.float64]:
    """NaN where a cell is no date. Times with a zone become UTC; a time alone falls on day 0."""
    distinct = cells.drop_nulls().unique()
    if distinct.is_empty():
        return np.full(len(cells), np.nan)
    days, times = _split_clock(distinct)
    written = days.unique()
    numbers = pl.Series([parse_day(text, order) if text else 0.0 for text in written], dtype=pl.Float64)
    values = days.replace_strict(written, numbers) + times
    return cells.replace_strict(distinct, values, default=None, return_dtype=pl.Float64).to_numpy()


def _split_clock(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Each cell's text without its time, and that time in days: 0 if it has none, null if it is impossible."""
    text = cells.str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    if text.str.contains(r"t[0-9]{6}| [0-9]{1,2}\.[0-9]{2}\.[0-9]{2}$").any():
        text = text.str.replace(r"t([0-9]{2})([0-9]{2})([0-9]{2})", "t${1}:${2}:${3}")
        text = text.str.replace(r" ([0-9]{1,2})\.([0-9]{2})\.([0-9]{2})$", " ${1}:${2}:${3}")
    parts = text.str.extract_groups(CLOCK).struct.unnest()
    hour, minute, second, hours, minutes = (
        pl.col(name).cast(pl.Float64).fill_null(0) for name in ("hour", "minute", "second", "hours", "minutes")
    )
    half = pl.col("half")
    hour_of_day = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p").cast(pl.Float64))
    zone = (hours * 60 + minutes) * pl.when(pl.col("east") == "+").then(1).otherwise(-1)
    time = pl.when(hour <= 24).then(((hour_of_day * 60 + minute - zone) * 60 + second) / 86400)
    days = text.str.replace(CLOCK, "")
    return days, parts.select(pl.when(text != "").then(time)).to_series()
