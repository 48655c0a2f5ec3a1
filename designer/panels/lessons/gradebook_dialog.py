"""The table of marks for a folder of students' projects."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDialog, QHeaderView, QWidget
from shiboken6 import isValid

from designer.document.document import Document
from designer.look.theme import LARGE, MEDIUM
from designer.widgets import file_dialogs
from designer.widgets.buttons import button
from designer.widgets.labels import ElidedLabel, label, set_role
from designer.widgets.layouts import column, row
from designer.widgets.tables import TextTable
from engine.language import N_, _
from engine.progress import ProgressCallback
from engine.teaching.hand_ins import find_lesson_file
from engine.teaching.homework import load_homework

if TYPE_CHECKING:
    from engine.teaching.gradebook import Gradebook

SIZE = QSize(1280, 560)
SAVED_AS: file_dialogs.Kinds = {N_("Excel workbook"): (".xlsx",), N_("CSV table"): (".csv",)}


def mark_homework(parent: QWidget, document: Document, folder: Path | None = None) -> None:
    """The open project stays as it is."""
    folder = folder or file_dialogs.ask_folder(parent, _("Choose the folder with the students' projects"))
    if folder is None:
        return
    title = _("Choose the lesson file that you handed out")
    lesson = find_lesson_file(folder) or file_dialogs.ask_open(parent, title, file_dialogs.LESSONS)
    if lesson is None:
        return

    def work(report: ProgressCallback) -> Gradebook:
        from engine.teaching.gradebook import mark_folder

        return mark_folder(folder, load_homework(lesson), report)

    document.jobs.start(
        _("Marking {name}…").format(name=folder.name),
        work,
        lambda book: GradebookDialog(parent, document, book, lesson).show(),
        key=mark_homework,
    )


class GradebookDialog(QDialog):
    def __init__(self, parent: QWidget, document: Document, book: Gradebook, lesson: Path) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(_("Homework marks"))
        self._document, self._book = document, book
        header, *lines = book.as_text()
        self.table = TextTable(_("Homework marks"), text_columns=(0, 1, -1), stretch=-1)
        self.table.show_table([[_on_two_lines(title) for title in header], *lines])
        self.table.setWordWrap(True)
        self.table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        finished = sum(len(grade.passed) == book.steps for grade in book.grades)
        about = _(
            "Passed every step: {count} of {total}. "
            "Scores are worked out anew from the weights, on the data and split of {name}."
        )
        summary = label(about.format(count=finished, total=len(lines), name=lesson.name), "muted", wrap=True)
        self.outcome = label(wrap=True)
        self.save = button(_("Save the table…"), self._save, primary=True)
        buttons = row(self.outcome, button(_("Close"), self.reject), self.save, grow=self.outcome)
        title = ElidedLabel(book.title, "title")
        self.setLayout(column(title, summary, self.table, buttons, gap=MEDIUM, margin=LARGE, grow=self.table))
        self.resize(SIZE.boundedTo(parent.window().size()))

    def _save(self) -> None:
        name = file_dialogs.as_file_name(self._book.title)
        if path := file_dialogs.ask_save(self, _("Save the table"), name, SAVED_AS):
            self._document.jobs.start(
                "",
                lambda report: self._book.save(path),
                lambda _nothing: self._say(_("Saved {name}.").format(name=path.name), "good"),
                lambda problem: self._say(problem, "problem"),
                must_finish=True,
            )

    def _say(self, text: str, role: str) -> None:
        if isValid(self):  # The dialog may have been closed meanwhile.
            self.outcome.setText(text)
            set_role(self.outcome, role)


def _on_two_lines(title: str) -> str:
    """Broken at the space nearest its middle, to leave the notes their room."""
    spaces = [place for place, letter in enumerate(title) if letter == " "]
    if not spaces:
        return title
    middle = min(spaces, key=lambda place: abs(2 * place - len(title)))
    return f"{title[:middle]}\n{title[middle + 1 :]}"
