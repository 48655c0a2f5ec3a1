"""Formulas that are written as plain text, shown with powers, indices and stacked fractions."""

import html
import re

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from designer.look.theme import colours, theme

_RELATION = re.compile(r"( [=≈] )")
_POWER = re.compile(r"\^(−?\w+(?:<sub>\w</sub>)?)")
_INDEX = re.compile(r"\b([wxzδ])([ij0])\b")
_BRACKETS = re.compile(r"\([^()]*\)")


def typeset(formula: str, colour: str = "text") -> str:
    """Rich text. e^−z is a power, wi and w0 have indices, and a side of an equation that is a / b is stacked."""
    pieces = [_as_fraction(piece) for piece in _RELATION.split(formula)]
    if all(len(piece) == 1 for piece in pieces):
        return _inline(formula)
    # Rich text has no fractions, so the line is a table of two rows.
    ink, above, below = getattr(colours(), colour), "", ""
    for first, *second in pieces:
        if second:
            above += f'<td align="center" style="border-bottom: 1px solid {ink}">{_inline(first)}</td>'
            below += f'<td align="center">{_inline(second[0])}</td>'
        else:
            above += f'<td rowspan="2" valign="middle">{_inline(first)}</td>'
    style = f"white-space: pre; border-collapse: collapse; color: {ink}"
    return f'<table cellspacing="0" cellpadding="0" style="{style}"><tr>{above}</tr><tr>{below}</tr></table>'


def _inline(text: str) -> str:
    return _POWER.sub(r"<sup>\1</sup>", _INDEX.sub(r"\1<sub>\2</sub>", html.escape(text, quote=False)))


def _as_fraction(side: str) -> list[str]:
    """Its numerator and denominator, or the side alone if it is more than one fraction."""
    outer = side
    while _BRACKETS.search(outer):
        outer = _BRACKETS.sub(lambda match: "#" * len(match[0]), outer)
    if outer.count(" / ") != 1 or re.search(r" [+−] |,", outer):
        return [side]
    bar = outer.index(" / ")
    halves = (slice(bar), slice(bar + 3, None))
    return [side[half][1:-1] if set(outer[half]) == {"#"} else side[half] for half in halves]


class Formula(QLabel):
    """`plain` is the formula as it was given, on one line or several, which is also what a screen reader says."""

    def __init__(self, colour: str = "text") -> None:
        super().__init__()
        self.plain, self._colour = "", colour
        self.setProperty("role", colour)
        self.setTextFormat(Qt.TextFormat.RichText)
        theme.changed.connect(self._typeset)

    def show_formula(self, formula: str) -> None:
        self.plain = formula
        self.setAccessibleName(formula)
        self._typeset()

    def _typeset(self) -> None:
        self.setText(
            "".join(f"<div>{typeset(line, self._colour) or '&nbsp;'}</div>" for line in self.plain.splitlines())
        )
