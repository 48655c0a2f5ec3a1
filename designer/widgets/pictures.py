"""Turns arrays into pictures, and saves what a widget draws as a picture file."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QBuffer, QRect, QSize
from PySide6.QtGui import QImage, QImageWriter, QPainter
from PySide6.QtSvg import QSvgGenerator

from engine.errors import UserError
from engine.filesystem import atomic_write
from engine.language import N_, _

PICTURES = {N_("PNG picture"): (".png",), N_("SVG drawing"): (".svg",)}
PNG_SCALE = 2


def image_of(pixels: NDArray[np.uint8]) -> QImage:
    """From [lines, columns, 1 or 3]. The image owns its memory."""
    lines, columns, _channels = pixels.shape
    content = np.broadcast_to(pixels, (lines, columns, 3)).tobytes()
    borrowed = QImage(content, columns, lines, 3 * columns, QImage.Format.Format_RGB888)
    return borrowed.convertToFormat(QImage.Format.Format_RGB32)


def save_picture(path: Path, size: QSize, draw: Callable[[QPainter], object]) -> None:
    """`draw` paints an area of `size`. The suffix chooses SVG or PNG."""
    content = QBuffer()
    match path.suffix.lower():
        case ".svg":
            drawing = QSvgGenerator()
            drawing.setOutputDevice(content)
            drawing.setSize(size)
            drawing.setViewBox(QRect(0, 0, size.width(), size.height()))
            drawing.setResolution(QImage(1, 1, QImage.Format.Format_RGB32).logicalDpiX())
            _paint(drawing, draw)
        case ".png":
            image = QImage(size * PNG_SCALE, QImage.Format.Format_ARGB32_Premultiplied)
            image.setDevicePixelRatio(PNG_SCALE)
            image.fill(0)
            _paint(image, draw)
            QImageWriter(content, b"png").write(image)
        case _:
            raise UserError(_("End the name in .png or .svg to choose the kind of picture."))
    with atomic_write(path) as scratch:
        scratch.write_bytes(content.data().data())


def _paint(device: QImage | QSvgGenerator, draw: Callable[[QPainter], object]) -> None:
    with QPainter(device) as painter:
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
        draw(painter)
