import numpy as np
import polars as pl
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox, QListWidget, QPushButton, QTableView

from tests.support.window import click, find, set_training, settle


def rest(qtbot, document):
    for _ in range(3):
        settle(qtbot, document)


def pick(window, name, text):
    choice = find(window, name, QComboBox)
    choice.setCurrentIndex(choice.findText(text) - 1)
    QTest.keyClick(choice, Qt.Key.Key_Down)


def test_both_jobs_from_the_start_page_to_a_saved_list(qtbot, window, files, tmp_path):
    random = np.random.default_rng(0)
    width = 20 * random.integers(0, 2, 200) + random.normal(30, 2, 200)
    height = (2 * width + random.normal(0, 0.5, 200)).round(1)
    height[41] = 999
    pl.DataFrame({"width": width.round(1), "height": height}).write_csv(tmp_path / "boxes.csv")
    files += [tmp_path / name for name in ("boxes.csv", "odd.csv", "segments.csv")]
    document = window.document

    click(find(window, "Find odd rows", QPushButton))
    rest(qtbot, document)
    set_training(document, epochs=30)
    document.training.train()
    rest(qtbot, document)
    rows = find(window, "Odd rows", QTableView).model()
    assert rows.rowCount() == 200 and rows.index(0, 0).data() == "43"
    assert rows.index(0, 2).data().startswith("height = 999.0, expected about")
    marked = [column for column in (3, 4) if rows.index(0, column).data(Qt.ItemDataRole.BackgroundRole)]
    assert [rows.headerData(column, Qt.Orientation.Horizontal) for column in marked] == ["height"]
    click(find(window, "Save the list…"))
    rest(qtbot, document)
    saved = pl.read_csv(tmp_path / "odd.csv")
    assert saved.height == 200 and saved["oddness"].is_sorted(descending=True) and saved["height"][0] == 999

    document.requested.emit("data")
    pick(window, "Task", "Find segments")
    rest(qtbot, document)
    document.training.train()
    rest(qtbot, document)
    assert find(window, "Segments", QListWidget).count() == 2
    pick(window, "Number of segments", "3")
    rest(qtbot, document)
    assert find(window, "Segments", QListWidget).count() == 3
    click(find(window, "Save rows with segments…"))
    rest(qtbot, document)
    assert set(pl.read_csv(tmp_path / "segments.csv")["segment"]) == {1, 2, 3}
