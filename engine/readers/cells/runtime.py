"""Reads single cells by the format that training saved. Exported scripts carry this file, so it needs only NumPy."""

import datetime
import functools
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any, Literal

import numpy as np

Format = Any
"""An object with the fields of the engine's CellFormat."""

Fault = Literal["gap", "unreadable", "misfit"]
"""A misfit has a value, but is not spelled as its column is."""

UNKNOWN = -1
OTHER_MARK = {".": ",", ",": "."}
OTHER_ORDER = {"dmy": "mdy", "mdy": "dmy"}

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


# ---- One cell ----


def read_value(cell: object, kind: str, cell_format: Format) -> tuple[float, Fault | None]:
    """A number, or for the kind "date" days since 1970. NaN for a gap or an unreadable cell."""
    text = cell_text(cell)
    if is_fraction(cell):
        text = text.replace(".", cell_format.decimal)
    is_bare = kind != "date" and not (cell_format.missing or cell_format.duration or cell_format.unit)
    if is_bare and _PLAIN[cell_format.decimal].fullmatch(text):
        return float(text.replace(",", ".")), None
    read = _read_date if kind == "date" else read_duration if cell_format.duration else _read_number
    value, fits = read(text, cell_format)
    if value is None or not math.isfinite(value):
        key = _key(text)
        return math.nan, "gap" if key in NUMBER_GAP_WORDS or key in cell_format.missing else "unreadable"
    if cell_format.missing and (
        _key(text) in cell_format.missing or (kind != "date" and value in gap_codes(cell_format))
    ):
        return math.nan, "gap"
    return value, None if fits else "misfit"


def read_label(cell: object, indices: dict[str, int], cell_format: Format) -> int | None:
    """The cell's index by `label_indices`, UNKNOWN for another label, or None for a gap."""
    text = cell_text(cell)
    key = _key(text)
    if key in GAP_WORDS or key in cell_format.missing:
        return None
    return indices.get(key_in(text, cell_format), UNKNOWN)


def split_choices(cell: object, separator: str) -> list[str]:
    """The choices that a cell ticks. A spreadsheet with a decimal comma saves the ticks 1,3 as the number 1.3."""
    text = cell_text(cell)
    if separator == "," and re.fullmatch(r"[0-9]+\.[0-9]+", text):
        return text.split(".")
    return [choice.strip() for choice in text.split(separator) if choice.strip()]


def read_choices(cell: object, indices: dict[str, int], cell_format: Format) -> set[int]:
    """The indices of the ticked choices, with UNKNOWN for any other. A gap ticks none."""
    found = (read_label(choice, indices, cell_format) for choice in split_choices(cell, cell_format.separator))
    return {index for index in found if index is not None}


def key_in(text: str, cell_format: Format) -> str:
    """What the cells of one label have in common, in a column of this format."""
    key = _key(text, cell_format.cased)
    return next((word for word in cell_format.initials if word[:1] == key), key) if len(key) == 1 else key


def label_indices(labels: Sequence[str], cell_format: Format) -> dict[str, int]:
    """Each label's index, by its key. A code is also found without the leading zeros that a spreadsheet drops."""
    indices = {key_in(label, cell_format): index for index, label in enumerate(labels)}
    return {key.lstrip("0") or "0": index for key, index in indices.items() if key.isdecimal()} | indices


def gap_codes(cell_format: Format) -> list[float]:
    """The numbers, such as -200, that stand for a gap however they are written: -200,0 too."""
    readings = (take_number_apart(word) for word in cell_format.missing)
    return [next(iter(values.values())) for values, unit in readings if values and not unit]


_key = functools.lru_cache(maxsize=65_536)(label_key)

# ---- Column names ----


def match_names(known: Sequence[str], present: Iterable[str]) -> dict[str, str]:
    """The `present` name for each of the `known` ones that has one. Case counts only where it tells two apart."""
    free = {_key(name, True): name for name in present}
    found = {name: free.pop(_key(name, True)) for name in known if _key(name, True) in free}
    for name in known:
        # Models of version 0.2 know the columns t and T as "t" and "T (2)".
        stem = _key(re.sub(r" \(\d+\)$", "", name), True)
        if name not in found and stem in free and any(_key(stem) == _key(other) for other in found):
            found[name] = free.pop(stem)
    wanted = Counter(_key(name) for name in known if name not in found)
    offered = Counter(map(_key, free.values()))
    by_key = {_key(name): name for name in free.values()}
    return found | {
        name: by_key[_key(name)]
        for name in known
        if name not in found and wanted[_key(name)] == 1 == offered[_key(name)]
    }


