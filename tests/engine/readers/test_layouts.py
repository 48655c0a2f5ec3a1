"""Headers of several rows, names that hold digits, and lists of sentences."""

import random

import pytest

from engine.data.matching import align_columns, find_columns
from tests.support.tables import read

ROWS = "tea,1,20,3,45\nrice,4,51,7,62\ntea,2,33,8,19\nsalt,9,14,6,70\nrice,5,27,2,38\ntea,3,66,1,54\n"
JOINED = ["Item", "In Count", "In Value", "Out Count", "Out Value"]
HEADERS = {
    "groups in their first cells": ("Item,In,,Out,\n,Count,Value,Count,Value\n", JOINED),
    "groups in every cell": ("Item,In,In,Out,Out\nItem,Count,Value,Count,Value\n", JOINED),
    "a name in the lower row": (",In,,Out,\nItem,Count,Value,Count,Value\n", JOINED),
    "under a title": ("Stock report,,,,\nItem,In,,Out,\n,Count,Value,Count,Value\n", JOINED),
    "as pandas writes two levels": (",In,In,Out,Out\n,Count,Value,Count,Value\nItem,,,,\n", JOINED),
    "three rows": (
        "Item,Stock,,,\n,In,,Out,\n,Count,Value,Count,Value\n",
        ["Item", *(f"Stock {name}" for name in JOINED[1:])],
    ),
    "one group": ("Item,Size,Age,Marks,\n,,,Art,Law\n", ["Item", "Size", "Age", "Marks Art", "Marks Law"]),
    "years above": (",2023,,2024,\nItem,H1,H2,H1,H2\n", ["Item", "2023 H1", "2023 H2", "2024 H1", "2024 H2"]),
    "years below": ("Item,In,,Out,\n,2023,2024,2023,2024\n", ["Item", "In 2023", "In 2024", "Out 2023", "Out 2024"]),
    "a lower row that is enough": (",In,,Out,\nItem,a,b,c,d\n", ["Item", "a", "b", "c", "d"]),
    "a title above repeated names": ("Report,,,,\nItem,a,b,a,b\n", ["Item", "a", "b", "a (2)", "b (2)"]),
    "a date above a nameless column": ("Made,2024-01-31,,,\n,a,b,c,d\n", ["1", "a", "b", "c", "d"]),
    "questions and units": ("Item,a,b,c,d\nWhat?,Age?,Pay?,Kids?,Cars?\n,years,EUR,n,n\n", ["Item", *"abcd"]),
    "dashes for units": ("Item,a,b,c,d\n,-,-,-,-\n", ["Item", *"abcd"]),
    "wavelengths": ("Item,450nm,550nm,650nm,850nm\n", ["Item", "450nm", "550nm", "650nm", "850nm"]),
    "races": ("Item,5K,10K,15K,Finish\n", ["Item", "5K", "10K", "15K", "Finish"]),
    "age bands": ("Item,18-24,25-34,35-44,45+\n", ["Item", "18-24", "25-34", "35-44", "45+"]),
    "percentiles": ("Item,5%,25%,75%,95%\n", ["Item", "5%", "25%", "75%", "95%"]),
}


@pytest.mark.parametrize(("header", "names"), HEADERS.values(), ids=HEADERS)
def test_a_header_gives_names_and_keeps_every_row(tmp_path, header, names):
    table = read(tmp_path, header + ROWS)
    assert table.names == names
    assert table.cells.write_csv(include_header=False) == ROWS


def test_a_header_of_two_rows_may_come_again_on_each_page(tmp_path):
    page = HEADERS["groups in their first cells"][0] + ROWS
    assert read(tmp_path, page * 2).cells.write_csv(include_header=False) == ROWS * 2


def test_a_chosen_header_line_is_not_joined(tmp_path):
    table = read(tmp_path, ",In,,Out,\nItem,Count,Value,Count,Value\n" + ROWS, header=2)
    assert table.names == ["Item", "Count", "Value", "Count (2)", "Value (2)"]


def test_a_model_that_knows_one_row_of_the_header_finds_its_columns(tmp_path):
    table = read(tmp_path, ",In,,Out,\nItem,Count,Value,Count,Value\n" + ROWS)
    known = ["Item", "Count", "Value", "Count (2)", "Value (2)"]
    assert align_columns(known, [], table) == dict(zip(known, JOINED, strict=True))
    assert find_columns(table, ["Count (2)"]) == ("Out Count",)


def test_two_header_rows_above_words(tmp_path):
    table = read(tmp_path, "Who,Likes,\n,Tea,Rice\n" + "Ann,yes,no\nBo,no,no\nCy,no,yes\n" * 3)
    assert (table.names, table.rows) == (["Who", "Likes Tea", "Likes Rice"], 9)


def test_the_questions_and_import_ids_of_a_survey_are_no_rows(tmp_path):
    ids = ",".join(f'"{{""ImportId"":""QID{number}""}}"' for number in (1, 2))
    table = read(tmp_path, f"Q1,Q2\nWhere?,Again?\n{ids}\n" + "home,yes\nwork,no\n" * 3)
    assert (table.names, table.rows) == (["Q1", "Q2"], 6)


@pytest.mark.parametrize("first", ["1.2M,3 kg", "850K,5 kg", "-4,(3)"])
def test_values_with_units_are_no_names(tmp_path, first):
    assert read(tmp_path, first + "\n" + "12K,4 kg\n700,9 kg\n30K,2 kg\n").rows == 4


def sentences(seed, count=60):
    chance = random.Random(seed)
    words = ["my", "card", "has", "not", "come,", "why", "is", "it", "late", "and", "please;", "help", "2", " when"]
    return [" ".join(chance.choices(words, k=chance.randint(2, 14))).strip(" ,;") + "." for _row in range(count)]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("quoted", [False, True])
@pytest.mark.parametrize("header", ["", "text", "Review text", "What did you think of it?"])
def test_a_column_of_sentences_is_read_whole(tmp_path, seed, quoted, header):
    lines = ["It came on the third day.", *sentences(seed), '"Never again" was what I said.', "(no comment)"]
    written = ['"{}"'.format(line.replace('"', '""')) if quoted and {*line} & {*',"'} else line for line in lines]
    table = read(tmp_path, "\n".join([header, *written]).strip())
    assert table.names == [header or "1"]
    assert table.cells.to_series().to_list() == lines


@pytest.mark.parametrize("form", ["Our survey\n\n{}", "# Saved on Monday\n# by us\n{}", "```csv\n{}\n```"])
def test_titles_above_a_column_of_sentences(tmp_path, form):
    table = read(tmp_path, form.format("\n".join(["text", *sentences(0)])))
    assert table.cells.to_dict(as_series=False) == {"text": sentences(0)}


@pytest.mark.parametrize("separator", [",", ", ", ";", "\t", " | "])
def test_sentences_beside_a_label_are_two_columns(tmp_path, separator):
    lines = [f"{line.replace(',', '').replace(';', '')}{separator}{'ab'[len(line) % 2]}" for line in sentences(0)]
    table = read(tmp_path, "\n".join([f"text{separator}label", *lines]))
    assert (table.names, table.rows) == (["text", "label"], 60)
