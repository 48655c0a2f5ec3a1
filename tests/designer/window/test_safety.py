import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from msgspec.structs import replace
from PySide6.QtWidgets import QApplication

import main
from designer.document import recovery
from designer.document.exercises import set_exercise
from designer.window.errors import ErrorReporter, log_path
from engine.data.choices import DataSettings
from engine.errors import UserError
from engine.files.project_file import load_project
from engine.samples import find_sample
from engine.teaching.exercises import Exercise
from tests.support.window import (
    answer,
    click,
    drop_file,
    find,
    open_sample,
    press,
    question,
    set_training,
    settle,
    train,
    train_endlessly,
)

TRAINS_UNTIL_KILLED = """
import sys
from pathlib import Path
from designer.document import recovery, training_loop
from designer.window.application import Application
from engine.training.recipe import TrainingSettings

recovery.AUTOSAVE_MILLISECONDS, training_loop.CHECKPOINT_SECONDS = 100, 0.1
application = Application()
document = application.open_window([]).document
document.set_settings(TrainingSettings(epochs=1_000_000), "Epochs")
document.data.open(Path(sys.argv[1]))
document.training.train()
application.exec()
"""


@pytest.fixture
def project(qtbot, window, files, tmp_path):
    """A trained project, saved beside its data in a folder with an awkward name."""
    folder = tmp_path / "мои данные"
    folder.mkdir()
    drop_file(window, shutil.copy(find_sample("iris").path, folder))
    settle(qtbot, window.document)
    train(qtbot, window.document)
    files.append(folder / "цветы.nbproj")
    press(window, "Ctrl+S")
    settle(qtbot, window.document)
    return folder / "цветы.nbproj"


def reopen(qtbot, open_window, project):
    window = open_window()
    drop_file(window, project)
    settle(qtbot, window.document)
    return window


def copies():
    return sorted(recovery.folder().glob("*.nbproj"))


def test_a_project_opens_with_its_runs_and_nothing_to_save(qtbot, window, open_window, project):
    second = reopen(qtbot, open_window, project)
    assert second.document.run.history == window.document.run.history
    assert second.document.data.ready
    assert not (second.document.stale or second.isWindowModified() or second.notices.isVisible())
    assert second.close()


def test_merely_opened_data_closes_without_a_question(qtbot, window):
    open_sample(qtbot, window.document)
    assert window.close()


def test_new_asks_first_and_cancel_keeps_everything(qtbot, window, project):
    set_training(window.document, seed=9)
    press(window, "Ctrl+N")
    answer(window, "Cancel")
    assert window.document.settings.seed == 9
    window.commands["new"].trigger()
    answer(window, "Don't save")
    assert window.document.runs == ()
    assert window.storage.path is window.document.table is None


def test_closing_during_a_run_can_save_its_best_weights(qtbot, window, project):
    train_endlessly(qtbot, window.document)
    assert not window.close()
    answer(window, "Save")
    qtbot.waitUntil(window.isHidden, timeout=20_000)
    assert [run.history.ending for run in load_project(project).runs] == ["finished", "stopped"]


def test_a_failed_save_keeps_the_window_open(qtbot, window, project):
    set_training(window.document, seed=9)
    shutil.rmtree(project.parent)
    window.close()
    answer(window, "Save")
    settle(qtbot, window.document)
    assert window.isVisible() and window.isWindowModified() and not question(window)
    assert "Cannot write" in window.status.text.text()


def test_moved_data_is_announced_and_can_be_relinked(qtbot, open_window, project, files, tmp_path):
    moved = (project.parent / "iris.csv").rename(tmp_path / "moved.csv")
    second = reopen(qtbot, open_window, project)
    assert second.document.model is not None
    assert "could not be opened" in second.notices.data.text.text()
    files.append(moved)
    click(find(second, "Locate the data…"))
    settle(qtbot, second.document)
    assert second.document.data.path == moved
    assert not (second.notices.isVisible() or second.document.stale)


def test_changed_data_is_announced_and_labels_corrected_by_row_are_set_aside(qtbot, window, open_window, project):
    window.document.set_data_settings(replace(window.document.data_settings, labels={0: "virginica"}), "Label")
    press(window, "Ctrl+S")
    settle(qtbot, window.document)
    data = project.parent / "iris.csv"
    header, _first, *rest = data.read_text().splitlines()
    data.write_text("\n".join([header, *rest]))
    second = reopen(qtbot, open_window, project)
    assert "set aside" in second.notices.data.text.text()
    assert second.document.stale
    assert second.document.dataset.settings.labels == {}