# ---- A file in another spelling ----


def decimal_marks_of(columns: Sequence[Sequence[str]], saved: Sequence[str]) -> list[str]:
    """The decimal mark for each column of numbers: the `saved` one, unless the file consistently has the other."""
    marks = list(saved)
    for mark, other in OTHER_MARK.items():
        places = [place for place, own in enumerate(saved) if own == mark]
        if not any(_MAY_PROVE[other].search("\n".join(columns[place])) for place in places):
            continue
        proofs = {place: Counter(map(proven_mark, filter(None, columns[place]))) for place in places}
        switched = [place for place, votes in proofs.items() if _prevails(votes[other], votes[mark], votes.total())]
        pooled: Counter[str] = sum(proofs.values(), Counter())
        for place in places if switched and _STRAYS * pooled[mark] <= pooled[other] else switched:
            marks[place] = other
    return marks


def date_order_of(cells: Sequence[str], saved: str | None) -> tuple[str | None, bool]:
    """The order of day, month and year, and whether it is in doubt. `saved` holds unless another prevails."""
    days = Counter(day for cell in cells if THREE_NUMBERS.fullmatch(day := _split_clock(cell)[0]))
    if not days:
        return saved, False
    fits = {order: {day for day in days if parse_day(day, order) is not None} for order in ("dmy", "mdy", "ymd", "hms")}
    usual = saved or customary_order(cells)
    best = max((usual, *fits), key=lambda order: sum(days[day] for day in fits[order]))
    proofs, against = (sum(days[day] for day in fits[a] - fits[b]) for a, b in ((best, usual), (usual, best)))
    if _prevails(proofs, against, days.total()) or (proofs and not saved and not is_slip(proofs, days.total())):
        return best, False
    return usual, not against if proofs else not saved and fits["dmy"] == fits["mdy"]


def is_slip(proofs: int, cells: int) -> bool:
    """Whether so few of a column's cells show a spelling that they are likelier typos, even with no saved spelling."""
    return (proofs == 1 and cells > 20) or 50 * proofs < cells


def proven_mark(text: str) -> str:
    """The decimal mark that the cell shows beyond doubt, or nothing: 1,234 shows none."""
    values = take_number_apart(text)[0]
    return next(iter(values)) if len(values) == 1 else ""


_STRAYS = 20
_MAY_PROVE = {".": re.compile(r"\.|,[0-9]+,"), ",": re.compile(r",|\.[0-9]+\.")}


def _prevails(proofs: int, against: int, cells: int) -> bool:
    """Most cells show the spelling, or several do and the others could be in it, but for a stray one."""
    return _STRAYS * against <= proofs and (2 * proofs > cells or (proofs >= 3 and _STRAYS * proofs >= cells))


# ---- Numbers ----

CURRENCY = r"(?:[a-z]{0,2}[$¢-¥֏؋৳฿៛₠-⃀]|usd|eur|gbp|chf|inr|rub|rs\.?)"
_UNIT_SIGN = r"(?:[^\W\d_]|[$¢-¥֏؋৳฿៛₠-⃀%‰°])"
NUMBER = (
    rf"^(?P<before>[-+(]?) ?(?P<currency>{CURRENCY})? ?(?P<sign>[-+(]?)"
    r"(?P<digits>[0-9](?:[0-9.,' ]*[0-9])?[.,]?|[.,][0-9]+)(?P<exponent>e[-+]?[0-9]+)?"
    rf" ?(?P<unit>{_UNIT_SIGN}(?:{_UNIT_SIGN}|[/. ]){{0,14}}[23]?)? ?(?P<after>[-)]?)$"
)
MULTIPLIERS = {
    word: factor
    for factor, words in {
        1e3: "k к thousand tsd тыс тысяч тысячи тысяча",
        1e5: "lakh lakhs lac",
        1e6: "m м mn mln mio million millions млн миллион миллиона миллионов",
        1e7: "cr crore crores",
        1e9: "b bn bln mrd billion billions млрд миллиард миллиарда миллиардов",
        1e12: "t tn trillion трлн",
    }.items()
    for word in words.split()
}
_MULTIPLIED = re.compile(rf"({CURRENCY})?({'|'.join(MULTIPLIERS)})(?![\w/])[. ]*(.*)")
_SIGNS = {"": 1, "+": 1, "-": -1, "()": -1}  # (12) is −12 in accounts
_PLAIN = {mark: re.compile(rf"-?[0-9]{{1,100}}(?:[{mark}][0-9]+)?") for mark in ".,"}


