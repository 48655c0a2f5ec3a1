"""A forecast with the mouse: three actions, the proposal, the chart, and next month's file."""

import polars as pl
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QPushButton

import engine
from engine.samples import find_sample
from tests.support.histories import shop_sales
from tests.support.window import click, drop_file, find, open_sample, set_training, settle


def shown(qtbot, window, tab):
    window.workspace.tabs.show_tab(tab)
    for _round in range(3):  # A page asks for its numbers once the panel has its own.
        settle(qtbot, window.document)
    return window.workspace.tabs.pages[tab].panel


def test_from_a_history_to_saved_future_rows(qtbot, window, files, tmp_path):
    document = window.document
    drop_file(window, find_sample("sales").path)
    data = shown(qtbot, window, "data")
    assert "“sales” 13 weeks ahead, for each shop" in data.offer.text.text()
    click(data.offer.button)
    shown(qtbot, window, "data")
    assert not data.offer.isVisible() and find(data, "Known ahead").text() == "offer"
    horizon = find(data, "Horizon")
    QTest.keyClick(horizon, Qt.Key.Key_Down)
    settle(qtbot, document)
    assert document.plan.schema.output_shape == (12,)
    set_training(document, epochs=2)
    click(find(window.toolbar, "Train"))
    settle(qtbot, document)

    results = shown(qtbot, window, "results")
    listed = find(results, "Series")
    misses = [float(cells[1].replace(",", "")) for cells in listed.cells.table[2:]]
    assert len(misses) == 4 and misses == sorted(misses, reverse=True)
    view = listed.parent().parent()
    assert view.figure.caption.text() == "Total"
    place = listed.visualRect(listed.model().index(1, 0)).center()
    QTest.mouseClick(listed.viewport(), Qt.MouseButton.LeftButton, pos=place)
    assert view.figure.caption.text() == listed.cells.table[2][0]
    assert len(view.figure.listDataItems()) == 7
    files.append(tmp_path / "next.csv")
    click(find(results, "Save the forecast…", QPushButton))
    settle(qtbot, document)
    expected = engine.predict(document.model, "sample:sales", range=0.8).frame
    assert pl.read_csv(tmp_path / "next.csv").equals(expected)

    longer = pl.read_csv(find_sample("sales").path).fill_null(5000).filter(shop="Harbour")
    longer.write_csv(tmp_path / "longer.csv")
    page = shown(qtbot, window, "predict").forecast
    assert page.rows.cells.table[1][0] == "2025-12-29"
    files.append(tmp_path / "longer.csv")
    click(page.open)
    shown(qtbot, window, "predict")
    assert page.rows.cells.table[1][0] == "2026-03-30" and "no value of offer" in page.notice.text.text()
    for tab in ("training", "runs", "inside", "play"):
        shown(qtbot, window, tab)


def test_a_history_that_is_too_short_says_so_and_can_be_mended(qtbot, window, tmp_path):
    pl.DataFrame(shop_sales(30)).write_csv(tmp_path / "short.csv")
    drop_file(window, tmp_path / "short.csv")
    click(shown(qtbot, window, "data").offer.button)
    horizon = find(shown(qtbot, window, "data"), "Horizon")
    for text, is_ready in (("20", False), ("5", True)):
        horizon.selectAll()
        QTest.keyClicks(horizon, text + "\r")
        shown(qtbot, window, "data")
        assert (window.document.dataset is not None) == is_ready
        assert ("at least 40 days" in window.document.data.problem) != is_ready


def test_a_plain_table_is_offered_no_forecast(qtbot, window):
    open_sample(qtbot, window.document)
    assert not shown(qtbot, window, "data").offer.isVisible()
