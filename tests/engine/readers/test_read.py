import gzip

import pytest

from engine.errors import UserError
from engine.progress import Cancelled
from engine.readers import limits, text
from engine.readers.read import read_pasted, read_table
from tests.support.tables import read, values_of

PLAIN = "city,size,price\nOslo,3,1.5\nRome,4,2.25\nOslo,5,3\n"
ROWS = PLAIN.partition("\n")[2]
VALUES = {"city": ["Oslo", "Rome", "Oslo"], "size": [3, 4, 5], "price": [1.5, 2.25, 3]}

LAYOUTS = {
    "plain": (PLAIN, None),
    "semicolons": (PLAIN.replace(",", ";").replace(".", ","), "decimal comma"),
    "tabs": (PLAIN.replace(",", "\t"), "tab"),
    "bars": (PLAIN.replace(",", "|"), "bar"),
    "spaces": (PLAIN.replace(",", " "), "spaces"),
    "spaces and decimal commas": (PLAIN.replace(",", "  ").replace(".", ","), "spaces"),
    "windows": (PLAIN.replace("\n", "\r\n"), None),
    "old mac": (PLAIN.replace("\n", "\r"), None),
    "doubled line ends": (PLAIN.replace("\n", "\r\r\n"), "Blank"),
    "excel hint": ("sep=~\n" + PLAIN.replace(",", "~"), None),
    "title": ("Sales, by city\n\n" + PLAIN, "line 1"),
    "padded title": ("Sales,,\n,,\n" + PLAIN, "line 1"),
    "export details": ("Report,Sales\nRows,3\n\n" + PLAIN, "lines 1, 2"),
    "comments": ("# made by a logger\n# version 2\n" + PLAIN, "lines 1, 2"),
    "group names": ("Place,Measures,\n" + PLAIN, "line 1"),
    "units": ("city,size,price\n,m2,EUR\n" + ROWS, "Line 2"),
    "markdown": ("|city|size|price|\n|---|---|---|\n|Oslo|3|1.5|\n|Rome|4|2.25|\n|Oslo|5|3|\n", "Line 2"),
    "code fence": ("```csv\n" + PLAIN + "```\n", "line 6"),
    "repeated header": (PLAIN.replace("Rome", "city,size,price\nRome"), "line 3"),
    "blank rows": (PLAIN.replace("Rome", "\n  \n,,\nRome") + ",,\n\n", "lines 3, 4, 5"),
    "totals": (PLAIN + "Total,12,6.75\n", "line 5"),
    "footnote": (PLAIN + ",,\nSource: our own count,,\n", "line 6"),
    "trailing separators": (PLAIN.replace("\n", ",,\n"), None),
    "trailing separators below the header": ("city,size,price\n" + ROWS.replace("\n", ",\n"), None),
    "padding": (PLAIN.replace(",", " , "), None),
    "quotes after spaces": (PLAIN.replace(",1.5", ', "1.5"'), None),
    "whole lines in quotes": ('"city;""size"";price"\n"Oslo;3;1.5"\n"Rome;4;2.25"\nOslo;5;3\n', "semicolon"),
    "doubled tabs": (PLAIN.replace(",", "\t").replace("\t4", "\t\t4"), "line 3"),
    "one row too long": (PLAIN + "Rome, Italy,4,2\n", "line 5"),
}


@pytest.mark.parametrize(("content", "notice"), LAYOUTS.values(), ids=LAYOUTS)
def test_a_layout_gives_the_same_values_and_says_what_it_set_aside(tmp_path, content, notice):
    table = read(tmp_path, content)
    assert values_of(table) == VALUES
    assert notice is None or any(notice in sentence for sentence in table.notices)


def test_a_clean_file_gives_no_notice(tmp_path):
    assert read(tmp_path, PLAIN).notices == ()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1251"])
def test_russian_text_survives(tmp_path, encoding):
    content = "возраст;образование;доход\n41;высшее;17,5\n27;среднее специальное;10\n35;незаконченное высшее;8,25\n"
    values = values_of(read(tmp_path, content.encode(encoding)))
    assert values["доход"] == [17.5, 10, 8.25]
    assert values["образование"][0] == "высшее"


