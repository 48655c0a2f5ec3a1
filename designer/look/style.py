"""Dresses the application in the current theme."""

from dataclasses import asdict
from string import Template

from PySide6.QtGui import QColor, QFont, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from designer.look.theme import RADIUS, blend, colours, theme
from engine.home import RESOURCES

TEXT_POINTS = 9.5
ICONS = RESOURCES / "icons"

Role = QPalette.ColorRole
PALETTE = {
    "window": (Role.Window,),
    "surface": (Role.Base, Role.Button, Role.ToolTipBase, Role.Light),
    "canvas": (Role.AlternateBase,),
    "border": (Role.Mid, Role.Midlight, Role.Dark),
    "text": (Role.WindowText, Role.Text, Role.ButtonText, Role.ToolTipText),
    "muted": (Role.PlaceholderText,),
    "accent": (Role.Link, Role.LinkVisited),
    "primary": (Role.Highlight, Role.Accent),
    "on_primary": (Role.HighlightedText,),
}


def application_icon() -> QIcon:
    return QIcon(str(ICONS / "neuroblocks.svg"))


def dress(application: QApplication) -> None:
    """Call once. The look then follows the theme and the system."""
    application.setStyle("Fusion")
    application.setWindowIcon(application_icon())
    font = application.font()
    if font.family() == "Sans Serif":  # Qt's stand-in where the desktop names no font.
        font.setFamilies(["Inter", "Noto Sans", "Cantarell", "Ubuntu", "Sans Serif"])
        font.setPointSizeF(TEXT_POINTS)
        font.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
        application.setFont(font)
    theme.follow_system()
    _paint(application)
    theme.changed.connect(lambda: _paint(application))
    application.styleHints().colorSchemeChanged.connect(theme.follow_system)


def _paint(application: QApplication) -> None:
    current = colours()
    palette = QPalette()
    for name, roles in PALETTE.items():
        for role in roles:
            palette.setColor(role, QColor(getattr(current, name)))
    for role in PALETTE["text"]:
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(current.disabled))
    application.setPalette(palette)
    points = application.font().pointSizeF()
    tones = ("good", "warning", "problem")
    sheet = Template((RESOURCES / "style.qss").read_text(encoding="utf-8")).substitute(
        asdict(current) | {f"{tone}_soft": blend(getattr(current, tone), current.surface, 0.12) for tone in tones},
        stripe=blend(current.window, current.surface, 0.55),
        primary_hover=blend("#000000", current.primary, 0.14),
        icons=ICONS.as_posix(),
        radius=f"{RADIUS}px",
        heading=f"{points * 1.05:.1f}pt",
        title=f"{points * 1.4:.1f}pt",
        figure=f"{points * 1.7:.1f}pt",
    )
    application.setStyleSheet(sheet)
