"""A sample saved again in each ordinary way gives the same predictions, whether it is trained on or scored."""

import gzip
import re

import numpy as np
import pytest

from engine import api
from engine.data.writing import write_table
from engine.samples import find_sample

SOURCE = find_sample("penguins").path
HEADER, ROWS = SOURCE.read_text(encoding="utf-8").split("\n", 1)
TEXT = f"{HEADER}\n{ROWS}"
EUROPEAN = TEXT.replace(",", ";").replace(".", ",")
WAYS = {
    "decimal commas": EUROPEAN.encode(),
    "thousands points": re.sub(r";([3-6])(\d{3});", r";\1.\2;", EUROPEAN).encode(),
    "thousands commas": re.sub(r",([3-6])(\d{3}),", r',"\1,\2",', TEXT).encode(),
    "unicode text": TEXT.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "title and blank rows": f"Penguins\n\n{HEADER}\n,,\n{ROWS}\n\n".encode("utf-8-sig"),
    "letter case and padding": f"{HEADER.upper()}\n{ROWS.replace('female', ' Female ')}".encode(),
    "gzip": gzip.compress(TEXT.encode()),
    "workbook": None,
}


def train(path):
    return api.train(path, "species", epochs=2).model


@pytest.fixture(scope="module")
def original():
    model = train(SOURCE)
    return model, api.predict(model, SOURCE).answers


@pytest.mark.parametrize("content", WAYS.values(), ids=WAYS)
def test_same_predictions(tmp_path, original, content):
    model, answers = original
    path = tmp_path / ("saved.csv" if content else "saved.xlsx")
    if content:
        assert content != TEXT.encode()
        path.write_bytes(content)
    else:
        write_table(api.read(SOURCE).cells, path)
    np.testing.assert_array_equal(api.predict(model, path).answers, answers)
    np.testing.assert_array_equal(api.predict(train(path), SOURCE).answers, answers)
