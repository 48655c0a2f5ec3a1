"""Reads a TOML file that a teacher typed, and words its mistakes as advice in the user's language."""

import re
from pathlib import Path
from typing import TypeVar

import msgspec

from engine.errors import UserError
from engine.language import _

Content = TypeVar("Content")

_DECIMAL_COMMA = re.compile(r"=\s*([-+]?\d+,\d+)")


def read_toml(path: Path, kind: type[Content]) -> Content:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError:
        advice = _("This file is missing or cannot be read.")
    except UnicodeDecodeError:
        advice = _("This file is not in UTF-8. In your text editor, choose Save As and the encoding UTF-8.")
    else:
        try:
            return msgspec.toml.decode(text, type=kind)
        except msgspec.ValidationError as error:
            advice = _advice_on_key(str(error))
        except msgspec.DecodeError as error:
            advice = _advice_on_line(str(error), text.rstrip().split("\n"))
    raise UserError(f"{path.name}: {advice}")


def _advice_on_line(error: str, lines: list[str]) -> str:
    """The parser names a line in its message, unless the mistake is at the very end."""
    place = re.search(r"at line (\d+)", error)
    number = min(int(place[1]), len(lines)) if place else len(lines)
    line = lines[number - 1].strip()
    if comma := _DECIMAL_COMMA.search(line):
        advice = _("In line {number}, write {right} with a point, not {wrong}.")
        return advice.format(number=number, right=comma[1].replace(",", "."), wrong=comma[1])
    advice = _("Check the straight quotes, brackets and commas in line {number}, and that no key is repeated: {line}")
    return advice.format(number=number, line=line[:80])


def _advice_on_key(error: str) -> str:
    if unknown := re.search(r"unknown field `(.*?)`", error):
        return _("A lesson has no key {key}. Check its spelling and its place.").format(key=unknown[1])
    if missing := re.search(r"required field `(.*?)`", error):
        return _("The key {key} is missing.").format(key=missing[1])
    key = error.rpartition("`$.")[2].rstrip("`")
    key = re.sub(r"\[(\d+)\]", lambda index: f"[{int(index[1]) + 1}]", key)  # People count steps from 1.
    advice = _("{key} cannot take this value. A number has a point and no quotes, as in 0.95, and a text has quotes.")
    return advice.format(key=key)
