"""Keeps the document's table and dataset in step with its source and data settings, off the GUI thread."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from PySide6.QtCore import QObject, Signal

from designer.document.draft import Draft, Loaded, Source
from designer.document.state import DocumentState
from engine.data.choices import DataSettings
from engine.decision import AUTOMATIC
from engine.errors import UserError
from engine.language import _
from engine.progress import ProgressCallback, part
from engine.training.recipe import TrainingSettings
from engine.training.transfer import default_starter

if TYPE_CHECKING:
    pass


def load(source: Source, settings: DataSettings, earlier: Loaded, report: ProgressCallback) -> Loaded:
    from engine.data.prepare import find_targets, prepare_dataset
    from engine.readers.media_tables import open_data
    from engine.readers.read import read_pasted

    targets: tuple[str, ...] = ()
    table = earlier.table if (earlier.source, earlier.settings.read) == (source, settings.read) else None
    try:
        if table is None and source.path:
            table = open_data(source.path, settings.read, part(report, 0, 0.5))
        elif table is None:
            table = read_pasted(source.pasted, settings.read)
            table = replace(table, name=_("Practice table")) if source.is_exercise else table
        targets = find_targets(table, settings, part(report, 0.5, 0.9)).names
        dataset = prepare_dataset(table, settings, part(report, 0.9, 1))
        return Loaded(source, settings, table, dataset, targets=dataset.targets)
    except UserError as error:
        return Loaded(source, settings, table, problem=str(error), targets=targets)


class DataLoader(QObject):
    opened = Signal()
    """The user opened other data, and it could be read."""

    def __init__(self, document: DocumentState) -> None:
        super().__init__(document)
        self._document = document
        document.draft_set.connect(self.update)
        self._wanted = document.loaded
        self._gesture: object = None

    @property
    def path(self) -> Path | None:
        source = self._document.draft.source
        return source.path if source else None

    @property
    def files(self) -> tuple[Path, ...]:
        """The files that the data comes from, which nothing may be saved over."""
        control = self._document.data_settings.split.control_file
        return tuple(Path(name) for name in (self.path, control) if name)

    @property
    def problem(self) -> str:
        return self._document.loaded.problem

    @property
    def loading(self) -> bool:
        return self._document.jobs.running(self)

    @property
    def ready(self) -> bool:
        """Whether the dataset is the one that the settings on show describe."""
        return (
            self._document.loaded.dataset is not None
            and not self.loading
            and self._document.loaded.suits(self._document.draft)
        )

    def open(self, path: Path, settings: DataSettings | None = None) -> None:
        """Read a file or folder. If it cannot be read, the data that is open stays."""
        self._open(Source(path.absolute()), settings or DataSettings(), _("Open {name}").format(name=path.name))

    def relink(self, path: Path) -> None:
        """Read the project's own data from another place. All its settings stay."""
        text = _("Open {name}").format(name=path.name)
        self._load(
            Source(path.absolute()), self._document.data_settings, Loaded(), lambda new: self._opened(new, text, True)
        )

    def paste(self, text: str) -> None:
        self._open(Source(pasted=text), DataSettings(), _("Paste data"))

    def change_settings(self, settings: DataSettings, text: str) -> None:
        document, gesture = self._document, object()
        document.edit(replace(document.draft, data_settings=settings), text, gesture)
        self._gesture = gesture

    def unload(self) -> None:
        self._document.jobs.cancel(self)
        self._document.loaded = self._wanted = Loaded()
        self._document.data_changed.emit()

    def update(self) -> None:
        """Catch up with the draft, after an edit, an undo or a redo."""
        draft = self._document.draft
        self._gesture = None
        if self._wanted.suits(draft):
            return
        if draft.source is None:
            self.unload()
        self._wanted = Loaded(draft.source, draft.data_settings)
        self.reload(self._document.loaded)

    def reload(self, earlier: Loaded | None = None) -> None:
        """Read the source again, unless `earlier` holds its table."""
        draft = self._document.draft
        if draft.source:
            self._load(draft.source, draft.data_settings, earlier or Loaded(), self._updated)

    def _open(self, source: Source, settings: DataSettings, text: str) -> None:
        self._load(source, settings, Loaded(), lambda loaded: self._opened(loaded, text))

    def _load(self, source: Source, settings: DataSettings, earlier: Loaded, done: Callable[[Loaded], None]) -> None:
        title = _("Reading {name}…").format(name=source.path.name) if source.path else _("Reading the data…")
        self._document.jobs.start(title, lambda report: load(source, settings, earlier, report), done, key=self)

    def _opened(self, loaded: Loaded, text: str, is_same_data: bool = False) -> None:
        document = self._document
        if loaded.table is None:
            document.complain(loaded.problem)
            return
        self._document.loaded = self._wanted = loaded
        made_for = (
            document.draft.lesson_override.own_source if document.draft.lesson_override else document.draft.source
        )
        draft = replace(document.draft, source=loaded.source, data_settings=loaded.settings)
        if lesson_override := draft.lesson_override:
            borrowed = lesson_override.graph is not None and lesson_override.graph.design() == draft.graph.design()
            draft = replace(draft, settings=lesson_override.own_settings, untouched=borrowed, lesson_override=None)
        carried = draft
        if made_for not in (None, loaded.source) and not is_same_data:
            # Textbook is in plain view on the toolbar, and was not made for one table.
            draft = replace(draft.untailored(), settings=TrainingSettings().with_textbook(draft.settings.is_textbook))
        document.edit(_with_starter(draft, loaded), text)
        document.data_changed.emit()
        self.opened.emit()
        if draft != carried:
            document.tell(_("The settings that were made for the earlier data are automatic again."))

    def _updated(self, loaded: Loaded) -> None:
        document, earlier = self._document, self._document.loaded
        self._document.loaded = self._wanted = loaded
        if self._gesture:  # Only straight after the user's own change: an edit after an undo would end the redos.
            draft = _with_starter(document.draft, loaded)
            if loaded.targets != earlier.targets and draft.settings.decision != AUTOMATIC:
                draft = replace(draft, settings=msgspec.structs.replace(draft.settings, decision=AUTOMATIC))
                document.tell(_("The threshold and the costs were for another target, so they are automatic again."))
            document.edit(draft, _("Fit the network to the data"), self._gesture)
        document.data_changed.emit()


def _with_starter(draft: Draft, loaded: Loaded) -> Draft:
    if not draft.untouched or loaded.dataset is None:
        return draft
    starter = default_starter(loaded.dataset)
    return draft if starter.design() == draft.graph.design() else replace(draft, graph=starter)
