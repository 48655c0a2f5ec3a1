import numpy as np
import openpyxl
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QLabel, QLineEdit, QMenu, QTabWidget
from scipy.io import wavfile

from designer.panels.data.panel import DataPanel
from engine.data.choices import Task
from engine.readers.cells.cell_format import Kind
from tests.support.window import add_filter, click, find, open_sample, said_by, settle, show

LEFT = Qt.MouseButton.LeftButton
CTRL, SHIFT, PLAIN = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier(0)
ROWS = [
    f"{row + 1};{row * 7 % 11},5;{row % 4};{'<b>x' if row % 5 else 'y'};"
    f"{'' if row == 70 else 'no' if row % 3 else 'yes'}"
    for row in range(90)
]
CONTENT = "id;size;shop;kind;class\n" + "\n".join(ROWS) + "\n"
LABELS = 4


@pytest.fixture
def panel(qtbot, document):
    return show(qtbot, DataPanel(document), height=300)


@pytest.fixture
def source(qtbot, document, panel, tmp_path):
    (tmp_path / "shops.csv").write_text(CONTENT)
    document.data.open(tmp_path / "shops.csv")
    settle(qtbot, document)
    return tmp_path / "shops.csv"


@pytest.fixture
def choose(qtbot, document, panel):
    def choose(name, text):
        box = find(panel, name, QComboBox)
        box.showPopup()
        view, index = box.view(), box.model().index(box.findText(text), 0)
        assert index.isValid()
        view.setCurrentIndex(index)
        QTest.keyClick(view, Qt.Key.Key_Return)
        settle(qtbot, document)

    return choose


def open_tab(panel, title):
    bar = panel.findChild(QTabWidget).tabBar()
    (index,) = (index for index in range(bar.count()) if bar.tabText(index).startswith(title))
    QTest.mouseClick(bar, LEFT, pos=bar.tabRect(index).center())


def click_header(panel, column, modifier=PLAIN, on_arrow=False):
    header = panel.grid.header
    left = header.sectionViewportPosition(column)
    point = QPoint(left + header.sectionSize(column) - 12, 10) if on_arrow else QPoint(left + 30, 30)
    QTest.mouseClick(header.viewport(), LEFT, modifier, point)


def pick_from_menu(qtbot, panel, column, text):
    click_header(panel, column, on_arrow=True)
    menu = QApplication.activePopupWidget()
    assert isinstance(menu, QMenu)
    (entry,) = (entry for entry in menu.actions() if entry.text() == text)
    QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(entry).center())
    settle(qtbot, panel.document)


def click_cell(panel, row, column, modifier=PLAIN):
    QTest.mouseClick(
        panel.grid.viewport(), LEFT, modifier, panel.grid.visualRect(panel.cells.index(row, column)).center()
    )


def type_label(qtbot, panel, text):
    QTest.keyClick(panel.grid, text[0])
    editor = find(panel, "Label", QLineEdit)
    QTest.keyClicks(editor, text[1:])
    QTest.keyClick(editor, Qt.Key.Key_Return)
    settle(qtbot, panel.document)


def test_it_shows_the_table_its_proposals_and_its_balance(qtbot, document, panel, source):
    qtbot.waitUntil(lambda: find(panel, "Class balance").accessibleDescription() == "no: 59 (66%), yes: 30 (34%)")
    assert (find(panel, "Target").currentText(), find(panel, "Task").currentText()) == ("class", "Classes")
    assert [panel.cells.role(column) for column in range(5)] == ["Left out", "Input", "Input", "Input", "Target"]
    assert panel.cells.index(1, 1).data() == "7,5"
    assert panel.cells.cell(70, LABELS).gap
    assert "&lt;b&gt;x" in panel.cells.headerData(3, Qt.Orientation.Horizontal, Qt.ItemDataRole.ToolTipRole)
    split = document.dataset.split
    sides = f"Training: {len(split.training)}, Validation: {len(split.validation)}, Control: {len(split.control)}"
    assert find(panel, "Rows in each split").accessibleDescription() == f"{sides}, No target: 1"
    open_tab(panel, "Notices")
    assert "Numbers were read with a decimal comma." in [label.text() for label in panel.findChildren(QLabel)]


