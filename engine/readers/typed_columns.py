"""Typed values, from Parquet, JSON, frames and arrays, as a table's cells.

Whole columns are converted at once and without loss: a number gets the shortest spelling that reads back as it.
What the type says of a column is kept as its declaration, so that nothing has to be guessed from the spelling.
"""

import datetime
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sized
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from engine.readers import limits
from engine.readers.cells.cell_format import Kind
from engine.readers.cells.runtime import cell_text, is_fraction

_GAP_TYPES = ("NoneType", "NAType", "NaTType")
_BETWEEN_ITEMS = ";"
_ROWS_WORTH_THREADS = 50_000
_FIRST_ROWS = 20_000


class TypedColumn(NamedTuple):
    name: str
    cells: pl.Series | None
    """None for binary data, which no cell can show."""
    kind: Kind | None = None
    fractions: bool = False


def typed_columns(columns: Mapping[Any, Iterable[object]]) -> list[TypedColumn]:
    def convert(key: Any, values: Iterable[object]) -> list[TypedColumn]:
        return list(_from_values(str(key), values))

    first = next(iter(columns.values()), ())
    threaded = isinstance(first, Sized) and len(first) >= _ROWS_WORTH_THREADS
    with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
        return list(chain.from_iterable((pool.map if threaded else map)(convert, columns, columns.values())))


def _from_values(name: str, values: Iterable[object]) -> Iterator[TypedColumn]:
    """One column; or one for each field of a struct, or for each place in lists of numbers that have one length."""
    dtype = getattr(values, "dtype", None)
    if isinstance(values, pl.Series):
        yield from _from_series(name, values)
    elif str(dtype) == "category":
        categorical: Any = values
        labels = pl.Series([*map(cell_text, np.asarray(categorical.dtype.categories)), None], dtype=pl.String)
        codes = np.asarray(getattr(categorical, "cat", categorical).codes, dtype=np.int64)
        yield TypedColumn(name, _filled(labels).gather(codes), Kind.CATEGORY)
    elif isinstance(dtype, np.dtype) and dtype.kind in "biufmM" and np.ndim(array := np.asanyarray(values)) == 1:
        yield from _from_series(name, _series_of(array))
    else:
        yield from _from_objects(name, list(values))


