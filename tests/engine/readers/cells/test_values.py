import datetime

import numpy as np
import pytest

from engine.readers.cells.cell_format import CellFormat, Kind
from engine.readers.cells.values import gaps, read_labels, read_numbers
from tests.support.tables import profiled, read, series, values_of


def days(*moment):
    return (datetime.datetime(*moment) - datetime.datetime(1970, 1, 1)) / datetime.timedelta(1)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,5", "2,125", "3"], [1.5, 2.125, 3]),
        (["1,234.5", "2,125"], [1234.5, 2125]),
        (["1.234,5", "2.125"], [1234.5, 2125]),
        (["1.234.567", "2.125"], [1234567, 2125]),
        (["1 234,5", "2\u00a0125", "3\u202f000"], [1234.5, 2125, 3000]),
        (["1'234.50", "7"], [1234.5, 7]),
        (["4,25,000", "80,000"], [425000, 80000]),
        (["8.62", "218,12", "0.5"], [8.62, 218.12, 0.5]),
        (["58.1%", "2 %"], [58.1, 2]),
        (["$1,200.50", "-$3", "$-4", "($5.00)"], [1200.5, -3, -4, -5]),
        (["12,5 €", "3 €"], [12.5, 3]),
        (["USD 12", "USD 3"], [12, 3]),
        (["45,000.0 kms", "40 KMS", "7"], [45000, 40, 7]),
        (["12 m²", "30 m²"], [12, 30]),
        (["−2.5", "(3)", "4-", "+5", "１２"], [-2.5, -3, -4, 5, 12]),
        (["1e+05", "2,5E-1"], [100000, 0.25]),
        (["1", "?", "NA", "n/a", "#DIV/0!", "-", "NaN", "None", "", "2"], [1, *[None] * 8, 2]),
    ],
)
def test_numbers(cells, values):
    column, found = profiled(*cells)
    assert (column.kind, found, column.notices) == (Kind.NUMBER, values, ())


@pytest.mark.parametrize("cell", ["12k", "5 lb", "1,23,4", "1.2.3", "--4", "(4", "inf", "1e999", "about 5", "3-4"])
def test_a_cell_that_may_mean_another_number_is_unreadable(cell):
    values, unreadable = read_numbers(series("5 kg", cell, None), Kind.NUMBER, CellFormat(unit="kg"))
    np.testing.assert_array_equal(values, [5, np.nan, np.nan])
    assert unreadable.tolist() == [False, True, False]


def test_other_columns_settle_a_number_that_reads_either_way(tmp_path):
    assert values_of(read(tmp_path, "a;b\n1.234;0,5\n12;1,5\n"))["a"] == [1234, 12]
    assert values_of(read(tmp_path, "a;b\n1.234;0.5\n12;1.5\n"))["a"] == [1.234, 12]


def test_a_number_that_nothing_settles_is_named():
    column, values = profiled("1,234", "12")
    assert values == [1234, 12]
    assert "either way" in column.notices[0]


def test_a_missing_code_matches_however_it_is_written(tmp_path):
    table = read(tmp_path, "a;b\n-200,0;x\n-200;-200\n1,5;y\n", missing=("-200",))
    assert values_of(table) == {"a": [None, None, 1.5], "b": ["x", None, "y"]}


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        *(
            (cell, (2024, 1, 31))
            for cell in [
                *("2024-01-31", "2024/1/31", "31.01.2024", "31/01/24", "1/31/2024", "31-01-2024", "20240131"),
                *("31 Jan 2024", "31-JAN-24", "January 31st, 2024", "Wed, 31 Jan 2024", "31 января 2024 г."),
                "2024年1月31日",
            ]
        ),
        ("2024-03", (2024, 3, 1)),
        ("March 2024", (2024, 3, 1)),
        ("2024-01-31T18:30:15.5", (2024, 1, 31, 18, 30, 15, 500000)),
        ("2024-01-31 18:30:00+02:00", (2024, 1, 31, 16, 30)),
        ("2024-01-31T18:30:00Z", (2024, 1, 31, 18, 30)),
        ("20240131T183000", (2024, 1, 31, 18, 30)),
        ("1/31/2024 6:30 PM", (2024, 1, 31, 18, 30)),
        ("1/31/2024 12:30 AM", (2024, 1, 31, 0, 30)),
        ("18:30", (1970, 1, 1, 18, 30)),
        ("18.00.00", (1970, 1, 1, 18)),
    ],
)
def test_dates(cell, moment):
    column, values = profiled(cell, cell, "")
    assert (column.reads_as, column.notices) == (Kind.DATE, ())
    assert values[0] == pytest.approx(days(*moment), abs=1e-8)
    assert column.cell_format.clock == (len(moment) > 3)


def test_the_order_of_day_and_month_is_decided_for_each_column(tmp_path):
    content = "a,b,c\n01/02/2024,01/02/2024,01/02/2024\n13/02/2024,02/13/2024,03/02/2024\n"
    first = [values[0] for values in values_of(read(tmp_path, content)).values()]
    assert first == [days(2024, 2, 1), days(2024, 1, 2), days(2024, 2, 1)]
    first = [values[0] for values in values_of(read(tmp_path, content, dates="mdy")).values()]
    assert first == [days(2024, 2, 1), days(2024, 1, 2), days(2024, 1, 2)]


def test_dates_that_read_either_way_are_named():
    column, _values = profiled("01/02/2024", "03/02/2024", name="sold")
    assert "sold" in column.notices[0]
    assert "day first" in column.notices[0]


def test_a_spreadsheet_count_of_days_is_a_date_under_such_a_name():
    assert profiled("45322", "45323", name="Order date")[1][0] == days(2024, 1, 31)
    assert profiled("45322", "45323", name="income")[0].kind is Kind.NUMBER


def test_labels_keep_their_commonest_spelling_and_merge_by_case_and_padding():
    cells = series("Yes", "yes ", "Yes", "YES.", "café", "cafe\u0301", "café", "10", "2", "2.0", "2", "007", "?", None)
    labels = read_labels(cells, CellFormat())
    assert labels.names == ("2", "007", "10", "café", "Yes")
    assert labels.counts == (3, 1, 1, 3, 4)
    assert labels.codes.tolist() == [4, 4, 4, 4, 3, 3, 3, 2, 0, 0, 0, 1, -1, -1]
    assert gaps(cells, Kind.CATEGORY, CellFormat()).tolist() == [False] * 12 + [True] * 2
