"""Finding the subtotals and grand totals that pivot tables and accounting programs write among the rows.

A row is a total only if the table proves it: by its sums, or by a word that names the group beside it.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.readers.cells.cell_format import CellFormat
from engine.readers.cells.numbers import parse_numbers
from engine.readers.cells.runtime import label_key
from engine.readers.layout import is_value

_WORDS = (
    r"(?:grand |sub[- ]?|общий |промежуточный |under)?(?:total[se]?|totaal|sum|summe|gesamt|(?:gesamt)?ergebnis|"
    r"zwischensumme|sous-total|result|итого?|всего|сумма|razem|suma|toplam)(?: for| по)?"
)
_CJK_WORDS = "合计|合計|总计|総計|小计|小計|汇总|集計|합계|소계|총계"
_WORDED = rf"(?i)^[\W_]*(?:{_WORDS})(?:$|[\s:(])|\s(?:{_WORDS})\W*$|(?:{_CJK_WORDS})$"
_LONG_TABLE = 20_000
_MOST_COLUMNS = 8
_DEEPEST_NESTING = 4
_PROOF_BITS = 20
"""Rows that no word marks are totals only if chance would give their sums once in 2 ** this tables."""

Amounts = NDArray[np.float64]


def find_totals(frame: pl.DataFrame, decimal: str) -> NDArray[np.bool_]:
    """True for each row of totals. `frame` holds text, with neither blank rows nor notes."""
    totals = np.zeros(frame.height, dtype=bool)
    if frame.height < 3:
        return totals
    labels, figures = _labels_and_figures(frame)
    amounts = cache(lambda name: _amounts(frame[name], decimal))
    worded = _worded_rows(labels)
    # An outer total matches only once the inner ones are gone.
    while proven := [
        key
        for key, rows in worded.items()
        if _name_their_groups(labels, key[0], rows)
        or any(_sum_their_groups(amounts(name), rows, totals) for name in figures)
    ]:
        for key in proven:
            totals[worded.pop(key)] = True
    totals[[row for row in range(max(2, frame.height - 4), frame.height) if _closes_the_table(frame, row)]] = True
    rest = np.flatnonzero(~totals)
    suspects = [name for name in figures if len(rest) < _LONG_TABLE or _has_large_end(frame[name], rest, decimal)]
    totals[rest[_totals_by_sums([amounts(name)[rest] for name in suspects], labels[rest[[0, -1]]])]] = True
    return totals


def fill_group_labels(frame: pl.DataFrame, totals: NDArray[np.bool_]) -> pl.DataFrame:
    """A pivot table writes an outer label only once for each group: in its first row, or in the totals above it."""
    opens = np.concatenate([[True], totals[:-1]])
    for cells in frame.get_columns()[:-1]:
        filled = cells.is_not_null().to_numpy()
        if filled[~totals].all() or (filled & ~totals & ~opens).any() or totals.sum() < 2:
            break
        own = cells.set(pl.Series(totals), None) if filled[~totals].any() else cells
        if (spread := own.forward_fill()).filter(~totals).has_nulls():
            break
        frame = frame.with_columns(spread)
    return frame


def _labels_and_figures(frame: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """The first columns that may name a total, and the names of the last that may hold it."""
    outer = dict.fromkeys([*frame.columns[:_MOST_COLUMNS], *frame.columns[-2 * _MOST_COLUMNS :]])
    heads = {name: [cell for cell in frame[name][:20] if cell] for name in outer}
    figures = [name for name, cells in heads.items() if 2 * sum(map(is_value, cells)) > len(cells)]
    labels = [name for at, name in enumerate(frame.columns[:_MOST_COLUMNS]) if at < 2 or name not in figures]
    return pl.DataFrame([frame[name] for name in labels]), figures[-_MOST_COLUMNS:]


def _amounts(cells: pl.Series, decimal: str) -> Amounts:
    """The numbers without their units. A gap adds nothing to a sum."""
    if decimal != "." or cells.cast(pl.Float64, strict=False).null_count() > cells.null_count():
        cells = cells.str.replace_all(r"[\p{L}\p{Sc}%]+\.?", "")
    values = parse_numbers(cells, CellFormat(decimal=decimal))
    return np.where(np.abs(values) < 1e15, values, 0)


def _worded_rows(labels: pl.DataFrame) -> dict[tuple[int, str], list[int]]:
    """Rows with a word such as "Total", by its column and by what the totals of one level share."""
    found = defaultdict(list)
    for column, cells in enumerate(labels):
        if len(cells) > _LONG_TABLE and not any(end.str.contains(_WORDED).any() for end in (cells[:999], cells[-9:])):
            continue
        rows = cells.str.contains(_WORDED).arg_true()
        if 3 * len(rows) > 2 * len(cells):
            continue
        for row, texts in zip(rows, labels[rows].rows(), strict=True):
            if word := re.search(_WORDED, texts[column]):
                alone = not _group_name(texts[column])
                blanks = [text is None for text in texts]
                found[column, f"{word[0].strip().casefold()} {alone} {blanks}"].append(row)
    return dict(found)


def _group_name(text: str) -> str:
    return label_key(re.sub(_WORDED, "", text).strip(" :()-–"))


def _name_their_groups(labels: pl.DataFrame, column: int, rows: list[int]) -> bool:
    """Whether each row is "East total" under rows of "East". Such rows may hold averages or counts as well as sums."""
    if len(rows) < 2:
        return False
    cells = labels.to_series(column)
    above = cells.forward_fill().shift().gather(rows)
    names = [_group_name(text) for text in cells.gather(rows)]
    others = [cell for cell in labels.row(rows[0]) if cell and not is_value(cell)]
    return len(others) == 1 and all(name == label_key(text or "-") for name, text in zip(names, above, strict=True))


def _sum_their_groups(amounts: Amounts, rows: list[int], known: NDArray[np.bool_]) -> bool:
    """Whether most of these rows hold the sum of the rows up to the one before, or else down to the next."""
    places, stated = np.array(rows), amounts[rows]
    counted = np.where(known, 0, amounts)
    counted[places] = 0
    sums, counts = (np.add.reduceat(np.r_[0, each], np.r_[0, places + 1]) for each in (counted, 1 * (counted != 0)))
    step = _step(amounts)
    for side in (slice(None, -1), slice(1, None)):
        # Figures that were rounded after they were summed are a little off.
        slack = np.minimum(_slack(step, counts[side]), np.abs(stated) / 100)
        matches = (np.abs(sums[side] - stated) <= slack) & (stated != 0)
        if 2 * matches.sum() > len(rows) and (matches & (counts[side] > 1)).any():
            return True
    return False


def _closes_the_table(frame: pl.DataFrame, row: int) -> bool:
    """A word such as "Total" that its column holds nowhere else, followed only by numbers."""
    (column, word), *rest = ((index, cell) for index, cell in enumerate(frame.row(row)) if cell)
    if not re.fullmatch(f"(?:{_WORDS}|{_CJK_WORDS}) ?:?", label_key(word)) or not all(is_value(c) for _at, c in rest):
        return False
    return bool((frame.to_series(column) == word).sum() == 1)


def _has_large_end(cells: pl.Series, rows: NDArray[np.intp], decimal: str) -> bool:
    """Spares a long table the search, unless its first or last row could be a sum."""
    some = np.abs(_amounts(cells.gather(np.r_[rows[:200], rows[-1]]), decimal))
    return bool(max(some[0], some[-1]) > 5 * np.median(some))


def _step(amounts: Amounts) -> float:
    """The last decimal place that the amounts use."""
    some = amounts[:1000]
    return next((10.0**-places for places in range(9) if np.array_equal(some, some.round(places))), 1e-9)


def _slack(step: float, counts: NDArray[np.int_]) -> Amounts:
    return step * np.sqrt(counts + 1)


def _totals_by_sums(columns: list[Amounts], end_labels: pl.DataFrame) -> list[int]:
    """The rows that divide the whole table into groups and their sums, if that can hardly be chance."""
    evidence: dict[tuple[int, ...], float] = defaultdict(float)
    for amounts in columns:
        for rows, bits in _divisions(amounts):
            evidence[tuple(sorted(rows))] += bits
    for found, bits in sorted(evidence.items(), key=lambda item: -len(item[0])):
        own, other = end_labels.rows()[:: 1 if found[0] == 0 else -1]
        lacks_label = any(mine is None and theirs for mine, theirs in zip(own, other, strict=True))
        if bits >= (_PROOF_BITS / 2 if lacks_label else _PROOF_BITS):
            return list(found)
    return []


def _divisions(amounts: Amounts) -> Iterator[tuple[list[int], float]]:
    """Totals above their groups or below them, with or without a grand total at the other end; and the evidence."""
    # In a column of flags, no amount is the sum of two others.
    if len(sizes := np.abs(amounts[amounts != 0])) == 0 or sizes.max() < 1.5 * sizes.min():
        return
    step, order = _step(amounts), np.arange(len(amounts))
    for rows in (order, order[::-1]):
        groups = _Groups(amounts[rows], step)
        for depth in range(_DEEPEST_NESTING, 0, -1):
            if found := groups.divide(depth):
                yield rows[found].tolist(), groups.evidence(found)
                break


class _Groups:
    """Reads amounts as totals, each followed by the rows or the inner totals that it sums."""

    def __init__(self, amounts: Amounts, step: float) -> None:
        self._amounts, self._step = amounts, step
        self._ends: dict[int, int | None] = {}
        self._only_rises = bool((amounts >= 0).all())

    def divide(self, depth: int) -> list[int] | None:
        """The places of all totals, if totals nested so deep account for every row."""
        found: list[int] = []
        at, outer, last = 0, list[float](), len(self._amounts) - 1
        while at <= last:
            if at == last and len(outer) > 1 and self._equal(sum(outer), self._amounts[at], len(outer)):
                return [*found, at]
            outer.append(self._amounts[at])
            if (end := self._group(at, depth, found)) is None:
                return None
            at = end
        return found

    def evidence(self, found: list[int]) -> float:
        """In bits: a sum is the less likely to be chance, the more digits it has and the more it exceeds its parts."""
        parts = np.abs(np.delete(self._amounts, found))
        if not parts.any() or np.median(np.abs(self._amounts[found])) < 1.5 * np.median(parts[parts > 0]):
            return 0
        # Amounts that come in round thousands match as easily as small ones.
        grain = np.gcd.reduce(parts.astype(np.int64)) if self._step == 1 else 4 * self._step
        # A sum that recurs, as in the doses 1, 2, 3, 1, 2, 3, counts once.
        sums = {abs(self._amounts[at]) for at in found if (self._ends.get(at) or 0) > at + 2} - {0}
        return sum(max(0, math.log2(total / max(grain, self._step)) + total / parts.max() - 1) for total in sums)

    def _group(self, at: int, depth: int, found: list[int]) -> int | None:
        """Where the group whose total stands `at` ends."""
        found.append(at)
        if depth == 1:
            if at not in self._ends:
                self._ends[at] = self._run_end(at)
            return self._ends[at]
        end: int | None = at + 1
        inner, count = 0.0, 0
        while end is not None and end < len(self._amounts):
            inner, count = inner + self._amounts[end], count + 1
            if self._is_past(inner, at):
                return None
            end = self._group(end, depth - 1, found)
            if self._equal(inner, self._amounts[at], count):
                return end
        return None

    def _run_end(self, at: int) -> int | None:
        for length in (100, 10_000, len(self._amounts)):
            sums = np.cumsum(self._amounts[at + 1 : at + 1 + length])
            near = np.flatnonzero(np.abs(sums - self._amounts[at]) <= abs(self._amounts[at]) / 500)
            matches = near[self._equal(sums[near], self._amounts[at], near + 1)]
            if len(matches) and matches[-1] < length - 1:
                # The closest sum, with the rows of zeros that follow it.
                closest = sums[matches[np.argmin(np.abs(sums[matches] - self._amounts[at]))]]
                same = np.flatnonzero(sums == closest)
                return at + 2 + int(same[same - np.arange(len(same)) == same[0]][-1])
            if len(sums) and self._is_past(sums[-1], at):
                break
        return None

    def _is_past(self, partial_sum: float, at: int) -> bool:
        """Whether no more rows can bring the sum back to the total that stands `at`."""
        return self._only_rises and partial_sum > 1.01 * self._amounts[at]

    def _equal(self, sums: Amounts | float, total: float, counts: NDArray[np.int_] | int) -> NDArray[np.bool_]:
        """Whole amounts must match exactly. Others may have been rounded after they were summed."""
        slack = 0 if self._step == 1 else np.minimum(_slack(self._step, np.asarray(counts)), abs(total) / 1000)
        return np.abs(sums - total) <= slack + 1e-12 * abs(total)
