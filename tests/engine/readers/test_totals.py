import random

import numpy as np
import polars as pl
import pytest

from engine.data.choices import DataSettings
from engine.data.prepare import prepare_dataset
from engine.readers.media_tables import open_data
from engine.readers.totals import find_totals
from tests.support.tables import read

NAMES = ["store", "item", "count", "amount"]


def groups(seed, stores="ABCDEF"):
    chance = random.Random(seed)
    return {
        f"Store {store}": [
            [f"Store {store}", f"item {chance.randrange(9)}", chance.randint(0, 9), chance.randint(100, 99999) / 100]
            for _row in range(chance.randint(1, 7))
        ]
        for store in stores
    }


def sums(rows):
    return [sum(row[2] for row in rows), round(sum(row[3] for row in rows), 2)]


def text_of(rows):
    return "\n".join(",".join(map(str, row)) for row in rows) + "\n"


REPORTS = {
    "word first": lambda store, rows: [*rows, [f"Итого {store}", "", *sums(rows)]],
    "word last": lambda store, rows: [*rows, [f"{store} Total", "", *sums(rows)]],
    "word as the item": lambda store, rows: [*rows, [store, "Subtotal", *sums(rows)]],
    "unknown word": lambda store, rows: [*rows, [store, "Yhteensä", *sums(rows)]],
    "no labels": lambda store, rows: [*rows, ["", "", *sums(rows)]],
    "above the rows": lambda store, rows: [[store, "", *sums(rows)], *rows],
    "one column summed": lambda store, rows: [*rows, [store, "", "", sums(rows)[1]]],
    "averages": lambda store, rows: [*rows, [f"{store} Total", "", *(each / len(rows) for each in sums(rows))]],
    "pivot table": lambda store, rows: [
        rows[0],
        *(["", *row[1:]] for row in rows[1:]),
        [f"{store} Total", "", *sums(rows)],
    ],
    "outline": lambda store, rows: [[store, "", *sums(rows)], *(["", *row[1:]] for row in rows)],
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("grand", [None, "Grand Total", "All"])
@pytest.mark.parametrize("style", REPORTS)
def test_subtotals_are_set_aside(tmp_path, style, grand, seed):
    stores = groups(seed)
    data = [row for rows in stores.values() for row in rows]
    written = [row for store, rows in stores.items() for row in REPORTS[style](store, rows)]
    table = read(tmp_path, text_of([NAMES, *written, *([[grand, "", *sums(data)]] if grand else [])]))
    assert table.cells.write_csv(include_header=False) == text_of(data)
    assert any("totals" in notice for notice in table.notices)


@pytest.mark.parametrize("words", [("Total", "Total region"), ("", "")])
def test_nested_totals(tmp_path, words):
    data, written = [], []
    for seed, stores in enumerate(["ABC", "DE", "FGH"]):
        start = len(data)
        for store, rows in groups(seed, stores).items():
            data += rows
            written += [*rows, [store, words[0], *sums(rows)]]
        written.append([words[1], "", *sums(data[start:])])
    table = read(tmp_path, text_of([NAMES, *written, ["", "", *sums(data)]]))
    assert table.cells.write_csv(include_header=False) == text_of(data)


def test_totals_of_amounts_with_a_currency_and_a_decimal_comma(tmp_path):
    rows = [row for store, rows in groups(1).items() for row in REPORTS["no labels"](store, rows)]
    lines = [f"{store};{item};{amount:,.2f} ₽".replace(",", " ").replace(".", ",") for store, item, _n, amount in rows]
    assert read(tmp_path, "\n".join(["store;item;amount", *lines])).rows == len(rows) - 6


@pytest.mark.parametrize("label", ["Subtotal", "x"])
def test_totals_far_apart_in_a_long_table(label):
    amounts = np.random.default_rng(0).integers(1, 900, (2, 15_000))
    cells = np.c_[amounts, amounts.sum(axis=1)].ravel()
    frame = pl.DataFrame({"item": (["tea"] * 15_000 + [label]) * 2, "amount": cells}).cast(pl.String)
    assert np.flatnonzero(find_totals(frame, ".")).tolist() == [15_000, 30_001]


def test_a_name_with_the_word_total_is_data(tmp_path):
    data = [row for rows in groups(0).values() for row in rows]
    data[4][0], data[9][1], data[-1][0] = "Total", "Total Recall", "Total Wine"
    assert read(tmp_path, text_of([NAMES, *data])).rows == len(data)


@pytest.mark.parametrize(
    "draw",
    [
        lambda chance, rows: chance.integers(0, 2, rows),
        lambda chance, rows: chance.integers(-3, 4, rows),
        lambda chance, rows: chance.integers(1, 60, rows),
        lambda chance, rows: chance.normal(size=rows).round(1),
        lambda chance, rows: chance.lognormal(3, 2, rows).round(),
        lambda chance, rows: chance.integers(0, 5000, rows) * (chance.random(rows) < 0.1),
        lambda chance, rows: np.resize([250, 500, 750], rows),
        lambda chance, rows: np.repeat(chance.integers(1, 9999, rows), 2)[:rows],
    ],
)
def test_chance_sums_are_data(draw):
    chance = np.random.default_rng(0)
    for rows in (3, 4, 6, 12, 30, 300) * 2:
        frame = pl.DataFrame({name: draw(chance, rows) for name in "abcd"}).cast(pl.String)
        assert not find_totals(frame, ".").any()


def test_a_saved_correction_stays_on_its_row_though_totals_above_it_are_set_aside(tmp_path):
    lines = ["shop,sold,mood"]
    for shop, start in (("North", 11), ("South", 52), ("West", 33)):
        sold = [start + 7 * step * step for step in range(6)]
        lines += [*(f"{shop},{amount},{'ab'[amount % 2]}" for amount in sold), f"{shop} Total,{sum(sold)},"]
    (path := tmp_path / "shops.csv").write_text("\n".join(lines))
    # Version 0.2.0 read the totals as rows, so 6 is North's total and 7 the first row of South.
    settings = DataSettings(targets=("mood",), labels={6: "lost", 7: "b", 99: "lost"})
    table = prepare_dataset(open_data(path), settings).table
    assert table.rows == 18 and table.cells.row(6) == ("South", "52", "b")
    assert table.cells["mood"].to_list()[7:] == open_data(path).cells["mood"].to_list()[7:]
    assert "lost" not in table.cells["mood"]
