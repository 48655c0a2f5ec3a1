"""The pictures whose label is probably wrong, with the way to correct them."""

import numpy as np
from PySide6.QtCore import QSize
from PySide6.QtWidgets import QStackedWidget

from designer.document.document import Document
from designer.document.labels import set_labels
from designer.panels.results.page import Page, Work
from designer.widgets.buttons import tool_button
from designer.widgets.labels import caption, captioned, tooltip
from designer.widgets.notices import EmptyState
from designer.widgets.thumbnails import FileThumbnails, ThumbnailView
from engine.evaluation.evaluate import EvaluationData
from engine.language import N_, _, ngettext
from engine.training.recipe import TrainingSettings
from engine.tuning.wrong_labels import NETWORK_FOLDS, LabelCheck, check_labels

_TILE = QSize(152, 104)


class WrongLabelsPage(Page):
    job_title = N_("Checking the labels")

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._retrains = False
        self.title, self.files = caption(), FileThumbnails(document, _TILE)
        self.tiles = ThumbnailView(_("Pictures whose label is probably wrong"), self.files)
        self.check_all = tool_button("mdi6.magnify", _("Check every picture"), self._check_all, show_name=True)
        about = _("Trains the network {count} more times, each time without the pictures that it then judges.")
        self.check_all.setToolTip(tooltip(about.format(count=NETWORK_FOLDS)))
        self.correct = tool_button("mdi6.tag-edit-outline", _("Correct the selected"), self._correct, show_name=True)
        self.correct.setToolTip(tooltip(_("Gives them the likely class in this project. No file is moved.")))
        self.tiles.selectionModel().selectionChanged.connect(self._offer_correction)
        self._empty, self._views = EmptyState("mdi6.tag-check-outline", ""), QStackedWidget()
        self._views.addWidget(self.tiles)
        self._views.addWidget(self._empty)
        self.setLayout(captioned(self.title, self._views, self.check_all, self.correct))

    def present(self, eval_data: EvaluationData | None) -> None:
        if eval_data is not self.eval_data:
            self._retrains = False
            self.files.show_rows(np.arange(0), _TILE, lambda row: None)
            self.title.setText("")
            self._views.setCurrentWidget(self.tiles)
            self.check_all.hide()
            self.correct.hide()
        super().present(eval_data)

    def work(self, eval_data: EvaluationData) -> Work:
        run = self.document.run
        settings = (run.settings if run else TrainingSettings()) if self._retrains else None
        return lambda report: check_labels(eval_data.model, eval_data.dataset, settings, report)

    def draw(self, eval_data: EvaluationData, numbers: LabelCheck) -> None:
        suspects = numbers.suspects
        how = _("Under each: its label → the likely class.")
        self.title.setText(f"{numbers.sentence} {how}" if suspects else "")
        rest = _("Only a network that has not learned a picture can judge it. Press “Check every picture”.")
        self._empty.set_text(numbers.sentence, "" if numbers.is_whole else rest)
        self._views.setCurrentWidget(self.tiles if suspects else self._empty)
        rows = np.array([each.row for each in suspects], np.int64)
        self.files.show_files(eval_data.dataset.table, rows, lambda at: f"{suspects[at].label} → {suspects[at].answer}")
        self.check_all.setVisible(not numbers.is_whole and not self._retrains)
        self.correct.setVisible(bool(suspects))
        self._offer_correction()

    def _check_all(self) -> None:
        self._retrains = True
        self.outdate()

    def _offer_correction(self) -> None:
        self.correct.setEnabled(self.tiles.selectionModel().hasSelection())

    def _correct(self) -> None:
        chosen = set(self.tiles.selected_rows())
        set_labels(self.document, {each.row: each.answer for each in self.numbers.suspects if each.row in chosen})
        message = ngettext(
            "Corrected {count:,} label. Train again to learn from it.",
            "Corrected {count:,} labels. Train again to learn from them.",
            len(chosen),
        )
        self.document.tell(message.format(count=len(chosen)))
