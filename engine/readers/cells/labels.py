"""How a column spells its labels: whether letter case counts, and whether initials stand for words."""

import re
from collections import Counter, defaultdict

import polars as pl
from msgspec.structs import replace

from engine.readers.cells.cell_format import CellFormat
from engine.readers.cells.runtime import NUMBER_GAP_WORDS, label_key
from engine.readers.cells.values import sample

_INITIALS = frozenset({"y", "n", "t", "f", "m", "w", "u", "д", "н", "м", "ж"}) | NUMBER_GAP_WORDS
"""A column of only these abbreviates yes and no, or a sex, in any letter case."""
_SHORT_WORDS = frozenset({"no", "ok", "ja", "si", "sí", "on", "да"})
_PAIRS = (("yes", "no"), ("true", "false"), ("male", "female"), ("да", "нет"), ("ja", "nein"), ("oui", "non"))
_MOST_ANSWERS = 6


def spell_labels(cells: pl.Series, spelling: CellFormat) -> CellFormat:
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for text, count in Counter(sample(cells).to_list()).items():
        spellings[label_key(text)][label_key(text, cased=True)] += count
    if _case_matters(spellings):
        return replace(spelling, cased=True)
    return replace(spelling, initials=_abbreviated_pair(set(spellings) - (NUMBER_GAP_WORDS - {"нет"})))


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
