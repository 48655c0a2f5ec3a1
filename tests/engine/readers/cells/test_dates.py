from engine.readers.cells.runtime import date_text


def test_any_count_of_days_is_written_as_a_date():
    assert [date_text(days) for days in (-1e308, 19723.5, 1e308)] == ["0001-01-01", "2024-01-01 12:00:00", "9999-12-31"]
