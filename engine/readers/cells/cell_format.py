"""The kinds of column, and how a column's values are spelled. Models save both."""

from enum import StrEnum
from typing import Literal, NamedTuple

import msgspec

from engine.language import N_


class Kind(StrEnum):
    NUMBER = "number"
    DATE = "date"
    CATEGORY = "category"
    CHOICES = "choices"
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
    Kind.CHOICES: N_("Tick boxes"),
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
    initials: tuple[str, ...] = ()
    """Label keys, such as "yes" and "no", that their first letter stands for too."""
    separator: str = ""
    """What stands between the ticked choices of one cell, as in Bus;Car."""
    scaled: bool = False
    """Whether K, M, «тыс.» and the like multiply the numbers. Otherwise they are units, as kelvins and metres are."""
    duration: str = ""
    """How durations are written, such as "%hh %mm" or "%h:%M". Each is read as a count of the last of these units."""
    percent: float = 0.0
    """What 1% is worth among the numbers that training saw: 0.01 among shares, else 1. Set for new cells only."""


class Declaration(NamedTuple):
    kind: Kind | None = None
    """NUMBER, DATE or CATEGORY: how the cells are read. The column may still prove to be an identifier or constant."""
    role: Literal["target", "unused"] | None = None
