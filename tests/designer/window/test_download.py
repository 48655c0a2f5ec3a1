import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from designer.document.graph_editor import graph_editor
from designer.document.recovery import Copy
from designer.window.download import DownloadDialog
from designer.window.main_window import MainWindow
from engine.pretrained import store
from engine.training.recipe import TrainingSettings
from tests.support.pretrained import CONTENT, hub, photos  # noqa: F401
from tests.support.window import settle, show


@pytest.fixture
def asked(qtbot, hub, photos):  # noqa: F811
    """The window after a click on Train, its dialog, and the hub."""
    window = MainWindow()
    show(qtbot, window)
    window.document.data.open(photos)
    settle(qtbot, window.document)
    window.document.training.train()
    yield window, window.findChild(DownloadDialog), hub
    window.close_without_asking()


def press(qtbot, window, button):
    qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
    settle(qtbot, window.document)


def uses_pretrained(graph):
    return any(node.pretrained for node in graph.nodes.values())


def test_train_asks_first_and_then_goes_on(qtbot, asked, tmp_path):
    window, dialog, server = asked
    document = window.document
    assert {"CC0", server.network.size_text} <= {each.text() for each in dialog.findChildren(QLabel)}
    assert not server.requests and not document.training.active
    press(qtbot, window, dialog.download)
    assert uses_pretrained(document.run.model.graph) and document.run.assessment.control.accuracy == 1
    # The head starts afresh next time, as that of any other network does.
    assert document.start is None

    copy = Copy.at(tmp_path / "copy.nbproj")
    copy.write(window.storage.contents(), "")
    assert len(list(copy.runs_folder.glob("*.npy"))) == 1 and Copy.at(copy.path).read().run.id == document.run.id
    copy.remove()


def test_after_a_failure_the_user_can_do_without(qtbot, asked):
    window, dialog, server = asked
    server.status = 503
    press(qtbot, window, dialog.download)
    assert "503" in dialog.note.text() and window.document.run is None
    window.document.set_settings(TrainingSettings(epochs=1), "Epochs")
    with qtbot.waitSignal(window.document.said) as said:
        press(qtbot, window, dialog.decline)
    assert not uses_pretrained(window.document.run.model.graph) and "from scratch" in said.args[0]


def test_cancel_changes_nothing_and_the_palette_can_use_a_folder(qtbot, asked, files, tmp_path):
    window, dialog, server = asked
    document, editor = window.document, graph_editor(window.document)
    press(qtbot, window, dialog.cancel)
    assert uses_pretrained(document.graph) and document.run is None

    (tmp_path / "model.safetensors").write_bytes(CONTENT)
    files.append(tmp_path)
    editor.add(next(item for item in editor.palette_items() if item.name == "Tiny"))
    press(qtbot, window, window.findChildren(DownloadDialog)[-1].from_folder)
    assert store.is_stored(server.network) and not server.requests and document.run is None
