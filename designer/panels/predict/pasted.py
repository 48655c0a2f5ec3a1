"""Photos that arrive by the clipboard or by a drop, other than as one file."""

import os
import weakref
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QImage

from designer.widgets.file_dialogs import dropped_paths
from engine.data.table import Table, table_from_columns
from engine.errors import UserError
from engine.language import _
from engine.progress import ProgressCallback
from engine.readers.file_names import FileFinder
from engine.readers.media_tables import link_files, open_data
from engine.readers.suffixes import FILE_COLUMN, PICTURE_SUFFIXES

Reader = Callable[[ProgressCallback], tuple[Table, None]]


def has_photos(content: QMimeData) -> bool:
    paths = dropped_paths(content)
    return all(path.suffix.lower() in PICTURE_SUFFIXES for path in paths) if paths else content.hasImage()


def photos_in(content: QMimeData) -> Reader:
    """What reads them in a job. Files come first, since a file manager offers their icon as a picture too."""
    paths = dropped_paths(content)
    if not paths:
        return _PastedPicture(QImage(content.imageData()))
    if len(paths) == 1:
        return lambda report: (open_data(paths[0], None, report), None)
    folder = Path(os.path.commonpath([path.parent for path in paths]))
    names = [path.relative_to(folder).as_posix() for path in paths]
    return lambda report: (link_files(table_from_columns({FILE_COLUMN: names}), FileFinder(folder), report), None)


class _PastedPicture:
    """Models read files, so it is kept in one for as long as it may be predicted again."""

    def __init__(self, image: QImage) -> None:
        self._image, self._folder = image, TemporaryDirectory(prefix="neuroblocks-")
        weakref.finalize(self, self._folder.cleanup)

    def __call__(self, report: ProgressCallback) -> tuple[Table, None]:
        path = Path(self._folder.name) / "pasted.png"
        # This quality hardly compresses, which is several times as quick.
        if not path.exists() and not self._image.save(str(path), quality=90):
            raise UserError(_("The pasted picture cannot be read. Save it as a file, and drop that here."))
        return open_data(path, None, report), None
