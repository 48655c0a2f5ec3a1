"""No text is cut short on a small laptop's screen, in any language. `python -m tests.screenshots --all` checks more."""

import pytest
from PySide6.QtWidgets import QApplication, QComboBox, QLabel, QLineEdit, QPushButton, QTabBar, QWidget

from designer.widgets.labels import ElidedLabel, label
from designer.widgets.layouts import column
from designer.widgets.options import Choice
from designer.widgets.tables import ShortTable
from engine.language import LANGUAGES
from tests.support.clipping import clipped_texts
from tests.support.languages import speaking
from tests.support.tour import Tour
from tests.support.window import show

SCREEN = 1366, 768
PARTS = "empty", "classes", "runs", "forecast", "discovery"


@pytest.mark.parametrize("code", LANGUAGES)
def test_no_text_is_clipped(open_window, tmp_path, code):
    with speaking(code):
        window, clipped = open_window(), {}
        window.resize(*SCREEN)
        tour = Tour(window, tmp_path, epochs=2, quiet_turns=3)
        for view in tour.views(PARTS):
            tour.settle()
            clipped = dict.fromkeys(clipped_texts(window), view) | clipped
            assert window.size().toTuple() == SCREEN, f"{view} has stretched the window"
    assert not clipped


def test_each_label_of_the_real_window_is_found_once_it_is_squeezed(window):
    window.resize(*SCREEN)
    QApplication.processEvents()
    labels = [each for each in window.findChildren(QLabel) if each.isVisible() and len(each.text()) > 8]
    assert len(labels) > 20 and not clipped_texts(window)
    for number, each in enumerate(labels):
        squeeze = each.setFixedHeight if number % 2 and not isinstance(each, ElidedLabel) else each.setFixedWidth
        squeeze(each.fontMetrics().height() // 2)
    assert clipped_texts(window) >= {f"{type(each).__name__}: {each.text()}" for each in labels}


def test_clipping_is_found_in_each_kind_of_widget(qtbot):
    text = "Several words in a row"
    combo, choice, tabs, table = QComboBox(), Choice(), QTabBar(), ShortTable("Table")
    combo.addItem(text), choice.addItem(text), tabs.addTab(text), table.show_table([[text], [text]])
    widgets = label(text), ElidedLabel(text), QPushButton(text), QLineEdit(placeholderText=text), combo, choice, tabs
    page = QWidget()
    page.setLayout(column(*widgets, table))
    show(qtbot, page, 400, 400)
    assert not clipped_texts(page)
    for widget in (*widgets, table):
        widget.setFixedWidth(80)
    kinds = [type(widget).__name__ for widget in (*widgets, table, table.horizontalHeader())]
    qtbot.waitUntil(lambda: clipped_texts(page) == {f"{kind}: {text}" for kind in kinds})
