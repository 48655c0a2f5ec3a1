"""Writing files so that a failure never damages what was there."""

import errno
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from engine.errors import UserError
from engine.language import _

_LONGEST_WRITE_SECONDS = 3600
# Access denied, sharing violation and lock violation.
_WINDOWS_IN_USE = (5, 32, 33)
_RETRY_SECONDS = (0.01, 0.03, 0.1, 0.3, 0.5)


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write; it replaces `path` only once it is whole and on disk."""
    target = Path(os.path.realpath(path))  # Unlike Path.resolve, it does not raise at a loop of links.
    scratch = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        _refuse_read_only(target)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        _replace(scratch, target)
    except OSError as error:
        message = _("Cannot write {name}: {reason}. Choose another name or folder.")
        raise UserError(message.format(name=path, reason=error.strerror or error)) from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def remove_abandoned_scratch(folder: Path) -> None:
    """What `atomic_write` left behind when its process was killed. Only for a folder that is the program's own."""
    for scratch in folder.glob(".*.part"):
        with suppress(OSError):
            if time.time() - scratch.stat().st_mtime > _LONGEST_WRITE_SECONDS:
                scratch.unlink()


def refuse_overwriting(output: Path, *inputs: Path | None) -> None:
    """Raise if `output` is one of the files that it is made from."""
    if any(source and _are_one_file(output, source) for source in inputs):
        raise UserError(_("{name} is an input of this job. Save the result under another name.").format(name=output))


def _refuse_read_only(path: Path) -> None:
    """Renaming over a file needs only the folder's leave, so it would get round the file's own protection."""
    with suppress(FileNotFoundError):
        path.stat()
        if not os.access(path, os.W_OK, effective_ids=os.access in os.supports_effective_ids):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))


def _replace(scratch: Path, target: Path) -> None:
    """Windows renames no open file, and its virus scanner and indexer open each new one for a moment."""
    for pause in (0, *_RETRY_SECONDS):
        time.sleep(pause)
        try:
            scratch.replace(target)
            return
        except PermissionError as error:
            # The folder and the file are known to be writable by now, so what Windows denies is a file in use.
            if getattr(error, "winerror", None) not in _WINDOWS_IN_USE or target.is_dir():
                raise
    message = _("Cannot write {name}: it seems to be open in Excel or another program. Close it there, and retry.")
    raise UserError(message.format(name=target))


def _are_one_file(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except OSError:
        return False
