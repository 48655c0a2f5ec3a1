"""What each column of a table holds: its kind, its cell format and a summary of its values."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import cast

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.data.codes import are_codes
from engine.data.free_text import is_free_text, words_in_a_cell
from engine.data.table import Table, list_some
from engine.language import _, ngettext, quoted
from engine.progress import ProgressCallback, ignore
from engine.readers.cells.cell_format import CellFormat, Kind
from engine.readers.cells.inference import Reading, are_unix_times, base_format, guess_values, read_as
from engine.readers.cells.labels import choice_separator, count_choices, likeliest_separator, spell_labels
from engine.readers.cells.runtime import GAP_WORDS, NUMBER_GAP_WORDS, label_key
from engine.readers.cells.values import SAMPLE, doubt_notice, read_labels, read_numbers, sample

FEWEST_PEOPLE = 20
"""A column with no more values than this lists kinds, as `phone` with yes and no does, rather than people."""

ROW_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|guid|ид)$|^id[\W_]|^(?:index|idx|row|row.?(?:num|number|no|names?)|no\.?|nr\.?|#|№.*"
    r"|номер|unnamed: 0|s\.? ?no\.?|serial.?(?:no\.?|number)|(?:customer|user|client|patient|order|row)id)$"
    r"|^(?:order|invoice|ticket|transaction|case|policy|record)[\W_]*(?:no\.?|nr\.?|num|number|#)$"
    r"|^номер (?:заказа|договора|заявки|сч[её]та)$)|[a-z]I[dD]$"
)
_PERSON = r"(?:customer|cust|client|user|patient|employee|member|student|account|person|passenger|subject)"
_PERSON_NAME = re.compile(
    rf"{_PERSON}[\W_]*(?:id|no\.?|nr\.?|num|number|code|key|#|name)|(?:{_PERSON}[\W_]*)?"
    r"(?:(?:tele)?phone(?:[\W_]*(?:no\.?|number))?|ssn|passport|iban|login|surname|(?:first|last|full)[\W_]*name)"
    r"|(?:id|ид|код|номер)[\W_]*(?:клиента|пациента|сотрудника|пользователя)|фио|фамилия|телефон|паспорт|снилс|инн",
    re.IGNORECASE,
)
_BARE_PERSON = re.compile(rf"{_PERSON}|клиент|пациент|сотрудник", re.IGNORECASE)
_SERIAL_NAME = re.compile(
    r"(?:^|[\W_])(?:no|nr|num|number|code|key|ref|reference|serial|account|acct|card|mobile|tel|isbn|ean|код|сч[её]т)$"
    r"|nummer|número|numéro|номер",
    re.IGNORECASE,
)
_EMAIL = r"^\s*[^@\s]+@[^@\s]+\.\w+\s*$"

BARS = 16
MOST_LABELS = 50_000
"""Past this many different cells, they are counted as written, without merging letter case."""
_ROWS_WORTH_THREADS = 50_000
_SORTED_VALUES = 25_000
_GAP_CODE = re.compile(r"-(?:99+|[1-9]00+)|999+")


def names_rows(name: str) -> bool:
    return bool(ROW_NAME.search(name))


def is_saved_index(name: str, table: Table) -> bool:
    """pandas and R write their row labels in a first column without a name."""
    return table.has_header and name == "1" == table.names[0] and "2" not in table.names


def names_people(cells: pl.Series, distinct: int, are_numbers: bool) -> bool:
    """Such a column stays out even if its values repeat, or the model and its exports would list them."""
    if distinct > FEWEST_PEOPLE and _PERSON_NAME.fullmatch(cells.name):
        return True
    if are_numbers:
        return False
    if distinct > FEWEST_PEOPLE and _BARE_PERSON.fullmatch(cells.name):
        return True
    some = sample(cells)
    return 2 * some.str.contains(_EMAIL).sum() > len(some)


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    cell_format: CellFormat
    missing: int
    """Cells that give no value, unreadable ones included."""
    distinct: int
    """Exact, except that more than `MOST_LABELS` fractions are estimated."""
    reads_as: Kind = Kind.CATEGORY
    """NUMBER, DATE or CATEGORY: how to read the cells if the column is used, even as a constant or an identifier."""
    mean: float | None = None
    """Set whenever the cells read as numbers, whatever the kind."""
    low: float | None = None
    high: float | None = None
    whole: bool = False
    """Whether every value is a whole number."""
    histogram: tuple[int, ...] = ()
    """Counts in equal steps from `low` to `high`, from a sample if the column is long; or else of `labels`."""
    labels: tuple[str, ...] = ()
    """The commonest labels, commonest first."""
    gap_words: tuple[str, ...] = ()
    """The label keys of the words that stand for gaps among this column's numbers."""
    notices: tuple[str, ...] = ()


