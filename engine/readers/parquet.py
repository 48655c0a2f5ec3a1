"""Parquet files. polars reads them, after their footer has shown that they are within the limits."""

import io
import json
import re
from contextlib import suppress
from typing import Any

import polars as pl

from engine.data.table import Table, table_from_typed
from engine.errors import UserError
from engine.language import _
from engine.readers import limits

SIGN = re.compile(rb"PAR[1E].{0,200}[\0-\x08\x15]", re.DOTALL)
"""The control character after the letters tells it from a header that begins with PAR1."""
# The numbers of fields in parquet.thrift: of the file, of a row group, of a column chunk and of its metadata.
_ROWS, _ROW_GROUPS, _CHUNKS, _METADATA, _VALUES, _UNPACKED_SIZE = 3, 4, 1, 3, 5, 6


def read_parquet(name: str, data: bytes) -> Table:
    try:
        _check_limits(data)
        frame = _as_pandas_had_it(pl.read_parquet(data), pl.read_parquet_metadata(io.BytesIO(data)).get("pandas"))
        return table_from_typed(frame.to_dict(), name)
    except (UserError, MemoryError):
        raise
    except (Exception, pl.exceptions.PanicException) as error:  # A damaged footer can hold anything in any field.
        message = _("{name} is a Parquet file, but it is damaged, cut short or encrypted. Save or download it again.")
        raise UserError(message.format(name=name)) from error


def _check_limits(data: bytes) -> None:
    length = int.from_bytes(data[-8:-4], "little")
    footer = _Thrift(data[-8 - length : -8]).struct()
    groups = [[chunk[_METADATA] for chunk in group[_CHUNKS]] for group in footer.get(_ROW_GROUPS, [])]
    rows = max(footer[_ROWS], sum(abs(group[_ROWS]) for group in footer.get(_ROW_GROUPS, [])))
    limits.check_size(sum(abs(chunk[_UNPACKED_SIZE]) for group in groups for chunk in group))
    limits.check_shape(rows, max(map(len, groups), default=0))
    limits.check_cells(sum(abs(chunk[_VALUES]) for group in groups for chunk in group))


def _as_pandas_had_it(frame: pl.DataFrame, metadata: str | None) -> pl.DataFrame:
    """pandas saves row labels as a last column, and categories that are numbers as plain numbers."""
    with suppress(ValueError, KeyError, TypeError, pl.exceptions.PolarsError):
        saved = json.loads(metadata or "")
        labels = [one["field_name"] for one in saved["columns"] if one["pandas_type"] == "categorical"]
        index = [name for name in saved["index_columns"] if isinstance(name, str)]
        order = [name for name in index if not name.startswith("__index_level_")]
        order += [name for name in frame.columns if name not in index]
        frame = pl.DataFrame([_as_labels(frame[name]) if name in labels else frame[name] for name in order])
    return frame


def _as_labels(cells: pl.Series) -> pl.Series:
    return cells.cast(pl.String).cast(pl.Categorical)


class _Thrift:
    """The compact protocol of Apache Thrift, in which the footer is written. polars does not show the sizes in it."""

    def __init__(self, data: bytes) -> None:
        self._data, self._at = data, 0

    def struct(self) -> dict[int, Any]:
        fields, number = {}, 0
        while head := self._byte():
            number = number + (head >> 4) if head >> 4 else self._integer()
            # In a struct, the type alone tells true from false.
            fields[number] = head & 15 == 1 if head & 15 in (1, 2) else self._value(head & 15)
        return fields

    def _value(self, kind: int) -> Any:
        match kind:
            case 1 | 2 | 3:
                return self._byte()
            case 4 | 5 | 6:
                return self._integer()
            case 7 | 8:
                length = 8 if kind == 7 else self._unsigned()
                self._at += length
                return None
            case 9 | 10:
                head = self._byte()
                count = self._unsigned() if head >> 4 == 15 else head >> 4
                if count > len(self._data):
                    raise ValueError(count)
                return [self._value(head & 15) for _item in range(count)]
            case 12:
                return self.struct()
        raise ValueError(kind)

    def _byte(self) -> int:
        self._at += 1
        return self._data[self._at - 1]

    def _unsigned(self) -> int:
        value = 0
        for shift in range(0, 70, 7):
            byte = self._byte()
            value |= (byte & 127) << shift
            if byte < 128:
                return value
        raise ValueError(value)

    def _integer(self) -> int:
        zigzag = self._unsigned()
        return (zigzag >> 1) ^ -(zigzag & 1)