def test_the_target_and_the_task_can_be_changed_and_undone(qtbot, document, panel, source, choose):
    choose("Target", "size")
    assert (document.dataset.targets, document.dataset.task) == (("size",), Task.REGRESSION)
    assert sum(find(panel, "Spread of the target").counts) == 90
    choose("Task", "Autoencoder")
    assert find(panel, "Target").currentText() == "none"
    document.undo_stack.undo()
    settle(qtbot, document)
    assert find(panel, "Target").currentText() == "size"


def test_many_columns_change_at_once(qtbot, document, panel, source):
    click_header(panel, 1)
    click_header(panel, 3, SHIFT)
    click_header(panel, 2, CTRL)
    pick_from_menu(qtbot, panel, 1, "Left out")
    assert document.dataset.inputs == ("shop",)
    click_header(panel, 0)
    click_header(panel, 1, CTRL)
    pick_from_menu(qtbot, panel, 0, "Input")
    assert document.dataset.inputs == ("id", "size", "shop")
    click_header(panel, 1)
    click_header(panel, 2, SHIFT)
    pick_from_menu(qtbot, panel, 2, "Category")
    assert [column.kind for column in document.dataset.columns[1:3]] == [Kind.CATEGORY] * 2
    pick_from_menu(qtbot, panel, 2, "Guess again")
    pick_from_menu(qtbot, panel, 2, "Target")
    assert (document.dataset.targets, document.dataset.task) == (("size", "shop"), Task.REGRESSION)


def test_labels_are_corrected_and_saved_as_a_new_file(qtbot, document, panel, source, files):
    messages = said_by(document)
    click_cell(panel, 0, LABELS)
    type_label(qtbot, panel, "unsure")
    click(find(panel, "Go to the next row without a label"))
    type_label(qtbot, panel, "unsure")
    assert not len(document.dataset.split.unlabelled)
    files += [source, source.with_name("new.csv")]
    for _attempt in range(2):
        click(find(panel, "Save labels…"))
        settle(qtbot, document)
    assert "another name" in messages[-2]
    assert source.read_text() == CONTENT
    assert source.with_name("new.csv").read_text() == CONTENT.replace("yes", "unsure", 1).replace(";\n", ";unsure\n")


def test_corrected_labels_never_land_in_another_column(qtbot, document, panel, source, choose):
    click_cell(panel, 0, LABELS)
    type_label(qtbot, panel, "unsure")
    choose("Target", "kind")
    assert document.dataset.table.cells.equals(document.table.cells)
    document.undo_stack.undo()
    settle(qtbot, document)
    assert document.dataset.table.cells["class"][0] == "unsure"


def test_copy_paste_and_delete(qtbot, document, panel, source):
    click_cell(panel, 0, 1)
    click_cell(panel, 1, 2, SHIFT)
    QTest.keyClick(panel.grid, Qt.Key.Key_C, CTRL)
    assert QApplication.clipboard().text() == "0,5\t0\n7,5\t1\n"
    click_cell(panel, 1, LABELS)
    QApplication.clipboard().setText("yes\nyes\n")
    QTest.keyClick(panel.grid, Qt.Key.Key_V, CTRL)
    QTest.keyClick(panel.grid, Qt.Key.Key_Delete)
    settle(qtbot, document)
    assert document.dataset.table.cells["class"][:5].to_list() == ["yes", None, "yes", "yes", "no"]
    QApplication.clipboard().setText("a\tb\n1\t2\n3\t5\n")
    QTest.keyClick(panel.grid, Qt.Key.Key_V, CTRL)
    settle(qtbot, document)
    assert panel.cells.names == ["a", "b"]