def profile_columns(
    table: Table, kinds: Mapping[str, Kind] | None = None, report: ProgressCallback = ignore
) -> tuple[Column, ...]:
    """A profile of each column, in file order. `kinds` overrides the guesses, by name."""
    chosen = kinds or {}
    every = table.cells.get_columns()

    def profile(cells: pl.Series) -> Column:
        return profile_column(cells, table, chosen.get(cells.name))

    columns: list[Column] = []
    pool = ThreadPoolExecutor(min(4, os.cpu_count() or 1))
    try:
        for column in pool.map(profile, every) if table.rows >= _ROWS_WORTH_THREADS else map(profile, every):
            columns.append(column)
            report(len(columns) / len(every))
    finally:
        pool.shutdown(cancel_futures=True)
    file_words = {word for column in columns for word in column.gap_words} - GAP_WORDS
    return tuple(
        _with_gap_words(column, cells, file_words, chosen.get(column.name))
        for column, cells in zip(columns, every, strict=True)
    )


def profile_column(cells: pl.Series, table: Table, kind: Kind | None = None) -> Column:
    if kind in (Kind.PICTURE, Kind.SOUND):
        return Column(cells.name, kind, CellFormat(), cells.null_count(), cells.drop_nulls().n_unique())
    declared = table.declaration(cells.name).kind if cells.null_count() < len(cells) else None
    separator = choice_separator(cells) if (kind or declared) in (None, Kind.CHOICES) else ""
    if separator or kind is Kind.CHOICES:
        cell_format = msgspec.structs.replace(base_format(table), separator=separator or likeliest_separator(cells))
        return _profile_choices(cells, cell_format)
    if (known := kind or declared) in (Kind.NUMBER, Kind.DATE):
        reading: Reading | None = read_as(cells, known, table)
    else:
        reading = None if declared is Kind.CATEGORY else guess_values(cells, table)
    if reading is None:
        return _profile_labels(cells, base_format(table), kind)
    column = _profile_values(cells, reading, table)
    if kind is None and f"{column.low}".startswith("-99") and column.low in _gap_codes(column, reading):
        reading, column = _without_lowest(cells, reading, column, table)
    if reading.kind is Kind.DATE and not sample(cells).cast(pl.Float64, strict=False).has_nulls():
        column = replace(column, mean=cast(float | None, cells.cast(pl.Float64, strict=False).mean()))
    if kind is Kind.CATEGORY or (
        known is None and column.kind is Kind.NUMBER and _are_codes(cells, column, reading, table)
    ):
        words = tuple(dict.fromkeys((*reading.cell_format.missing, *column.gap_words)))
        labels = _profile_labels(cells, msgspec.structs.replace(reading.cell_format, missing=words), kind)
        return replace(labels, mean=column.mean)
    return replace(column, kind=kind) if kind else column


def _profile_values(cells: pl.Series, reading: Reading, table: Table) -> Column:
    values, unreadable = reading.numbers
    absent = np.isnan(values)
    missing = int(np.count_nonzero(absent))
    filled = values[~absent] if missing else values
    notices = [doubt_notice(cells.name, reading.kind, reading.cell_format), _stray_notice(cells, reading, table)]
    column = Column(cells.name, reading.kind, reading.cell_format, missing, 0, reading.kind)
    column = replace(column, notices=tuple(filter(None, notices)))
    if missing > cells.null_count():
        words = {label_key(text) for text in cells.filter(absent & ~unreadable).drop_nulls().unique()}
        column = replace(column, gap_words=tuple(sorted(words & NUMBER_GAP_WORDS)))
    if not len(filled):
        return column
    column = _with_summary(column, filled)
    if _is_constant(column, len(values)):
        return replace(column, kind=Kind.CONSTANT)
    if _numbers_identify(cells, column, table):
        return replace(column, kind=Kind.IDENTIFIER)
    return replace(column, notices=(*column.notices, *_gap_code_notices(column, reading)))


