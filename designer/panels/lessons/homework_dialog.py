"""Turns the open project and a goal into one lesson file."""

import math
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDoubleSpinBox,
    QFormLayout,
    QLayout,
    QLineEdit,
    QPlainTextEdit,
    QRadioButton,
    QSpinBox,
    QWidget,
)

from designer.document.document import Document
from designer.look.theme import HUGE, LARGE, SMALL
from designer.widgets import file_dialogs
from designer.widgets.buttons import button
from designer.widgets.labels import label, named
from designer.widgets.layouts import column, row
from designer.widgets.notices import Banner
from engine.data.choices import Task
from engine.evaluation.assessment import Part
from engine.filesystem import refuse_overwriting
from engine.language import N_, _
from engine.teaching import homework
from engine.teaching.hand_ins import SUFFIX
from engine.teaching.homework import Homework, Question
from engine.teaching.lessons import Check

WIDTH, TASK_LINES, USUAL_GOAL = 760, 4, 0.9
ROWS: dict[Part, str] = {
    "validation": N_("on the validation rows"),
    "control": N_("on the control rows"),
    "training": N_("on the training rows"),
}


def set_homework(parent: QWidget, document: Document) -> None:
    dataset = document.dataset if document.data.ready else None
    if dataset is None:
        document.complain(_("Open the data for the homework first, and draw a network that solves it."))
    elif obstacle := homework.homework_obstacle(dataset):
        document.complain(obstacle)
    else:
        HomeworkDialog(parent, document).open()


class HomeworkDialog(QDialog):
    def __init__(self, parent: QWidget, document: Document) -> None:
        super().__init__(parent)
        assert document.dataset and document.table
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(_("Set homework"))
        self._document, dataset = document, document.dataset
        self._make = partial(homework.make_homework, document.table, dataset, document.graph, document.settings)
        self._classifies = dataset.task is Task.CLASSIFICATION
        self.title = named(QLineEdit(maxLength=homework.LONGEST_TITLE), _("Title"))
        self.task = named(QPlainTextEdit(tabChangesFocus=True), _("What to do"))
        self.task.setFixedHeight(TASK_LINES * self.fontMetrics().lineSpacing())
        self.score = named(QDoubleSpinBox(), _("Goal"))
        if self._classifies:
            named(self.score, _("Goal"), decimals=0, maximum=100, suffix="%")
        else:
            named(self.score, _("Goal"), maximum=1, singleStep=0.01, prefix="R² ")
        self.rows, self.own_score = named(QComboBox(), _("Rows")), label(role="muted")
        for part, words in ROWS.items():
            if len(getattr(dataset.split, part)):
                self.rows.addItem(_(words), part)
        self.layers, self.neurons = _limit(_("Most hidden layers"), -1), _limit(_("Most neurons in a layer"), 0)
        self.bare = QCheckBox(_("Students start from only Input and Output, not from my network"))
        self.bare.setChecked(True)
        self.show_me = QCheckBox(_("“Show me” gives them my network, and I see who used it"))
        self.question = named(QLineEdit(placeholderText=_("Optional"), maxLength=homework.LONGEST_TASK), _("Question"))
        self.choices: list[tuple[QRadioButton, QLineEdit]] = []
        for number in range(1, homework.MOST_CHOICES + 1):
            right = named(QRadioButton(), _("Answer {number} is right").format(number=number))
            name = _("Answer {number}").format(number=number)
            self.choices.append(
                (right, named(QLineEdit(placeholderText=name, maxLength=homework.LONGEST_CHOICE), name))
            )
        self.problem = Banner()
        self.save = button(_("Save the lesson file…"), self._check, primary=True)
        self.save.setDefault(True)
        self._lay_out()
        self.rows.currentIndexChanged.connect(self._propose_goal)
        self.finished.connect(lambda: document.jobs.cancel(self))
        self._propose_goal()

    def _lay_out(self) -> None:
        form = QFormLayout(horizontalSpacing=LARGE, verticalSpacing=SMALL)
        for title, field in (
            (_("Title"), row(self.title)),
            (_("What to do"), row(self.task)),
            (_("Goal"), row(self.score, self.rows, self.own_score, None)),
            (self.layers.accessibleName(), row(self.layers, None)),
            (self.neurons.accessibleName(), row(self.neurons, None)),
            ("", column(self.bare, self.show_me)),
            (_("Question"), row(self.question)),
            (_("Mark the right answer"), row(*(row(*choice, gap=0) for choice in self.choices), gap=LARGE)),
        ):
            form.addRow(label(title), field)
        about = _(
            "The file carries the whole open table, its split and your training settings. Students see every row."
        )
        buttons = row(None, button(_("Cancel"), self.reject), self.save)
        heading = column(label(_("Set homework"), "title"), label(about, "muted", wrap=True))
        layout = column(heading, form, self.problem, buttons, gap=LARGE, margin=HUGE)
        layout.addStrut(WIDTH)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)

    def _propose_goal(self) -> None:
        """A little under the teacher's own score, since another seed gives another."""
        run = None if self._document.stale else self._document.run
        scores = getattr(run.assessment, self.rows.currentData()) if run else None
        goal = math.floor(scores.headline * 100 - 2) / 100 if scores and math.isfinite(scores.headline) else USUAL_GOAL
        self.score.setValue(goal * 100 if self._classifies else goal)
        own = scores and format(scores.headline, ".1%" if self._classifies else ".3f")
        self.own_score.setText(_("Yours has {score}.").format(score=own) if own else _("Yours is not trained yet."))

    def _goal(self) -> Check:
        return Check(
            rows=self.rows.currentData(),
            least_score=self.score.value() / (100 if self._classifies else 1),
            hidden_layers=(0, self.layers.value()) if self.layers.value() >= 0 else None,
            most_neurons=self.neurons.value() or None,
        )

    def _question(self) -> Question | None:
        given = [(right.isChecked(), field.text().strip()) for right, field in self.choices if field.text().strip()]
        right = next((number for number, (is_right, _text) in enumerate(given, 1) if is_right), 0)
        text = self.question.text().strip()
        return Question(text, tuple(choice for _is_right, choice in given), right) if text or given else None

    def _check(self) -> None:
        make = partial(
            self._make,
            title=self.title.text(),
            task=" ".join(self.task.toPlainText().split()),
            goal=self._goal(),
            bare_start=self.bare.isChecked(),
            show_me=self.show_me.isChecked(),
            question=self._question(),
        )
        self._document.jobs.start("", lambda report: make(), self._ask_where, self._refuse, key=self)

    def _ask_where(self, made: Homework) -> None:
        name = file_dialogs.as_file_name(made.title)
        if chosen := file_dialogs.ask_save(self, _("Save the lesson file"), name, file_dialogs.LESSONS):
            path, data = file_dialogs.with_suffix(chosen, SUFFIX), self._document.data.files

            def write(report: object) -> None:
                refuse_overwriting(path, *data)
                homework.save_homework(made, path)

            self._document.jobs.start("", write, lambda _nothing: self._saved(path), self._refuse, key=self)

    def _saved(self, path: Path) -> None:
        self._document.tell(
            _("Saved {name}. Give it to your students, and keep a copy for marking.").format(name=path.name)
        )
        self.accept()

    def _refuse(self, problem: str) -> None:
        self.problem.say(problem, "problem")


def _limit(name: str, unlimited: int) -> QSpinBox:
    return named(QSpinBox(minimum=unlimited, maximum=9999, value=unlimited), name, specialValueText=_("any"))
