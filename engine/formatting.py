"""Numbers as people like to read them."""

import math
from collections.abc import Sequence

from engine.language import grouped
from engine.readers.cells.cell_format import CellFormat
from engine.readers.cells.runtime import duration_text

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_SMALLEST, _LARGEST = 1e-8, 1e12
_CURRENCIES = ("$", "£", "¥", "€", "₽")


def number_text(value: float, digits: int = 4) -> str:
    """So many significant digits, but all of a large number's whole part. Only extremes get an exponent."""
    size = abs(value)
    if 10 ** (digits - 1) <= size < _LARGEST:
        return grouped(value, ".0f")
    if _SMALLEST <= size < 1e-4:
        # Beside so many zeros, two digits are all that anybody reads.
        return f"{value:.{1 - math.floor(math.log10(size))}f}".rstrip("0")
    if size and math.isfinite(size) and not _SMALLEST <= size < _LARGEST:
        return _power_text(value)
    return f"{value:z.{digits}g}"


def _power_text(value: float) -> str:
    digits, exponent = f"{value:.3e}".split("e")
    return f"{float(digits):g}·10{str(int(exponent)).translate(_SUPERSCRIPTS)}".removeprefix("1·")


def precise_text(value: float) -> str:
    """For values in the data's own units. A year takes no mark between its thousands."""
    return number_text(value, 5)


def answer_text(value: float) -> str:
    """A predicted number: two decimals from 10 to 1,000, five digits or more above, and four below."""
    if 10 <= abs(value) < 1000:
        return f"{value:.2f}"
    return precise_text(value) if abs(value) >= 1000 else number_text(value)


def tick_text(value: float, step: float) -> str:
    """A tick of an axis whose ticks are `step` apart. All get the same decimals, and only extremes a power of ten."""
    if value and (abs(value) >= _LARGEST or step < 1e-5):
        text = _power_text(value)
    else:
        decimals = max(0, -math.floor(math.log10(step) + 1e-9)) if step >= 1e-5 else 0
        is_year = step < 100 and 1700 <= value < 2300
        text = f"{value:.{decimals}f}" if is_year else grouped(round(value, decimals) + 0.0, f".{decimals}f")
    return typeset_minus(text)


def typeset_minus(text: str) -> str:
    """For a number that is only read. One that may be edited or copied keeps its hyphen."""
    return text.replace("-", "−")


def column_texts(values: Sequence[float]) -> list[str]:
    """Numbers that stand under each other get the same decimals: as many as give the median four digits."""
    sizes = sorted(abs(value) for value in values if value and math.isfinite(value)) or [1.0]
    usual = sizes[len(sizes) // 2]
    if usual < _SMALLEST or sizes[-1] >= _LARGEST:
        return [typeset_minus(number_text(value)) for value in values]
    is_whole = all(size == int(size) for size in sizes)
    decimals = 0 if is_whole else max(0, 3 - math.floor(math.log10(usual)))
    return [typeset_minus(grouped(round(value, decimals) + 0.0, f".{decimals}f")) for value in values]


def round_step(least: float) -> float:
    """The smallest of 1, 2 or 5 times a power of ten that reaches `least`, which is positive and finite."""
    power = 10.0 ** math.floor(math.log10(least))
    return next((factor * power for factor in (1, 2, 5) if factor * power >= least), 10 * power)


def amount_text(amount: float, written: CellFormat | None) -> str:
    """With the unit of the target's cells, or as a duration if they are."""
    if written and written.duration:
        return duration_text(amount, written.duration)
    text, unit = number_text(amount), written.unit if written else ""
    if unit in _CURRENCIES and 0.1 <= abs(amount) < 100:
        text = f"{amount:.2f}"
    return unit + text if unit in ("$", "£", "¥") else text + unit if unit in ("", "%") else f"{text} {unit}"
