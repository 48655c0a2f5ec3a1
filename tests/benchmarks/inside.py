"""Frames a second in the Inside and Play panels while a network trains and the decision map follows it.

A frame counts only if the map was painted with weights that it had not shown before.
"""

import os
import sys
import tempfile
import time
from dataclasses import replace

from PySide6.QtCore import QEvent, QEventLoop, QObject, QTimer
from PySide6.QtWidgets import QApplication

from designer.document.document import Document
from designer.document.exercises import set_exercise
from designer.look.style import dress
from designer.panels.inside.panel import InsidePanel
from designer.panels.play.panel import PlayPanel
from engine.graph.notation import parse_notation
from engine.settings import with_values
from engine.teaching.exercises import points_exercise
from engine.teaching.neuron import Neuron
from engine.teaching.toys import MOST_POINTS, TOYS
from tests.benchmarks.figures import Figure, show

SECONDS, GOAL = 3, 30
SMALL = '["Input", "Dense(8, tanh)", "Dense(8, tanh)", "Output"]'
LARGE = '["Input", "Dense(128)", "Dense(128)", "Output"]'
CASES = (
    ("Play, 2×8 neurons, paced", PlayPanel, SMALL, 300, 50),
    ("Inside, 2×8 neurons, enlarged", InsidePanel, SMALL, 640, None),
    ("Inside, 2×128 neurons", InsidePanel, LARGE, 300, None),
    ("Inside, 2×128 neurons, enlarged", InsidePanel, LARGE, 640, None),
)


class FrameCounter(QObject):
    def __init__(self, view):
        super().__init__(view)
        self.frames, self._shown = 0, None
        view.installEventFilter(self)

    def eventFilter(self, view, event):  # noqa: N802
        if event.type() == QEvent.Type.Paint and view.scene and view.scene.model is not self._shown:
            self.frames, self._shown = self.frames + 1, view.scene.model
        return False


def wait(seconds):
    loop = QEventLoop()
    QTimer.singleShot(round(seconds * 1000), loop.quit)
    loop.exec()


def frame_rate(name, kind, network, height, pace):
    document = Document()
    exercise = points_exercise(TOYS["spirals"].points(MOST_POINTS), parse_notation(network), None)
    set_exercise(document, replace(exercise, settings=with_values(exercise.settings, {"epochs": 200_000})), "Points")
    panel = kind(document)
    panel.resize(1280, height)
    panel.show()
    document.training.playback.set_pace(pace)
    document.training.train()
    while not (panel.observer.frame and panel.observer.frame.epoch):
        assert document.training.active, document.training.obstacle()
        wait(0.1)
    if kind is InsidePanel:
        panel.network.diagram.choose(Neuron(list(panel.observer.scene.layers)[2], 0))
    counter = FrameCounter(panel.network.map if kind is InsidePanel else panel.points.map)
    start, work = time.perf_counter(), time.thread_time()
    wait(SECONDS)
    rate = counter.frames / (time.perf_counter() - start)
    cost = (time.thread_time() - work) / max(counter.frames, 1) * 1000
    document.close()
    panel.close()
    detail = f"{MOST_POINTS} points; {cost:.0f} ms of the GUI thread's CPU time for each frame"
    return Figure(name, rate, "frames/s", detail, at_least=GOAL)


def measure():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as home:
        os.environ["NEUROBLOCKS_HOME"] = home
        dress(QApplication.instance() or QApplication([]))
        return [frame_rate(*case) for case in CASES]


if __name__ == "__main__":
    sys.exit(show(measure()))