def test_reading_guesses_are_shown_and_can_be_overridden(qtbot, document, panel, source, choose):
    open_tab(panel, "Reading")
    assert find(panel, "Separator").currentText() == "auto (semicolon)"
    QTest.keyClicks(find(panel, "Also a gap"), "3\r")
    settle(qtbot, document)
    assert document.dataset.column("shop").missing == 22
    choose("Column names", "none")
    assert panel.cells.rowCount() == 91
    choose("Encoding", "utf-16")
    assert panel.cells.rowCount() == 0
    assert any("utf-16" in label.text() for label in panel.findChildren(QLabel) if label.isVisible())
    choose("Encoding", "auto")
    assert panel.cells.rowCount() == 91


def test_split_options(qtbot, document, panel, source, choose, files):
    open_tab(panel, "Split")
    choose("Split rows", "In order")
    assert document.dataset.split.control.min() > document.dataset.split.training.max()
    choose("Split rows", "In groups")
    choose("By column", "size")
    sizes, split = document.table.cells["size"], document.dataset.split
    assert not set(sizes.gather(split.control)) & set(sizes.gather(split.training))
    files.append(source.with_name("control.csv"))
    files[0].write_text("id,size,shop,kind,class\n1,2.5,1,y,no\n2,3.5,2,y,yes\n")
    choose("Control rows", "From other data…")
    assert document.dataset.split.control.tolist() == [90, 91]
    assert find(panel, "Control rows").currentText() == "control.csv"


def test_one_click_overrides_the_split_that_was_found(qtbot, document, panel):
    walk = np.random.default_rng(0).normal(size=100).cumsum()
    days = np.datetime64("2024-01-01") + np.arange(100)
    document.data.paste(
        "day\tsales\n" + "".join(f"{day}\t{sales:.2f}\n" for day, sales in zip(days, walk, strict=True))
    )
    settle(qtbot, document)
    for said, button in (("the last 20 days", "Shuffle instead"), ("20 rows picked at random", "Split automatically")):
        assert f"Held out: {said}." in [one.text() for one in panel.findChildren(QLabel) if one.isVisible()]
        click(find(panel, button))
        settle(qtbot, document)
    assert document.dataset.split.control.tolist() == list(range(80, 100))


def test_sibling_flags_show_as_one_target(qtbot, document, panel):
    rows = (f"{row * 7 % 11}\t{row % 3 == 0:d}\t{row % 3 == 1:d}\t{row % 3 == 2:d}\n" for row in range(60))
    document.data.paste("x\tsort_a\tsort_b\tsort_c\n" + "".join(rows))
    settle(qtbot, document)
    assert find(panel, "Target", QComboBox).currentText() == "sort"
    assert [panel.cells.cell(row, 4).text for row in range(3)] == ["a", "b", "c"]


def test_another_sheet_is_chosen(qtbot, document, panel, choose, tmp_path):
    book = openpyxl.Workbook()
    for sheet, names in ((book.active, "ab"), (book.create_sheet("Costs"), "xy")):
        for row in (list(names), [1, 2], [3, 5]):
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    document.data.open(tmp_path / "book.xlsx")
    settle(qtbot, document)
    choose("Target", "a")
    choose("Sheet", "Costs")
    assert document.dataset.targets == ("y",)


def test_a_table_of_pixels_shows_thumbnails_of_each_class(qtbot, document, panel):
    open_sample(qtbot, document, "digits")
    thumbnails = panel.gallery.thumbnails
    qtbot.waitUntil(lambda: len(thumbnails.loaded) >= 10)
    assert [thumbnails.index(place).data() for place in range(10)] == list("0123456789")
    assert len(thumbnails.loaded) < 200
    click(find(panel, "Show thumbnails"))
    qtbot.waitUntil(panel.grid.isVisible)


def test_a_folder_of_pictures_shows_them(qtbot, document, panel, tmp_path):
    for colour in ("blue", "red"):
        (tmp_path / colour).mkdir()
        for size in (20, 30):
            Image.new("RGB", (size, size), colour).save(tmp_path / colour / f"{size}.png")
    document.data.open(tmp_path)
    qtbot.waitUntil(lambda: len(panel.gallery.thumbnails.loaded) == 4)
    centre = panel.gallery.visualRect(panel.gallery.thumbnails.index(1)).center()
    assert panel.gallery.viewport().grab().toImage().pixelColor(centre).name() == "#ff0000"


