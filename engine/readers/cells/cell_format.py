"""The kinds of column, and how a column's values are spelled. Models save both."""

import datetime
import re
import unicodedata
from decimal import Decimal
from enum import StrEnum
from typing import Literal

import msgspec
import numpy as np

from engine.language import N_


class Kind(StrEnum):
    NUMBER = "number"
    DATE = "date"
    CATEGORY = "category"
    TEXT = "text"
    IDENTIFIER = "identifier"
    CONSTANT = "constant"
    EMPTY = "empty"
    PICTURE = "picture"
    SOUND = "sound"


KIND_TITLES = {
    Kind.NUMBER: N_("Number"),
    Kind.DATE: N_("Date"),
    Kind.CATEGORY: N_("Category"),
    Kind.TEXT: N_("Free text"),
    Kind.IDENTIFIER: N_("Identifier"),
    Kind.CONSTANT: N_("Constant"),
    Kind.EMPTY: N_("Empty"),
    Kind.PICTURE: N_("Picture"),
    Kind.SOUND: N_("Sound"),
}

DateOrder = Literal["dmy", "mdy", "ymd", "hms"]


class CellFormat(msgspec.Struct, frozen=True, omit_defaults=True):
    decimal: str = "."
    """Decides only cells such as 1,234 that could be read either way."""
    unit: str = ""
    """The currency or unit written beside the numbers, in lower case."""
    order: DateOrder | None = None
    """What three short numbers such as 01.02.03 mean. None if the column has no such cells."""
    clock: bool = False
    """Whether dates carry a time of day. A time without a date falls on day 0."""
    missing: tuple[str, ...] = ()
    """Label keys that stand for a gap in this column, besides the usual ones."""
    mixed: bool = False
    """The file used both decimal marks, so the other mark in a new file proves nothing."""
    doubtful: bool = False
    """Nothing in the file settled the decimal mark or the date order, so it is a guess."""
    cased: bool = False
    """Letter case tells labels apart, as it does AA, Aa and aa."""
    percent: float = 0.0
    """What 1% is worth among the numbers that training saw: 0.01 among shares, else 1. Set for new cells only."""


GAP_WORDS = frozenset(
    {"", "?", "n/a", "nan", "null", "(null)", "<na>", "\\n", "н/д"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
    | {"#н/д", "#дел/0!", "#знач!", "#ссылка!", "#имя?", "#число!", "#nv", "#wert!"}
)
"""A gap in any column."""

NUMBER_GAP_WORDS = GAP_WORDS | {
    *("na", "n.a", "nat", "none", "nil", "missing", "unknown", "undefined", "not available", "no data", "n.d", "k.a"),
    *("-", "--", "---", "–", "—", ".", "..", "...", "??", "*", "нет", "нет данных"),
}
"""A gap among numbers or dates. Among labels, these may be real names."""

_SHORT_DECIMAL = re.compile(r"(-?\d+)(?:\.0+|,00?|[.,](\d\d?))")


def label_key(text: str, cased: bool = False) -> str:
    """What is left of a label or name without its padding, letter case, final full stop or needless ".0"."""
    key = " ".join(unicodedata.normalize("NFKC", text).split())
    key = key if cased else key.casefold()
    if key.startswith(("'=", "'+", "'-", "'@")):  # The apostrophe only keeps a spreadsheet from seeing a formula.
        key = key[1:]
    if number := _SHORT_DECIMAL.fullmatch(key):
        return f"{number[1]}.{number[2]}" if number[2] else number[1]
    return key[:-1] if key.endswith(".") and key[-2:-1].isalpha() else key


def is_fraction(value: object) -> bool:
    """Whether `cell_text` writes any decimal mark of this value as a point, whatever the user's files have."""
    return isinstance(value, float | np.floating | Decimal) and value == value


def cell_text(value: object) -> str:
    """A value from a workbook or a program, as a person would type it. A gap is empty."""
    match value:
        case str():
            return value.strip()
        case None:
            return ""
        case float() | np.floating():
            return "" if value != value else str(value).removesuffix(".0")
        case datetime.datetime():
            return str(value).removesuffix(" 00:00:00")
    return str(value)
