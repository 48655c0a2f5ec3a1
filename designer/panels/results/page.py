"""The base of the panel's pages: each works out its numbers off the GUI thread, and only while it is on show."""

from collections.abc import Callable
from typing import Any

from PySide6.QtGui import QShowEvent

from designer.document.document import Document
from designer.look.theme import theme
from designer.widgets.panel import Panel
from engine.evaluation.evaluate import EvaluationData
from engine.language import N_, _
from engine.progress import ProgressCallback

Work = Callable[[ProgressCallback], Any]
ROWS_OF = {"training": N_("training rows"), "validation": N_("validation rows"), "control": N_("control rows")}


class Page(Panel):
    job_title = ""
    """Untranslated. With one, the status line shows the work's progress and can cancel it."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.eval_data: EvaluationData | None = None
        self.numbers: Any = None
        theme.changed.connect(self._redraw)

    def present(self, eval_data: EvaluationData | None) -> None:
        if eval_data is not self.eval_data:
            self.eval_data, self.numbers = eval_data, None
            self.document.jobs.cancel(self)
            self.outdate()

    def work(self, eval_data: EvaluationData) -> Work:
        """Read the page's controls, and give the function that works out the numbers."""
        raise NotImplementedError

    def draw(self, eval_data: EvaluationData, numbers: Any) -> None:
        raise NotImplementedError

    def refresh(self) -> None:
        if self.eval_data:
            title = self.job_title and _(self.job_title)
            self.document.jobs.start(title, self.work(self.eval_data), self._take, key=self)

    def showEvent(self, event: QShowEvent) -> None:
        if self.numbers is None and not self.document.jobs.running(self):
            self.outdate()  # The work may have been cancelled.
        super().showEvent(event)

    def _take(self, numbers: Any) -> None:
        self.numbers = numbers
        self._redraw()

    def _redraw(self) -> None:
        if self.eval_data and self.numbers is not None:
            self.draw(self.eval_data, self.numbers)


def rows_of(eval_data: EvaluationData) -> str:
    return _(ROWS_OF[eval_data.part])
