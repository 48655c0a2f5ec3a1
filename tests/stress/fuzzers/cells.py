"""Cells: numbers, dates, durations and labels, sound and damaged, read one by one and as a column."""

from contextlib import suppress

import numpy as np
import polars as pl

import engine
from engine.errors import UserError
from engine.readers.cells.cell_format import CellFormat, Kind
from engine.readers.cells.runtime import duration_text, label_indices, read_label, read_value
from engine.readers.cells.saved import label_column, read_column

FORMS = (
    *("#", "##", "-#.##", "#,##", "#,###", "#.###", "#.###,#", "#,###,###", "# ###", "#e#", "(##)", "#%", "0.0#", ".#"),
    *("$#.#", "#,# €", "# kg", "###K", "#.#M", "$#bn", "#,# млн руб.", "# k€", "-200", "-200,0", "inf", "n/a", "-", ""),
    *("20##-0#-1#", "0#/1#/20##", "1#.0#.##", "# March 19##", "4####", "17########", "1#:3#", "20##-01-0#T0#:1#:2#Z"),
    *("1/#/2024 #:0# PM GMT+#", "#h ##m", "##:1#:0#", "#:2#.#", "PT#H#M", "# days, #:00:00", "#y #m", "#h3#"),
    *("AA", "Aa", "aa", "Yes", "y", "NO.", "00#", "Bus;Car", "Car; Tram", "1,#"),
)
SCRAPS = "0159.,:;-+−()%$ 'eEkKmMhTP/\u00a0²１٣é"
PATTERNS = ("%h:%M", "%m:%S.00", "[%h:]%M:%S", "%hh %mm", "%yy %om", "PT%hH%mM", "%d days, %h:%M:%S")
LABELS = ("AA", "aa", "Yes", "No", "007", "Car")


def sow(folder):
    """Its originals are made anew for each case."""


def case(chance, originals, folder):
    kind = chance.choice((Kind.NUMBER, Kind.DATE, Kind.CATEGORY))
    compare_readers(make_cells(chance, 100), kind, make_format(chance, kind))
    # A model file may hold any pattern.
    duration_text(chance.uniform(-1e6, 1e6), _damaged(chance, chance.choice(PATTERNS)))
    table = {name: make_cells(chance, 40, chance.sample(FORMS, 2)) for name in ("time", "store", "duration")}
    with suppress(UserError):
        engine.plan(table)


def make_cells(chance, count, forms=FORMS):
    cells = (
        "".join(str(chance.randrange(10)) if sign == "#" else sign for sign in chance.choice(forms))
        for _cell in range(count)
    )
    return [(_damaged(chance, cell) if chance.random() < 0.25 else cell).strip() or None for cell in cells]


def make_format(chance, kind):
    missing = chance.choice(((), ("-200", "aa")))
    if kind is Kind.DATE:
        return CellFormat(order=chance.choice((None, "dmy", "mdy", "ymd", "hms")), missing=missing)
    if kind is Kind.CATEGORY:
        return CellFormat(missing=missing, cased=chance.random() < 0.5, initials=chance.choice(((), ("yes", "no"))))
    return CellFormat(
        decimal=chance.choice(".,"),
        unit=chance.choice(("", "", "%", "$", "kg", "руб")),
        missing=missing,
        mixed=chance.random() < 0.2,
        scaled=chance.random() < 0.5,
        duration=chance.choice(PATTERNS) if chance.random() < 0.25 else "",
        percent=chance.choice((0.01, 1.0)),
    )


def compare_readers(cells, kind, cell_format):
    column = pl.Series(cells, dtype=pl.String)
    if kind is Kind.CATEGORY:
        indices = label_indices(LABELS, cell_format)
        for cell, index in zip(cells, label_column(column, LABELS, cell_format, gap=np.nan), strict=True):
            assert read_label(cell, indices, cell_format) == (None if np.isnan(index) else index), (cell, cell_format)
        return
    for cell, value, unreadable, misfit in zip(cells, *read_column(column, kind, cell_format), strict=True):
        alone, fault = read_value(cell, kind, cell_format)
        assert np.isclose(alone, value, rtol=1e-12, atol=0, equal_nan=True), (cell, alone, value, cell_format)
        assert (fault == "unreadable", fault == "misfit") == (unreadable, misfit), (cell, fault, cell_format)


def _damaged(chance, text):
    place = chance.randint(0, len(text))
    return text[:place] + "".join(chance.choices(SCRAPS, k=chance.randrange(3))) + text[place + chance.randrange(2) :]