def _with_summary(column: Column, filled: NDArray[np.float64]) -> Column:
    low, high = float(filled.min()), float(filled.max())
    step = 1 + len(filled) // _SORTED_VALUES
    some = np.sort(filled[::step])
    whole = all(np.array_equal(values, np.rint(values)) for values in (some, filled))
    bars = int(min(BARS, high - low + 1)) if whole else BARS
    shares = np.arange(1, bars) / bars
    counts = np.diff([0, *np.searchsorted(some, low * (1 - shares) + high * shares), len(some)])
    distinct = (
        1 + int(np.count_nonzero(some[1:] != some[:-1])) if step == 1 else _count_distinct(filled, whole, low, high)
    )
    with np.errstate(over="ignore", invalid="ignore"):
        mean = float(np.clip(np.nan_to_num(filled.mean()), low, high)) if column.kind is Kind.NUMBER else None
    histogram = tuple((counts * step).tolist())
    return replace(column, distinct=distinct, mean=mean, low=low, high=high, whole=whole, histogram=histogram)


def _count_distinct(values: NDArray[np.float64], whole: bool, low: float, high: float) -> int:
    """Whole numbers may be identifiers, which takes an exact count. For a mass of fractions an estimate will do."""
    if whole and high - low < len(values):
        seen = np.zeros(int(high - low) + 1, dtype=bool)
        seen[(values - low).astype(np.intp)] = True
        return int(np.count_nonzero(seen))
    series = pl.Series(values)
    estimate = 0 if whole else cast(int, series.approx_n_unique())
    return min(estimate, len(values)) if estimate > MOST_LABELS else series.n_unique()


def _stray_notice(cells: pl.Series, reading: Reading, table: Table) -> str | None:
    rows = np.flatnonzero(reading.numbers.unreadable)
    if not len(rows):
        return None
    message = ngettext(
        "{count} cell in {name} cannot be read and counts as a gap: {cells} ({place}).",
        "{count} cells in {name} cannot be read and count as gaps: {cells} ({place}).",
        len(rows),
    )
    examples = [quoted(text[:30]) for text in cells.gather(rows[:1000]).unique(maintain_order=True).head(3)]
    return message.format(count=len(rows), name=cells.name, cells=list_some(examples), place=table.place(rows))


def _gap_codes(column: Column, reading: Reading) -> list[float]:
    """Surveys and instruments write a gap as a number such as -999, well clear of the true values."""
    codes, values = [], reading.numbers.values
    for code in (column.low, column.high) if column.kind is Kind.NUMBER else ():
        if code is None or not _GAP_CODE.fullmatch(f"{code:.15g}"):
            continue
        rest = values[(values != code) & ~np.isnan(values)]
        if not 1 < len(rest) < len(values) - column.missing - 1 or rest.min() == rest.max():
            continue
        if np.abs(rest - code).min() > np.ptp(rest) or code < 0 <= rest.min():
            codes.append(code)
    return codes


def _gap_code_notices(column: Column, reading: Reading) -> list[str]:
    """A code such as 99999 or -200 may also be a cap or a true value, so only the user can tell."""
    message = _(
        "{name} holds {code:.0f}, far from its other values. "
        "If that stands for a gap, say so under Reading or with --missing."
    )
    return [message.format(name=column.name, code=code) for code in _gap_codes(column, reading)]


def _without_lowest(cells: pl.Series, reading: Reading, column: Column, table: Table) -> tuple[Reading, Column]:
    code = f"{column.low:.0f}"
    cell_format = msgspec.structs.replace(reading.cell_format, missing=(*reading.cell_format.missing, code))
    reading = Reading(reading.kind, cell_format, read_numbers(cells, reading.kind, cell_format))
    column = _profile_values(cells, reading, table)
    message = _("{code} in {name} was taken for a gap. If it is a true value, set the column's kind to Number.")
    return reading, replace(column, notices=(*column.notices, message.format(code=code, name=column.name)))


def _is_constant(column: Column, rows: int) -> bool:
    """One value and gaps is not constant: a tick or a blank tells two groups apart."""
    return column.distinct == 1 and (not column.missing or rows - column.missing == 1)


def _numbers_identify(cells: pl.Series, column: Column, table: Table) -> bool:
    if column.kind is not Kind.NUMBER or not column.whole or column.low is None or column.high is None:
        return False
    filled = len(cells) - column.missing
    if column.low < 0 or _are_measured(column.cell_format):
        return False
    if names_people(cells, column.distinct, are_numbers=True):
        return True
    if names_rows(column.name) or is_saved_index(column.name, table):
        return column.distinct == filled or column.distinct > max(20, filled / 2)
    if column.distinct < filled or filled < 20:
        return False
    counts_rows = column.high - column.low + 1 == filled and (column.low <= 1 or filled > 300)
    return counts_rows or _are_serial_numbers(column.name, column.low, column.high)


