"""Columns of durations, such as 2h 50m, 26:30 or PT1H: telling them from times of day, and finding their pattern."""

import re
from collections import Counter

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.readers.cells.cell_format import CellFormat
from engine.readers.cells.runtime import SECONDS, duration_units, is_slip, read_duration, take_duration_apart

_SHAPE = r"^\s*[-−]?(?:[0-9][0-9.,]* ?\p{L}|[0-9]+:[0-9]{2}|PT?[0-9])"
_IN_MINUTES = r"\b(?:lap|pace|song|track|split|mm?:ss|круг|круга|темп)\b"
_DURATION_NAME = rf"durat|duraci|durée|dauer|elapsed|length|runtime|spent|worked|delay|длительн|продолжит|{_IN_MINUTES}"


def duration_pattern(some: pl.Series, known: bool) -> str:
    """The pattern of a column, from a sample, or nothing if it holds no durations.

    Cells that could all be times of day count if the name says so, or the column is `known` to hold amounts.
    """
    numeric = some.filter(some.str.contains("[0-9]"))
    shaped = numeric.filter(numeric.str.contains(_SHAPE))
    if 2 * len(shaped) <= len(numeric) or not any(map(take_duration_apart, shaped.head(20))):
        return ""
    texts, name = shaped.to_list(), some.name.lower().replace("_", " ")
    places = max((len(digits) for text in texts for digits in re.findall(r"[.,]([0-9]+)\D*$", text)), default=0)
    colons = Counter(text.count(":") for text in texts if re.fullmatch(r"[-0-9:.,]+", text))
    # Beside 1:02:03, 59:30 is minutes and seconds.
    mixed = min(colons[1], colons[2]) > 0 and not is_slip(colons[1], len(texts))
    hours_optional = mixed and not all(text.endswith(":00") for text in texts if text.count(":") == 2)
    pair = "ms" if hours_optional or places or re.search(_IN_MINUTES, name) else "hm"
    pair = "yo" if shaped.str.contains(r"(?i)[0-9] ?(?:y|yrs?|years?|г|года?|лет)\b").any() else pair
    found = [each for text in texts if (each := take_duration_apart(text, pair))]
    patterns = Counter(pattern for _seconds, pattern in found)
    if 2 * len(found) <= len(numeric):
        return ""
    if any(not re.fullmatch("%.(?::%.)+", each) for each in patterns):
        # One unit throughout, as in 45 min, is a plain number with its unit.
        if len({re.sub(r"[ .]", "", each).lower() for each in patterns}) == 1 and re.fullmatch("%[^%]*", max(patterns)):
            return ""
    elif not (known or re.search(_DURATION_NAME, name) or _beyond_the_clock(texts) or (places and colons[1])):
        return ""
    pattern = "[%h:]%M:%S" if hours_optional else _fullest(patterns)
    if pattern.lower() == "%h:%m:%s" and not any(seconds % 60 for seconds, _pattern in found):
        pattern = pattern.removesuffix(":%S")
    if any(seconds % SECONDS[duration_units(pattern)[-1]] for seconds, _pattern in found):
        mark = "," if any(re.search("[0-9],[0-9]", text) for text in texts) else "."
        pattern = re.sub("(%.)([^%]*)$", rf"\g<1>{mark}{'0' * min(places or 1, 3)}\2", pattern)
    return pattern


def parse_durations(cells: pl.Series, cell_format: CellFormat) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Each cell's count of the pattern's last unit, NaN if it has none; and whether the cell fits the pattern."""
    distinct = cells.drop_nulls().unique()
    read = np.array([*(read_duration(text, cell_format) for text in distinct), (None, True)], np.float64)
    values, fits = read[cells.cast(pl.Enum(distinct)).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()].T
    return np.where(np.isinf(values), np.nan, values), fits > 0


def _beyond_the_clock(texts: list[str]) -> bool:
    proofs = sum(bool(re.match(r"-[0-9]|0*(?:2[5-9]|[3-9][0-9]|[1-9][0-9]{2,}):", text)) for text in texts)
    return proofs > 0 and not is_slip(proofs, len(texts))


def _fullest(patterns: Counter[str]) -> str:
    """The commonest pattern of those with the most units. If each has one, as 45 min and 2 h do, the smallest unit."""

    def rank(pattern: str) -> tuple[int, int, bool, int]:
        units = duration_units(pattern)
        padded = bool(re.search("(?<!:)%[HM]", pattern))
        return len(units), -SECONDS[units[-1]], padded, patterns[pattern]

    return max(patterns, key=rank)
