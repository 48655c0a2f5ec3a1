"""Fixtures and gestures for tests of the window. tests/designer/conftest.py hands the fixtures to every test there."""

import pytest
from PySide6.QtCore import QEvent, QMimeData, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDragMoveEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

from designer.document.document import Document
from designer.look.style import dress
from designer.look.theme import theme
from designer.widgets import file_dialogs
from engine.samples import find_sample
from engine.settings import with_values

PATIENCE = 180_000
"""Milliseconds. The first test to train may have to compile the kernels."""


@pytest.fixture(scope="session")
def dressed(qapp):
    dress(qapp)


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch, dressed):
    """No test sees or changes the user's own preferences and recovery files."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("NEUROBLOCKS_HOME", str(home))
    yield home
    theme.choose("system")
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def document(qtbot):
    document = Document()
    yield document
    document.close()


@pytest.fixture
def files(monkeypatch):
    """The paths that the user will choose, in order, in the next file dialogs. None cancels one."""
    answers = []
    for dialog in ("ask_open", "ask_save", "ask_folder"):
        monkeypatch.setattr(file_dialogs, dialog, lambda *arguments, **options: answers.pop(0))
    return answers


def show(qtbot, widget, width=1280, height=400):
    qtbot.addWidget(widget)
    widget.resize(width, height)
    widget.show()
    qtbot.waitExposed(widget)
    return widget


def settle(qtbot, document):
    """Wait until every job has delivered its result and the panels have redrawn."""
    QApplication.processEvents()
    qtbot.waitUntil(lambda: not document.jobs.busy and not document.training.active, timeout=PATIENCE)
    QApplication.processEvents()


def open_sample(qtbot, document, name="iris"):
    document.data.open(find_sample(name).path)
    settle(qtbot, document)
    assert document.dataset is not None, document.data.problem


def set_training(document, **values):
    document.set_settings(with_values(document.settings, values), "Settings")


def train(qtbot, document, epochs=5):
    set_training(document, epochs=epochs)
    before = document.run
    document.training.train()
    settle(qtbot, document)
    assert document.run is not before, document.training.obstacle()
    return document.run


def find(parent, name, kind=QWidget):
    """The visible control with this accessible name."""
    found = [child for child in parent.findChildren(kind) if child.accessibleName() == name and child.isVisible()]
    assert found, f"no visible control is named {name!r}"
    return found[0]


def click(widget):
    assert widget.isVisible() and widget.isEnabled()
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton)


def said_by(document):
    """A list that collects the document's messages for the status line."""
    messages = []
    document.said.connect(lambda text, is_problem: messages.append(text))
    return messages


@pytest.fixture
def open_window(qtbot):
    """Opens main windows of 1280×720, and closes them without asking when the test ends."""
    from designer.window.main_window import MainWindow

    windows = []

    def open_one():
        window = MainWindow()
        windows.append(window)
        window.showNormal()
        window.resize(1280, 720)
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)
        return window

    yield open_one
    for window in windows:
        window.close_without_asking()
        window.deleteLater()


@pytest.fixture
def window(open_window):
    return open_window()


def drop_file(window, path):
    """Drop a file from the desktop on the middle of the canvas."""
    content = QMimeData()
    content.setUrls([QUrl.fromLocalFile(str(path))])
    canvas = window.workspace.canvas
    place = canvas.mapTo(window, canvas.rect().center()).toPointF()
    how = Qt.DropAction.CopyAction, content, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    for event in (QDragEnterEvent(place, *how), QDragMoveEvent(place, *how), QDropEvent(place, *how)):
        QApplication.sendEvent(window.windowHandle(), event)


def press(window, keys):
    QTest.keySequence(window.windowHandle(), QKeySequence(keys))


def question(window):
    """The box that asks about unsaved work, if it is up."""
    return next((box for box in window.findChildren(QMessageBox) if box.isVisible()), None)


def answer(window, text):
    [choice] = [button for button in question(window).buttons() if button.text() == text]
    click(choice)


def train_endlessly(qtbot, document):
    """Start a run that only Stop will end, and wait for its first epochs."""
    set_training(document, epochs=1_000_000, keep="best")
    session = document.training
    session.train()
    qtbot.waitUntil(lambda: session.phase == "running" and session.history.epochs > 2, timeout=PATIENCE)


def add_filter(panel, column, value):
    """With the sign that the form proposes for that column."""
    click(find(panel, "Filter…"))
    form = QApplication.activePopupWidget()
    QTest.keyClicks(form.column, column)
    form.value.lineEdit().selectAll()
    QTest.keyClicks(form.value, value + "\r")