def test_a_folder_of_sounds_is_previewed_in_the_chosen_form(qtbot, document, panel, choose, tmp_path):
    for name, pitch in (("low", 0.1), ("high", 0.9)):
        (tmp_path / name).mkdir()
        wavfile.write(tmp_path / name / "tone.wav", 8000, np.sin(pitch * np.arange(4000)).astype(np.float32))

    def first_preview():
        qtbot.waitUntil(lambda: len(panel.gallery.thumbnails.loaded) == 2, timeout=30_000)
        return panel.gallery.thumbnails.loaded[0].pixmap(64).toImage()

    document.data.open(tmp_path)
    spectrogram = first_preview()
    choose("Form of the sound", "Waveform")
    assert first_preview() != spectrogram


def test_an_empty_target_column_is_labelled_until_it_can_train(qtbot, document, panel, tmp_path):
    (tmp_path / "new.csv").write_text("size,label\n" + "".join(f"{row * 7 % 11}.5,\n" for row in range(30)))
    document.data.open(tmp_path / "new.csv")
    settle(qtbot, document)
    panel.grid.go_to(0, 1)
    for text, problem in (("cat", "is empty"), ("dog", "only one value")):
        assert problem in document.data.problem
        QTest.keyClick(panel.grid, Qt.Key.Key_F2)
        QTest.keyClicks(find(panel, "Label", QLineEdit), text + "\r")
        settle(qtbot, document)
    assert (document.dataset.task, len(document.dataset.split.unlabelled)) == (Task.CLASSIFICATION, 28)
    QTest.keyClick(panel.grid, Qt.Key.Key_F2)
    QTest.keyClicks(find(panel, "Label", QLineEdit), "cat")
    QTest.keyClick(QApplication.activePopupWidget(), Qt.Key.Key_Return)
    assert (document.data_settings.labels[2], panel.grid.currentIndex().row()) == ("cat", 3)


def test_a_label_is_corrected_in_its_own_row_of_a_sorted_and_filtered_table(qtbot, document, panel, source):
    pick_from_menu(qtbot, panel, 1, "Sort, highest first")
    add_filter(panel, "shop", "2")
    settle(qtbot, document)
    expected = sorted((row for row in range(90) if row % 4 == 2), key=lambda row: -(row * 7 % 11))
    assert [int(panel.cells.cell(row, 0).text) - 1 for row in range(panel.cells.rowCount())] == expected
    click_cell(panel, 1, LABELS)
    QApplication.clipboard().setText("maybe\nnever")
    QTest.keyClick(panel.grid, Qt.Key.Key_V, CTRL)
    settle(qtbot, document)
    assert document.data_settings.labels == {expected[1]: "maybe", expected[2]: "never"}
    assert panel.cells.cell(2, LABELS).text == "never"
    click(find(panel, "shop = 2"))
    settle(qtbot, document)
    assert panel.cells.rowCount() == 90


def test_the_target_is_charted_against_any_column(qtbot, document, panel, source):
    pick_from_menu(qtbot, panel, 3, "Chart the target against it")
    groups, rows = panel.chart.groups, np.delete(np.arange(90), 70)
    assert (groups.names, groups.classes) == (("<b>x", "y"), ("yes",))
    assert groups.means[1, 0] == pytest.approx((rows[rows % 5 == 0] % 3 == 0).mean())
    click_header(panel, 1)
    settle(qtbot, document)
    assert panel.chart.groups.centres.tolist() == [size + 0.5 for size in range(11)]
    assert panel.chart.groups.means[0, 0] == pytest.approx((rows[rows % 11 == 0] % 3 == 0).mean())
    before = panel.chart.groups
    panel.chart.show_column("a column of a table that is still being prepared")
    settle(qtbot, document)
    assert panel.chart.groups is before