def _are_serial_numbers(name: str, low: float, high: float) -> bool:
    """Long numbers of one length that are named like serial numbers, are longer than amounts get, or begin alike."""
    if low < 1e8 or len(f"{low:.0f}") != len(f"{high:.0f}"):
        return False
    if _SERIAL_NAME.search(name):
        return True
    return not (are_unix_times(low, high) and low >= 1e9) and (low >= 1e10 or high - low < low / 100)


def _are_codes(cells: pl.Series, column: Column, reading: Reading, table: Table) -> bool:
    is_bare = column.whole and not _are_measured(column.cell_format)
    return is_bare and are_codes(cells, reading.numbers.values, column.distinct, table)


def _are_measured(cell_format: CellFormat) -> bool:
    return bool(cell_format.unit or cell_format.duration or cell_format.scaled)


def _profile_labels(cells: pl.Series, cell_format: CellFormat, kind: Kind | None) -> Column:
    written = cells.drop_nulls().n_unique() if len(cells) > MOST_LABELS and _look_unique(cells) else 0
    if written > MOST_LABELS:
        column = Column(cells.name, Kind.CATEGORY, cell_format, cells.null_count(), written)
    else:
        cell_format = spell_labels(cells, cell_format)
        labels = read_labels(cells, cell_format)
        commonest = np.argsort(-np.array(labels.counts), kind="stable")[:BARS]
        column = Column(cells.name, Kind.CATEGORY, cell_format, len(cells) - sum(labels.counts), len(labels.names))
        histogram = tuple(labels.counts[index] for index in commonest)
        column = replace(column, histogram=histogram, labels=tuple(labels.names[index] for index in commonest))
    return replace(column, kind=kind or _kind_of_labels(cells, column))


def _profile_choices(cells: pl.Series, cell_format: CellFormat) -> Column:
    """`distinct` counts whole answers, which are the classes if this is the target. The histogram is of choices."""
    names, counts = count_choices(sample(cells), cell_format)
    commonest = np.argsort(-counts, kind="stable")[:BARS]
    counts = counts * max(1, cells.count() // SAMPLE)
    column = _profile_labels(cells, cell_format, Kind.CHOICES)
    return replace(column, histogram=tuple(counts[commonest].tolist()), labels=tuple(names[i] for i in commonest))


def _look_unique(cells: pl.Series) -> bool:
    some = sample(cells)
    return 2 * some.n_unique() > len(some)


def _kind_of_labels(cells: pl.Series, column: Column) -> Kind:
    filled = len(cells) - column.missing
    if not filled:
        return Kind.EMPTY
    if _is_constant(column, len(cells)):
        return Kind.CONSTANT
    if names_people(cells, column.distinct, are_numbers=False):
        return Kind.IDENTIFIER
    named_so = names_rows(column.name)
    all_differ = column.distinct >= 0.9 * filled and (filled >= 12 or named_so)
    mostly_differ = column.distinct > max(50, filled / 2)
    if not (all_differ or column.distinct > 50):
        return Kind.CATEGORY
    words = words_in_a_cell(cells)
    if all_differ or mostly_differ:
        return Kind.TEXT if is_free_text(cells, words) and not named_so else Kind.IDENTIFIER
    return Kind.TEXT if words >= 8 and is_free_text(cells, words) else Kind.CATEGORY


def _with_gap_words(column: Column, cells: pl.Series, words: set[str], kind: Kind | None) -> Column:
    """A word such as NA is a gap among labels only if the file writes its missing numbers so too."""
    if not words or column.reads_as is not Kind.CATEGORY or column.kind in (Kind.PICTURE, Kind.SOUND, Kind.CHOICES):
        return column
    # Words that people choose as answers stay labels, as does NA among codes such as EU and AS.
    machine_words = words & {"na", "none", "n.a", "nil", "undefined", "-", "--", "—", ".", ".."}
    if sum(len(label) == 2 and label.isupper() for label in column.labels) > max(1, len(column.labels) / 2):
        machine_words.discard("na")
    if not machine_words or column.distinct > MOST_LABELS:
        return column
    missing = tuple(sorted(machine_words.union(column.cell_format.missing)))
    again = _profile_labels(cells, msgspec.structs.replace(column.cell_format, missing=missing), kind)
    return replace(again, mean=column.mean)
