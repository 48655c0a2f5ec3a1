"""How smoothly a canvas of 200 blocks follows the mouse. A frame is one mouse move and all the painting it causes."""

import json
import os
import statistics
import sys
import time

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from designer.document.document import Document
from designer.look.style import dress
from tests.benchmarks.figures import Figure, best_seconds, show
from tests.support.canvas import LEFT, NO_KEYS, Desk

FRAMES = 120
BLOCKS = ["Input", *["Dense(16)", {"Add": [[], ["Dense(16)", "BatchNorm"]]}] * 49, "Dense", "Dense", "Output"]


class PaintWatch(QObject):
    painted = False

    def eventFilter(self, watched, event):  # noqa: N802 - Qt's name
        self.painted = self.painted or event.type() == QEvent.Type.Paint
        return False


def frame_rate(canvas, start, button=LEFT):
    viewport, seconds, watch = canvas.viewport(), [], PaintWatch()
    viewport.installEventFilter(watch)
    QTest.mousePress(viewport, button, NO_KEYS, start)
    processor = time.process_time()
    for frame in range(FRAMES):
        began, watch.painted = time.perf_counter(), False
        QTest.mouseMove(viewport, start + QPoint(10 + frame, 10 + frame % 2 * 20))
        for _pass in range(2):  # The scene asks for the painting in the first, and it is done in the second.
            QApplication.processEvents()
        assert watch.painted, "a frame that paints nothing proves nothing"
        seconds.append(time.perf_counter() - began)
    processor = (time.process_time() - processor) / FRAMES
    QTest.keyClick(canvas, Qt.Key.Key_Escape)
    QTest.mouseRelease(viewport, button, NO_KEYS, start)
    slow = statistics.quantiles(seconds, n=10)[-1]
    return 1 / statistics.median(seconds), f"slowest tenth {1000 * slow:.1f} ms; CPU {1000 * processor:.1f} ms a frame"


def measure():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    dress(QApplication.instance() or QApplication([]))
    document = Document()
    desk = Desk(document, json.dumps(BLOCKS))
    count, figures = len(document.graph.nodes), []

    def add(name, start, button=LEFT):
        rate, detail = frame_rate(desk.canvas, start, button)
        figures.append(Figure(f"Canvas of {count} blocks: {name}", rate, "frames/s", detail, at_least=60))

    add("drag one", desk.at("Dense", 50))
    add("draw a wire", desk.right_port("Dense", 50))
    add("pan", QPoint(5, 5), Qt.MouseButton.MiddleButton)
    desk.press("F", "Ctrl+A")
    add("drag all", desk.at("Dense", 50))
    desk.click(desk.at("Dense", 50))
    desk.press("Ctrl+0")
    desk.canvas.centerOn(desk.card("Dense", 50))
    add("drag one at 100%", desk.at("Dense", 50))
    edit = best_seconds(lambda: desk.press("Ctrl+Down"))
    figures.append(Figure(f"Canvas of {count} blocks: one edit", 1000 * edit, "ms"))
    desk.close()
    document.close()
    return figures


if __name__ == "__main__":
    sys.exit(show(measure()))
