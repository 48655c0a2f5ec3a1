import pytest

from engine.formatting import tick_text


@pytest.mark.parametrize(
    ("value", "step", "text"),
    [
        (500_000, 500_000, "500,000"),
        (1e6, 500_000, "1,000,000"),
        (0.30000000000000004, 0.1, "0.3"),
        (-1e-17, 0.05, "0.00"),
        (-2, 1, "−2"),
        (2020, 5, "2020"),
        (2000, 1000, "2,000"),
        (1e-6, 1e-6, "10⁻⁶"),
        (2.5e13, 5e12, "2.5·10¹³"),
        (0, 1e-7, "0"),
    ],
)
def test_ticks_are_written_in_full_but_for_extremes(value, step, text):
    assert tick_text(value, step) == text
