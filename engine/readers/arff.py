"""Weka's ARFF: attributes with their types, then dense or sparse rows."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, TextIO

import numpy as np
import polars as pl

from engine.data.table import Table, unique_names
from engine.errors import UserError
from engine.language import _
from engine.progress import ProgressCallback
from engine.readers import limits
from engine.readers.cells.cell_format import Declaration, Kind
from engine.readers.text import read_line

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%]+""")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{|\w+)(.*)", re.IGNORECASE)
_SPECIAL = re.compile(r"""['"{%]""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_KINDS = {"{": Kind.CATEGORY, "date": Kind.DATE, "string": None} | dict.fromkeys(
    ("numeric", "real", "integer"), Kind.NUMBER
)
_JAVA_DATE = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d"} | {
    "HH": "%H",
    "H": "%H",
    "hh": "%I",
    "h": "%I",
    "mm": "%M",
    "ss": "%S",
    "SSS": "%3f",
    "a": "%p",
}
_CELLS_AT_ONCE = 100_000


class _Attribute(NamedTuple):
    name: str
    kind: Kind | None
    omitted: str | None
    """What a sparse row means by leaving the attribute out."""
    date_format: str


def is_arff(stream: TextIO) -> bool:
    first = next((line for _number, line in _lines(stream)), "")
    return re.match(r"@relation\s", first + " ", re.IGNORECASE) is not None


def read_arff(name: str, stream: TextIO, line_count: int, report: ProgressCallback) -> Table:
    lines = _lines(stream)
    attributes = _read_attributes(name, lines)
    limits.check_shape(line_count, len(attributes))
    names = unique_names(attribute.name for attribute in attributes)
    schema = dict.fromkeys(names, pl.String)
    frames, numbers = [pl.DataFrame(schema=schema)], list[int]()
    while piece := list(islice(lines, 1 + _CELLS_AT_ONCE // len(names))):
        report(min(1.0, piece[0][0] / max(1, line_count)))
        frames.append(pl.DataFrame([_cells(*line, attributes) for line in piece], schema, orient="row"))
        numbers += (number for number, _line in piece)
    columns = [
        _with_iso_dates(cells, one.date_format) for cells, one in zip(pl.concat(frames), attributes, strict=True)
    ]
    declared = {key: Declaration(attribute.kind) for key, attribute in zip(names, attributes, strict=True)}
    # ARFF cannot mark the class. Weka takes the last attribute for it.
    if attributes[-1].kind is Kind.CATEGORY and not {"class", "target", "label"} & {key.lower() for key in names[:-1]}:
        declared[names[-1]] = Declaration(Kind.CATEGORY, "target")
    return Table(name, pl.DataFrame(columns), np.array(numbers, dtype=np.int32), marks=".", declared=declared)


def _lines(stream: TextIO) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(iter(lambda: read_line(stream), ""), 1):
        if (text := line.lstrip("\ufeff").strip()) and text[0] != "%":
            yield number, text


def _read_attributes(name: str, lines: Iterator[tuple[int, str]]) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for number, line in islice(lines, 1, None):
        if line.lower().startswith("@data") and attributes:
            return attributes
        found = _ATTRIBUTE.match(line)
        if not found or found[2].lower() not in _KINDS:
            message = _("Line {line} of {name} is not a numeric, nominal, string or date attribute: {text}")
            raise UserError(message.format(line=number, name=name, text=line[:60]))
        kind, details = _KINDS[found[2].lower()], _tokens(found[3])
        while kind is Kind.CATEGORY and "}" not in details[-2:] and (more := next(lines, None)):
            details += _tokens(more[1])
        first = _value(details[0]) if details else None
        omitted = {Kind.NUMBER: "0", Kind.CATEGORY: first}.get(kind) if kind else None
        attributes.append(_Attribute(_value(found[1]) or "", kind, omitted, first or "" if kind is Kind.DATE else ""))
        limits.check_shape(0, len(attributes))
    raise UserError(_("{name} has no @data line. Copy or download it again.").format(name=name))


def _tokens(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if token[0] != "%"]


def _value(token: str) -> str | None:
    if len(token) > 1 and token[0] == token[-1] and token[0] in "'\"":
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1]).strip() or None
    return None if token in ("?", "") else token


def _cells(number: int, line: str, attributes: list[_Attribute]) -> list[str | None]:
    # Weka wants quotes around spaces and takes ",," for one comma, but files that people write by hand do neither.
    if not _SPECIAL.search(line) and len(plain := line.split(",")) == len(attributes):
        return [None if (text := cell.strip()) in ("?", "") else text for cell in plain]
    tokens = _tokens(line)
    if len(tokens) > 3 and tokens[-3::2] == ["{", "}"]:
        del tokens[-3:]  # The row's weight.
    if tokens[:1] == ["{"] and tokens[-1] == "}" and len(tokens) % 2 == 0:
        given = dict(zip(tokens[1:-1:2], map(_value, tokens[2:-1:2]), strict=True))
        cells = [given.pop(str(index), attribute.omitted) for index, attribute in enumerate(attributes)]
        if not given:
            return cells
    elif len(tokens) == len(attributes):
        return [_value(token) for token in tokens]
    message = _("Line {line} does not fit the {count} attributes that the file declares. Correct it or remove it.")
    raise UserError(message.format(line=number, count=len(attributes)))


def _with_iso_dates(cells: pl.Series, java_format: str) -> pl.Series:
    """The declared format settles whether the day comes first. Cells that do not follow it stay as written."""
    if not java_format:
        return cells
    pattern = re.sub(r"'([^']*)'|([A-Za-z])\2*", lambda part: part[1] or _JAVA_DATE.get(part[0], "?"), java_format)
    try:
        moments = cells.str.to_datetime(pattern, strict=False)
    except pl.exceptions.PolarsError:
        return cells
    return moments.dt.to_string("%F %T%.f").str.strip_suffix(" 00:00:00").fill_null(cells)
