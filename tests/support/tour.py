"""A walk through every view of the real window, on the shipped samples. Each stop yields the view's name."""

import time

import polars as pl
from PySide6.QtCore import QEvent, QPointF
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication

from designer.document.lesson_session import lesson_session
from designer.panels.data.summary import Details
from designer.panels.lessons.gradebook_dialog import GradebookDialog
from designer.panels.lessons.homework_dialog import HomeworkDialog
from designer.widgets import file_dialogs
from designer.window.about import AboutDialog
from designer.window.errors import ErrorDialog
from designer.window.keras_dialog import KerasDialog
from designer.window.manual import ManualWindow
from designer.window.tabs import TABS
from engine.data.choices import DataSettings, Task
from engine.graph.notation import parse_notation
from engine.language import LANGUAGES, _, current_language
from engine.pretrained.photos import QUICK
from engine.samples import find_sample
from engine.teaching.homework import make_homework, save_homework
from engine.teaching.lessons import FOLDER, Check, find_lessons
from tests.support import datasets
from tests.support.teaching import DIGITS, click_neuron, drag
from tests.support.window import click, find, question, set_training

PARTS = (
    *("empty", "classes", "runs", "search", "numbers", "forecast", "discovery", "text"),
    *("many_classes", "photos", "pictures", "teaching", "homework", "data_tools", "canvas", "dialogs"),
)
QUIET_TURNS, TURN_SECONDS = 20, 0.01
BRANCHED = '["Input(8, 8, 1)", "Conv2D(8)", "MaxPool", "Flatten", {"Concat": [["Dense(32)", "Dropout"], []]}, "Output"]'
VERBS = "activate", "cancel", "change", "lose", "order", "refund", "verify"
THINGS = "card", "cash_withdrawal", "direct_debit", "international_transfer", "pin", "top_up", "virtual_card"


def other_language():
    return next(title for code, title in LANGUAGES.items() if code != current_language())


