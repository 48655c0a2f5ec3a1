import numpy as np
import pytest

from engine.teaching.exercises import digits_exercise
from engine.teaching.handwriting import measure_hand
from engine.teaching.probe_rows import take_probe_rows
from tests.support.teaching import DIGITS, trained


@pytest.fixture(scope="module")
def reader():
    model, dataset = trained(digits_exercise())
    return model, measure_hand(model.schema, take_probe_rows(model, dataset).values)


def test_a_network_trained_on_the_sample_reads_drawn_digits(reader):
    model, hand = reader
    read = {
        digit: model.schema.classes[model.answers(hand.write(strokes)).argmax()] for digit, strokes in DIGITS.items()
    }
    assert sum(digit == answer for digit, answer in read.items()) >= 9, read


def test_size_and_place_on_the_pad_do_not_matter(reader):
    _model, hand = reader
    small = [(np.array(stroke) * 0.25 + 0.5).tolist() for stroke in DIGITS["4"]]
    assert hand.write(small) == pytest.approx(hand.write(DIGITS["4"]), abs=0.1)


def test_a_single_dot_is_a_picture_too(reader):
    _model, hand = reader
    values = hand.write([[(0.2, 0.2)]])
    assert np.isfinite(values).all() and values.max() > hand.paper
