"""Numbers, scores and choices as a newcomer reads them."""

import numpy as np
import pytest

from engine.evaluation.scores import Scores
from engine.evaluation.verdict import score_table
from engine.formatting import amount_text, answer_text, number_text
from engine.readers.cells.cell_format import CellFormat
from engine.settings import choice_text
from tests.support.languages import speaking


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (6.719e-05, "0.000067"),
        (-5e-7, "-0.0000005"),
        (9.999e-5, "0.0001"),
        (0.0, "0"),
        (0.0012344, "0.001234"),
        (12345.6, "12,346"),
        (2.5e-11, "2.5·10⁻¹¹"),
        (3e15, "3·10¹⁵"),
    ],
)
def test_numbers(value, text):
    assert number_text(value) == text


def test_ordinary_numbers_keep_their_value_without_an_exponent():
    for value in 10 ** np.random.default_rng(0).uniform(-8, 12, 500):
        text = number_text(value)
        assert "e" not in text and float(text.replace(",", "")) == pytest.approx(value, rel=0.05)


def test_amounts_have_few_decimals():
    assert [amount_text(price, CellFormat(unit="$")) for price in (3.14159, 62.8, 1234.5678)] == [
        "$3.14",
        "$62.80",
        "$1,235",
    ]
    assert [answer_text(value) for value in (12.34567, 123.4567, 2004.2)] == ["12.35", "123.46", "2004.2"]


def test_only_a_textbook_run_lists_the_forms_of_q():
    scores = {"Control": Scores(rows=9, mae=2.0, mse=4.0, root_sum=0.5, r2=0.9)}
    assert [row[0] for row in score_table(scores)] == ["", "R²", "Usual miss", "Examples"]
    assert [row[0] for row in score_table(scores, textbook=True)][2:-1] == ["Q: MAE", "Q: MSE", "Q: √Σe² / m"]


def test_choices_are_translated_and_names_are_not():
    with speaking("ru"):
        assert [choice_text(choice) for choice in ("auto", "plain", "relu")] == ["авто", "учебник", "relu"]