class Tour:
    """`folder` takes the data for which no sample is shipped. `epochs` cuts every run short."""

    def __init__(self, window, folder, epochs=None, quiet_turns=QUIET_TURNS):
        self.window, self.document = window, window.document
        self.folder, self.epochs, self.quiet_turns = folder, epochs, quiet_turns

    def views(self, parts=None):
        for part in parts or PARTS:
            yield from getattr(self, part)()

    def settle(self):
        """Until no job has run for a moment: one job's result often starts the next."""
        quiet = 0
        while quiet < self.quiet_turns:
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            time.sleep(TURN_SECONDS)
            quiet = 0 if self.document.jobs.busy or self.document.training.active else quiet + 1

    def tab(self, name):
        tabs = self.window.workspace.tabs
        tabs.show_tab(name)
        self.settle()
        return tabs.pages[name].panel

    def open(self, data, task=None):
        """A sample's name, or a path."""
        self.window.storage.new()
        self.document.data.open(
            find_sample(data).local_path if isinstance(data, str) else data, DataSettings(task=task)
        )
        self.settle()

    def draw(self, notation):
        self.document.set_graph(parse_notation(notation), "")
        self.settle()

    def train(self, **settings):
        if self.epochs:
            settings["epochs"] = self.epochs
        if settings:
            set_training(self.document, **settings)
        self.document.training.playback.set_pace(None)
        self.document.training.train()
        self.settle()

    def enlarge(self):
        self.window.commands["collapse"].trigger()
        self.settle()

    def results(self, name):
        menu = self.tab("results").menu
        for page in range(menu.count()):
            menu.setCurrentRow(page)
            yield f"results-{name}-{page + 1}"
        menu.setCurrentRow(0)

    def empty(self):
        for tab in TABS:
            self.tab(tab.name)
            yield f"empty-{tab.name}"

    def classes(self):
        self.open("penguins")
        details = self.tab("data").findChild(Details)
        pages = list(filter(details.isTabVisible, range(details.count())))
        for number, page in enumerate(pages, 1):
            details.setCurrentIndex(page)
            yield f"data-{number}"
        details.setCurrentIndex(pages[0])
        self.draw('["Input", "Dense(16, relu)", "Dense(8, relu)", "Output"]')
        self.train()
        yield "training"
        yield from self.results("classes")
        predict = self.tab("predict")
        yield "predict-waiting"
        predict.rows.predict_file(self.document.data.path)
        yield "predict-rows"
        predict.modes.setCurrentIndex(1)
        yield "predict-what-if"
        inside = self.tab("inside")
        yield "inside-network"
        self.enlarge()
        click_neuron(inside, 1)
        yield "inside-neuron"
        click(inside.views.buttons[1])
        yield "inside-layers"
        click(inside.views.buttons[0])
        self.enlarge()

    def runs(self):
        self.train(epochs=5)
        runs = self.tab("runs")
        runs.runs.table.selectAll()
        yield "runs-compared"
        click(runs.switch.buttons[2])
        yield "runs-folds-waiting"
        click(runs.folds.start)
        yield "runs-folds"

    def search(self):
        runs = self.tab("runs")
        click(runs.switch.buttons[1])
        yield "runs-search-waiting"
        runs.search.seconds.setValue(5)
        click(runs.search.start)
        yield "runs-search"
        self.enlarge()
        yield "runs-winner"
        self.enlarge()

    def numbers(self):
        self.open("diabetes")
        self.tab("data")
        yield "data-numbers"
        self.train()
        yield from self.results("numbers")
        self.tab("predict").predict_file(self.document.data.path)
        yield "predict-ranges"
        self.tab("predict").modes.setCurrentIndex(1)
        yield "predict-ranges-what-if"
        self.tab("predict").modes.setCurrentIndex(0)
        self.document.set_data_settings(DataSettings(targets=(self.document.table.names[1],)), "")
        self.settle()
        self.train()
        yield from self.results("two-classes")

    def forecast(self):
        self.open("sales", Task.FORECAST)
        self.tab("data")
        yield "data-forecast"
        self.train()
        yield from self.results("forecast")
        self.tab("predict")
        yield "predict-forecast"

    def discovery(self):
        for task in (Task.ANOMALIES, Task.SEGMENTS):
            self.open("orders", task)
            self.tab("data")
            yield f"data-{task.value}"
            self.train()
            yield from self.results(task.value)

    def text(self):
        self.open("reviews")
        self.tab("data")
        yield "data-text"
        self.train()
        yield from self.results("text")
        predict = self.tab("predict")
        predict.modes.setCurrentIndex(0)
        predict.predict_file(self.document.data.path)
        yield "predict-text"
        predict.modes.setCurrentIndex(1)
        yield "predict-text-what-if"

    def many_classes(self):
        intents = [f"{verb}_{thing}" for verb in VERBS for thing in THINGS] * 12
        texts = [f"{intent.replace('_', ' ')} please, order {row}" for row, intent in enumerate(intents)]
        texts[:100] = texts[1:101]  # Some mistakes to show.
        pl.DataFrame({"request": texts, "label": intents}).write_csv(path := self.folder / "requests.csv")
        self.open(path)
        self.tab("data")
        yield "data-many-classes"
        self.train(epochs=3)
        yield from self.results("many-classes")

    def photos(self):
        self.open(path := datasets.write_pictures(self.folder / "photos", each=12))
        self.tab("data")
        yield "data-photos"
        self.draw('["Input", "Conv2D(4)", "MaxPool", "Flatten", "Output"]')
        self.train(epochs=8)
        yield from self.results("photos")
        self.tab("predict").predict_file(path)
        yield "predict-photos"

    def pictures(self):
        self.open("digits")
        yield "data-pictures"
        self.draw(BRANCHED)
        self.train(epochs=8)
        self.document.set_selection([list(self.document.graph.nodes)[1]])
        yield from self.results("digits")
        click(self.tab("inside").views.buttons[2])
        yield "inside-pictures"
        self.tab("inside").show_view("filter")
        yield "inside-filter"
        pad = self.tab("play").digit.pad
        for stroke in DIGITS["2"]:
            drag(pad, [pad.square.topLeft() + QPointF(*place) * pad.square.width() for place in stroke])
        yield "play-digit"
        self.document.set_data_settings(DataSettings(task=Task.AUTOENCODER), "")
        self.draw('["Input(8, 8, 1)", "Flatten", "Dense(32)", "Dense(8)", "Dense(32)", "Output"]')
        self.train(epochs=20)
        yield from self.results("autoencoder")

    def teaching(self):
        self.window.storage.new()
        play = self.tab("play")
        click(play.games.buttons[0])
        click(play.points.picker.buttons[3])
        self.settle()
        self.train()
        yield "play-points"
        self.enlarge()
        yield "play-enlarged"
        self.enlarge()
        inside = self.tab("inside")
        inside.show_view("update")
        self.settle()
        update = inside.learning.one_update
        while update.next.text() == _("Next"):
            click(update.next)
        yield "inside-update"
        for view in ("surface", "misses"):
            inside.show_view(view)
            yield f"inside-{view}"
        inside.show_view("network")
        lessons, _problems = find_lessons([FOLDER], current_language())
        for lesson, step in ((lessons[0], 0), (lessons[0], 1), (lessons[5], 1), (lessons[7], 3)):
            lesson_session(self.document).begin(lesson)
            lesson_session(self.document).go_to(step)
            self.settle()
            self.train(epochs=20)
            if lesson is lessons[0]:
                click_neuron(self.tab("inside"), 1)
            yield f"lesson-{lesson.name}-{step + 1}"
        lesson_session(self.document).leave()

    def homework(self):
        folder, session = self.folder / "homework", lesson_session(self.document)
        folder.mkdir()
        self.open("wine")
        self.draw('["Input", "Dense(4, tanh)", "Output"]')
        self.train()
        self.window.commands["set_homework"].trigger()
        yield "homework-set"
        self.window.findChild(HomeworkDialog).close()
        given = self.document.table, self.document.dataset, self.document.graph, self.document.settings
        goal = Check(rows="validation", least_score=0.9, most_neurons=4)
        task = "Tell the three grapes apart with as small a network as you can."
        save_homework(
            make_homework(*given, title="Three grapes", task=task, goal=goal, show_me=True), folder / "a.nblesson"
        )
        self.window.storage.open_homework(folder / "a.nblesson")
        yield "homework-opened"
        self.settle()
        for student, work in (("Anna Ivanova", self.settle), ("Boris Petrov", session.show_solution)):
            session.set_student(student)
            work()
            self.settle()
            self.window.storage.save(folder / f"{student}.nbproj")
            self.settle()
        yield "homework-done"
        (folder / "Vera.nbproj").write_bytes((folder / "Boris Petrov.nbproj").read_bytes()[:-1])
        self.window.files.open_path(folder)
        self.settle()
        yield "homework-marks"
        self.window.findChild(GradebookDialog).close()
        session.leave()

    def data_tools(self):
        self.open("penguins")
        data = self.tab("data")
        click(find(data, _("Chart the target")))
        yield "data-chart"
        data.grid.header.menu_asked.emit(2, data.grid.mapToGlobal(data.grid.rect().center() / 2))
        yield from self.popup("data-column-menu")
        click(find(data, _("Filter…")))
        yield from self.popup("data-filter")
        click(find(data, _("Chart the target")))
        (path := self.folder / "empty.csv").touch()
        self.open(path)
        yield "start-recent-and-problem"

    def popup(self, name):
        yield name
        (QApplication.activePopupWidget() or QApplication.activeModalWidget()).close()

    def canvas(self):
        self.open("digits")
        self.tab("training")
        self.draw(BRANCHED)
        canvas = self.window.workspace.canvas
        for name, place in (("input", 0), ("convolution", 1)):
            self.document.set_selection([list(self.document.graph.nodes)[place]])
            yield f"canvas-{name}"
        canvas.commands.context_menu(QPointF()).popup(canvas.mapToGlobal(canvas.rect().center() / 2))
        yield from self.popup("canvas-menu")
        canvas.commands.add_at(canvas.seen().center())
        yield from self.popup("canvas-picker")
        self.document.set_selection(list(self.document.graph.nodes)[1:4])
        canvas.commands.group.trigger()
        yield "canvas-group"
        canvas.editor.open(*self.document.graph.groups)
        yield "canvas-in-group"
        self.draw('["Input", "Dense", "Conv2D", "Output"]')
        yield "canvas-problem"

    def dialogs(self):
        self.open("penguins")
        self.train(epochs=5)
        self.window.commands["keras_code"].trigger()
        self.settle()
        yield "keras-code"
        self.window.findChild(KerasDialog).close()
        self.document.download_wanted.emit(QUICK, lambda: None)
        yield from self.popup("download")
        self.tab("predict")
        self.window.files.open_path(self.document.data.path)
        yield from self.popup("offer-to-predict")
        for name, dialog in (
            ("error", ErrorDialog(self.window, "Traceback (most recent call last):")),
            ("open-file", file_dialogs._dialog(self.window, _("Open"), ["*.csv"])),
        ):
            dialog.open()
            yield from self.popup(name)
        for number, entry in enumerate(self.window.menuBar().actions(), 1):
            entry.menu().popup(self.window.mapToGlobal(self.window.menuBar().actionGeometry(entry).bottomLeft()))
            yield f"menu-{number}"
            entry.menu().hide()
        next(entry for entry in self.window.findChildren(QAction) if entry.text() == other_language()).trigger()
        yield "restart"
        self.window.commands["manual"].trigger()
        yield "manual"
        self.window.findChild(ManualWindow).close()
        self.window.commands["about"].trigger()
        yield "about"
        self.window.findChild(AboutDialog).close()
        self.window.files.new()
        yield "unsaved"
        question(self.window).reject()
