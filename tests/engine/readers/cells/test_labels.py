import numpy as np
import pytest

from engine.readers.cells.cell_format import Kind
from tests.support.tables import profiled, read, values_of


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["Bus;Car", "Car", "Bus;Tram;Car", "Tram", ""], Kind.CHOICES),
        (["Bus, Car", "Car", "Bus, Tram, Car", "Tram"], Kind.CHOICES),
        (["1", "2", "1,2", "1,3", "2,3"], Kind.CHOICES),
        (["3,1,12", "2,7", "5"], Kind.CHOICES),
        (["1", "1,3", "1,7", "2", "2,3", "2,7"], Kind.NUMBER),
        (["1,1", "1,2", "1,3", "2,3"], Kind.NUMBER),
        (["1,234", "4,25,000", "12"], Kind.NUMBER),
        (["Austin, TX", "Dallas, TX", "Reno, NV", "Washington"], Kind.CATEGORY),
        (["Jan 5, 2024", "Feb 7, 2024", "Mar 9, 2023"], Kind.DATE),
    ],
)
def test_tick_boxes_are_told_from_numbers_and_from_labels_with_commas(cells, kind):
    assert profiled(*cells * 10)[0].kind is kind


def test_the_histogram_of_tick_boxes_counts_choices():
    column = profiled(*["Bus;Car", "car", "Car;Tram", "Tram"] * 10)[0]
    assert dict(zip(column.labels, column.histogram, strict=True)) == {"Car": 30, "Tram": 20, "Bus": 10}


def test_ticks_prove_no_decimal_comma(tmp_path):
    rows = "".join(f'"{ticks}","4,500"\n' for ticks in ["1,2", "1,3", "2,3"] * 10)
    np.testing.assert_array_equal(values_of(read(tmp_path, "shops,weight\n" + rows))["weight"], 4500)
