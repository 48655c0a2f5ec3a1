"""How a column spells its labels: whether letter case counts, initials stand for words, or a cell lists several."""

import re
from collections import Counter, defaultdict

import numpy as np
import polars as pl
from msgspec.structs import replace
from numpy.typing import NDArray

from engine.readers.cells.cell_format import CellFormat
from engine.readers.cells.runtime import NUMBER_GAP_WORDS, label_key, split_choices
from engine.readers.cells.values import read_labels, sample

_INITIALS = frozenset({"y", "n", "t", "f", "m", "w", "u", "д", "н", "м", "ж"}) | NUMBER_GAP_WORDS
"""A column of only these abbreviates yes and no, or a sex, in any letter case."""
_SHORT_WORDS = frozenset({"no", "ok", "ja", "si", "sí", "on", "да"})
_PAIRS = (("yes", "no"), ("true", "false"), ("male", "female"), ("да", "нет"), ("ja", "nein"), ("oui", "non"))
_MOST_ANSWERS = 6
_SEPARATORS = ";|,"
_MOST_CHOICES = 200
_FEWEST_TICKED = 10


def spell_labels(cells: pl.Series, cell_format: CellFormat) -> CellFormat:
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for text, count in Counter(sample(cells).to_list()).items():
        spellings[label_key(text)][label_key(text, cased=True)] += count
    if _case_matters(spellings):
        return replace(cell_format, cased=True)
    return replace(cell_format, initials=_abbreviated_pair(set(spellings) - (NUMBER_GAP_WORDS - {"нет"})))


def _abbreviated_pair(keys: set[str]) -> tuple[str, ...]:
    """Y is Yes if the column answers yes or no, and has no other label that the Y or the N could stand for."""

    def is_clear(word: str) -> bool:
        alike = {key for key in keys if key[0] == word[0]}
        return bool(alike) and alike <= {word, word[0]}

    return next((pair for pair in _PAIRS if len(keys) <= _MOST_ANSWERS and all(map(is_clear, pair))), ())


def _case_matters(spellings: dict[str, Counter[str]]) -> bool:
    """Whether labels that differ only in case are symbols, such as AA, Aa and aa, and not a word typed loosely."""
    varied = {key: counts for key, counts in spellings.items() if len(counts) > 1 and key not in NUMBER_GAP_WORDS}
    if not varied or _INITIALS.issuperset(spellings):
        return False
    in_use = any(counts.most_common(2)[1][1] >= max(2, counts.total() / 20) for counts in varied.values())
    return in_use and all(_is_symbol(key, counts) for key, counts in varied.items())


def _is_symbol(key: str, spellings: Counter[str]) -> bool:
    """One letter, pairs of alleles such as AaBb, or two letters that are never both small: Co and CO, mW and MW."""
    letters = re.sub(r"[\W\d_]", "", key)
    if len(letters) == 2 and key not in spellings and key not in _SHORT_WORDS:
        return True
    return len(letters) == 1 or letters[::2] == letters[1::2]


def choice_separator(cells: pl.Series) -> str:
    """What stands between the choices, if the column holds tick-box answers such as Bus;Car or 1,3."""
    some = sample(cells)
    if some.str.contains(f"[{_SEPARATORS}]").sum() < max(_FEWEST_TICKED, len(some) / 20):
        return ""
    if 2 * some.str.contains(r"^\P{L}*[0-9]\P{L}*$").sum() > len(some) and not some.str.contains("[;|]").any():
        return "," if _are_numbered_ticks(some) else ""
    texts = Counter(some.to_list())
    return next((separator for separator in _SEPARATORS if _list_choices(texts, separator)), "")


def likeliest_separator(cells: pl.Series) -> str:
    """For a column that the user calls tick boxes."""
    return max(_SEPARATORS, key=lambda separator: sample(cells).str.contains(separator, literal=True).sum())


def count_choices(cells: pl.Series, cell_format: CellFormat) -> tuple[tuple[str, ...], NDArray[np.int64]]:
    """The choices, in the order of labels, and how often each is ticked."""
    answers = Counter(cells.drop_nulls().to_list())
    ticks = [
        (choice, count) for text, count in answers.items() for choice in split_choices(text, cell_format.separator)
    ]
    choices = read_labels(pl.Series([choice for choice, _count in ticks], dtype=pl.String), cell_format)
    counts = np.bincount(choices.codes + 1, [count for _choice, count in ticks], len(choices.names) + 1)
    return choices.names, counts[1:].astype(np.int64)


def _list_choices(texts: Counter[str], separator: str) -> bool:
    """A few choices recur, and unlike the parts of "Austin, TX" they stand now first and now later."""
    first: Counter[str] = Counter()
    later: Counter[str] = Counter()
    for text, count in texts.items():
        for place, choice in enumerate(split_choices(text, separator)):
            (later if place else first)[choice.casefold()] += count
    ticks = first + later
    common = sum(count for _choice, count in ticks.most_common(_MOST_CHOICES) if count >= 3)
    moving = sum(ticks[choice] for choice in first.keys() & later.keys())
    return later.total() >= _FEWEST_TICKED and common >= 0.8 * ticks.total() and moving >= 0.3 * ticks.total()


def _are_numbered_ticks(some: pl.Series) -> bool:
    """1,3 is also a number. Ticks come in threes too, or else always rise, and begin with any choice but the last."""
    numbered = some.filter(some.str.contains(r"^[1-9][0-9]?(?:, ?[1-9][0-9]?)*$"))
    if 20 * len(numbered) < 19 * some.str.contains("[0-9]").sum():
        return False
    answers = [[int(choice) for choice in text.split(",")] for text in numbered.unique()]
    if sum(len(answer) > 2 for answer in answers) > len(answers) / 20:
        return True
    pairs = [answer for answer in answers if len(answer) > 1]
    leads = {answer[0] for answer in answers} >= set(range(1, max(map(max, answers), default=0)))
    return len(pairs) >= 3 and leads and all(pair[0] < pair[1] for pair in pairs)
