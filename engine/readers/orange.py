"""The headers of Orange's tables: three rows of names, types and roles, or one row of names such as cD#species."""

import re
from typing import Literal, NamedTuple

from engine.readers.cells.cell_format import Declaration, Kind
from engine.readers.dialect import Record

_TYPES = {
    **dict.fromkeys(("c", "continuous", "numeric", "n"), Kind.NUMBER),
    **dict.fromkeys(("d", "discrete", "categorical"), Kind.CATEGORY),
    **dict.fromkeys(("t", "time"), Kind.DATE),
    **dict.fromkeys(("s", "string", "text", ""), None),
}
_ROLES: dict[str, Literal["target", "unused"]] = {
    "c": "target",
    "class": "target",
    **dict.fromkeys(("m", "meta", "i", "ignore", "w", "weight"), "unused"),
}
_BETWEEN_WORDS = re.compile(r"(?<!\\) +")
_FLAGGED_NAME = re.compile(r"(?:([cmiw])([CDST])?|([CDST])([cmiw])?)#(\S.*)")


class OrangeHeader(NamedTuple):
    names: list[str]
    declarations: list[Declaration]
    rows: int


def find_orange_header(records: list[Record]) -> OrangeHeader | None:
    if len(records) > 3 and (declarations := _declarations(*(record.cells for record in records[:3]))):
        return OrangeHeader(records[0].cells, declarations, 3)
    flagged = [_FLAGGED_NAME.fullmatch(name) for name in records[0].cells]
    # One name such as "C# skills" or "S#1" is no proof.
    if not any(found and (found[2] or found[4]) for found in flagged) and not (len(flagged) > 1 and all(flagged)):
        return None
    names = [found[5] if found else name for found, name in zip(flagged, records[0].cells, strict=True)]
    return OrangeHeader(names, [_from_flags(found) if found else Declaration() for found in flagged], 1)


def _from_flags(name: re.Match[str]) -> Declaration:
    return Declaration(_TYPES[(name[2] or name[3] or "").lower()], _ROLES.get(name[1] or name[4]))


def _declarations(names: list[str], types: list[str], flags: list[str]) -> list[Declaration] | None:
    types, flags = ((row + [""] * len(names))[: len(names)] for row in (types, flags))
    roles = [[word for word in _BETWEEN_WORDS.split(cell) if word and "=" not in word] for cell in flags]
    # In place of "discrete", a column may list its labels.
    if not all(kind in _TYPES or " " in kind for kind in types) or any(set(words) - set(_ROLES) for words in roles):
        return None
    # Rows of data may be single letters, or phrases above a blank line.
    known = [kind for kind in types if kind and kind in _TYPES]
    spelled_out = any(len(word) > 1 for words in roles for word in words)
    if not spelled_out and (not known or (all(flags) and max(map(len, known)) == 1)):
        return None
    return [
        Declaration(_TYPES.get(kind, Kind.CATEGORY), _ROLES[words[0]] if words else None)
        for kind, words in zip(types, roles, strict=True)
    ]
