import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible, QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QLineEdit,
    QMenu,
    QSlider,
    QWidget,
)

import main
from designer.look.theme import DARK, theme
from designer.window import launch
from designer.window.about import AboutDialog
from designer.window.preferences import restore_theme
from designer.window.tabs import TABS
from engine.files.model_file import load_model
from engine.samples import find_sample
from tests.support.window import click, drop_file, find, open_sample, press, set_training, settle, train

FIRST_PAINT = """
import sys
from PySide6.QtCore import Qt
from designer.window.application import Application
from designer.window.main_window import MainWindow

application, window = Application(), MainWindow()
window.first_painted.connect(lambda: print("heavy:", *{"llvmlite", "polars", "pyqtgraph", "scipy"} & set(sys.modules)))
window.first_painted.connect(window.close, Qt.ConnectionType.QueuedConnection)
window.show()
sys.exit(application.exec())
"""


def menu_entry(window, text):
    [entry] = [entry for entry in window.findChildren(QAction) if entry.text().startswith(text)]
    return entry


def test_the_window_paints_before_the_heavy_libraries_load_and_closing_it_ends_the_program():
    child = subprocess.run(
        [sys.executable, "-c", FIRST_PAINT], cwd=Path(main.__file__).parent, capture_output=True, text=True, timeout=120
    )
    assert (child.returncode, child.stdout.strip()) == (0, "heavy:"), child.stderr


def test_a_users_file_trains_after_a_drop_and_a_click(qtbot, window):
    assert "Drop a data file" in window.status.text.text()
    drop_file(window, find_sample("penguins").path)
    settle(qtbot, window.document)
    assert "predict species" in window.status.text.text()
    click(find(window.toolbar, "Train"))
    settle(qtbot, window.document)
    assert window.workspace.tabs.pages["training"].panel.loss.isVisible()
    assert window.document.run.history.ending == "finished"


def test_a_number_still_being_typed_counts_when_train_is_clicked(qtbot, window):
    open_sample(qtbot, window.document)
    click(window.workspace.strip)
    click(epochs := find(window, "Epochs"))
    QTest.keyClicks(epochs, "3")
    click(find(window.toolbar, "Train"))
    settle(qtbot, window.document)
    assert window.document.run.history.epochs == 3


def test_the_main_job_needs_no_mouse(qtbot, window, files, tmp_path):
    set_training(window.document, epochs=3)
    files.extend([find_sample("iris").path, tmp_path / "iris.nbmodel"])
    for keys in ("Ctrl+O", "F5", "Ctrl+3", "Ctrl+E"):
        press(window, keys)
        settle(qtbot, window.document)
    assert window.workspace.tabs.pages["results"].isVisible()
    assert list(load_model(tmp_path / "iris.nbmodel").schema.target_names) == ["species"]


def test_every_tab_fits_a_small_screen_and_names_its_controls(qtbot, window):
    open_sample(qtbot, window.document, "penguins")
    train(qtbot, window.document)
    set_training(window.document, seed=1)  # Stale results add a notice to the tabs.
    kinds = QAbstractButton | QLineEdit | QComboBox | QSlider | QAbstractItemView
    for tab in TABS:
        window.commands[tab.name].trigger()
        settle(qtbot, window.document)
        page = window.workspace.tabs.pages[tab.name]
        assert page.panel.width() <= 1280 == window.width()
        assert page.panel.height() <= page.height(), tab.name
        controls = [child for child in window.findChildren(QWidget) if isinstance(child, kinds) and child.isVisible()]
        reachable = [one for one in controls if one.focusPolicy() != Qt.FocusPolicy.NoFocus and not one.focusProxy()]
        assert [control for control in reachable if not spoken_name(control)] == [], tab.name


def spoken_name(control):
    return control.accessibleName() or QAccessible.queryAccessibleInterface(control).text(QAccessible.Text.Name)


def test_the_lower_panel_can_take_the_whole_window(qtbot, window):
    click(find(window, "Hide the canvas"))
    qtbot.waitUntil(lambda: window.workspace.tabs.height() > 550)
    press(window, "Ctrl+J")
    assert window.workspace.canvas.isVisible()


def test_layout_theme_and_recent_files_are_remembered(qtbot, window, open_window):
    window.workspace.design.setSizes([250, 628, 400])
    open_sample(qtbot, window.document, "wine")
    menu_entry(window, "Dark").trigger()
    assert QApplication.palette().window().color().name() == DARK.window
    window.close()
    theme.choose("light")
    restore_theme()
    assert theme.mode == "dark"
    second = open_window()
    assert second.workspace.design.sizes() == [250, 628, 400]
    [recent] = [menu for menu in second.findChildren(QMenu) if menu.title() == "Open &recent"]
    recent.aboutToShow.emit()
    menu_entry(second, "wine.csv").trigger()
    settle(qtbot, second.document)
    assert second.document.table.rows == 178


def test_a_slow_job_shows_its_progress_and_can_be_cancelled(qtbot, window):
    def endless(report):
        while True:
            report(0.25)

    window.document.jobs.start("Counting…", endless)
    qtbot.waitUntil(lambda: window.status.job_bar.value() == 25)
    click(window.status.cancel)
    settle(qtbot, window.document)
    assert not window.status.job_bar.isVisible()


def test_about_opens_by_its_letter_which_the_canvas_also_uses_and_credits_the_samples(qtbot, window):
    press(window, "Alt+H")
    qtbot.waitUntil(lambda: QApplication.activePopupWidget() is not None)
    press(window, "A")
    assert "penguins" in window.findChild(AboutDialog).credits.toPlainText()


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux wheels of Qt rely on system libraries.")
def test_a_missing_library_or_display_is_explained(monkeypatch, capsys):
    monkeypatch.setitem(launch.ALWAYS, "libabsent.so.9", "libabsent9")
    assert launch.open_window([]) == 1
    assert "sudo apt install libabsent9" in capsys.readouterr().err
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.delenv("DISPLAY", raising=False)
    assert "no display" in launch.obstacle()
