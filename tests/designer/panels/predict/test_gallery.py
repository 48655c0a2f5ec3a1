import numpy as np
import polars as pl
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from designer.panels.predict.panel import PredictPanel
from designer.widgets.pictures import image_of
from engine import api
from tests.support.marked_pictures import MARK, hottest, marked, write_marked
from tests.support.window import click, find, said_by, settle, show

NET = '["Input(24, 24, 3)", "Conv2D(8, 3, relu, 2, same)", "GlobalAvgPool", "Output"]'
RANDOM = np.random.default_rng(2)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return api.train(write_marked(tmp_path_factory.mktemp("marked")), net=NET, epochs=20, learning_rate=0.02).model


@pytest.fixture
def panel(qtbot, document, model):
    document.set_model(model)
    return show(qtbot, PredictPanel(document))


def drop(panel, *paths):
    content = QMimeData()
    content.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    how = Qt.DropAction.CopyAction, content, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    for event in (QDragEnterEvent(QPointF(9, 9), *how), QDropEvent(QPointF(9, 9), *how)):
        QApplication.sendEvent(panel, event)


def with_heat(qtbot, panel):
    gallery = panel.rows.gallery
    qtbot.waitUntil(lambda: gallery.photo.heat is not None, timeout=30_000)
    return gallery


def test_a_pasted_photo_is_shown_large_with_its_bars_and_heat_map(qtbot, panel):
    messages = said_by(panel.document)
    QApplication.clipboard().setText("no picture")
    click(find(panel, "Paste a photo"))
    assert "holds no picture" in messages[-1]
    QApplication.clipboard().setImage(image_of(np.asarray(marked(RANDOM, "blue", 14, 3))))
    QTest.keySequence(panel.modes, QKeySequence(QKeySequence.StandardKey.Paste))
    gallery = with_heat(qtbot, panel)
    assert gallery.photo.isVisible() and not gallery.tiles.isVisible()
    assert gallery.bars.accessibleDescription().startswith("blue ")
    assert np.abs(hottest(gallery.photo.heat) - (14, 3)).max() <= MARK / 2
    QTest.mouseClick(gallery.show_heat, Qt.MouseButton.LeftButton, pos=QPoint(8, gallery.show_heat.height() // 2))
    assert gallery.photo.heat is None
    QApplication.clipboard().clear()


def test_dropped_photos_are_a_gallery_with_the_most_doubtful_first(qtbot, panel, files, tmp_path):
    marked(RANDOM, "red", 3, 3).save(tmp_path / "a.png")
    marked(RANDOM, "blue", 3, 14).save(tmp_path / "b.jpg")
    Image.new("RGB", (40, 30), (110, 110, 110)).save(tmp_path / "plain.png")
    drop(panel, *sorted(tmp_path.iterdir()))
    gallery = with_heat(qtbot, panel)
    assert gallery.name.text() == "plain.png"
    files.append(tmp_path / "out.csv")
    click(find(panel, "Save…"))
    settle(qtbot, panel.document)
    assert pl.read_csv(tmp_path / "out.csv")["file"][0] == "plain.png"
    QTest.keyClick(gallery.order, Qt.Key.Key_End)
    second = gallery.files.index(1)
    qtbot.waitUntil(lambda: gallery.tiles.visualRect(second).isValid())
    QTest.mouseClick(gallery.tiles.viewport(), Qt.MouseButton.LeftButton, pos=gallery.tiles.visualRect(second).center())
    qtbot.waitUntil(lambda: gallery.name.text() == "b.jpg")
    assert second.data().startswith("blue ")
    assert np.abs(hottest(with_heat(qtbot, panel).photo.heat) - (3, 14)).max() <= MARK / 2
    click(find(panel, "Table"))
    assert panel.rows.listing.isVisible()
