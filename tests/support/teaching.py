"""Small trained networks and gestures for the tests of Inside, Play and Lessons."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit

from designer.panels.inside.neuron_card import WEIGHT
from engine.graph.notation import parse_notation
from engine.settings import with_values
from engine.teaching import toys
from engine.teaching.checks import plan_of
from engine.teaching.exercises import CLEAR_SETTINGS, Exercise
from engine.training.trainer import Trainer
from tests.support.window import settle


def toy_exercise(toy="moons", network='["Input", "Dense(4, tanh)", "Output"]', **settings):
    points = toys.TOYS[toy].points()
    settings = with_values(CLEAR_SETTINGS, {"epochs": 20} | settings)
    return Exercise(toys.as_text(points), toys.data_settings_for(points), parse_notation(network), settings)


def trained(exercise):
    """The model and its dataset."""
    plan = plan_of(exercise)
    with Trainer(plan, threads=1) as trainer:
        for _progress in trainer.run():
            pass
        return trainer.model(), plan.dataset


def same_weights(first, second):
    return all(
        np.array_equal(array, second.weights[key][name])
        for key, arrays in first.weights.items()
        for name, array in arrays.items()
    )


def arc(x, y, across, down, start, end):
    """Part of an ellipse, with angles in degrees clockwise from the right."""
    angles = np.radians(np.linspace(start, end, 20))
    return list(zip((x + across * np.cos(angles)).tolist(), (y + down * np.sin(angles)).tolist(), strict=True))


DIGITS = {
    "0": [arc(0.5, 0.5, 0.22, 0.35, 0, 360)],
    "1": [[(0.52, 0.15), (0.5, 0.85)]],
    "2": [[*arc(0.5, 0.32, 0.18, 0.17, 190, 380), (0.3, 0.85), (0.74, 0.85)]],
    "3": [[*arc(0.48, 0.32, 0.19, 0.17, 210, 450), *arc(0.48, 0.67, 0.22, 0.18, 270, 510)]],
    "4": [[(0.5, 0.15), (0.28, 0.62), (0.75, 0.6)], [(0.64, 0.35), (0.58, 0.87)]],
    "5": [[(0.7, 0.15), (0.35, 0.16), (0.33, 0.47), *arc(0.48, 0.65, 0.21, 0.2, 250, 500)]],
    "6": [[*arc(0.62, 0.6, 0.3, 0.45, 265, 180), *arc(0.52, 0.68, 0.2, 0.17, 180, -180)]],
    "7": [[(0.3, 0.17), (0.7, 0.17), (0.45, 0.85)]],
    "8": [arc(0.5, 0.32, 0.16, 0.17, 0, 360), arc(0.5, 0.67, 0.19, 0.18, 0, 360)],
    "9": [arc(0.5, 0.32, 0.18, 0.17, 0, 360), [(0.68, 0.3), *arc(0.48, 0.65, 0.21, 0.2, 0, 140)]],
}
"""Strokes on a pad whose side is 1."""


def drag(widget, points, button=Qt.MouseButton.LeftButton):
    first, *others = (point.toPoint() for point in points)
    QTest.mousePress(widget, button, pos=first)
    for point in others:
        QTest.mouseMove(widget, point)
    QTest.mouseRelease(widget, button, pos=(others or [first])[-1])


def seen(qtbot, panel):
    """The panel's scene, once nothing more is on its way."""
    for _ in range(3):
        settle(qtbot, panel.document)
    return panel.observer.scene


def click_neuron(panel, layer, unit=0):
    diagram = panel.network.diagram
    column = diagram.columns()[list(diagram.scene.layers)[layer]]
    QTest.mouseClick(diagram, Qt.MouseButton.LeftButton, pos=column.boxes[unit].center().toPoint())


def type_weight(qtbot, panel, term, text):
    table = panel.network.card.table
    cell = table.visualRect(table.model().index(term, WEIGHT))
    QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=cell.center())
    [editor] = [editor for editor in table.findChildren(QLineEdit) if editor.isVisible()]
    QTest.keyClicks(editor, text)
    QTest.keyClick(editor, Qt.Key.Key_Return)
    seen(qtbot, panel)
