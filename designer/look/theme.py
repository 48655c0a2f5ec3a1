"""The one spacing scale, the light and dark colours, and the icons that every view draws with."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import qtawesome
from PySide6.QtCore import QObject, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QIcon, QIconEngine, QPainter, QPixmap

TINY, SMALL, MEDIUM, LARGE, HUGE = 4, 8, 12, 16, 24
"""Every margin and gap is one of these."""
RADIUS = 6
ICON_SIZE = 18
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter

Mode = Literal["system", "light", "dark"]


@dataclass(frozen=True)
class Colours:
    """Hex strings. `input`, `hidden` and `output` are named after the roles of blocks."""

    dark: bool
    window: str
    surface: str
    canvas: str
    hover: str
    border: str
    grid: str
    text: str
    muted: str
    disabled: str
    accent: str
    """For lines, text and icons. Filled controls use `primary`, under `on_primary`."""
    accent_soft: str
    good: str
    warning: str
    problem: str
    series: tuple[str, ...]
    """Told apart with any colour vision. Training is the first and validation the second."""
    primary: str = "#3563e9"
    on_primary: str = "#ffffff"
    input: str = "#f5c533"
    hidden: str = "#3dbb6e"
    output: str = "#ea5455"
    on_block: str = "#14171c"


LIGHT = Colours(
    dark=False,
    window="#f4f5f8",
    surface="#ffffff",
    canvas="#f9fafc",
    hover="#e9ecf2",
    border="#d9dde5",
    grid="#e4e7ed",
    text="#1b2029",
    muted="#5d6675",
    disabled="#a3aab6",
    accent="#2f5bdb",
    accent_soft="#e3ebff",
    good="#18794e",
    warning="#9a5b00",
    problem="#c62f35",
    series=("#2f6fde", "#e07b12", "#0f9b8e", "#b455c8", "#c9456b", "#7a8a1e", "#3aa6d9", "#7d6b5d"),
)
DARK = Colours(
    dark=True,
    window="#191c22",
    surface="#21252d",
    canvas="#14161b",
    hover="#2e333e",
    border="#373d49",
    grid="#2c313b",
    text="#e6e9ef",
    muted="#9ca5b4",
    disabled="#626a78",
    accent="#7ea2ff",
    accent_soft="#283659",
    good="#56d194",
    warning="#f0b552",
    problem="#ff8589",
    series=("#6ea3ff", "#ffab52", "#3fd0c0", "#d88fe8", "#ff85a5", "#bccb55", "#79d0f5", "#bfa996"),
)


class Theme(QObject):
    """Connect a QObject's method to `changed` to repaint what a view colours by hand."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.mode: Mode = "system"
        self.colours = LIGHT

    def choose(self, mode: Mode) -> None:
        self.mode = mode
        self.follow_system()

    def follow_system(self) -> None:
        system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        wanted = DARK if self.mode == "dark" or (self.mode == "system" and system_is_dark) else LIGHT
        if wanted is not self.colours:
            self.colours = wanted
            self.changed.emit()


theme = Theme()


def colours() -> Colours:
    return theme.colours


def series_colour(index: int) -> str:
    """Past the last colour, they repeat."""
    series = colours().series
    return series[index % len(series)]


def blend(colour: str, background: str, share: float) -> str:
    """`share` of `colour` mixed into `background`, for tints."""
    front, back = QColor(colour), QColor(background)
    pairs = (front.red(), back.red()), (front.green(), back.green()), (front.blue(), back.blue())
    red, green, blue = (round(a * share + b * (1 - share)) for a, b in pairs)
    return QColor(red, green, blue).name()


def icon(name: str, colour: str = "text") -> QIcon:
    """A Material Design icon, such as "mdi6.play". `colour` is a field of `Colours`, and follows the theme."""
    return QIcon(_ThemedIcon(name, colour))


@cache
def icon_font() -> qtawesome.IconicFont:
    """The font of the icons named "mdi6.*". qtawesome's own functions would load eleven others at launch."""
    folder = Path(qtawesome.__file__).with_name("fonts")
    [font], [charmap] = (folder.glob(f"materialdesignicons6-*.{suffix}") for suffix in ("ttf", "json"))
    return qtawesome.IconicFont(("mdi6", font.name, charmap.name))


class _ThemedIcon(QIconEngine):
    """Looks its colour up when it is drawn, so that no view has to renew its icons."""

    def __init__(self, name: str, colour: str) -> None:
        super().__init__()
        self._name, self._colour = name, colour

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        self._glyph(mode).paint(painter, rect)

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        return self._glyph(mode).pixmap(size, 1.0)

    def clone(self) -> QIconEngine:
        return _ThemedIcon(self._name, self._colour)

    def _glyph(self, mode: QIcon.Mode) -> QIcon:
        colour = "disabled" if mode == QIcon.Mode.Disabled else self._colour
        return icon_font().icon(self._name, color=getattr(colours(), colour))
