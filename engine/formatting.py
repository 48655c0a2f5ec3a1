"""Numbers as people like to read them."""

import math

from engine.language import grouped


def number_text(value: float, digits: int = 4) -> str:
    """So many significant digits, but all of a large number's whole part. Only extremes get an exponent."""
    return grouped(value, ".0f") if 10 ** (digits - 1) <= abs(value) < 1e12 else f"{value:z.{digits}g}"


def precise_text(value: float) -> str:
    """For values in the data's own units. A year takes no mark between its thousands."""
    return number_text(value, 5)


def round_step(least: float) -> float:
    """The smallest of 1, 2 or 5 times a power of ten that reaches `least`, which is positive and finite."""
    power = 10.0 ** math.floor(math.log10(least))
    return next((factor * power for factor in (1, 2, 5) if factor * power >= least), 10 * power)