def duration_text(span: datetime.timedelta) -> str:
    minutes, microseconds = divmod(abs(span) // datetime.timedelta(microseconds=1), 60_000_000)
    seconds = f"{microseconds / 1e6:09.6f}".rstrip("0").removesuffix(".")
    return f"{'-' * (span.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds}"


def _series_of(array: Any) -> pl.Series:
    plain = np.ma.getdata(array)
    if plain.dtype.kind in "mM":
        plain = plain.astype(f"{plain.dtype.kind}8[us]")
    elif plain.dtype.kind == "f":
        plain = plain.astype(np.float32 if plain.itemsize <= 4 else np.float64, copy=False)
    series = pl.Series(np.ascontiguousarray(plain, plain.dtype.newbyteorder("=")))
    return series.set(pl.Series(array.mask), None) if np.ma.is_masked(array) else series


def _from_series(name: str, values: pl.Series) -> Iterator[TypedColumn]:
    match values.dtype:
        case pl.Struct():
            for field in values.struct.unnest():
                yield from _from_series(f"{name}.{field.name}", field)
        case pl.List() | pl.Array():
            yield from _from_lists(name, values.arr.to_list() if values.dtype == pl.Array else values)
        case pl.Binary():
            try:
                yield TypedColumn(name, _filled(values.cast(pl.String)))
            except pl.exceptions.PolarsError:
                yield TypedColumn(name, None)
        case pl.Categorical() | pl.Enum():
            yield TypedColumn(name, _filled(values.cast(pl.String)), Kind.CATEGORY)
        case pl.Boolean():
            yield TypedColumn(name, pl.Series(["False", "True"]).gather(values.cast(pl.UInt8)))
        case pl.Date() | pl.Datetime():
            yield TypedColumn(name, _date_cells(values), Kind.DATE)
        case dtype:
            if dtype.is_numeric():
                yield _from_numbers(name, values)
            elif dtype in (pl.String, pl.Null):
                yield TypedColumn(name, _filled(values.cast(pl.String)))
            else:
                yield _from_mixed(name, values.to_list())


def _from_numbers(name: str, values: pl.Series) -> TypedColumn:
    if not values.dtype.is_float():
        return TypedColumn(name, values.cast(pl.String), fractions=values.dtype.is_decimal())
    # polars leaves a Float16 as it is when asked for its floor.
    values = (values.cast(pl.Float32) if values.dtype == pl.Float16 else values).fill_nan(None)
    some = values.head(_FIRST_ROWS)
    whole = _count_whole(some)
    if whole == some.count() and _count_whole(values) == values.count():
        return TypedColumn(name, values.cast(pl.Int64).cast(pl.String), fractions=True)
    cells = values.cast(pl.String)
    # Grades such as 1, 1.5, 2 may become class names. A mass of measurements is not worth another pass.
    return TypedColumn(name, cells.str.strip_suffix(".0") if 1000 * whole > len(some) else cells, Kind.NUMBER, True)


def _count_whole(values: pl.Series) -> int:
    # Beyond this size a float has no fraction to show, and may not fit an integer.
    exact = 2 ** (24 if values.dtype == pl.Float32 else 53)
    return int(((values == values.floor()) & (values.abs() <= exact)).sum())


def _date_cells(values: pl.Series) -> pl.Series:
    if isinstance(values.dtype, pl.Datetime) and values.dtype.time_zone:
        return values.dt.to_string("%F %T%.f%:z")
    if values.dtype == pl.Date:
        return values.cast(pl.String)
    return values.dt.to_string("%F %T%.f").str.strip_suffix(" 00:00:00")


def _from_lists(name: str, values: pl.Series) -> Iterator[TypedColumn]:
    assert isinstance(values.dtype, pl.List)
    inner, lengths = values.dtype.inner, values.list.len().drop_nulls().unique()
    if inner.is_numeric() and len(lengths) == 1 and lengths[0]:
        limits.check_shape(len(values), lengths[0])
        for place in range(lengths[0]):
            yield _from_numbers(f"{name}.{place + 1}", values.list.get(place))
    elif inner.is_nested() or inner == pl.Binary or inner.is_temporal():
        yield _from_mixed(name, values.to_list())
    else:
        # As the ticked boxes of a form are written.
        yield TypedColumn(name, _filled(values.cast(pl.List(pl.String)).list.join(_BETWEEN_ITEMS)))


def _from_objects(name: str, values: list[object]) -> Iterator[TypedColumn]:
    types = set(map(type, values))
    if gaps := {kind for kind in types if kind.__name__ in _GAP_TYPES}:
        types -= gaps
        values = values if gaps == {type(None)} else [None if type(value) in gaps else value for value in values]
    if types == {list}:
        items = {type(item) for value in values if isinstance(value, list) for item in value} - {type(None)}
        inner = pl.String if items <= {str} else pl.Float64 if items <= {int, float} else None
        dtype: Any = inner and pl.List(pl.Int64 if items == {int} else inner)
    else:
        dtype = (
            pl.String if types <= {str} else pl.Float64 if types == {float} else pl.Int64 if types == {int} else None
        )
    try:
        series = None if dtype is None else pl.Series(values, dtype=dtype)
    except (OverflowError, TypeError, UnicodeError, pl.exceptions.PolarsError):
        series = None
    yield from [_from_mixed(name, values)] if series is None else _from_series(name, series)


def _from_mixed(name: str, values: list[object]) -> TypedColumn:
    # Half of a surrogate pair, which JSON can hold, is no text to polars.
    texts = [_text(value).encode(errors="replace").decode() or None for value in values]
    return TypedColumn(name, pl.Series(texts, dtype=pl.String), fractions=any(map(is_fraction, values)))


def _text(value: object) -> str:
    if isinstance(value, datetime.timedelta):
        return duration_text(value)
    return json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, list | dict) else cell_text(value)


def _filled(cells: pl.Series) -> pl.Series:
    cells = cells.str.strip_chars()
    return cells.set(empty, None) if (empty := cells == "").any() else cells
