"""Numbers as people like to read them."""

import math

from engine.language import grouped
from engine.readers.cells.cell_format import CellFormat
from engine.readers.cells.runtime import duration_text

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def number_text(value: float, digits: int = 4) -> str:
    """So many significant digits, but all of a large number's whole part. Only extremes get an exponent."""
    return grouped(value, ".0f") if 10 ** (digits - 1) <= abs(value) < 1e12 else f"{value:z.{digits}g}"


def precise_text(value: float) -> str:
    """For values in the data's own units. A year takes no mark between its thousands."""
    return number_text(value, 5)


def tick_text(value: float, step: float) -> str:
    """A tick of an axis whose ticks are `step` apart. All get the same decimals, and only extremes a power of ten."""
    if value and (abs(value) >= 1e12 or step < 1e-5):
        digits, exponent = f"{value:.3e}".split("e")
        text = f"{float(digits):g}·10{str(int(exponent)).translate(_SUPERSCRIPTS)}".removeprefix("1·")
    else:
        decimals = max(0, -math.floor(math.log10(step) + 1e-9)) if step >= 1e-5 else 0
        is_year = step < 1000 and 1000 <= value < 3000
        text = f"{value:.{decimals}f}" if is_year else grouped(round(value, decimals) + 0.0, f".{decimals}f")
    return text.replace("-", "−")


def round_step(least: float) -> float:
    """The smallest of 1, 2 or 5 times a power of ten that reaches `least`, which is positive and finite."""
    power = 10.0 ** math.floor(math.log10(least))
    return next((factor * power for factor in (1, 2, 5) if factor * power >= least), 10 * power)


def amount_text(amount: float, written: CellFormat | None) -> str:
    """With the unit of the target's cells, or as a duration if they are."""
    if written and written.duration:
        return duration_text(amount, written.duration)
    text, unit = number_text(amount), written.unit if written else ""
    return unit + text if unit in ("$", "£", "¥") else text + unit if unit in ("", "%") else f"{text} {unit}"
