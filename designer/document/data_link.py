"""Checks that an opened project's data is still there and unchanged, and links the project to another copy."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal

from designer.document.document import Document
from engine.language import _

if TYPE_CHECKING:
    from engine.data.table import Table


class DataLink(QObject):
    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self.notice = ""
        self._expected = ""
        self._checked: Table | None = None
        self._located: Path | None = None
        document.data_changed.connect(self._check)

    @property
    def digest(self) -> str:
        """Of the project's data, even while it is missing."""
        table = self._document.table
        return table.digest if table else self._expected

    def expect(self, digest: str) -> None:
        """The next table to arrive should have this digest."""
        self._expected, self._located = digest, self._document.data.path
        self._say("")

    def relink(self, path: Path) -> None:
        self._located = path.absolute()
        self._document.data.relink(path)

    def dismiss(self) -> None:
        if self._document.table:
            self._expected = ""
        self._say("")

    def _check(self) -> None:
        document = self._document
        path, table = document.data.path, document.table
        if not self._expected or path is None or (table and table is self._checked):
            return
        self._checked = table
        if path != self._located or (table and table.digest == self._expected):
            self.expect("")
        elif table is None:
            words = _("The project's data could not be opened from {path}. Its model and runs still work.")
            self._say(words.format(path=path))
        else:
            self._say(self._drop_corrections(path))

    def _drop_corrections(self, path: Path) -> str:
        """Corrected labels are kept by row number, so on other rows they would be wrong."""
        settings = self._document.data_settings
        words = _("{name} has changed since the project was saved. The runs are from the earlier data.")
        if settings.labels:
            self._document.set_data_settings(replace(settings, labels={}), _("Set corrected labels aside"))
            words = _(
                "{name} has changed since the project was saved. The runs are from the earlier data, and the labels "
                "that you corrected are set aside, as the rows may have moved. Undo brings them back."
            )
        return words.format(name=path.name)

    def _say(self, notice: str) -> None:
        self.notice = notice
        self.changed.emit()
