import numpy as np
import pytest

from engine import api
from engine.readers.cells.cell_format import Kind
from tests.support.tables import profiled

CODES = np.repeat(np.arange(1, 31), 20)


def kind_of_first(**columns):
    return api.inspect(columns).columns[0].kind


def test_numbers_are_labels_if_their_order_means_nothing():
    random = np.random.default_rng(0)
    levels, noise = random.normal(size=31)[CODES], random.normal(0, 0.3, len(CODES))
    assert kind_of_first(myymälä=CODES, y=levels + noise) is Kind.CATEGORY
    assert kind_of_first(floor=CODES, y=np.sin(CODES / 5) + noise) is Kind.NUMBER
    assert kind_of_first(floor=CODES, y=noise) is Kind.NUMBER
    assert kind_of_first(floor=CODES, y=levels + noise, z=CODES / 10 + noise) is Kind.NUMBER
    assert kind_of_first(store_id=CODES, y=noise) is Kind.CATEGORY


@pytest.mark.parametrize(
    ("name", "low", "high", "kind"),
    [
        ("revenue", 10**8, 10**9, Kind.NUMBER),
        ("x", 1_700_000_000, 1_700_900_000, Kind.NUMBER),
        ("created_at", 1_700_000_000, 1_700_900_000, Kind.DATE),
        ("account", 10**8, 10**9, Kind.IDENTIFIER),
        ("x", 10**15, 9 * 10**15, Kind.IDENTIFIER),
        ("x", 500_100_000, 500_900_000, Kind.IDENTIFIER),
    ],
)
def test_long_numbers(name, low, high, kind):
    assert profiled(*np.random.default_rng(0).integers(low, high, 50), name=name)[0].kind is kind


def test_sales_are_proposed_before_prices_in_a_table_with_dates():
    random = np.random.default_rng(0)
    table = {"Store": CODES, "Date": [f"2024-01-{1 + row % 20:02}" for row in range(len(CODES))]}
    table |= {name: random.random(len(CODES)) for name in ("Weekly_Sales", "Temperature", "Fuel_Price")}
    assert api.plan(table).dataset.targets == ("Weekly_Sales",)


def test_minus_999_is_a_gap_unless_the_kind_is_chosen():
    cells = [*range(20, 40), -999, -999]
    assert profiled(*cells)[1][-2:] == [None, None]
    assert profiled(*cells, kind=Kind.NUMBER)[1][-1] == -999
    assert profiled(*range(-990, 900, 50), -999, -999)[1][-1] == -999
