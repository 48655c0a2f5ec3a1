"""The largest table that is read. Each check runs before the memory is spent."""

from engine.errors import UserError
from engine.jit.system import free_memory
from engine.language import _

MAX_BYTES = 2 << 30
MAX_ROWS = 10_000_000
MAX_COLUMNS = 20_000
MAX_LINE = 16 << 20
SPARE_LINES = 1000
"""Titles, the header and blank lines, which are allowed on top of `MAX_ROWS`."""
_BYTES_PER_CELL = 30
_ALWAYS_FITS = 256 << 20


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        message = _("The file holds more than {limit} GB when unpacked, which is the limit. Save a part of its rows.")
        raise UserError(message.format(limit=MAX_BYTES >> 30))


def check_shape(lines: int, columns: int) -> None:
    if lines > MAX_ROWS + SPARE_LINES:
        message = _("The table has more than {limit:,} rows, which is the limit. Save a part of its rows.")
        raise UserError(message.format(limit=MAX_ROWS))
    if columns > MAX_COLUMNS:
        message = _("The table has {count:,} columns and the limit is {limit:,}. Save only those that you need.")
        raise UserError(message.format(count=columns, limit=MAX_COLUMNS))
    check_cells(lines * columns)


def check_cells(count: int) -> None:
    check_memory(count * _BYTES_PER_CELL)


def check_memory(needed: int) -> None:
    if needed <= _ALWAYS_FITS:
        return
    free = free_memory()
    if needed > free:
        message = _(
            "The table needs about {needed:.1f} GB of memory and {free:.1f} GB is free. "
            "Close other programs, or save a part of its rows."
        )
        raise UserError(message.format(needed=needed / 2**30, free=free / 2**30))