def written_with(decimal: str) -> str:
    """The pattern of digits whose decimal mark, if they have one, is this. Indian groups of two count."""
    group = "[,' ]" if decimal == "." else "[.' ]"
    whole = f"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+{group}[0-9]{{3}})"
    return f"^{whole}(?:[{decimal}][0-9]*)?$"


@functools.lru_cache(maxsize=65_536)
def take_number_apart(text: str) -> tuple[dict[str, float], str]:
    """A cell's value for each decimal mark that fits it, and its unit."""
    parts = re.match(NUMBER, _tidy(text).translate(str.maketrans("−–’", "--'")))
    if not parts or not (sign := _SIGNS.get(parts["before"] + parts["sign"] + parts["after"])):
        return {}, ""
    values = {
        mark: sign * float(re.sub(f"[^0-9{mark}]", "", parts["digits"]).replace(",", ".") + (parts["exponent"] or ""))
        for mark in ".,"
        if re.match(written_with(mark), parts["digits"])
    }
    return values, ((parts["currency"] or "") + (parts["unit"] or "")).strip(" .")


def _read_number(text: str, cell_format: Format) -> tuple[float | None, bool]:
    values, unit = take_number_apart(text)
    if not values:
        return None, False
    value = values.get(cell_format.decimal, next(iter(values.values())))
    fits = cell_format.mixed or cell_format.decimal in values
    if cell_format.percent == 1 and cell_format.unit in ("", "%") and unit != cell_format.unit:
        # Either may be a hundred times off: 5% among bare numbers such as 40, and a bare 0.05 among percentages.
        fits = fits and not (unit == "%" or (cell_format.unit and 0 < abs(value) < 1))
    factor = unit_factor(unit, cell_format)
    return None if factor is None else value * factor, fits


def unit_factor(unit: str, cell_format: Format) -> float | None:
    """What to multiply a number that has this unit by. None if the unit is foreign to the column."""
    if unit in ("", cell_format.unit):
        return 1.0
    multiplier, rest = split_multiplier(unit)
    if multiplier and not cell_format.scaled:
        return None
    if rest in ("", cell_format.unit) or (not cell_format.unit and re.fullmatch(CURRENCY, rest)):
        return MULTIPLIERS.get(multiplier, 1.0)
    return cell_format.percent or None if unit == "%" and not cell_format.unit else None


def split_multiplier(unit: str) -> tuple[str, str]:
    """The word for thousands or millions, if the unit has one, and the rest: "$m" gives "m" and "$"."""
    parts = _MULTIPLIED.fullmatch(unit)
    return (parts[2], (parts[1] or "") + parts[3]) if parts else ("", unit)


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().lower()


# ---- Durations ----

