"""Imports a model from a file of ours, of Keras or of ONNX, as blocks with their weights."""

import zipfile
import zlib
from pathlib import Path

import numpy as np

from engine.errors import UserError
from engine.formats.container import Damaged, reading
from engine.formats.importers.refusals import MAX_FILE_BYTES, Unsupported, quoted
from engine.formats.model_file import load_model
from engine.language import _
from engine.model import Model

FOREIGN_SUFFIXES = (".onnx", ".keras")
# The readers take a file's description at its word, and these are what a false one leads to.
_NONSENSE = (LookupError, TypeError, AttributeError, ArithmeticError)
_BROKEN_ARCHIVE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)


def import_model(path: Path) -> Model:
    """Our own exports come back whole. Any other model takes numeric columns by position, and gives numbers."""
    suffix = path.suffix.lower()
    if suffix == ".nbmodel":
        return load_model(path)
    if suffix not in FOREIGN_SUFFIXES:
        raise UserError(_("Cannot import {name}. Choose a .onnx, .keras or .nbmodel file.").format(name=path.name))
    with reading(path), np.errstate(all="ignore"):
        try:
            return _read(path)
        except Unsupported as error:
            message = _("Cannot import {name}. {reason} Change the model where it was made, and save it again.")
            raise UserError(message.format(name=path.name, reason=error)) from error
        except _NONSENSE as error:
            raise Damaged(_("Its description is not valid ({reason}).").format(reason=quoted(error))) from error
        except (*_BROKEN_ARCHIVE, OSError) as error:
            # HDF5 reports damage as an OSError that no system call raised.
            if isinstance(error, OSError) and error.filename:
                raise
            raise Damaged(_("It is cut short or was changed.")) from error


def _read(path: Path) -> Model:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise Unsupported(_("It is larger than {limit:,} bytes.").format(limit=MAX_FILE_BYTES))
    if path.suffix.lower() == ".onnx":
        from engine.formats.importers.onnx_file import read_onnx

        return read_onnx(path)
    from engine.formats.importers.keras_file import read_keras

    return read_keras(path)
