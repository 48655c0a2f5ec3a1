"""Draws one block or group, with its ports and its fault. A card never edits the graph."""

import re
from functools import cache

from PySide6.QtCore import QMarginsF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPainterPath, QPen
from PySide6.QtWidgets import QGraphicsRectItem, QStyleOptionGraphicsItem, QWidget

from designer.canvas.faces import Face
from designer.look.theme import CENTRE, LEFT, RIGHT, blend, colours, icon_font
from designer.widgets.labels import tooltip
from engine.graph.layout import CARD_HEIGHT, CARD_WIDTH

BODY = QRectF(0, 0, CARD_WIDTH, CARD_HEIGHT)
IN_PORT = QPointF(0, CARD_HEIGHT / 2)
OUT_PORT = QPointF(CARD_WIDTH, CARD_HEIGHT / 2)
_HEADER, _PADDING, _RADIUS, _PORT_RADIUS, _ICON, _FIX_HEIGHT = 30, 11, 9, 5, 16, 20
_DETAIL_ZOOM = 0.66
"""From further out, a card shows fewer words in larger letters."""
_CONDENSED = 92, 85
"""Widths of letters in per cent, for a line that is too long in the smallest size."""
_BADGE_TEXT = QMarginsF(26, 5, 6, 5)


class Card(QGraphicsRectItem):
    """`unit` is the node or group shown. Wires to the card enter the nodes `inlets`, and leave from `outlet`."""

    def __init__(self, unit: str, face: Face) -> None:
        super().__init__()
        self.unit, self.face = unit, face
        self.inlets: tuple[str, ...] = ()
        self.outlet: str | None = None
        self.chosen = False
        self.lit_port: QPointF | None = None
        self.setCacheMode(QGraphicsRectItem.CacheMode.DeviceCoordinateCache)
        self._measure()

    def show_face(self, face: Face, inlets: tuple[str, ...], outlet: str | None) -> None:
        if (face, inlets, outlet) != (self.face, self.inlets, self.outlet):
            self.face, self.inlets, self.outlet = face, inlets, outlet
            self._measure()
            self.update()

    def choose(self, chosen: bool) -> None:
        if chosen != self.chosen:
            self.chosen = chosen
            self._stack()
            self.update()

    def light(self, port: QPointF | None) -> None:
        self.lit_port = port
        self.update()

    def body(self) -> QRectF:
        return BODY.translated(self.pos())

    def ports(self) -> list[QPointF]:
        return [IN_PORT] * bool(self.inlets) + [OUT_PORT] * bool(self.outlet)

    def line_fits(self) -> bool:
        inner = CARD_WIDTH - 2 * _PADDING
        return QFontMetricsF(_fitting_font(self.face.line, inner)).horizontalAdvance(self.face.line) <= inner

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        far = option.levelOfDetailFromTransform(painter.worldTransform()) < _DETAIL_ZOOM
        self._paint_frame(painter, CARD_HEIGHT if far else _HEADER)
        (self._paint_large_words if far else self._paint_words)(painter)
        theme = colours()
        for port in self.ports():
            lit = port is self.lit_port
            painter.setPen(QPen(QColor(theme.accent if lit or self.chosen else theme.muted), 1.5))
            painter.setBrush(QColor(theme.accent if lit else theme.surface))
            painter.drawEllipse(port, _PORT_RADIUS + lit, _PORT_RADIUS + lit)
        if self.face.fault:
            self._paint_fault(painter)

    def _fault_text(self) -> str:
        """No line ends in the middle of a shape."""
        return re.sub(r" × (?=\d)", "\N{NO-BREAK SPACE}×\N{NO-BREAK SPACE}", self.face.fault)

    def _stack(self) -> None:
        self.setZValue(1 + bool(self.face.fault) + 2 * self.chosen)

    def _measure(self) -> None:
        self.badge = self.fix_button = QRectF()
        if self.face.fault:
            room = QRectF(0, 0, CARD_WIDTH, 0).marginsRemoved(_BADGE_TEXT)
            words = QFontMetricsF(_font(11)).boundingRect(room, Qt.TextFlag.TextWordWrap, self._fault_text())
            self.badge = QRectF(0, CARD_HEIGHT + 7, CARD_WIDTH, words.height() + 2 * _BADGE_TEXT.top())
            if self.face.fix:
                self.fix_button = QRectF(6, self.badge.bottom(), CARD_WIDTH - 12, _FIX_HEIGHT)
                self.badge.setBottom(self.fix_button.bottom() + 6)
        self.setRect(BODY.united(self.badge).adjusted(-9, -9, 9, 9))
        self.setToolTip(tooltip(f"{self.face.spoken()}\n{self.face.help}".strip()))
        self._stack()

    def _paint_frame(self, painter: QPainter, header: float) -> None:
        theme, terminal = colours(), self.face.kind == "terminal"
        tint = getattr(theme, self.face.role)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(0, 0, 0, 30 if theme.dark else 7))
        for spread in () if terminal else (1, 2, 3.5):
            shadow = BODY.adjusted(-spread, 2 - spread, spread, 2 + spread)
            painter.drawRoundedRect(shadow, _RADIUS + spread, _RADIUS + spread)
        if self.face.kind == "group":
            for depth, share in ((2, 0.3), (1, 0.55)):
                painter.setBrush(QColor(blend(tint, theme.canvas, share)))
                painter.drawRoundedRect(BODY.adjusted(8 * depth, -4 * depth, -8 * depth, -40), 6, 6)
        outline, band = QPainterPath(), QPainterPath()
        outline.addRoundedRect(BODY, _RADIUS, _RADIUS)
        band.addRect(0, 0, CARD_WIDTH, header)
        painter.fillPath(outline, QColor(theme.canvas if terminal else theme.surface))
        style = Qt.PenStyle.DashLine if terminal else Qt.PenStyle.SolidLine
        painter.strokePath(outline, QPen(QColor(theme.disabled if terminal else theme.border), 1, style))
        painter.fillPath(outline.intersected(band), QColor(blend(tint, theme.canvas, 0.18) if terminal else tint))
        if self.chosen:
            painter.setPen(QPen(QColor(theme.accent), 2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(BODY.adjusted(-2, -2, 2, 2), _RADIUS + 2, _RADIUS + 2)

    def _paint_words(self, painter: QPainter) -> None:
        face, terminal = self.face, self.face.kind == "terminal"
        ink = "muted" if terminal else "on_block"
        top, inner = (_HEADER - _ICON) / 2, CARD_WIDTH - 2 * _PADDING
        _draw_icon(painter, face.icon, ink, _PADDING - 2, top)
        for number, mark in enumerate(face.marks, 1):
            _draw_icon(painter, mark, ink, CARD_WIDTH - 6 - number * (_ICON + 2), top)
        title = QRectF(_PADDING + _ICON + 5, 0, inner - (1 + len(face.marks)) * (_ICON + 2), _HEADER)
        _draw_text(
            painter, title, face.title, _fitting_font(face.title, title.width(), weight=QFont.Weight.DemiBold), ink
        )
        line = QRectF(_PADDING, _HEADER + 6, inner, 20)
        _draw_text(painter, line, face.line, _fitting_font(face.line, inner), "muted" if terminal else "text")
        foot = line.translated(0, 20)
        taken = _draw_text(painter, foot, face.weights, _font(11), "muted", RIGHT)
        _draw_text(painter, foot.adjusted(0, 0, -taken - 4 * bool(taken), 0), face.note, _font(11), "muted")

    def _paint_large_words(self, painter: QPainter) -> None:
        ink = "muted" if self.face.kind == "terminal" else "on_block"
        area = QRectF(_PADDING, _PADDING - 2, CARD_WIDTH - 2 * _PADDING, CARD_HEIGHT / 2 - _PADDING + 2)
        setting = re.split(" · | → ", self.face.line)[0]
        for text, weight in ((self.face.title, QFont.Weight.DemiBold), (setting, QFont.Weight.Normal)):
            _draw_text(painter, area, text, _fitting_font(text, area.width(), (26, 23, 20), weight), ink, CENTRE)
            area.moveTop(area.bottom())

    def _paint_fault(self, painter: QPainter) -> None:
        theme = colours()
        painter.setPen(QPen(QColor(blend(theme.warning, theme.surface, 0.45)), 1))
        painter.setBrush(QColor(blend(theme.input, theme.surface, 0.14)))
        painter.drawRoundedRect(self.badge, 6, 6)
        _draw_icon(painter, "mdi6.alert-outline", "warning", 6, self.badge.top() + 4)
        painter.setFont(_font(11))
        painter.setPen(QColor(theme.text))
        painter.drawText(self.badge.marginsRemoved(_BADGE_TEXT), Qt.TextFlag.TextWordWrap, self._fault_text())
        if self.face.fix:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(theme.primary))
            painter.drawRoundedRect(self.fix_button, 5, 5)
            font = _font(11, QFont.Weight.DemiBold)
            _draw_text(painter, self.fix_button, self.face.fix, font, "on_primary", CENTRE)


def _font(pixels: int, weight: QFont.Weight = QFont.Weight.Normal) -> QFont:
    """Unhinted, so that text keeps its width at every zoom."""
    font = QFont()
    font.setPixelSize(pixels)
    font.setWeight(weight)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    return font


def _fitting_font(
    text: str, width: float, sizes: tuple[int, ...] = (13, 12, 11), weight: QFont.Weight = QFont.Weight.Normal
) -> QFont:
    fonts = [_font(pixels, weight) for pixels in sizes]
    for stretch in _CONDENSED:
        fonts.append(_font(sizes[-1], weight))
        fonts[-1].setStretch(stretch)
    return next((font for font in fonts if QFontMetricsF(font).horizontalAdvance(text) <= width), fonts[-1])


def _draw_text(
    painter: QPainter, area: QRectF, text: str, font: QFont, colour: str, alignment: Qt.AlignmentFlag = LEFT
) -> float:
    """One line, cut short if need be. Returns its width."""
    metrics = QFontMetricsF(font)
    shown = metrics.elidedText(" ".join(text.split()), Qt.TextElideMode.ElideRight, area.width())
    painter.setFont(font)
    painter.setPen(QColor(getattr(colours(), colour)))
    painter.drawText(area, alignment, shown)
    return metrics.horizontalAdvance(shown)


def _draw_icon(painter: QPainter, name: str, colour: str, x: float, y: float) -> None:
    painter.fillPath(_icon_outline(name).translated(x, y), QColor(getattr(colours(), colour)))


@cache
def _icon_outline(name: str) -> QPainterPath:
    """A shape rather than a letter of the icon font, which those who open a saved SVG do not have."""
    prefix, glyph = name.split(".")
    font = icon_font().font(prefix, _ICON)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    outline = QPainterPath()
    outline.addText(0, 0, font, icon_font().charmap[prefix][glyph])
    return outline.translated(QPointF(_ICON / 2, _ICON / 2) - outline.boundingRect().center())
