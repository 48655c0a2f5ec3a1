"""A text column in the window: its words in Results, and typed text in What if."""

import polars as pl
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest

from designer.panels.predict.panel import PredictPanel
from designer.panels.results.panel import ResultsPanel
from designer.panels.results.rows import RowsPage
from designer.panels.results.words import WordsPage
from tests.support.texts import TOPICS, requests
from tests.support.window import settle, show, train


@pytest.fixture
def data(qtbot, document, tmp_path):
    pl.DataFrame(requests()).write_csv(path := tmp_path / "requests.csv")
    document.data.open(path)
    settle(qtbot, document)
    train(qtbot, document, epochs=20)
    return path


def rest(qtbot, document):
    for _ in range(3):
        settle(qtbot, document)


def turn_to(qtbot, document, panel, title):
    [item] = panel.menu.findItems(title, Qt.MatchFlag.MatchExactly)
    QTest.mouseClick(panel.menu.viewport(), Qt.MouseButton.LeftButton, pos=panel.menu.visualItemRect(item).center())
    rest(qtbot, document)


def most_orange(view):
    def warmth(selection):
        colour = QColor(selection.format.background().color())
        return colour.red() - colour.blue()

    selection = max(view.extraSelections(), key=warmth)
    return selection.cursor.selectedText()


def test_results_list_each_answers_words_and_tint_a_rows_own(qtbot, document, data):
    panel = show(qtbot, ResultsPanel(document))
    rest(qtbot, document)
    turn_to(qtbot, document, panel, "Words")
    listed = {chart.accessibleName(): chart.bars for chart in panel.pages[WordsPage].charts}
    assert all(listed[topic][0].name in words for topic, words in TOPICS.items())
    turn_to(qtbot, document, panel, "Worst rows")
    page = panel.pages[RowsPage]
    QTest.keyClick(page.table, Qt.Key.Key_Down)
    rest(qtbot, document)
    _line, _truth, answer, _share, text = page.table.cells.table[2]
    view = page.words.texts["request"]
    assert (
        view.toPlainText() == text
        and most_orange(view) in " ".join(TOPICS[answer])
        and answer in page.words.legend.text()
    )


def test_what_if_takes_typed_text_and_a_predicted_rows(qtbot, document, data):
    panel = show(qtbot, PredictPanel(document))
    panel.modes.setCurrentIndex(1)
    rest(qtbot, document)
    page = panel.what_if
    editor = page.text_cards[0].editor
    editor.insertPlainText("🙂🙂 <b>my ")
    QTest.keyClicks(editor, "PARCEL is it")
    rest(qtbot, document)
    assert (page.answer.figure.text(), most_orange(editor)) == ("delivery", "PARCEL")
    assert editor.toPlainText() == "🙂🙂 <b>my PARCEL is it"
    panel.modes.setCurrentIndex(0)
    panel.rows.predict_file(data)
    rest(qtbot, document)
    view = panel.rows.listing.view
    view.setCurrentIndex(view.model().index(0, 0))
    row = int(panel.rows.listing.sheet.rows[0])
    QTest.keyClick(view, Qt.Key.Key_Return)
    rest(qtbot, document)
    assert (page.text_cards[0].text, page.answer.figure.text()) == tuple(own[row] for own in requests().values())