def test_two_windows_keep_their_own_copies_and_never_offer_each_others(qtbot, open_window):
    first, second = open_window(), open_window()
    for seed, window in enumerate((first, second), 1):
        set_training(window.document, seed=seed)
        window.recovery.autosave()
        settle(qtbot, window.document)
    assert sorted(load_project(path).settings.seed for path in copies()) == [1, 2]
    assert recovery.find_orphan() is None
    first.close_without_asking()
    assert [load_project(path).settings.seed for path in copies()] == [2]


def test_another_machines_lock_goes_stale_once_it_is_no_longer_renewed():
    recovery.folder().mkdir()
    (copy := recovery.folder() / "theirs.nbproj").touch()
    (lock := copy.with_suffix(".lock")).write_text("123\npython\nanother-host\nanother-machine-id\nanother-boot-id\n")
    assert recovery.find_orphan() is None
    os.utime(lock, (1e9, 1e9))
    assert recovery.find_orphan().path == copy


def test_a_window_renews_its_lock_and_writes_again_a_copy_that_was_taken_away(qtbot, window):
    def keep():
        window.recovery.renew_lock()
        window.recovery.autosave()
        settle(qtbot, window.document)

    set_training(window.document, seed=5)
    keep()
    [copy] = copies()
    os.utime(lock := copy.with_suffix(".lock"), (1e9, 1e9))
    assert recovery.find_orphan() is None
    keep()
    assert lock.stat().st_mtime > 1e9
    if sys.platform == "win32":  # It lets nobody take a lock file that is held.
        return
    lock.unlink()
    copy.unlink()
    keep()
    assert lock.exists() and load_project(copy).settings.seed == 5


def test_half_a_copy_that_a_kill_left_is_cleared_away_but_not_one_being_written():
    recovery.folder().mkdir()
    old, fresh = recovery.folder() / ".old.part", recovery.folder() / ".fresh.part"
    old.touch()
    fresh.touch()
    os.utime(old, (0, 0))
    assert recovery.find_orphan() is None
    assert list(recovery.folder().iterdir()) == [fresh]


def test_the_best_weights_of_a_run_survive_a_kill(qtbot, window):
    def has_weights():
        with suppress(UserError):  # On Windows, a file cannot be opened while it is being replaced.
            return any(load_project(path).model for path in copies())
        return False

    command = [sys.executable, "-c", TRAINS_UNTIL_KILLED, find_sample("iris").path]
    with subprocess.Popen(command, cwd=Path(main.__file__).parent) as child:
        try:
            qtbot.waitUntil(has_weights, timeout=180_000)
        finally:
            child.kill()
    window.notices.offer_recovery()
    click(find(window, "Restore"))
    settle(qtbot, window.document)
    assert list(window.document.model.schema.classes) == ["setosa", "versicolor", "virginica"]
    assert window.document.run.history.ending == "stopped"
    assert window.document.run.history.best_epoch > 0
    assert window.isWindowModified() and not window.notices.isVisible()
    assert len(copies()) == 1


def test_an_unexpected_error_is_logged_and_shown_with_details_to_copy(qtbot):
    reporter = ErrorReporter()
    reporter.report(KeyError, KeyError("<b>lost"), None)
    qtbot.waitUntil(lambda: reporter.dialog is not None)
    qtbot.addWidget(reporter.dialog)
    click(find(reporter.dialog, "Copy the details"))
    assert "KeyError: '<b>lost'" in QApplication.clipboard().text()
    assert "KeyError: '<b>lost'" in log_path().read_text()


def test_saving_during_an_exercise_asks_for_a_name_and_spares_the_project(qtbot, window, project, files, tmp_path):
    document, before = window.document, project.read_bytes()
    set_exercise(document, Exercise("a,b\n0,0\n1,1\n", DataSettings(), document.graph, document.settings), "Lesson")
    files.append(tmp_path / "lesson.nbproj")
    press(window, "Ctrl+S")
    settle(qtbot, document)
    assert project.read_bytes() == before and load_project(tmp_path / "lesson.nbproj").pasted
