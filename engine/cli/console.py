"""What a subcommand prints: its result as text or JSON, and a progress bar."""

import json
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import msgspec

from engine.language import _
from engine.progress import ProgressCallback, ignore

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class Result:
    """`facts` is for --json, and `lines` says the same to a person."""

    facts: dict[str, Any]
    lines: Sequence[str]
    notices: Sequence[str] = ()


def print_result(result: Result, as_json: bool) -> None:
    if as_json:
        # msgspec writes NaN as null, and json writes only ASCII, which survives every console encoding.
        plain = msgspec.json.decode(msgspec.json.encode({**result.facts, "notices": result.notices}))
        print(json.dumps(plain, indent=2), flush=True)
    else:
        notes = [_("Note: {notice}").format(notice=notice) for notice in result.notices]
        print(_inert("\n".join([*notes, *[""] * bool(notes), *result.lines])), flush=True)


def print_error(message: str) -> None:
    print(_inert(message), file=sys.stderr, flush=True)


def aligned(rows: Sequence[Sequence[str]], text_columns: int = 1) -> list[str]:
    """A table as lines. The first `text_columns` are flush left, and the rest are numbers, flush right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell.ljust(width) if place < text_columns else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]


@contextmanager
def progress_bar(title: str) -> Iterator[ProgressCallback]:
    """A bar on standard error that vanishes when the job ends. Without a terminal there is none."""
    if not sys.stderr.isatty():
        yield ignore
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=1)
        yield lambda fraction: bar.update(task, completed=fraction)


def _inert(text: str) -> str:
    """A cell's text must not steer the terminal."""
    return _CONTROL_CHARACTERS.sub(" ", text)