SECONDS = {"y": 31_557_600, "o": 2_629_800, "w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1}
"""The units by their letters in a pattern, where "o" is the month. A capital asks for two digits."""
_TIME_UNITS = {
    word: letter
    for letter, words in {
        "y": "y yr yrs year years г год года лет",
        "o": "mo mos month months мес месяц месяца месяцев",
        "w": "w wk wks week weeks нед неделя недели недель",
        "d": "d day days tag tage j jour jours día días д дн день дня дней сут",
        "h": "h hr hrs hour hours std stunde stunden heure heures hora horas ч час часа часов 时 小时",
        "m": "m min mins minute minutes minuten minuto minutos м мин минута минуты минут 分 分钟",
        "s": "s sec secs second seconds sek sekunden seg с сек секунда секунды секунд 秒",
    }.items()
    for word in words.split()
}
_AMOUNT = r"[0-9]{1,9}(?:[.,][0-9]{1,9})?"
_TERM = re.compile(rf"({_AMOUNT})( ?([^\W\d_]+)\.?(?:,? (?:and |и )?|:)?)")
_STOPWATCH = re.compile(r"([0-9]{1,6})(?::([0-5][0-9]))?:([0-5][0-9](?:[.,][0-9]{1,9})?)")
_ISO_DURATION = re.compile(rf"P(?:({_AMOUNT})D)?(?:T(?:({_AMOUNT})H)?(?:({_AMOUNT})M)?(?:({_AMOUNT})S)?)?")


def take_duration_apart(text: str, pair: str = "hm") -> tuple[float, str] | None:
    """A duration's seconds, and the pattern that it is written in.

    `pair` gives the units of a cell such as 5:30. With "yo", as in 5y 6m, an m is a month.
    """
    rest = " ".join(text.split())
    sign, rest = (-1, rest[1:]) if rest.startswith(("-", "−")) else (1, rest)
    terms: list[tuple[str, str, str]] = []  # Each has an amount, a unit's letter and its part of the pattern.
    if iso := _ISO_DURATION.fullmatch(rest):
        terms = [(amount, unit, "") for amount, unit in zip(iso.groups(), "dhms", strict=True) if amount]
        rest = ""
    while (term := _TERM.match(rest)) and (unit := _TIME_UNITS.get(term[3].lower())):
        unit = "o" if pair == "yo" and term[3] in "mм" else unit
        terms.append((term[1], unit, f"%{unit}{term[2]}"))
        rest = rest[term.end() :]
    if pair != "yo" and (watch := _STOPWATCH.fullmatch(rest)):
        units = "hms" if watch[2] else "hm" if terms else pair
        first = units[0].upper() if re.match("0[0-9]", rest) else units[0]
        parts = [f"%{first}", *(f":%{unit}" for unit in units[1:].upper())]
        terms += zip(filter(None, watch.groups()), units, parts, strict=True)
    elif terms and terms[-1][1] in "hm" and re.fullmatch("[0-5][0-9]", rest):  # 1h30
        terms.append((rest, "m", "%M") if terms[-1][1] == "h" else (rest, "s", "%S"))
    elif rest:
        return None
    sizes = [SECONDS[unit] for _amount, unit, _part in terms]
    if not terms or sizes != sorted(set(sizes), reverse=True):
        return None
    seconds = sum(float(amount.replace(",", ".")) * SECONDS[unit] for amount, unit, _part in terms)
    if iso:
        written = "".join(f"%{unit}{unit.upper()}" for _amount, unit, _part in terms)
        return sign * seconds, "P" + re.sub("(?=%[hms])", "T", written, count=1)
    return sign * seconds, "".join(part for _amount, _unit, part in terms)


def duration_units(pattern: str) -> str:
    """The letters of a pattern's units, largest first."""
    return "".join(re.findall("%([yowdhmsHMS])", pattern)).lower() or "s"


def read_duration(text: str, cell_format: Format) -> tuple[float | None, bool]:
    """A count of the format's last unit, and whether the cell fits. A bare number is taken for such a count."""
    units, hours_optional = duration_units(cell_format.duration), cell_format.duration.startswith("[")
    pair = "yo" if units[0] == "y" else "ms" if units == "ms" or hours_optional else "hm"
    found = take_duration_apart(text, pair)
    if found is None:
        values, unit = take_number_apart(text)
        return None if unit else values.get(cell_format.decimal), False
    # 5:30 may be hours or minutes, unless training had such cells too.
    unsure = re.fullmatch("%.:%.", found[1]) and len(units) != 2 and not hours_optional
    return found[0] / SECONDS[units[-1]], not unsure


def duration_text(count: float, pattern: str) -> str:
    """Spell a count of the pattern's last unit. A part in [] is left out if it is 0, and ".00" gives decimals."""
    if not math.isfinite(count):
        return ""
    units = duration_units(pattern)
    decimals = re.search("(?<=%.)([.,])(0{1,9})", pattern)
    mark, places = (decimals[1], len(decimals[2])) if decimals else (".", 0)
    left, amounts = round(abs(count), places), {}
    sign = "-" if count < 0 and left else ""
    for unit in units[:-1]:
        whole, left = divmod(left, SECONDS[unit] / SECONDS[units[-1]])
        amounts[unit] = f"{whole:.0f}"
    amounts[units[-1]] = f"{left:.{places}f}".replace(".", mark)
    pattern = re.sub(r"^\[(%.:)\]", "" if amounts[units[0]] == "0" else r"\1", pattern)

    def spelled(field: re.Match[str]) -> str:
        amount = amounts[field[1].lower()]
        return "0" + amount if field[1].isupper() and len(amount.split(mark)[0]) < 2 else amount

    return sign + re.sub("%([yowdhmsHMS])(?:[.,]0+)?", spelled, pattern)


# ---- Dates ----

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
THREE_NUMBERS = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d\d|\d{4})")
_MONTH_AND_YEAR = re.compile(r"(\d\d?)/(\d{4})")
_TOKENS = re.compile(r"\d{1,4}|[^\W\d]+")
_SERIAL = re.compile(r"\d{5}(?:[.,]\d+)?")
_UNIX_TIME = re.compile(r"[3-9][0-9]{8}(?:[0-9]{3})?|[12][0-9]{9}(?:[0-9]{3})?")  # seconds or milliseconds
CLOCK = (
    r"(?:^|,? +(?:at )?|t)(?P<hour>[0-9]{1,2}):(?P<minute>[0-5][0-9])(?::(?P<second>[0-5][0-9](?:\.[0-9]+)?))?"
    r" ?(?P<half>[ap])?(?:\.?m\.?)? ?\(?(?:z|utc|gmt)? ?"
    r"(?:(?P<east>[-+−])(?P<hours>[01]?[0-9]):?(?P<minutes>[0-5][0-9])?)?\)?$"
)


