"""Deciding whether a column holds numbers or dates, and how it spells them."""

import dataclasses
import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import replace

from engine.data.table import Table
from engine.readers.cells.cell_format import CellFormat, Kind
from engine.readers.cells.durations import duration_pattern
from engine.readers.cells.labels import choice_separator
from engine.readers.cells.numbers import decimal_marks, has_multipliers, shared_unit, take_apart
from engine.readers.cells.runtime import NUMBER_GAP_WORDS, OTHER_MARK, is_slip, label_key, take_number_apart
from engine.readers.cells.saved import with_date_order
from engine.readers.cells.values import SAMPLE, Numbers, missing_keys, read_numbers, sample

FEW_VALUES = 10
_CELLS_FOR_MARKS = 5000
_ALIKE_DIGITS = str.maketrans("23456789", "1" * 8)
_DATE_NAME = re.compile(r"date|datum|fecha|дата|when|\bday\b", re.IGNORECASE)
_TIME_NAME = re.compile(
    rf"{_DATE_NAME.pattern}|(?<!life)time|stamp|epoch|unix|created|\bts\b|_(?:at|ts)$|zeit|время", re.IGNORECASE
)
_DATE_SHAPE = r"\d[-/.:年] ?\d+[-/.:月]|\d:\d\d|\d{4}[-/]\d|\d/\d{4}|\d{8}[tT]|\p{L}{3}.*\d\d"
_SERIAL_DAYS = (20_000, 60_000)  # 1954 to 2064, as spreadsheets count


class Reading(NamedTuple):
    kind: Kind
    cell_format: CellFormat
    numbers: Numbers


def base_format(table: Table) -> CellFormat:
    decimal = table.given.decimal or table.marks[:1] or "."
    return CellFormat(decimal=decimal, missing=missing_keys(table))


def file_marks(cells: pl.DataFrame) -> str:
    """The decimal marks that the first rows show beyond doubt, commonest first. The ticks 1,3 show none."""
    marks = _shown_marks(cells)
    ticked = [column.name for column in cells if choice_separator(column)] if "," in marks else []
    return _shown_marks(cells.drop(ticked)) if ticked else marks


