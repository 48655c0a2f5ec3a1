"""The network as a picture, for reports and slides."""

from pathlib import Path

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QGraphicsItem

from designer.canvas.faces import Facts
from designer.canvas.scene import GraphScene
from designer.look.theme import LARGE, colours
from designer.widgets.pictures import save_picture
from engine.network.levels import Level

_LONGEST_SIDE = 4000
"""Larger diagrams are scaled down, so that a block dragged far away cannot exhaust the memory."""


def save_diagram(path: Path, facts: Facts, level: Level = None) -> None:
    """SVG or PNG, by the suffix, in the current theme."""
    scene = GraphScene()
    scene.show_level(facts, level)
    for card in scene.cards.values():
        card.setCacheMode(QGraphicsItem.CacheMode.NoCache)  # A cached card would be a bitmap in the SVG.
    area = scene.itemsBoundingRect().adjusted(-LARGE, -LARGE, LARGE, LARGE)
    size = (area.size() * min(1, _LONGEST_SIDE / max(area.width(), area.height()))).toSize()
    page = QRectF(0, 0, size.width(), size.height())

    def draw(painter: QPainter) -> None:
        painter.fillRect(page, QColor(colours().canvas))
        scene.render(painter, page, area)

    save_picture(path, size, draw)
