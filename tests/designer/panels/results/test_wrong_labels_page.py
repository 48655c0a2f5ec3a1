from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from designer.panels.results.labels import WrongLabelsPage
from designer.panels.results.panel import ResultsPanel
from engine.graph.notation import parse_notation
from tests.support.marked_pictures import write_marked
from tests.support.window import click, find, set_training, settle, show, train


def test_planted_errors_are_listed_and_can_be_corrected(qtbot, document, tmp_path):
    document.data.open(write_marked(tmp_path, each=50, misplaced=2))
    settle(qtbot, document)
    document.set_graph(parse_notation('["Input(24, 24, 3)", "Conv2D(8, 3, relu, 2)", "Max", "Output"]'), "Network")
    set_training(document, learning_rate=0.02)
    train(qtbot, document, epochs=30)
    panel = show(qtbot, ResultsPanel(document), height=600)
    settle(qtbot, document)
    QTest.keyClick(panel.menu, Qt.Key.Key_End)
    qtbot.waitUntil(lambda: WrongLabelsPage in panel.pages and panel.pages[WrongLabelsPage].check_all.isVisible())
    page = panel.pages[WrongLabelsPage]
    click(find(panel, "Check every picture"))
    qtbot.waitUntil(lambda: "100 of 100" in page.title.text(), timeout=30_000)
    captions = sorted(page.files.index(place).data() for place in range(page.files.rowCount()))
    assert captions == ["blue → red"] * 2 + ["red → blue"] * 2
    QTest.keyClick(page.tiles, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
    click(find(panel, "Correct the selected"))
    names = document.table.cells["file"]
    assert {names[row]: label for row, label in document.data_settings.labels.items()} == {
        f"{home}/{name}{number}.png": name for home, name in (("red", "blue"), ("blue", "red")) for number in (0, 1)
    }
    settle(qtbot, document)
