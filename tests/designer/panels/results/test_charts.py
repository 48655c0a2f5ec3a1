"""The pages that chart what a table alone would leave a mostly empty sheet."""

from itertools import pairwise

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPicture
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from designer.charts.plot import Plot
from designer.panels.results.classes import ClassesPage
from designer.panels.results.panel import ResultsPanel
from designer.panels.results.rows import RowsPage
from designer.panels.results.scores import ScoresPage
from engine.formatting import column_texts
from tests.support.clipping import clipped_texts
from tests.support.runs import trained, write_csv
from tests.support.window import settle, show, train


def click_row(table, row):
    spot = table.visualRect(table.cells.index(row, 0)).center()
    QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=spot)


def test_a_click_on_a_score_charts_its_line(qtbot, document):
    page = show(qtbot, ScoresPage(document), height=600)
    page.show_assessment(trained().assessment, textbook=False, has_data=True)
    header, *lines = page.table.cells.table
    row = [line[0] for line in lines].index("Cross-entropy")
    click_row(page.table, row)
    assert [(bar.name, bar.text) for bar in page.chart.bars] == list(zip(header, lines[row], strict=True))[1:-1]
    assert page.chart.caption.text() == "Cross-entropy: the shorter, the better"


def test_of_many_classes_the_commonest_mistakes_are_listed_and_lead_to_their_rows(qtbot, document, tmp_path):
    codes = np.arange(750) % 25
    columns = {"x": np.random.default_rng(0).normal(codes).tolist(), "label": [f"kind {code}" for code in codes]}
    document.data.open(write_csv(tmp_path / "many.csv", columns))
    settle(qtbot, document)
    run, panel = train(qtbot, document, 2), show(qtbot, ResultsPanel(document))
    qtbot.waitUntil(lambda: ClassesPage in panel.pages and panel.pages[ClassesPage].numbers is not None)
    table = panel.pages[ClassesPage].mix_ups
    listed, scores = table.cells.table[1:], run.assessment.control
    counts = [int(count) for _truth, _answer, count in listed]
    assert counts == sorted(counts, reverse=True) and sum(counts) == round(scores.rows * (1 - scores.accuracy))
    click_row(table, 0)
    qtbot.waitUntil(lambda: panel.pages[RowsPage].numbers is not None)
    assert [line[1:3] for line in panel.pages[RowsPage].table.cells.table[1:]] == [listed[0][:2]] * counts[0]


def test_numbers_in_a_column_share_their_decimals():
    assert column_texts([182.0, -97.94, 1234.56, -0.01]) == ["182.0", "−97.9", "1,234.6", "0.0"]
    assert column_texts([52.0, 0.0, 7.0]) == ["52", "0", "7"]


def test_long_numbers_on_a_short_axis_do_not_overlap(qtbot):
    plot = show(qtbot, Plot("Sales"), width=280)
    plot.setXRange(0, 3.8e6, padding=0)
    QApplication.processEvents()
    picture = QPicture()
    with QPainter(picture) as painter:
        *_lines, labels = plot.getAxis("bottom").generateDrawSpecs(painter)
    areas = [area for area, _flags, _text in labels]
    assert areas and not any(one.intersects(other) for one, other in pairwise(areas))


def test_the_matrix_makes_room_for_longer_names_of_as_many_classes(qtbot, document):
    page = show(qtbot, ClassesPage(document))
    for classes in (("1", "2"), ("disliked", "liked")):
        page.matrix.model().show_counts(np.eye(2, dtype=int), classes)
        QApplication.processEvents()
    assert not clipped_texts(page.matrix)