def test_an_accent_far_down_a_file_decides_the_encoding(tmp_path):
    table = read(tmp_path, "name,size\n" + "plain words here,1\n" * 130_000 + "Zoë,2\n")
    assert table.cells.row(-1) == ("Zoë", "2")


def test_gzip_is_known_by_content(tmp_path):
    assert values_of(read(tmp_path, gzip.compress(PLAIN.encode()), "table.dat")) == VALUES


def test_a_paste_from_a_spreadsheet():
    assert values_of(read_pasted(PLAIN.replace(",", "\t").replace("\n", "\r\n"))) == VALUES


def test_aligned_text_keeps_spaces_and_blanks_in_its_cells(tmp_path):
    content = (
        "city        size  unit price\n"
        "New York       3         1.5\n"
        "Rome                    2.25\n"
        "Oslo          15           3\n"
    )
    assert values_of(read(tmp_path, content)) == {
        "city": ["New York", "Rome", "Oslo"],
        "size": [3, None, 15],
        "unit price": [1.5, 2.25, 3],
    }


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        (ROWS, ["1", "2", "3"], 3),
        ("0,0,0\n0,1,1\n1,0,1\n1,1,0\n", ["1", "2", "3"], 4),
        ("1,2,3\n4,5,6\n", ["1", "2", "3"], 2),
        ("5.1,3.5,setosa\n", ["1", "2", "3"], 1),
        ("?,3.5,a\n4,2.5,b\n5,1,a\n", ["1", "2", "3"], 3),
        ("A title\n1,2,4\n4,5,6\n", ["1", "2", "3"], 2),
        ("red,big\nblue,big\nred,small\n", ["1", "2"], 3),
        ("1,5;2,5\n3,5;4,25\n", ["1", "2"], 2),
        ("colour,size\nblue,big\nred,small\n", ["colour", "size"], 2),
        ("colour,size\nblue,big\n", ["colour", "size"], 1),
        ("land,2019,2020,2021\nPeru,1.5,2,3\nChad,4,5,6\n", ["land", "2019", "2020", "2021"], 2),
        ("0,1,2\n0.5,1.5,2\n4,5.5,6\n", ["0", "1", "2"], 2),
        ("label,1x1,1x2\n5,0,0\n3,0,9\n", ["label", "1x1", "1x2"], 2),
        ('#id,a#b,"x,\n""y"""\n1,2,3\n', ["#id", "a#b", 'x, "y"'], 1),
        ("^a.*$,*,b\n1,2,3\n", ["(^a.*$)", "(*)", "b"], 1),
        (",a,A,a (2)\n0,5,6,7\n1,7,8,9\n", ["1", "a", "A", "a (2)"], 2),
        (",value\n0,5\n1,7\n", ["1", "value"], 2),
        ("a,b\nfirst,1,2\nsecond,3,4\n", ["1", "a", "b"], 2),
        ("name\nAnn Lee\nBo Ray\nCy Young\n", ["name"], 3),
        ('18.0   8   307.0\t"big old car"\n15.0   6   ?   \t"van"\n9.5   4   98.0\t"van"\n', ["1", "2", "3", "4"], 3),
        ('kind\ttext\nham\t"Hi, he said\nspam\tWin "now"\nham\t"Bye\nham\tok\n', ["kind", "text"], 4),
        (
            '"Source","Census",\n\n"Updated","2024-01-31",\n\n"land","code","2019","2020",\n"Peru","PE","","2.5",\n'
            '"Chad","TD","4","5",\n',
            ["land", "code", "2019", "2020"],
            2,
        ),
        ("kind,400,402.5,405\n" + "a,0.3,0.1,0.2\nb,0.5,0.6,0.4\n" * 5, ["kind", "400", "402.5", "405"], 10),
        ("celsius\n1,5\n2,25\n3\n", ["celsius"], 3),
    ],
)
def test_names(tmp_path, content, names, rows):
    table = read(tmp_path, content)
    assert (table.names, table.rows) == (names, rows)
    assert list(values_of(table)) == names