def _shown_marks(cells: pl.DataFrame) -> str:
    head = cells.head(max(3, _CELLS_FOR_MARKS // max(1, cells.width)))
    marked = {cell for row in head.rows() for cell in row if cell and len(cell) < 30 and ("." in cell or "," in cell)}
    # Only zeros tell more than other digits do, so few of the cells differ once those are all alike.
    votes = Counter({".": 0, ",": 0})
    for shape, count in Counter(cell.translate(_ALIKE_DIGITS) for cell in marked).items():
        if len(fitting := take_number_apart(shape)[0]) == 1:
            votes[next(iter(fitting))] += count
    return "".join(mark for mark, count in votes.most_common() if count)


def guess_values(cells: pl.Series, table: Table) -> Reading | None:
    """The column as numbers or dates, or None if it holds neither."""
    some = sample(cells)
    plain = not some.cast(pl.Float64, strict=False).has_nulls()
    if not plain:
        words = [text for text in some.filter(~some.str.contains(r"\d")).unique() if not _is_gap(text, table)]
        if len(words) > FEW_VALUES and 2 * some.is_in(words).sum() > len(some):
            return None
        if not some.str.contains(r"\d").any() and words:
            return None
        if duration_pattern(some, known=False):
            reading = read_as(cells, Kind.NUMBER, table)
            return reading if _mostly_readable(cells, reading.numbers) else None
    if plain or _may_be_numbers(cells, some, table):
        reading = _read_plainly(cells, table)
        if _mostly_readable(cells, reading.numbers):
            return _as_dates(cells, reading, table) or reading
    if 2 * some.str.contains(_DATE_SHAPE).sum() >= some.str.contains(r"\d").sum() > 0:
        trial = some.head(100)
        if not np.isnan(read_as(trial, Kind.DATE, table).numbers.values).all():
            reading = read_as(cells, Kind.DATE, table)
            return reading if _mostly_readable(cells, reading.numbers) else None
    return None


def read_as(cells: pl.Series, kind: Kind, table: Table) -> Reading:
    """Work out the spelling of a column that is known to hold numbers, or dates, and read it."""
    cell_format = base_format(table)
    if kind is Kind.DATE:
        cell_format = with_date_order(cells, cell_format, table)
        numbers = read_numbers(cells, kind, cell_format)
        return Reading(kind, replace(cell_format, clock=bool((numbers.values % 1 > 0).any())), numbers)
    if pattern := duration_pattern(sample(cells), known=True):
        cell_format = replace(cell_format, duration=pattern)
        return Reading(kind, cell_format, read_numbers(cells, kind, cell_format))
    return _read_plainly(cells, table)


def _read_plainly(cells: pl.Series, table: Table) -> Reading:
    cell_format = _spell_numbers(cells, base_format(table), table)
    return Reading(Kind.NUMBER, cell_format, read_numbers(cells, Kind.NUMBER, cell_format))


def _spell_numbers(cells: pl.Series, cell_format: CellFormat, table: Table) -> CellFormat:
    if cells.name in table.fractions:
        cell_format = replace(cell_format, decimal=".")
    some = sample(cells)
    semicolons = table.options.separator == ";"
    expects_point = cell_format.decimal == "." and (bool(table.marks) or not semicolons)
    if not some.str.contains(r"[0-9][^0-9.eE]|[^0-9.eE+-].*[0-9]|\..*\." if expects_point else r"[^0-9-]").any():
        return cell_format
    parts = take_apart(some)
    scaled = has_multipliers(some, parts)
    cell_format = replace(cell_format, unit=shared_unit(parts, scaled), scaled=scaled)
    if table.given.decimal:
        return cell_format
    if marks := "".join(mark for mark in decimal_marks(parts) if not _is_typo(some, parts, mark)):
        return replace(cell_format, decimal=marks[0], mixed=len(marks) > 1)
    if slips := decimal_marks(parts):
        # The typos are among the cells that the file's marks came from.
        table = dataclasses.replace(table, marks=table.marks.replace(slips[0], ""))
        cell_format = replace(cell_format, decimal=table.marks[:1] or ".")
    if len(table.marks) == 1 or cells.name in table.fractions or not parts["two_ways"].any():
        return cell_format
    if semicolons and not table.marks:
        # Semicolons come from lands of the decimal comma, so a comma there does not group digits.
        cell_format = replace(cell_format, decimal="," if some.str.contains(",", literal=True).any() else ".")
    return replace(cell_format, doubtful=True)


def _is_typo(cells: pl.Series, parts: pl.DataFrame, mark: str) -> bool:
    """One 4,50 among hundreds such as 4,500 proves no decimal comma, while 0,450 or 1.234,5 does."""
    proofs = cells.filter(parts[mark].is_not_null() & parts[OTHER_MARK[mark]].is_null())
    beyond_slips = proofs.str.contains(r"[.,' ][0-9]+[.,]|[.,][0-9]{3}(?:[^0-9]|$)").any()
    return not beyond_slips and is_slip(len(proofs), len(proofs) + int(parts["two_ways"].sum()))


def _may_be_numbers(cells: pl.Series, some: pl.Series, table: Table) -> bool:
    """Spares a long column of dates or codes the slow attempt to read each as a number."""
    if not some.str.contains(r"^\P{L}*\d|\p{Sc}|^\p{L}{2,3}\.? ?\d").any():
        return False
    if len(cells) <= SAMPLE:
        return True
    return 2 * some.filter(_read_plainly(some, table).numbers.unreadable).n_unique() < len(some)


def _mostly_readable(cells: pl.Series, numbers: Numbers) -> bool:
    """A few stray words do not make text, but a common one among a few numbers, as in 0, 1, 2, 3+, is a label."""
    strays = np.count_nonzero(numbers.unreadable)
    if not strays:
        return not np.isnan(numbers.values).all()
    values = numbers.values[~np.isnan(numbers.values)]
    share = strays / (strays + len(values))
    if len(np.unique(values)) <= FEW_VALUES:
        return bool(share <= 0.02 or (strays <= 2 and len(values) >= 3 * strays))
    return bool(share <= 0.1 or cells.filter(numbers.unreadable).n_unique() <= 3 or (strays <= 5 and share <= 0.25))


def _as_dates(cells: pl.Series, reading: Reading, table: Table) -> Reading | None:
    """Dates in the guise of numbers: 20240131, or, under a name that says so, a spreadsheet's days or Unix time."""
    low, high = np.fmin.reduce(reading.numbers.values), np.fmax.reduce(reading.numbers.values)
    compact = low >= 1900_01_01 and high <= 2100_12_31
    serial = _SERIAL_DAYS[0] < low <= high < _SERIAL_DAYS[1] and _DATE_NAME.search(cells.name)
    if not (compact or serial or (are_unix_times(low, high) and _TIME_NAME.search(cells.name))):
        return None
    dates = read_as(cells, Kind.DATE, table)
    return dates if np.array_equal(dates.numbers.unreadable, reading.numbers.unreadable) else None


def are_unix_times(low: float, high: float) -> bool:
    """Whether these could be seconds or milliseconds since 1970, from 1980 to 2036."""
    return any(3.2e8 * unit <= low <= high <= 2.1e9 * unit for unit in (1, 1000))


def _is_gap(text: str, table: Table) -> bool:
    return label_key(text) in NUMBER_GAP_WORDS or label_key(text) in missing_keys(table)
