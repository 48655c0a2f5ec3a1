"""What model, project and lesson files share: safetensors with one JSON entry, a format version and a checksum."""

import hashlib
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec
import numpy as np
import safetensors
from numpy.typing import NDArray

from engine.errors import UserError
from engine.files.migrations import migrate
from engine.filesystem import atomic_write
from engine.language import _

VERSION = 2
MAX_BYTES = 4 * 2**30
_MAX_JSON_BYTES = 64 * 2**20
_ENTRY = "neuroblocks"

Format = Literal["nbmodel", "nbproj", "nblesson"]
Arrays = Mapping[str, NDArray[np.float32]]
Content = TypeVar("Content", bound=msgspec.Struct)


class _Label(msgspec.Struct):
    """All that any later version must keep, so that this one can refuse it by name."""

    format: str
    version: int


class _Envelope(_Label):
    checksum: str
    content: msgspec.Raw


class Damaged(Exception):
    """What is wrong with a file's content, as a sentence."""


def write_container(path: Path, kind: Format, content: msgspec.Struct, arrays: Arrays) -> None:
    try:
        text = msgspec.json.encode(_spell_non_finite(msgspec.to_builtins(content, str_keys=True)))
    except UnicodeEncodeError as error:
        # On Linux, a file from an old archive may be named in bytes that are not UTF-8.
        message = _("Cannot write {name}: the name {text} has unreadable letters. Rename that file or folder.")
        raise UserError(message.format(name=path.name, text=ascii(error.object))) from error
    whole = {name: np.ascontiguousarray(array, np.float32) for name, array in arrays.items()}
    # JSON inside JSON at most doubles in length.
    if len(text) > _MAX_JSON_BYTES / 2 or sum(array.nbytes for array in whole.values()) > MAX_BYTES - _MAX_JSON_BYTES:
        message = _("{name} would be too large to open again. Delete some runs or make the network smaller.")
        raise UserError(message.format(name=path.name))
    # Never replace a good file with one that cannot be read back.
    msgspec.json.decode(text, type=type(content), strict=False)
    envelope = msgspec.json.encode(_Envelope(kind, VERSION, _checksum(text, whole), msgspec.Raw(text)))
    with atomic_write(path) as scratch, scratch.open("wb") as file:
        file.writelines(_as_safetensors(envelope.decode(), whole))


def read_container(path: Path, kind: Format, content_type: type[Content]) -> tuple[Content, Arrays]:
    """Call this inside `reading`, which words the errors."""
    with path.open("rb") as file:
        header_bytes = int.from_bytes(file.read(8), "little")
        opens_as_json = file.read(1) == b"{"
    if not opens_as_json:
        raise _foreign(path, kind)
    if path.stat().st_size > MAX_BYTES or _MAX_JSON_BYTES < header_bytes < path.stat().st_size:
        message = _("{name} is larger than a Neuroblocks file can be. Check that it is the right file.")
        raise UserError(message.format(name=path.name))
    with safetensors.safe_open(path, "numpy") as file:
        entry = (file.metadata() or {}).get(_ENTRY)
        if entry is None:
            raise _foreign(path, kind)
        _check_label(path, msgspec.json.decode(entry, type=_Label), kind)
        names = file.keys()
        if any(file.get_slice(name).get_dtype() != "F32" for name in names):
            raise Damaged(_("Its weights are not 32-bit numbers."))
        arrays = {name: file.get_tensor(name) for name in names}
    envelope = msgspec.json.decode(entry, type=_Envelope)
    if envelope.checksum != _checksum(bytes(envelope.content), arrays):
        raise Damaged(_("Its checksum does not match its content."))
    return decode_content(envelope.content, envelope.version, content_type), arrays


def decode_content(text: msgspec.Raw, version: int, content_type: type[Content]) -> Content:
    """Content of any format version up to this one."""
    if version < VERSION:
        try:
            text = msgspec.Raw(msgspec.json.encode(migrate(msgspec.json.decode(text), version)))
        except (LookupError, TypeError, AttributeError) as error:
            raise msgspec.ValidationError(str(error)) from error
    return msgspec.json.decode(text, type=content_type, strict=False)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong in reading and checking a file into one message."""
    try:
        yield
    except OSError as error:
        message = _("Cannot read {name}: {reason}. Check the name and the folder.")
        raise UserError(message.format(name=path, reason=error.strerror or error)) from error
    except safetensors.SafetensorError as error:
        raise _damaged(path, _("It is cut short or was changed.")) from error
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise _damaged(path, _("Its description is not valid ({reason}).").format(reason=str(error)[:200])) from error
    except Damaged as error:
        raise _damaged(path, str(error)) from error


def _check_label(path: Path, label: _Label, kind: Format) -> None:
    if label.version > VERSION:
        message = _(
            "{name} was saved by a newer Neuroblocks, in format version {found}, and this one reads up to version "
            "{known}. Update Neuroblocks to open it."
        )
        raise UserError(message.format(name=path.name, found=label.version, known=VERSION))
    if (label.format, kind) == ("nbproj", "nbmodel"):
        message = _("{name} is a project, not a model. Open it in the window and export its model.")
        raise UserError(message.format(name=path.name))
    if (label.format, kind) == ("nbmodel", "nbproj"):
        message = _("{name} is a model, not a project. Give it the extension .nbmodel.")
        raise UserError(message.format(name=path.name))
    if label.format == "nblesson" != kind:
        raise UserError(_("{name} is a lesson file. Give it the extension .nblesson.").format(name=path.name))
    if label.format != kind or label.version < 1:
        raise _foreign(path, kind)


def _foreign(path: Path, kind: Format) -> UserError:
    if kind == "nblesson":
        return UserError(_("{name} is not a Neuroblocks lesson file. Ask for another copy.").format(name=path.name))
    message = _("{name} is not a Neuroblocks model or project. Choose a .nbmodel or .nbproj file.")
    return UserError(message.format(name=path.name))


def _damaged(path: Path, reason: str) -> UserError:
    message = _("{name} is damaged. {reason} Use another copy, or save it again.")
    return UserError(message.format(name=path.name, reason=reason))


def _as_safetensors(entry: str, arrays: Arrays) -> list[bytes | memoryview]:
    """The file in pieces. The library's `save` would copy all weights twice at every autosave."""
    header: dict[str, object] = {"__metadata__": {_ENTRY: entry}}
    names, end = sorted(arrays), 0
    for name in names:
        start, end = end, end + arrays[name].nbytes
        header[name] = {"dtype": "F32", "shape": arrays[name].shape, "data_offsets": (start, end)}
    text = msgspec.json.encode(header)
    text += b" " * (-len(text) % 8)
    return [len(text).to_bytes(8, "little"), text, *(arrays[name].reshape(-1).data for name in names)]


def _checksum(text: bytes, arrays: Arrays) -> str:
    digest = hashlib.sha256(text)
    for name in sorted(arrays):
        digest.update(msgspec.json.encode([name, arrays[name].shape]))
        digest.update(arrays[name].reshape(-1).data)
    return digest.hexdigest()


def _spell_non_finite(value: Any) -> Any:
    """JSON has no NaN or infinity, which a diverged run's curves hold. As "nan" and "inf" they are read back."""
    if isinstance(value, dict):
        return {key: _spell_non_finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_spell_non_finite(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
