"""The base of panels: they redraw once for a burst of changes, and not at all while hidden."""

from PySide6.QtCore import QTimer, SignalInstance
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from designer.document.document import Document


class Panel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self._outdated = True
        self._refresh_soon = QTimer(self, singleShot=True, interval=0)
        self._refresh_soon.timeout.connect(self._refresh_if_seen)

    def watch(self, *signals: SignalInstance) -> None:
        for signal in signals:
            signal.connect(self.outdate)

    def outdate(self) -> None:
        self._outdated = True
        if self.isVisible():
            self._refresh_soon.start()

    def refresh(self) -> None:
        """Show the document as it is now."""
        raise NotImplementedError

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh_if_seen()

    def _refresh_if_seen(self) -> None:
        if self._outdated and self.isVisible():
            self._outdated = False
            self.refresh()
