"""The Lessons tab: a card for each lesson, those that ship and a teacher's own."""

from functools import partial

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QGridLayout, QPushButton, QSizePolicy

from designer.document.document import Document
from designer.document.lesson_session import is_finished, lesson_session, own_lessons
from designer.look.theme import HUGE, MEDIUM, SMALL, TINY
from designer.widgets.buttons import tool_button
from designer.widgets.labels import ElidedLabel, IconLabel, label, named
from designer.widgets.layouts import clear, column, row
from designer.widgets.notices import Banner
from designer.widgets.panel import Panel
from engine.language import _, current_language
from engine.teaching.lessons import FOLDER, Lesson, find_lessons

IN_A_LINE, TALLEST_CARD = 3, 110


class LessonCard(QPushButton):
    def __init__(self, number: int, lesson: Lesson, finished: bool, current: bool) -> None:
        super().__init__()
        named(self, lesson.words.title, checkable=current, checked=current)
        self.setAccessibleDescription(lesson.words.summary + (" " + _("Finished.") if finished else ""))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        count = label(str(number), "title")
        count.setMinimumWidth(HUGE)
        count.setAlignment(Qt.AlignmentFlag.AlignCenter)
        summary = label(lesson.words.summary, "muted", wrap=True)
        words = column(None, ElidedLabel(lesson.words.title, "heading"), summary, None, gap=0)
        state = IconLabel("mdi6.check-circle", "good") if finished else IconLabel("mdi6.chevron-right")
        layout = row(count, words, state, gap=MEDIUM, grow=words)
        layout.setContentsMargins(MEDIUM, TINY, MEDIUM, TINY)
        self.setLayout(layout)
        self._row = layout

    def resizeEvent(self, event: QResizeEvent) -> None:
        """A button takes no notice of the height that its wrapped text needs."""
        needed = self._row.totalHeightForWidth(self.width())
        self.setMinimumHeight(needed)
        self.setMaximumHeight(max(needed, TALLEST_CARD))
        self._row.setGeometry(self.rect())  # Qt sends no second event if those limits have just resized the card.


class LessonsPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._session = lesson_session(document)
        self._shown: object = None
        self._lessons: list[Lesson] = []
        self.progress, self.problems = ElidedLabel(role="muted"), Banner()
        add = tool_button("mdi6.folder-plus-outline", _("Folder for your own lessons"), self._open_folder, True)
        ask = document.requested.emit
        assign = tool_button("mdi6.file-send-outline", _("Set homework…"), partial(ask, "set_homework"), True)
        mark = tool_button("mdi6.clipboard-check-outline", _("Mark homework…"), partial(ask, "mark_homework"), True)
        self._cards = QGridLayout()
        self._cards.setSpacing(SMALL)
        layout = column(row(self.progress, assign, mark, add, grow=self.progress), self.problems, gap=TINY)
        layout.addLayout(self._cards, 100)
        layout.addStretch(1)
        layout.setContentsMargins(MEDIUM, TINY, MEDIUM, SMALL)
        self.setLayout(layout)
        self.watch(self._session.changed)

    def showEvent(self, event: QShowEvent) -> None:
        """The files are read anew each time, so that a teacher sees an edit by coming back to this tab."""
        self._lessons, problems = find_lessons([FOLDER, own_lessons()], current_language())
        self.problems.say("\n".join(problems), "warning")
        self.outdate()
        super().showEvent(event)

    def refresh(self) -> None:
        lessons, current = self._lessons, self._session.lesson
        finished = [is_finished(lesson) for lesson in lessons]
        if self._shown == (lessons, finished, current):
            return
        self._shown = lessons, finished, current
        words = _("Each lesson takes a few minutes and checks your result. Finished: {count} of {total}.")
        self.progress.setText(words.format(count=sum(finished), total=len(lessons)))
        clear(self._cards)
        for index, lesson in enumerate(lessons):
            card = LessonCard(index + 1, lesson, finished[index], lesson == current)
            card.clicked.connect(lambda checked, lesson=lesson: self._session.begin(lesson))
            self._cards.addWidget(card, *divmod(index, IN_A_LINE))

    def _open_folder(self) -> None:
        own_lessons().mkdir(parents=True, exist_ok=True)
        QDesktopServices.openUrl(QUrl.fromLocalFile(own_lessons()))
