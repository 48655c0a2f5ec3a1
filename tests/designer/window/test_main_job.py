"""The whole job with the mouse: draw a network, train it, export it, and use it in another window."""

import csv

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from designer.canvas.cards import IN_PORT, OUT_PORT
from engine.graph.notation import write_notation
from engine.prediction.predictions import predict_table
from engine.samples import find_sample
from tests.support.window import click, find, press, settle

LEFT = Qt.MouseButton.LeftButton


def drag(window, start, end):
    """Through the window, as a real mouse's events come."""
    handle = window.windowHandle()
    QTest.mousePress(handle, LEFT, pos=start)
    for step in range(1, 6):
        QTest.mouseMove(handle, start + (end - start) * step / 5)
    QTest.mouseRelease(handle, LEFT, pos=end)


def drag_from_palette(window, name, place):
    offers = window.workspace.block_palette.list
    items = (offers.item(index) for index in range(offers.count()))
    item = next(item for item in items if (offer := offers.palette_item_of(item)) and offer.name == name)
    start = offers.viewport().mapTo(window, offers.visualItemRect(item).center())
    drag(window, start, window.workspace.canvas.mapTo(window, place))


def port(window, role, side):
    canvas = window.workspace.canvas
    [node] = window.document.graph.with_role(role)
    return canvas.mapTo(window, canvas.mapFromScene(canvas.sheet.cards[node].mapToScene(side)))


def test_from_an_empty_canvas_to_predictions_in_another_window(qtbot, open_window, files, tmp_path):
    window = open_window()
    document = window.document
    press(window, "Ctrl+A")
    press(window, "Del")
    assert not document.graph.nodes
    for name, place in (("Output", QPoint(660, 60)), ("Input", QPoint(110, 60)), ("Dense", QPoint(385, 215))):
        drag_from_palette(window, name, place)
    assert (len(document.graph.nodes), document.graph.links) == (3, ())
    drag(window, port(window, "input", OUT_PORT), port(window, "hidden", IN_PORT))
    drag(window, port(window, "hidden", OUT_PORT), port(window, "output", IN_PORT))
    assert write_notation(document.graph) == '["Input", "Dense", "Output"]'

    click(find(window, "Penguins"))
    settle(qtbot, document)
    click(find(window.toolbar, "Train"))
    settle(qtbot, document)
    epochs, losses = window.workspace.tabs.pages["training"].panel.loss.training.getData()
    assert epochs[-1] == document.run.history.epochs
    assert losses[-1] < losses[0] / 2

    files.append(tmp_path / "penguins.nbmodel")
    click(find(window.toolbar, "Export model"))
    settle(qtbot, document)

    second = open_window()
    files.extend([tmp_path / "penguins.nbmodel", find_sample("penguins").path, tmp_path / "answers.csv"])
    for control in ("Import model", "Predict a file…", "Save…"):
        click(find(second, control))
        settle(qtbot, second.document)
    assert second.workspace.canvas.sheet.cards.keys() == document.graph.nodes.keys()
    assert (
        second.workspace.tabs.pages["predict"]
        .panel.rows.predictions.frame.drop("confidence")
        .equals(predict_table(document.model, document.table).frame)
    )
    rows = list(csv.DictReader((tmp_path / "answers.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert len(rows) == 344
    assert sum(row["predicted_species"] == row["species"] for row in rows) > 0.95 * len(rows)
