"""A seeded random walk through the window: its actions, whatever controls are on show, the canvas and its files.

The seed fixes the choices. When each background job ends is up to the machine, so no two walks are quite alike.
"""

import os
import random
import sys
import threading
import time
import traceback
from collections import Counter, deque
from contextlib import ExitStack
from unittest.mock import patch

from msgspec.structs import replace
from PySide6.QtCore import QEvent, QEventLoop, QProcess, QThread, QTimer
from PySide6.QtGui import QDesktopServices
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QMenu, QWidget

from designer.document.jobs import Job
from designer.document.lesson_session import lesson_session
from designer.panels.data import edits
from designer.panels.results.decision_form import DecisionForm
from designer.widgets import file_dialogs
from designer.widgets.row_filter import RowFilter
from designer.window.main_window import MainWindow
from designer.window.start_page import StartPage
from designer.window.tabs import TABS
from engine.data.choices import DataSettings, Task
from engine.errors import UserError
from engine.graph.notation import parse_notation
from engine.pretrained import store
from tests.support import datasets, poking
from tests.support.graphs import random_notation
from tests.support.histories import shop_sales
from tests.support.runs import write_csv
from tests.support.texts import requests
from tests.support.walk_classroom import ClassroomMoves
from tests.support.window import PATIENCE, answer, drop_file, question, set_training

NETWORKS = (
    '["Input", "Output"]',
    '["Input", "Dense(4)", "Dropout(0.2)", "Output"]',
    '["Input", ["Dense(6)", "BatchNorm"], {"Add": [[], ["Dense(6, tanh)"]]}, "Output"]',
    '["Input", "Conv2D(2)", "MaxPool", "Flatten", "Output"]',
)
JOBS = ("sales 0.csv", Task.FORECAST), ("sales 7.csv", Task.FORECAST), ("requests.csv", None), ("pictures", None)
OPENED = ".nbproj", ".nbmodel", ".nblesson", ".onnx", ".keras"
SIZES = (1280, 720), (900, 600), (960, 500)
"""The last is what doubled text leaves of a screen of 1920×1080."""


def wait(milliseconds):
    """Unlike QTest.qWait, an event loop lets the other threads have the interpreter."""
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE / 1000
    while not condition():
        assert time.monotonic() < deadline, "it hangs"
        wait(2)


def python_threads():
    """Python keeps a dummy record of each Qt thread that it has seen, even an ended one."""
    return {thread for thread in threading.enumerate() if not thread.name.startswith("Dummy")}


def actions_in(widget):
    for action in widget.actions():
        if menu := QMenu.menuInAction(action):
            menu.aboutToShow.emit()
            yield from actions_in(menu)
        else:
            yield action


def write_data(folder):
    """Tiny data of every kind, and a file that is no table."""
    (folder / "empty.csv").touch()
    tables = [datasets.customers(60), {name: cells for name, cells in datasets.customers(40, 1).items() if name < "t"}]
    del tables[1]["churn"]
    return [
        *(write_csv(folder / f"таблица {number}.csv", columns) for number, columns in enumerate(tables * 2)),
        *(write_csv(folder / f"sales {future}.csv", shop_sales(future=future)) for future in (0, 7)),
        write_csv(folder / "requests.csv", requests()),
        datasets.write_pictures(folder / "pictures", each=8),
        datasets.write_sounds(folder / "sounds", each=6),
        folder / "empty.csv",
    ]


