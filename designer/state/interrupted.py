"""Makes a whole run, with curves and scores, of the best weights that a killed window left behind."""

import msgspec
from PySide6.QtCore import QObject

from designer.state.document import Document
from engine.language import _
from engine.training.history import History


class InterruptedRun(QObject):
    """Waits for the restored document's plan. Without the same data, the weights stay as a plain model."""

    def __init__(self, document: Document, curves: object) -> None:
        super().__init__(document)
        self._document, self._draft, self._model = document, document.draft, document.model
        self._history = msgspec.structs.replace(msgspec.convert(curves, History), ending="stopped")
        document.plan_changed.connect(self._score)

    def _score(self) -> None:
        from engine.analysis.run import make_run

        document, model, history = self._document, self._model, self._history
        if (plan := document.plan) is None:
            return
        document.plan_changed.disconnect(self._score)
        self.deleteLater()
        if model and document.draft is self._draft and model.origin == plan.origin:
            document.jobs.start(
                _("Scoring the restored weights…"),
                lambda report: make_run(plan, model, history, report),
                lambda run: document.set_run(run) if document.model is model else document.add_run(run),
            )
