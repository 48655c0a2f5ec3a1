"""However a table is saved it reads the same, and whatever a file holds it gives a table or a message."""

import csv
import datetime
import gzip
import io
import random
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.data.profile import profile_columns
from engine.errors import UserError
from tests.support.tables import read, values_of

NAMES = ["город", "day", "amount", "count", "verdict"]
TOWNS = ["Москва", "Нижний Новгород", "Ростов, южный", 'Посёлок "Мирный"', "Тверь; центр"]
EPOCH = datetime.date(1970, 1, 1)


def make_rows(chance, count):
    rows = [
        [
            chance.choice(TOWNS),
            chance.randrange(10_000, 20_000),
            None if chance.random() < 0.1 else round(chance.uniform(-5000, 5000), 2),
            chance.randrange(50),
            chance.choice(["yes", "no"]),
        ]
        for _ in range(count)
    ]
    # The 25th of a month settles the order of day and month.
    return [[TOWNS[0], 10_006 + 9, 1234.5, 7, "yes"], [TOWNS[1], 10_005, -0.25, 7, "no"], *rows]


def save(chance, rows):
    """The rows as bytes, in one random mix of ordinary habits."""
    separator, decimal = chance.choice([",.", ";,", ";.", "\t.", "\t,", "|.", ",,"])
    group = chance.choice(["", "\u00a0", "," if decimal == "." else "."])
    money = chance.choice(["{}", "{} руб.", "${}", "{}%"])
    day_form = chance.choice(["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%y", "%d %b %Y", "%B %d, %Y"])
    gap, padding, tail = chance.choice(["", "NA", "?", "n/a"]), chance.choice(["", " "]), chance.choice([[], [""]])
    lines = [NAMES]
    for town, day, amount, count, verdict in rows:
        digits = f"{amount or 0:_.2f}".replace(".", decimal).replace("_", group)
        date = (EPOCH + datetime.timedelta(day)).strftime(day_form)
        lines.append([town, date, gap if amount is None else money.format(digits), str(count), verdict])
    for extra in (NAMES, [""] * 5):
        if chance.random() < 0.3:
            lines.insert(chance.randrange(2, len(lines)), extra)
    if chance.random() < 0.3:
        lines[:0] = [["Отчёт за год"], []]
    text = io.StringIO()
    quoting, end = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), chance.choice(["\n", "\r\n", "\r"])
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=end)
    writer.writerows([cell + padding for cell in line] + tail for line in lines)
    data = text.getvalue().encode(chance.choice(["utf-8", "utf-8-sig", "utf-16", "cp1251"]))
    return gzip.compress(data) if chance.random() < 0.2 else data


@pytest.mark.parametrize("seed", range(40))
def test_a_table_saved_in_any_ordinary_way_reads_the_same(tmp_path, seed):
    chance = random.Random(seed)
    rows = make_rows(chance, chance.choice([6, 40, 300]))
    expected = {name: list(column) for name, column in zip(NAMES, zip(*rows, strict=True), strict=True)}
    assert values_of(read(tmp_path, save(chance, rows))) == expected


PIECES = [
    *',;\t |"\n\n\n\r\0.-()%é٣',
    "1",
    "23",
    "1,5",
    "a",
    "b",
    "NA",
    "2024-01-31",
    "1/2/03",
    "9:30",
    "1e999",
    "Total",
]
CONTENT = st.one_of(
    st.binary(max_size=200),
    st.builds(
        bytes.__add__, st.sampled_from([b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\xff\xfe"]), st.binary()
    ),
    st.lists(st.sampled_from(PIECES), max_size=60).map(lambda pieces: "".join(pieces).encode()),
)


@settings(max_examples=150)
@given(CONTENT)
def test_any_bytes_give_a_table_or_a_message(tmp_path_factory, content):
    with suppress(UserError):
        table = read(tmp_path_factory.getbasetemp(), content)
        assert len(profile_columns(table)) == len(table.names) > 0
        assert len(table.lines) == table.rows > 0