def test_every_guess_can_be_overridden(tmp_path):
    content = "x;y\n1,234;é\n-1;b\n".encode("cp1252")
    assert values_of(read(tmp_path, content, encoding="cp1252"))["x"] == [1.234, -1]
    assert values_of(read(tmp_path, content, encoding="cp1251", decimal=".", missing=("-1",))) == {
        "x": [1234, None],
        "y": ["й", "b"],
    }
    assert read(tmp_path, PLAIN, header=0).rows == 4
    assert read(tmp_path, PLAIN, header=2).names == ["Oslo", "3", "1.5"]
    assert read(tmp_path, PLAIN, separator="tab").names == ["city,size,price"]


@pytest.mark.parametrize("block", [1, 50, 4000])
def test_faults_far_down_a_file_are_found_on_their_lines(tmp_path, monkeypatch, block):
    monkeypatch.setattr(text, "BLOCK", block)
    clean = "a,1,2\n"
    faults = '"two\nlines",3,4\nb,5\n\nc,6,7,8\n5" disk,9,\n d ,"",1\ncity,size,price\n'
    table = read(tmp_path, "city,size,price\n" + clean * 210 + faults + clean * 9)
    assert table.cells[210:214].rows() == [
        ("two\nlines", "3", "4"),
        ("b", "5", None),
        ('5" disk', "9", None),
        ("d", None, "1"),
    ]
    assert table.lines[209:215].tolist() == [211, 212, 214, 217, 218, 220]
    assert sorted(notice.split("(")[1][:8] for notice in table.notices) == [f"line {n}" for n in (214, 215, 216, 219)]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"", {}, "is empty"),
        (b"\xef\xbb\xbf \r\n,,\n", {}, "is empty"),
        (b"a,b,c\n\n", {}, "no rows"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), {}, "binary"),
        (gzip.compress(PLAIN.encode())[:-12], {}, "cut short"),
        ("<html><table><tr><td>1,2", {}, "web page"),
        (b"PK\x03\x04 not really", {}, "damaged"),
        (b"\xd0\xcf\x11\xe0 not really", {}, "workbook"),
        ('a,b\n1,"two\n3,4\n', {}, "line 2 is never closed"),
        ('a,b\n1,"two\n3,4\n5,"six"\n', {}, "line 2 is never closed"),
        ("é,b\n1,2\n", {"encoding": "ascii"}, "not text in the encoding"),
        (PLAIN, {"encoding": "rot13"}, "no encoding"),
        (PLAIN, {"separator": "ab"}, "one character"),
        (PLAIN, {"decimal": ";"}, "point or a comma"),
        (PLAIN, {"header": 9}, "Line 9"),
        (",".join(["1"] * 20_001), {}, "20,001 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_bad_file_gets_its_own_message(tmp_path, content, options, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, content, **options)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"absent\.csv"):
        read_table(tmp_path / "absent.csv")


def test_too_many_rows_are_refused(tmp_path):
    with pytest.raises(UserError, match="10,000,000 rows"):
        read(tmp_path, gzip.compress(b"1\n" * 10_100_000, 1))


def test_the_size_limit_counts_unpacked_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    with pytest.raises(UserError, match="unpacked"):
        read(tmp_path, gzip.compress(PLAIN.encode() * 1000))


def test_a_table_too_big_for_the_memory_is_refused():
    with pytest.raises(UserError, match="GB of memory"):
        limits.check_shape(limits.MAX_ROWS, limits.MAX_COLUMNS)


def test_reading_can_be_cancelled(tmp_path):
    def cancel(fraction):
        if fraction > 0.1:
            raise Cancelled

    path = read(tmp_path, PLAIN + ROWS * 100).path
    with pytest.raises(Cancelled):
        read_table(path, report=cancel)


def test_a_file_that_is_emptied_while_it_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 1000)
    path = read(tmp_path, PLAIN + ROWS * 2000).path
    with pytest.raises(UserError, match="changed while"):
        read_table(path, report=lambda fraction: fraction > 0.3 and path.write_text(""))


def test_rows_that_begin_like_compressed_data(tmp_path):
    table = read(tmp_path, "term,size\n" + "x^2,1\n" * 300)
    assert table.cells.rows() == [("x^2", "1")] * 300
