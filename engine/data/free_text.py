"""Tells free text, whose words can be learned from, from names, addresses and codes, which only tell rows apart."""

import re

import numpy as np
import polars as pl

from engine.arrays import Array
from engine.readers.cells.values import sample

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTERS_IN_A_WORD = 2
"""In scripts without spaces."""
_LONGEST_NAME, _LONGEST_ADDRESS = 6, 14
_FEWEST_ROWS_OF_A_WORD, _MOST_WORDS = 4, 100_000
_SHUFFLES, _DEVIATIONS = 20, 3.5

_TEXT_HEADER = re.compile(
    r"text|title|subject|headline|descr|comment|review|message|summary|note|feedback|query|question|answer|reason"
    r"|product|item|job|текст|заголов|тема|описани|коммент|отзыв|сообщени|названи|наименовани|запрос|вопрос|товар",
    re.IGNORECASE,
)
_NAME_HEADER = re.compile(
    r"name|contact|author|owner|manager|agent|sender|recipient|\bnom\b|nombre|имя|фио|автор|менеджер|姓名|氏名|名前|ชื่อ",
    re.IGNORECASE,
)
_ADDRESS_HEADER = re.compile(r"add?ress|addr\b|street|anschrift|direcci[oó]n|адрес|улица|地址|住所|ที่อยู่", re.IGNORECASE)
_STREET = (
    r"(?i)\b(?:st|street|ave?|avenue|rd|road|blvd|lane|ln|dr|drive|way|court|ct|suite|box|rue|calle|via|rua"
    r"|ул|улица|пр|просп|проспект|пер|шоссе)\b|stra(?:ße|sse)\b|str\.|\d号|丁目"
)
_LOWER_CASE_WORD = r"(?:^|\s)\p{Ll}"
_PARTICLE = r"\b(?:de[lnr]?|d[aiou]|dos|l[ae]|v[ao]n|bin|al|y|оглы|кызы)\b"


def words_in_a_cell(cells: pl.Series) -> float:
    some = sample(cells)
    counts = some.str.count_matches(r"\S+") + some.str.count_matches(_UNSPACED) / _LETTERS_IN_A_WORD
    return float(counts.to_numpy().mean())


def is_free_text(cells: pl.Series, words: float) -> bool:
    """For a column whose cells mostly differ, and have so many `words` on average."""
    some = sample(cells)

    def share(pattern: str, among: pl.Series = some) -> float:
        return float(among.str.contains(pattern).sum()) / len(among)

    are_codes = some.str.count_matches(r"\d").sum() > some.str.count_matches(r"\p{L}").sum()
    are_addresses = words <= _LONGEST_ADDRESS and min(share(r"\d"), share(_STREET)) > 0.5
    if are_codes or are_addresses or words < 1.5:
        return False
    if _TEXT_HEADER.search(cells.name) or words > _LONGEST_ADDRESS:
        return True
    if _ADDRESS_HEADER.search(cells.name):
        return False
    lower_case = share(_LOWER_CASE_WORD, some.str.replace_all(_PARTICLE, ""))
    are_capitalised = lower_case < 0.15 and share(r"\p{Lu}") > 0.5 and share(_UNSPACED) < 0.5
    if are_capitalised and words <= _LONGEST_NAME:
        return False
    return words >= (4 if _NAME_HEADER.search(cells.name) else 2.5)


def tells_of(cells: pl.Series, answers: Array, are_classes: bool) -> bool:
    """A permutation test of whether any words go with the answers. Numbers count as low, middle or high."""
    known = ~np.isnan(answers)
    answers = answers[known]
    if len(answers) < 2 * _FEWEST_ROWS_OF_A_WORD:
        return True
    levels = answers if are_classes else np.searchsorted(np.quantile(answers, [1 / 3, 2 / 3]), answers)
    _levels, classes, sizes = np.unique(levels, return_inverse=True, return_counts=True)
    found = cells.filter(known).str.to_lowercase().str.extract_all(rf"{_UNSPACED}|[\w--{_UNSPACED}]+|\S")
    pairs = found.to_frame("word").with_row_index().explode("word").drop_nulls().head(_MOST_WORDS).unique()
    pairs = pairs.filter(pl.len().over("word") >= _FEWEST_ROWS_OF_A_WORD)
    rows, words = pairs["index"].to_numpy(), pairs["word"].rank("dense").to_numpy().astype(np.int64) - 1
    totals = np.bincount(words)

    def dependence(labels: Array) -> float:
        """The sum of each word's squared G statistic, in which a few telling words outweigh many idle ones."""
        codes, counts = np.unique(words * len(sizes) + labels[rows], return_counts=True)
        word, label = np.divmod(codes, len(sizes))
        expected = totals[word] * sizes[label] / len(labels)
        return float(np.square(np.bincount(word, counts * np.log(counts / expected))).sum())

    random = np.random.default_rng(0)
    by_chance = [dependence(random.permutation(classes)) for _shuffle in range(_SHUFFLES)]
    return bool(dependence(classes) > np.mean(by_chance) + _DEVIATIONS * np.std(by_chance))
