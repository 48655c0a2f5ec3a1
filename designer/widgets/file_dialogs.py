"""Asking for files. Call these as `file_dialogs.ask_open(...)`, so that tests can answer in the user's place."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtWidgets import QFileDialog, QToolButton, QTreeView, QWidget

from designer.document.preferences import preferences
from designer.look.theme import icon
from engine.language import N_, _
from engine.readers.suffixes import TABLE_SUFFIXES

Kinds = Mapping[str, Sequence[str]]
"""File kinds by untranslated name, each with its suffixes: {N_("Pictures"): (".png", ".svg")}."""

TABLES: Kinds = {N_("Tables"): TABLE_SUFFIXES}
LESSONS: Kinds = {N_("Lesson file"): (".nblesson",)}

BUTTON_ICONS = {
    "backButton": "mdi6.arrow-left",
    "forwardButton": "mdi6.arrow-right",
    "toParentButton": "mdi6.arrow-up",
    "newFolderButton": "mdi6.folder-plus-outline",
    "listModeButton": "mdi6.view-grid-outline",
    "detailModeButton": "mdi6.view-list-outline",
}
"""For Qt's own dialog, shown where the desktop has none. Its black arrows would vanish in the dark theme."""
_KIND_COLUMN, _DATE_COLUMN = 2, 3


def ask_open(parent: QWidget, title: str, kinds: Kinds = TABLES) -> Path | None:
    dialog = _dialog(parent, title, [*_filters(kinds), _("All files") + " (*)"])
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    return _answer(dialog)


def ask_folder(parent: QWidget, title: str) -> Path | None:
    dialog = _dialog(parent, title, [])
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    return _answer(dialog)


def ask_save(parent: QWidget, title: str, name: str, kinds: Kinds) -> Path | None:
    """`name` is the proposed file name. A name typed without a suffix takes that of the chosen kind."""
    suffixes = {text: endings[0] for text, endings in zip(_filters(kinds), kinds.values(), strict=True)}
    dialog = _dialog(parent, title, list(suffixes))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    # The dialog adds the suffix itself, so that it asks before replacing the file that is really written.
    dialog.setDefaultSuffix(next(iter(suffixes.values())))
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(suffixes[chosen]))
    dialog.selectFile(name)
    return _answer(dialog)


def as_file_name(text: str) -> str:
    """Without what some system forbids in a name, and without dots, after which the dialog would add no suffix."""
    return re.sub(r'[\\/:*?"<>|.\x00-\x1f]', "_", text)


def with_suffix(path: Path, suffix: str) -> Path:
    """Nobody agreed to replace a file that is named with an added suffix, so a number keeps it apart."""
    if path.suffix.lower() == suffix:
        return path
    named, copy = path.with_name(path.name + suffix), 1
    while named.exists():
        copy += 1
        named = path.with_name(f"{path.name} ({copy}){suffix}")
    return named


def dropped_paths(content: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in content.urls() if url.isLocalFile()]


def _filters(kinds: Kinds) -> list[str]:
    return [f"{_(name)} ({' '.join('*' + suffix for suffix in suffixes)})" for name, suffixes in kinds.items()]


def _dialog(parent: QWidget, title: str, filters: list[str]) -> QFileDialog:
    dialog = QFileDialog(parent, title, str(preferences().value("folder", "")))
    dialog.setNameFilters(filters)
    # Qt's own Russian lacks these two labels, and the names of the kinds of file.
    dialog.setLabelText(QFileDialog.DialogLabel.LookIn, _("&Look in:"))
    dialog.setLabelText(QFileDialog.DialogLabel.FileType, _("Files of &type:"))
    for files in dialog.findChildren(QTreeView, "treeView"):
        files.hideColumn(_KIND_COLUMN)
        files.resizeColumnToContents(_DATE_COLUMN)
    for tool in dialog.findChildren(QToolButton):
        if name := BUTTON_ICONS.get(tool.objectName()):
            tool.setIcon(icon(name))
    return dialog


def _answer(dialog: QFileDialog) -> Path | None:
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    if path:
        preferences().setValue("folder", str(path.parent))
    return path
