"""Writing files so that a failure never damages what was there."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from engine.errors import UserError
from engine.language import _


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write; it replaces `path` only once it is whole and on disk."""
    target = path.resolve()
    scratch = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        message = _("Cannot write {name}: {reason}. Choose another name or folder.")
        raise UserError(message.format(name=path, reason=error.strerror or error)) from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def refuse_overwriting(output: Path, *inputs: Path | None) -> None:
    """Raise if `output` is one of the files that it is made from."""
    if output.exists() and any(source and source.exists() and output.samefile(source) for source in inputs):
        raise UserError(_("{name} is an input of this job. Save the result under another name.").format(name=output))
