import runpy

import numpy as np
import pytest

from engine import api
from engine.data.table import table_from_columns
from engine.exporters.formats import export_model
from engine.readers.cells.cell_format import CellFormat, Kind
from engine.readers.cells.runtime import date_text, match_names
from engine.readers.cells.saved import Saved, adapt_formats, read_column
from tests.support.tables import profiled

POINT, COMMA = Saved(Kind.NUMBER, CellFormat()), Saved(Kind.NUMBER, CellFormat(decimal=","))


def first_column(saved, used, **unused):
    """The values of the first used column, and its rows that do not fit."""
    table = table_from_columns(dict(enumerate(used)) | unused)
    cell_format = adapt_formats(table, table.names[: len(used)], [saved] * len(used))[0]
    values, unreadable, misfit = read_column(table.cells["0"], saved.kind, cell_format)
    return values.tolist(), np.flatnonzero(unreadable | misfit).tolist()


@pytest.mark.parametrize(
    ("saved", "used", "values", "flagged"),
    [
        (POINT, [["4,500", "4,50"]], [4500, 4.5], [1]),
        (POINT, [["4,500", "4,50", "12,5"]], [4.5, 4.5, 12.5], []),
        (POINT, [["4,500", "1"], ["0,5", "1,5"]], [4.5, 1], []),
        (POINT, [["4,500", "1", "2"], ["0,5", "1", "2"]], [4500, 1, 2], []),
        (POINT, [["4,500", "1.5"], ["0,5", "1,5"]], [4500, 1.5], []),
        (COMMA, [["1.234"], ["0.5"]], [1.234], []),
        (COMMA, [["1.234", "1.5", "2,5"]], [1234, 1.5, 2.5], [1]),
        (Saved(Kind.NUMBER, CellFormat(mixed=True)), [["1.234", "0,5", "1,5"]], [1.234, 0.5, 1.5], []),
        (Saved(Kind.NUMBER, CellFormat(unit="%"), 20), [["5%", "5", "0.05"]], [5, 5, 0.05], [2]),
        (Saved(Kind.NUMBER, CellFormat(), 0.9), [["5%", "0.05"]], [0.05, 0.05], []),
        (Saved(Kind.NUMBER, CellFormat(), 90), [["5%", "5"]], [5, 5], [0]),
    ],
)
def test_the_saved_format_holds_unless_the_file_is_consistently_in_another(saved, used, values, flagged):
    assert first_column(saved, used) == (values, flagged)


def test_an_unused_column_changes_nothing():
    assert first_column(POINT, [["4,500"]], options=["1,2"]) == ([4500], [])


def test_one_date_does_not_turn_the_others_round():
    saved = Saved(Kind.DATE, CellFormat(order="dmy"))
    days, flagged = first_column(saved, [["01/02/2024"] * 5 + ["02/13/2024"]])
    assert (date_text(days[0]), date_text(days[-1]), flagged) == ("2024-02-01", "2024-02-13", [5])
    days, flagged = first_column(saved, [["01/02/2024"] * 5 + ["02/13/2024", "02/14/2024", "02/15/2024"]])
    assert (date_text(days[0]), flagged) == ("2024-01-02", [])


def test_one_typo_does_not_respell_the_training_column():
    assert profiled(*(f"{weight:,}" for weight in range(4500, 4550)), "4,50")[1][0] == 4500
    assert profiled(*(f"{weight:,}" for weight in range(4500, 4550)), "0,450")[1][0] == 4.5


@pytest.mark.parametrize(
    ("labels", "count"),
    [
        ("AA Aa aa", 3),
        ("A a B b", 4),
        ("AaBb AABB aabb", 3),
        ("mW MW kW", 3),
        ("Yes yes NO No no", 2),
        ("M m F f", 2),
        ("NY ny Ny CA", 2),
        ("A a Other other", 2),
    ],
)
def test_letter_case_is_kept_among_symbols_only(labels, count):
    assert profiled(*labels.split() * 10)[0].distinct == count


def test_names_match_in_any_case_unless_case_tells_them_apart():
    assert match_names(["t", "T", "Age"], ["T", " AGE", "t"]) == {"t": "t", "T": "T", "Age": " AGE"}
    assert match_names(["t", "T"], ["T"]) == {"T": "T"}
    assert match_names(["t", "T (2)"], ["t", "T"]) == {"t": "t", "T (2)": "T"}


def test_a_file_a_row_and_the_script_give_one_answer(tmp_path):
    random = np.random.default_rng(0)
    data = {"t": [f"{n:,}" for n in random.integers(1, 9000, 60)], "T": random.random(60).round(2)}
    model = api.train(data | {"gene": ["AA", "Aa", "aa"] * 20, "y": random.random(60)}, epochs=1).model
    export_model(model, tmp_path / "model.py")
    rows = [{"T": "0.5", "t": t, "gene": gene} for t, gene in [("4,500", "AA"), ("4,500", "aa"), ("4,50", "Aa")]]
    together = api.predict(model, rows)
    alone = [api.predict(model, [row]).answers[0, 0] for row in rows]
    script = runpy.run_path(tmp_path / "model.py")["predict"](rows)
    np.testing.assert_allclose(together.answers[:, 0], alone, rtol=1e-5)
    np.testing.assert_allclose([answer["predicted_y"] for answer in script], together.frame["predicted_y"], rtol=1e-4)
    assert alone[0] != alone[1]
    assert together.flagged.tolist() == [2] == [row for row, answer in enumerate(script) if "notice" in answer]