def customary_order(cells: Iterable[str]) -> Literal["dmy", "mdy"]:
    """Month first where slashes come with unpadded numbers or AM and PM, as in the United States."""
    american = re.compile(r"^\d/\d|^\d\d/\d/|/.*[ap]m$", re.IGNORECASE)
    return "mdy" if any(american.search(text) for text in cells) else "dmy"


def date_text(days: float) -> str:
    """A damaged file may hold any number, so dates stop at the years 1 and 9999."""
    first_day, last_day = -719_162, 2_932_896
    moment = np.datetime64(round(min(max(days, first_day), last_day) * 86400), "s")
    return str(moment).replace("T", " ").removeprefix("1970-01-01 ").removesuffix(" 00:00:00")


def _read_date(text: str, cell_format: Format) -> tuple[float | None, bool]:
    days = _parse_date(text, cell_format.order)
    if days is None and cell_format.order in OTHER_ORDER:
        return _parse_date(text, OTHER_ORDER[cell_format.order]), False
    return days, True


@functools.lru_cache(maxsize=65_536)
def _parse_date(text: str, order: str | None) -> float | None:
    """A time with a zone becomes UTC, and a time alone falls on day 0."""
    written, time = _split_clock(text)
    day = parse_day(written, order) if written else 0.0
    return None if day is None or time is None else day + time


def _split_clock(text: str) -> tuple[str, float | None]:
    """The cell without its time, and that time in days: 0 if it has none, None if it is impossible."""
    text = re.sub(r"t([0-9]{2})([0-9]{2})([0-9]{2})", r"t\1:\2:\3", _tidy(text), count=1)
    text = re.sub(r" ([0-9]{1,2})\.([0-9]{2})\.([0-9]{2})$", r" \1:\2:\3", text)
    if ":" not in text or not (clock := re.search(CLOCK, text)):
        return text, 0.0 if text else None
    hour, minute, second, hours, minutes = (
        float(clock[name] or 0) for name in ("hour", "minute", "second", "hours", "minutes")
    )
    hour_of_day = hour % 12 + 12 * (clock["half"] == "p") if clock["half"] else hour
    zone = (hours * 60 + minutes) * (1 if clock["east"] == "+" else -1)
    return text[: clock.start()], ((hour_of_day * 60 + minute - zone) * 60 + second) / 86400 if hour <= 24 else None


def parse_day(text: str, order: str | None) -> float | None:
    if _SERIAL.fullmatch(text):
        return float(text.replace(",", ".")) - _SPREADSHEET_DAY_OF_EPOCH
    if _UNIX_TIME.fullmatch(text):
        return int(text) / (86_400 if len(text) <= 10 else 86_400_000)
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day, *_rest = *(part for part in match.groups() if part), "1"
        return _days(year, int(month), day)
    if match := THREE_NUMBERS.fullmatch(text):
        return _ordered_day(*match.groups(), order=order or customary_order([text]))
    if match := _MONTH_AND_YEAR.fullmatch(text):
        return _days(match[2], int(match[1]), "1")
    return _named_day(_FILLER.sub("", text))


def _ordered_day(first: str, mark: str, second: str, third: str, *, order: str) -> float | None:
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
