"""The panel's small charts."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from designer.look.theme import LARGE, LEFT, RIGHT, SMALL, TINY, colours, icon_font
from engine.language import grouped

_FEWEST_SLOTS = 6


def draw_histogram(painter: QPainter, area: QRectF, counts: Sequence[int], colour: str) -> None:
    step, highest = area.width() / max(len(counts), _FEWEST_SLOTS), max(counts, default=0)
    for place, count in enumerate(counts):
        if count:
            height = max(1.0, area.height() * count / highest)
            bar = QRectF(area.left() + place * step, area.bottom() - height, max(1.0, step - 1), height)
            painter.fillRect(bar, QColor(colour))


class Share(NamedTuple):
    name: str
    rows: int
    colour: str
    icon: str = ""


class Shares(QWidget):
    """A line for each part of a whole: its name, a bar, its rows and its share."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.shares: Sequence[Share] = ()

    def show_shares(self, shares: Sequence[Share]) -> None:
        self.shares = shares
        self.setAccessibleDescription(", ".join(f"{share.name}: {share.rows}" for share in shares))
        self.setFixedHeight(len(shares) * self._line_height())
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        metrics, height = self.fontMetrics(), self._line_height()
        total, most = (
            sum(share.rows for share in self.shares) or 1,
            max((share.rows for share in self.shares), default=0),
        )
        name_width, share_width = self.width() * 36 // 100, metrics.horizontalAdvance("100%") + SMALL
        bar_width = self.width() - name_width - share_width - metrics.horizontalAdvance(grouped(total)) - 2 * SMALL
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for place, share in enumerate(self.shares):
                line = QRect(0, place * height, self.width(), height)
                indent = LARGE if share.icon else 0
                if share.icon:
                    icon_font().icon(share.icon, color=share.colour).paint(
                        painter, QRect(-TINY, line.top(), LARGE, height)
                    )
                name = metrics.elidedText(
                    " ".join(share.name.split()), Qt.TextElideMode.ElideRight, name_width - indent
                )
                painter.setPen(QColor(colours().text))
                painter.drawText(line.adjusted(indent, 0, 0, 0), LEFT, name)
                painter.drawText(line.adjusted(0, 0, -share_width, 0), RIGHT, grouped(share.rows))
                painter.setPen(QColor(colours().muted))
                painter.drawText(line, RIGHT, f"{share.rows / total:.0%}")
                if share.rows:
                    painter.setPen(Qt.PenStyle.NoPen)
                    painter.setBrush(QColor(share.colour))
                    length = max(2.0, bar_width * share.rows / most)
                    painter.drawRoundedRect(QRectF(name_width + SMALL, line.center().y() - 3, length, SMALL), 2, 2)

    def _line_height(self) -> int:
        return self.fontMetrics().height() + 3


class Histogram(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFixedHeight(4 * LARGE)
        self.counts: Sequence[int] = ()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_histogram(painter, QRectF(self.rect()), self.counts, colours().output)
