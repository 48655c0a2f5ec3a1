"""JSON and JSON Lines: records, or the other shapes in which pandas and web services save a table."""

import json
import re
from dataclasses import replace
from typing import Any

import numpy as np

from engine.data.table import Table, table_from_typed, unique_names
from engine.errors import UserError
from engine.language import _
from engine.progress import ProgressCallback
from engine.readers import limits

_BETWEEN = re.compile(r"(?:[\s\ufeff]|(?://|# |```).*)*+")
"""What may stand around the values: blanks, comments and the fences of Markdown."""
_KEY = r'\{\s*+"(?:[^"\\]|\\.)*+"\s*+:'
_START = re.compile(
    rf'{_BETWEEN.pattern}(?:(?:\[\s*+)?(?:{_KEY}|\{{\s*\}})|\[\s*+(?:\[|\]\s*$|(?:"[^"\n]*"|-?[\d.]+)\s*,))'
)
_RECORD = re.compile(rf"^\s?{_KEY}[^\t\n]*\}},?$", re.MULTILINE)
_BYTES_PER_CHARACTER = 8

Columns = dict[str, list[Any]]


def is_json(start: str) -> bool:
    """Lines of records below something else are JSON too, which fails to decode rather than being cut at its commas."""
    return bool(_START.match(start)) or 2 * len(_RECORD.findall(start)) > start.count("\n") > 2


def read_json(name: str, text: str, report: ProgressCallback) -> Table:
    limits.check_memory(_BYTES_PER_CHARACTER * len(text))
    try:
        values, lines = _decode(name, text, report)
        columns, has_header, notices = _find_table(name, values if lines else values[0])
    except RecursionError:
        raise _no_table(name) from None
    table = replace(table_from_typed(columns, name), has_header=has_header)
    table = replace(table, notices=(*notices, *table.notices))
    return replace(table, lines=np.array(lines[len(lines) - table.rows :], dtype=np.int32)) if lines else table


def _decode(name: str, text: str, report: ProgressCallback) -> tuple[list[Any], list[int]]:
    """The values that follow one another in the text, and the line of each if there are several."""
    # The standard decoder, unlike quicker ones, takes the NaN that Python writes and says where a value ends.
    decoder = json.JSONDecoder()
    values, lines = list[Any](), list[int]()
    line, start, end = 1, 0, 0
    while (gap := _BETWEEN.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except ValueError as error:
            message = _("{name} is not valid JSON at line {line}. It may be cut short: save or download it again.")
            raise UserError(message.format(name=name, line=getattr(error, "lineno", line))) from None
        values.append(value)
        lines.append(line)
        if len(lines) % 10_000 == 0:
            report(end / len(text))
    return values, lines if len(lines) != 1 else []


def _find_table(name: str, value: Any) -> tuple[Columns, bool, list[str]]:
    """The columns, whether the file names them, and notices."""
    if isinstance(value, list):
        return *_from_rows(name, value), []
    if not isinstance(value, dict) or not value:
        raise _no_table(name)
    parts = list(value.values())
    if _all(names := value.get("columns", []), object) and _all(rows := value.get("data", []), list):
        return _from_lists(name, [str(key) for key in names], rows), True, []
    if nested := _record_lists(value):
        path, rows = max(nested.items(), key=lambda item: len(item[1]))
        message = _("The rows were taken from the list {name}. The lists are: {names}.")
        return *_from_rows(name, rows), [message.format(name=path, names=", ".join(nested))] * (len(nested) > 1)
    if _all(parts, list) and len({len(part) for part in parts}) == 1:
        limits.check_shape(len(parts[0]), len(parts))
        return value, True, []
    if _all(parts, dict):
        return _from_keyed(value), True, []
    if any(isinstance(part, list | dict) for part in parts):
        raise _no_table(name)
    return _from_records([value]), True, []


def _no_table(name: str) -> UserError:
    message = _("{name} is JSON, but holds no table. Save it as a list of records, one for each row.")
    return UserError(message.format(name=name))


def _all(values: Any, kind: type) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(value, kind) for value in values)


def _record_lists(value: dict[str, Any], prefix: str = "") -> dict[str, list[Any]]:
    """The lists of records that an answer of a web service wraps, by their paths. Descriptions of fields are none."""
    found = {prefix + key: part for key, part in value.items() if _all(part, dict)}
    inner = {key: part for key, part in value.items() if isinstance(part, dict) and key != "schema"}
    if len(inner) <= 3:
        for key, part in inner.items():
            found |= _record_lists(part, f"{prefix}{key}.")
    return found


def _from_rows(name: str, rows: list[Any]) -> tuple[Columns, bool]:
    rows = [row for row in rows if row is not None]
    if not rows or _all(rows, dict):
        return _from_records(rows), True
    if not _all(rows, list):
        raise _no_table(name)
    # Names are all text, and none of them occurs again in its column.
    if _all(rows[0], str) and not any(set(enumerate(rows[0])) & set(enumerate(map(str, row))) for row in rows[1:200]):
        return _from_lists(name, rows[0], rows[1:]), True
    return _from_lists(name, [""] * len(rows[0]), rows), False


def _from_lists(name: str, names: list[str], rows: list[Any]) -> Columns:
    if any(len(row) != len(names) for row in rows):
        raise _no_table(name)
    limits.check_shape(len(rows), len(names))
    return {key: [row[index] for row in rows] for index, key in enumerate(unique_names(names))}


def _from_keyed(value: dict[str, dict[str, Any]]) -> Columns:
    """Either columns with a key for each row, as pandas saves by default, or rows under their keys."""
    parts = list(value.values())
    by_inner_key = _from_records(parts, flat=False)

    def mixed(groups: Any) -> int:
        return sum(len({isinstance(cell, str) for cell in group if cell is not None}) > 1 for group in groups)

    # A column holds one type and has a word for a name. Failing that, a table is longer than it is wide.
    as_columns = mixed(part.values() for part in parts), all(key.isdecimal() for key in value), len(value)
    as_rows = mixed(by_inner_key.values()), all(key.isdecimal() for key in by_inner_key), len(by_inner_key)
    if as_rows < as_columns:
        return _from_records(parts)
    return {key: [cells[index] for cells in by_inner_key.values()] for index, key in enumerate(value)}


def _from_records(records: list[dict[str, Any]], flat: bool = True) -> Columns:
    keys = dict.fromkeys(key for record in records for key in record)
    limits.check_shape(len(records), len(keys)) if flat else limits.check_cells(len(records) * len(keys))
    columns: Columns = {}
    for key in keys:
        cells = [record.get(key) for record in records]
        kinds = set(map(type, cells)) - {type(None)}
        if flat and kinds == {dict}:
            inner = _from_records([cell or {} for cell in cells])
            columns |= {f"{key}.{part}": values for part, values in inner.items()}
            limits.check_shape(len(records), len(columns))
        else:
            columns[key] = cells
    return columns
