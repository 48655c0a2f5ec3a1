"""Dates and times in the usual spellings, as days since 1970."""

import datetime
import re
from collections.abc import Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.readers.cells.cell_format import DateOrder

_EPOCH = datetime.date(1970, 1, 1).toordinal()
_SPREADSHEET_DAY_OF_EPOCH = 25569
_LAST_SHORT_YEAR = 49  # 49 is 2049, and 50 is 1950
_MONTHS = (
    "january januar janvier enero январь января",
    "february februar février febrero февраль февраля",
    "march märz mrz mars marzo март марта",
    "april avril abril апрель апреля",
    "may mai mayo май мая",
    "june juni juin junio июнь июня",
    "july juli juillet julio июль июля",
    "august août agosto август августа",
    "september septembre septiembre сентябрь сентября",
    "october oktober octobre octubre октябрь октября",
    "november novembre noviembre ноябрь ноября",
    "december dezember décembre diciembre декабрь декабря",
)
_MONTH_OF = {
    name[:length]: month for month, names in enumerate(_MONTHS, 1) for name in names.split() for length in (3, 4, None)
}
_FILLER = re.compile(
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |(?<=\d)(?:st|nd|rd|th)\b|\b(?:of|de) | ?г(?:ода)?\.?$"
)
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)[.日]?|[-/](\d\d?)|(\d\d)(\d\d))")
_THREE_NUMBERS = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d\d|\d{4})")
_MONTH_AND_YEAR = re.compile(r"(\d\d?)/(\d{4})")
_TOKENS = re.compile(r"\d{1,4}|[^\W\d]+")
_SERIAL = re.compile(r"\d{5}(?:[.,]\d+)?")
_CLOCK = (
    r"(?:^|,? +(?:at )?|t)(?<hour>[0-9]{1,2}):(?<minute>[0-5][0-9])(?::(?<second>[0-5][0-9](?:\.[0-9]+)?))?"
    r" ?(?<half>[ap])?(?:\.?m\.?)? ?(?:z|utc|gmt)? ?(?:(?<east>[-+])(?<hours>[0-9]{2}):?(?<minutes>[0-9]{2})?)?$"
)


def parse_dates(cells: pl.Series, order: DateOrder | None) -> NDArray[np.float64]:
    """NaN where a cell is no date. Times with a zone become UTC; a time alone falls on day 0."""
    distinct = cells.drop_nulls().unique()
    if distinct.is_empty():
        return np.full(len(cells), np.nan)
    days, times = _split_clock(distinct)
    written = days.unique()
    numbers = pl.Series([_day(text, order) if text else 0.0 for text in written], dtype=pl.Float64)
    values = days.replace_strict(written, numbers) + times
    return cells.replace_strict(distinct, values, default=None, return_dtype=pl.Float64).to_numpy()


def fitting_orders(cells: pl.Series) -> list[DateOrder]:
    """The orders that read the most of the cells made of three short numbers. Empty if there are none."""
    texts = [text for text in _split_clock(cells.drop_nulls().unique())[0].unique() if _THREE_NUMBERS.fullmatch(text)]
    orders: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd", "hms")
    read = {order: sum(_day(text, order) is not None for text in texts) for order in orders}
    return [order for order in orders if read[order] == max(read.values()) > 0]


def customary_order(cells: Iterable[str]) -> DateOrder:
    """Month first where slashes come with unpadded numbers or AM and PM, as in the United States."""
    american = re.compile(r"^\d/\d|^\d\d/\d/|/.*[ap]m$", re.IGNORECASE)
    return "mdy" if any(american.search(text) for text in cells) else "dmy"


def date_text(days: float) -> str:
    """A damaged file may hold any number, so dates stop at the years 1 and 9999."""
    first_day, last_day = -719_162, 2_932_896
    moment = np.datetime64(round(min(max(days, first_day), last_day) * 86400), "s")
    return str(moment).replace("T", " ").removeprefix("1970-01-01 ").removesuffix(" 00:00:00")


def _split_clock(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Each cell's text without its time, and that time in days: 0 if it has none, null if it is impossible."""
    text = cells.str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    if text.str.contains(r"t[0-9]{6}| [0-9]{1,2}\.[0-9]{2}\.[0-9]{2}$").any():
        text = text.str.replace(r"t([0-9]{2})([0-9]{2})([0-9]{2})", "t${1}:${2}:${3}")
        text = text.str.replace(r" ([0-9]{1,2})\.([0-9]{2})\.([0-9]{2})$", " ${1}:${2}:${3}")
    parts = text.str.extract_groups(_CLOCK).struct.unnest()
    hour, minute, second, hours, minutes = (
        pl.col(name).cast(pl.Float64).fill_null(0) for name in ("hour", "minute", "second", "hours", "minutes")
    )
    half = pl.col("half")
    hour_of_day = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p").cast(pl.Float64))
    zone = (hours * 60 + minutes) * pl.when(pl.col("east") == "-").then(-1).otherwise(1)
    time = pl.when(hour <= 24).then(((hour_of_day * 60 + minute - zone) * 60 + second) / 86400)
    days = text.str.replace(_CLOCK, "")
    return days, parts.select(pl.when(text != "").then(time)).to_series()


def _day(text: str, order: DateOrder | None) -> float | None:
    if _SERIAL.fullmatch(text):
        return float(text.replace(",", ".")) - _SPREADSHEET_DAY_OF_EPOCH
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day, *_rest = *(part for part in match.groups() if part), "1"
        return _days(year, int(month), day)
    if match := _THREE_NUMBERS.fullmatch(text):
        return _ordered_day(*match.groups(), order=order or customary_order([text]))
    if match := _MONTH_AND_YEAR.fullmatch(text):
        return _days(match[2], int(match[1]), "1")
    return _named_day(_FILLER.sub("", text))


def _ordered_day(first: str, mark: str, second: str, third: str, *, order: DateOrder) -> float | None:
    if order == "hms":
        is_time = mark == "." and len(second) == 2 and int(first) < 24 and max(int(second), int(third)) < 60
        return (int(first) * 3600 + int(second) * 60 + int(third)) / 86400 if is_time else None
    if order == "ymd":
        return _days(first, int(second), third)
    return _days(third, int(second), first) if order == "dmy" else _days(third, int(first), second)


def _named_day(text: str) -> float | None:
    tokens = _TOKENS.findall(text)
    numbers = [token for token in tokens if token.isdecimal()]
    words = [token for token in tokens if not token.isdecimal()]
    if len(words) != 1 or words[0] not in _MONTH_OF:
        return None
    month = _MONTH_OF[words[0]]
    match numbers:
        case [year] if len(year) == 4:
            return _days(year, month, "1")
        case [year, day] if len(year) == 4:
            return _days(year, month, day)
        case [day, year]:
            return _days(year, month, day)
    return None


def _days(year: str, month: int, day: str) -> float | None:
    century = 0 if len(year) == 4 else 2000 if int(year) <= _LAST_SHORT_YEAR else 1900
    if len(year) not in (2, 4) or not 1500 <= century + int(year) <= 2300:
        return None
    try:
        return float(datetime.date(century + int(year), month, int(day)).toordinal() - _EPOCH)
    except ValueError:
        return None
