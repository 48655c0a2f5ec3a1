import datetime
import zipfile
from pathlib import Path

import openpyxl
import pytest

from engine.data.table import ReadOptions
from engine.errors import UserError
from engine.readers.read import read_table
from tests.support.tables import values_of

FILES = Path(__file__).with_name("files")
"""formats.xlsx was written by XlsxWriter, and LibreOffice saved it as .xls and .ods."""


@pytest.fixture
def path(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Cover"
    book.active["A1"] = "Read me first"
    sheet = book.create_sheet("Sales")
    sheet["B2"] = "Sales by day"
    rows = [
        ["day", "code", "count", "share", "as text"],
        [datetime.datetime(1970, 1, 2), "007", 3, 1.234, "1,5"],
        [datetime.datetime(1970, 1, 3, 12), "012", 4.0, "#DIV/0!", "2,125"],
    ]
    for line, row in enumerate(rows, 4):
        for place, value in enumerate(row, 2):
            sheet.cell(line, place, value)
    other = book.create_sheet("Other")
    for row in (["a", "b"], [1, 2]):
        other.append(row)
    book.create_sheet("Blank")
    book.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


def test_the_first_sheet_with_a_table_is_read(path):
    table = read_table(path)
    assert values_of(table) == {
        "day": [1, 2.5],
        "code": ["007", "012"],
        "count": [3, 4],
        "share": [1.234, None],
        "as text": [1.5, 2.125],
    }
    assert table.cells["count"].to_list() == ["3", "4"]
    assert table.lines.tolist() == [5, 6]
    assert table.sheets == ("Cover", "Sales", "Other", "Blank")
    assert "Sales" in table.notices[0]


@pytest.mark.parametrize("sheet", ["Other", " other", "3"])
def test_a_sheet_is_chosen_by_name_or_position(path, sheet):
    assert read_table(path, ReadOptions(sheet=sheet)).names == ["a", "b"]


@pytest.mark.parametrize(("sheet", "message"), [("Costs", "Cover, Sales, Other"), ("Blank", "is empty")])
def test_a_sheet_that_cannot_be_read(path, sheet, message):
    with pytest.raises(UserError, match=message):
        read_table(path, ReadOptions(sheet=sheet))


def test_an_open_document_spreadsheet(tmp_path):
    name = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    number = '<table:table-cell office:value-type="float" office:value="{}"/>'
    rows = [name.format("a") + name.format("b"), number.format(1.5) + number.format(2)]
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "book.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<document><table:table table:name="One">{body}</table:table></document>')
    assert values_of(read_table(tmp_path / "book.ods")) == {"a": [1.5], "b": [2]}


@pytest.mark.parametrize(("stray", "line"), [("XFD1048576", 1048576), ("Z1048576", 1048576), ("C3000", 3000)])
def test_a_stray_cell_far_away_is_set_aside(path, stray, line):
    clean = read_table(path)
    book = openpyxl.load_workbook(path)
    book["Sales"][stray] = 1
    book.save(path)
    table = read_table(path)
    assert table.cells.equals(clean.cells)
    assert any(f"Stray cells far from the table were set aside (line {line})" in notice for notice in table.notices)


def test_rows_below_a_long_gap_are_no_strays(path):
    book = openpyxl.load_workbook(path)
    for line in range(5000, 5020):
        book["Other"][f"A{line}"], book["Other"][f"B{line}"] = 3, line
    book.save(path)
    assert read_table(path, ReadOptions(sheet="Other")).lines.tolist() == [2, *range(5000, 5020)]


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_a_merged_cell_counts_for_each_of_its_rows(suffix):
    assert read_table(FILES / f"formats.{suffix}").cells["region"].to_list() == ["North"] * 3 + ["South"]


def test_merged_titles_names_and_long_groups(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Stock"], [], ["Store", "In", None, "Out"], [None, "Count", "Value", "Count", "Value"]]:
        book.active.append(row)
    for row in range(300):
        book.active.append(["AB"[row // 250], row % 7, row % 11, row % 13, None if row == 9 else row])
    for cells in ("A1:E2", "A3:A4", "B3:C3", "D3:E3", "A5:A254", "A255:A304"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "stock.xlsx")
    table = read_table(tmp_path / "stock.xlsx")
    assert table.names == ["Store", "In Count", "In Value", "Out Count", "Out Value"]
    assert table.cells["Store"].to_list() == ["A"] * 250 + ["B"] * 50
    assert table.cells["Out Value"].null_count() == 1


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_percentages_and_durations_are_read_as_they_are_shown(suffix):
    cells = read_table(FILES / f"formats.{suffix}").cells
    assert cells["rate"].to_list() == ["5%", "7%", "12.345%", "100%"]
    assert cells["marked"].to_list() == ["1", "2", "3", "4"], "a % in quotes does not scale the number"
    assert [cell.removeprefix("0").zfill(7) for cell in cells["worked"]] == [
        "1:30:00",
        "26:00:00",
        "0:15:00",
        "100:00:00",
    ]


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (0.1 + 0.2, "0.00%", "30%"),
        (-1e-7, "0.0%;[Red]-0.0%", "-0.00001%"),
        (12, "0%", "1200%"),
        ("n/a", "0%", "n/a"),
        (0.5, r"0.0\%", "0.5"),
        (datetime.timedelta(seconds=-90.5), "[h]:mm:ss.0", "-0:01:30.5"),
    ],
)
def test_a_formatted_cell(path, value, number_format, shown):
    book = openpyxl.load_workbook(path)
    book["Other"]["B2"] = value
    book["Other"]["B2"].number_format = number_format
    book.save(path)
    assert read_table(path, ReadOptions(sheet="Other", header=1)).cells.row(0) == ("1", shown)


def test_a_huge_number_that_is_formatted_as_a_duration(path):
    book = openpyxl.load_workbook(path)
    book["Other"]["B2"], book["Other"]["B2"].number_format = 1e12, "[h]:mm"
    book.save(path)
    with pytest.raises(UserError, match="too large"):
        read_table(path, ReadOptions(sheet="Other"))
