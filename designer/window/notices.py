"""The strips above the canvas that offer to recover work, to find a project's data, and to restart."""

from datetime import datetime

from PySide6.QtWidgets import QWidget

from designer.document.document import Document
from designer.document.recovery import Copy, Recovery, find_orphan
from designer.document.storage import Storage
from designer.look.theme import SMALL, TINY
from designer.widgets import file_dialogs
from designer.widgets.buttons import button
from designer.widgets.layouts import column
from designer.widgets.notices import Banner
from designer.window.files import FileCommands
from engine.language import _


class Notices(QWidget):
    def __init__(self, document: Document, storage: Storage, recovery: Recovery, files: FileCommands) -> None:
        super().__init__()
        self._document, self._link, self._recovery = document, storage.link, recovery
        self._orphan: Copy | None = None
        self.recovery = Banner()
        self.recovery.add_button(_("Restore"), lambda: files.before_losing_work(self._restore))
        self.recovery.add_button(_("Discard"), self._discard)
        self.data = Banner()
        self.data.add_button(_("Locate the data…"), self._locate)
        self.data.add_button(_("Dismiss"), self._link.dismiss)
        self.restart_offer = Banner()
        self.restart = button(_("Restart now"))
        self.restart_offer.row.addWidget(self.restart)
        self.setLayout(column(self.recovery, self.data, self.restart_offer, gap=TINY, margin=SMALL))
        self._link.changed.connect(self._show)
        self.hide()

    def offer_recovery(self) -> None:
        self._orphan = find_orphan()
        self._show()

    def offer_restart(self, offer: str, button_text: str) -> None:
        self.restart_offer.say(offer)
        self.restart.setText(button_text)
        self.restart.setAccessibleName(button_text)
        self._show()

    def release(self) -> None:
        """Work that was neither restored nor discarded is offered again at the next launch."""
        if self._orphan:
            self._orphan.lock.unlock()

    def _show(self) -> None:
        if self._orphan:
            words = _("Neuroblocks ended before your work of {time} was saved. A copy was kept.")
            self.recovery.say(
                words.format(time=f"{datetime.fromtimestamp(self._orphan.path.stat().st_mtime):%Y-%m-%d %H:%M}")
            )
        else:
            self.recovery.say("")
        self.data.say(self._link.notice, "warning")
        self.setVisible(bool(self._orphan or self._link.notice or self.restart_offer.text.text()))

    def _restore(self) -> None:
        if self._orphan:
            self._recovery.restore(self._orphan, self._restored)

    def _restored(self) -> None:
        self._orphan = None
        self._show()

    def _discard(self) -> None:
        if self._orphan:
            self._orphan.remove()
        self.offer_recovery()

    def _locate(self) -> None:
        path, title = self._document.data.path, _("Locate the project's data")
        is_folder = path is not None and (path.is_dir() or not path.suffix)
        if found := (file_dialogs.ask_folder(self, title) if is_folder else file_dialogs.ask_open(self, title)):
            self._link.relink(found)