class Walk(ExitStack):
    """`faults` has each distinct unexpected error with the actions that led to it, and `done` counts the actions."""

    def __init__(self, seed, folder):
        super().__init__()
        self.chance, self.folder, self.data = random.Random(seed), folder, write_data(folder)
        self.faults, self.done, self.used, self.trail = {}, Counter(), Counter(), deque(maxlen=12)
        self.next_file = None
        self.moves = {
            self.use_a_control: 26,
            self.trigger_any_action: 12,
            self.edit_the_network: 8,
            self.point_at_a_view: 10,
            self.switch_tab: 7,
            self.undo_or_redo: 7,
            self.drive_training: 6,
            self.train_briefly: 3,
            self.save_or_export: 4,
            self.open_data: 3,
            self.open_saved: 2,
            self.change_the_data: 2,
            self.paste_a_network: 2,
            self.change_training: 2,
            self.change_the_task: 2,
            self.do_a_job: 1,
            self.sort_or_filter: 3,
            self.read_results: 3,
            self.set_costs: 1,
            self.predict_a_file: 2,
            self.collapse_the_canvas: 2,
            self.use_the_start_page: 0.7,
            self.autosave: 1,
            self.close_the_window: 0.5,
            **ClassroomMoves(self).weights,
        }

    def __enter__(self):
        self._threads, self._jobs = python_threads(), []
        start = QThread.start
        for owner, name, value in (
            (file_dialogs, "ask_open", lambda *arguments: self._any_file()),
            (file_dialogs, "ask_folder", lambda *arguments: self._any_folder()),
            (file_dialogs, "ask_save", lambda parent, title, name, kinds: self._new_file(kinds)),
            (Job, "start", lambda job: (self._jobs.append(job), start(job))),
            (sys, "excepthook", lambda kind, error, trace: self._record(error)),
            (threading, "excepthook", lambda caught: self._record(caught.exc_value)),
            # Whatever is clicked or typed, no other program is started and no other machine is called.
            (QDesktopServices, "openUrl", lambda address: True),
            (QProcess, "startDetached", lambda program, arguments: (True, 0)),
        ):
            self.enter_context(patch.object(owner, name, value))
        self.enter_context(patch("engine.tuning.executors.Cluster", side_effect=UserError("No cluster.")))
        self.enter_context(patch.object(store, "_from_hub", side_effect=store.Unavailable("No connection.")))
        self.enter_context(patch.dict(os.environ, NEUROBLOCKS_PRETRAINED=str(self.folder / "pretrained")))
        self._open_window()
        self.callback(self._close_window)
        return self

    @property
    def document(self):
        return self.window.document

    def step(self):
        [move] = self.chance.choices(list(self.moves), list(self.moves.values()))
        self.trail.append(move.__name__)
        # Some of Qt's own menus do not return until they are closed.
        QTimer.singleShot(0, self._choose_from_popups)
        try:
            self.trail[-1] += f": {move()}"
            self.done[move.__name__] += 1
            wait(self.chance.choice((0, 1, 1, 10)))
            self._deal_with_what_came_up()
        except Exception as error:
            self._record(error)
        self._jobs = [job for job in self._jobs if not job.isFinished()]

    def check_undo(self):
        """Undoing everything restores the start, and redoing it all comes back."""
        self.come_to_rest()
        document, stack = self.document, self.document.undo_stack
        self.trail.append(f"undo of {[stack.text(index) for index in range(stack.index())]}")
        for index, expected in ((0, self._start), (stack.index(), document.draft)):
            stack.setIndex(index)
            self.wait_for_jobs()
            if document.draft != expected or self.window.workspace.canvas.graph != document.graph:
                self._record(AssertionError(f"Undo to {index} gave\n{document.draft}\nand not\n{expected}"))

    def use_a_control(self):
        area = self.window.workspace.tabs if self.chance.random() < 0.7 else self.window
        return poking.use_a_control(self.chance, area, self.used)

    def point_at_a_view(self):
        workspace = self.window.workspace
        area = self.chance.choice((workspace.tabs, workspace.tabs, workspace))
        return poking.point_at_a_view(self.chance, area, self.used)

    def trigger_any_action(self):
        shown = [widget for widget in self.window.findChildren(QWidget) if widget.isVisible()]
        return self._trigger(dict.fromkeys(action for widget in shown for action in actions_in(widget)))

    def edit_the_network(self):
        self.document.set_selection(key for key in self.document.graph.nodes if self.chance.random() < 0.3)
        return self._trigger(self.window.workspace.canvas.edit_actions())

    def switch_tab(self):
        return self.command(*(tab.name for tab in TABS))

    def undo_or_redo(self):
        return self.command("undo", "undo", "redo")

    def drive_training(self):
        return self.command("train", "pause", "step", "stop", "further", "textbook", "keras_code")

    def save_or_export(self):
        return self.command("save", "save_as", "export_model", "export_model")

    def train_briefly(self):
        """Left to chance, the network would seldom be whole, and the views of a model would seldom be reached."""
        self.come_to_rest()  # A window that was closing gives way to a new one here.
        document = self.document
        if document.dataset is None:
            self.open_data()
            self.wait_for_jobs()
        if document.training.obstacle():
            document.set_graph(parse_notation(NETWORKS[3 if document.table and document.table.folder else 1]), "Paste")
        set_training(document, epochs=2)
        self.window.commands["train"].trigger()
        self.wait_for_jobs()
        if document.run and not document.stale:
            model = document.run.model
            self.done.update(["finished runs", f"runs: {'text' if model.schema.text_names else model.named_task}"])
        return self.switch_tab()

    def open_data(self):
        drop_file(self.window, path := self.chance.choice(self.data))
        return path.name

    def open_saved(self):
        saved = [path for path in self._saved() if path.suffix in OPENED]
        drop_file(self.window, path := self.chance.choice(saved or self.data))
        return path.name

    def change_the_data(self):
        document = self.document
        name = self.chance.choice(document.table.names if document.table else ["nothing"])
        change = self.chance.choice([{"ignored": (name,)}, {"targets": (name,)}, {"targets": ()}, {"targets": None}])
        document.set_data_settings(replace(document.data_settings, **change), "Roles")
        return change

    def change_the_task(self):
        if self.document.table is None:
            return None
        edits.set_task(self.document, task := self.chance.choice(list(Task)))
        return f"{task}, {self.train_briefly()}"

    def do_a_job(self):
        """As from the start page. Few tables can be forecast, so a change of task seldom leads to one."""
        name, task = self.chance.choice(JOBS)
        self.come_to_rest()
        self.window.storage.new()
        self.document.data.open(self.folder / name, DataSettings(task=task))
        self.wait_for_jobs()
        if name == "pictures":
            self.document.set_graph(parse_notation(NETWORKS[3]), "Paste")
        return name, self.train_briefly()

    def sort_or_filter(self):
        self.command("data", "predict")
        wait(1)
        filters = [each for each in self.window.findChildren(RowFilter) if each.controls.isVisible()]
        if not filters:
            return None
        chosen = self.chance.choice(filters)
        if chosen._finder and self.chance.random() < 0.5:
            chosen.add_actions(menu := QMenu(), self.chance.choice(chosen._finder.frame.columns))
            return self._trigger(menu.actions())
        chosen.ask_filter()
        if form := QApplication.activePopupWidget():
            for choice in (form.column, form.sign):
                choice.setCurrentIndex(self.chance.randrange(choice.count()))
            form.value.lineEdit().selectAll()
            QTest.keyClicks(form.value, self.chance.choice(poking.TYPED) + "\r")
        return "filter"

    def read_results(self):
        menu = self.panel("results").menu
        if menu.isVisible() and menu.count():
            menu.setCurrentRow(self.chance.randrange(menu.count()))
        return menu.currentRow()

    def set_costs(self):
        panel = self.panel("results")
        self.come_to_rest()
        if panel is not self.window.workspace.tabs.pages["results"].panel:
            return None
        panel.verdict.threshold_wanted.emit()
        self.come_to_rest()
        forms = [form for form in self.window.findChildren(DecisionForm) if form.isVisible()]
        self.done["views: costs"] += len(forms)
        return [poking.use_a_control(self.chance, form, self.used) for form in forms * 2]

    def predict_a_file(self):
        panel, path = (
            self.panel("predict"),
            self.chance.choice([self.chance.choice(self.data), *[self.document.data.path] * 3]),
        )
        if path and self.document.model:
            panel.predict_file(path)
        return path

    def collapse_the_canvas(self):
        if (strip := self.window.workspace.strip).isVisible() and self.chance.random() < 0.5:
            return strip.click()
        return self.command("collapse")

    def use_the_start_page(self):
        self.come_to_rest()
        self.window.storage.new()
        self.panel("data")
        return poking.use_a_control(self.chance, self.window.findChild(StartPage), self.used)

    def paste_a_network(self):
        notation = self.chance.choice([*NETWORKS, random_notation(self.chance.random())])
        self.document.set_graph(parse_notation(notation), "Paste")
        return notation[:80]

    def change_training(self):
        set_training(self.document, epochs=self.chance.choice((1, 2, 30, 100_000)), seed=self.chance.randrange(9))

    def autosave(self):
        self.window.recovery.autosave()

    def close_the_window(self):
        self.window.close()

    def panel(self, name):
        self.command(name)
        wait(1)
        return self.window.workspace.tabs.pages[name].panel

    def command(self, *names):
        return self._trigger(self.window.commands[name] for name in names)

    def _trigger(self, actions):
        usable = [each for each in actions if each and each.text() and each.isEnabled() and each.isVisible()]
        if not usable:
            return None
        chosen = self.chance.choice(usable)
        text = chosen.text()
        chosen.trigger()
        return text

    def _choose_from_popups(self):
        while popup := QApplication.activePopupWidget():
            if isinstance(popup, QMenu):
                self.trail.append(f"menu: {self._trigger(actions_in(popup))}")
            else:
                poking.choose_by_keys(self.chance, popup)
            if QApplication.activePopupWidget() is popup:
                popup.close()

    def _deal_with_what_came_up(self):
        self._choose_from_popups()
        while box := question(self.window):
            self.trail.append(reply := self.chance.choice(box.buttons()).text())
            answer(self.window, reply)
        for dialog in self.window.findChildren(QDialog):
            if dialog.isVisible():
                self.done[f"dialogs: {type(dialog).__name__}"] += 1
                self.trail.append(f"dialog: {poking.use_a_control(self.chance, dialog, self.used)}")
                dialog.close()
        if self.window.isHidden():
            self._close_window()
            self._open_window()

    def wait_for_jobs(self):
        wait_until(lambda: not self.document.jobs.busy and not self.document.training.active)

    def come_to_rest(self, patience=0.3):
        """Whatever goes on for longer than `patience` seconds is stopped."""
        deadline = time.monotonic() + patience

        def is_resting():
            if time.monotonic() > deadline:
                self.document.training.stop()
                if self.document.jobs.shown:
                    self.window.status.cancel.click()
            self._deal_with_what_came_up()
            return not self.document.jobs.busy and not self.document.training.active

        wait_until(is_resting)

    def _open_window(self):
        self.window = MainWindow()
        self.window.showNormal()
        self.window.resize(*self.chance.choice(SIZES))
        self.window.activateWindow()
        QTest.qWaitForWindowActive(self.window)
        self.done["windows"] += 1
        self._start = self.document.draft
        self.document.replaced.connect(self._note_the_start)
        # Homework begins a new project, and then clears the history of setting it up.
        session = lesson_session(self.document)
        self.document.undo_stack.indexChanged.connect(lambda: session.homework and self._note_the_start())

    def _note_the_start(self):
        if not self.document.undo_stack.count():
            self._start = self.document.draft

    def _close_window(self):
        self.window.close_without_asking()
        assert not any(job.isRunning() for job in self._jobs), "a job outlived its window"
        assert python_threads() <= self._threads, f"threads leaked: {python_threads() - self._threads}"
        self.window.deleteLater()
        wait(0)

    def _saved(self):
        return sorted(self.folder.glob("saved*"))

    def _any_file(self):
        return self.chance.choice([None, *self.data, *self._saved()[:12]])

    def _any_folder(self):
        (self.folder / "out").mkdir(exist_ok=True)
        return self.chance.choice([None, self.folder / "out", *filter(lambda path: path.is_dir(), self.data)])

    def _new_file(self, kinds):
        if chosen := self.next_file:
            self.next_file = None
            return chosen
        name = f"saved {self.chance.randrange(2)}{self.chance.choice(list(kinds.values()))[0]}"
        return self.chance.choice([*[self.folder / name] * 8, self.folder / "no such folder" / name, None])

    def _record(self, error):
        place = (type(error), *(frame[:2] for frame in traceback.extract_tb(error.__traceback__)[-2:]))
        self.faults.setdefault(place, "\n".join(["".join(traceback.format_exception(error)), "After:", *self.trail]))
