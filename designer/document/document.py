"""The open document: what every view watches and edits."""

from PySide6.QtCore import QObject

from designer.document.data import DataLoader
from designer.document.draft import Draft
from designer.document.planner import Planner
from designer.document.state import DocumentState
from designer.document.training import TrainingSession
from engine.data.choices import DataSettings


class Document(DocumentState):
    """The state, with the parts that do its slow work. Each part knows the state and the parts before it."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.data = DataLoader(self)
        self.planner = Planner(self)
        self.training = TrainingSession(self, self.data, self.planner)

    def set_data_settings(self, settings: DataSettings, text: str) -> None:
        """The data is prepared again in the background, and read again if the read options changed."""
        self.data.change_settings(settings, text)

    def reset(self, draft: Draft) -> None:
        """Begin again from `draft`, with nothing to undo and no results."""
        self.training.discard()
        self.undo_stack.clear()
        self.extras = {}
        self.set_runs((), None)
        self.data.unload()
        self._show(draft)

    def close(self) -> None:
        """End the background work. The document is of no use afterwards."""
        self.training.discard()
        self.jobs.close()
        self.undo_stack.blockSignals(True)  # It would signal once more from its destructor.
