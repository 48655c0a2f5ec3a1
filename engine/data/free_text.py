"""Tells free text, whose words can be learned from, from names, addresses and codes, which only tell rows apart."""

import re

import polars as pl

from engine.readers.cells.values import sample

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTERS_IN_A_WORD = 2
"""In scripts without spaces."""
_LONGEST_NAME, _LONGEST_ADDRESS = 6, 14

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
