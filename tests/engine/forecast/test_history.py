import numpy as np
import pytest

import engine
from engine.data.choices import DataSettings, ForecastSettings, Task
from engine.data.prepare import prepare_dataset
from engine.errors import UserError
from engine.forecast.fit_encoder import forecast_schema
from tests.support.histories import dates, shop_sales


def dataset_of(columns, **settings):
    return prepare_dataset(
        engine.read(columns), DataSettings(task=Task.FORECAST, forecast=ForecastSettings(**settings))
    )


def history_of(columns, **settings):
    return dataset_of(columns, **settings).periods.history


def values_of(history, series=0):
    return history.grid.values[history.grid.starts[series] : history.grid.ends[series]]


def amounts(count):
    return (100 + np.random.default_rng(0).normal(0, 5, count)).round(2).tolist()


MONTH_ENDS = [str(np.datetime64(month, "D") - 1) for month in dates("2020-02", 37, "M")]
WORKING_DAYS = [day for day in dates("2024-01-01", 61) if np.is_busday(day)]
OFFICE_HOURS = [f"{day} {hour}:00" for day in WORKING_DAYS for hour in range(10, 18)]


@pytest.mark.parametrize(
    ("times", "following"),
    [
        (MONTH_ENDS, ["2023-02-28", "2023-03-31"]),
        (dates("2020-01", 36, "M"), ["2023-01-01", "2023-02-01"]),
        ([f"01/{month[5:]}/{month[:4]}" for month in dates("2020-01", 36, "M")], ["2023-01-01", "2023-02-01"]),
        ([f"{month[5:]}/01/{month[:4]}" for month in dates("2020-01", 36, "M")], ["2023-01-01", "2023-02-01"]),
        ([int(month.replace("-", "")) for month in dates("2020-01", 36, "M")], ["2023-01-01", "2023-02-01"]),
        ([f"{month}-15" for month in dates("2015-02", 20, "M", 3)], ["2020-02-15", "2020-05-15"]),
        (dates("2024-01-05", 30, every=7), ["2024-08-02", "2024-08-09"]),
        ([f"Q{n % 4 + 1} {2015 + n // 4}" for n in range(20)], ["2020-01-01", "2020-04-01"]),
        ([f"2024-W{week:02}" for week in range(1, 31)], ["2024-07-29", "2024-08-05"]),
        (WORKING_DAYS, ["2024-03-04", "2024-03-05"]),
        (OFFICE_HOURS, ["2024-03-04 10:00:00", "2024-03-04 11:00:00"]),
        (dates("2024-01-01T00:05", 50, "m", 15), ["2024-01-01 12:35:00", "2024-01-01 12:50:00"]),
        (list(range(1980, 2020)), ["2020", "2021"]),
    ],
)
def test_the_next_dates_follow_the_step(times, following):
    history = history_of({"when": times[::-1], "sales": amounts(len(times))}, horizon=2)
    moments = history.grid.moments(history.grid.ends[0] + np.arange(2))
    assert [history.format.time_text(moment) for moment in moments] == following
    assert values_of(history).tolist() == amounts(len(times))[::-1]


def test_the_columns_and_the_horizon_are_proposed():
    form = history_of(shop_sales(future=10)).format
    assert [column.name for column in form.columns] == ["sales", "date", "shop", "offer"]
    assert form.horizon == 10
    assert history_of(shop_sales()).format.known == ()


def test_rows_of_one_date_are_added_up_or_averaged():
    columns = {"date": dates("2024-01-01", 30) * 2, "sales": [2.5 + day for day in range(30)] * 2}
    assert values_of(history_of(columns))[0] == 5
    assert any("added up" in notice for notice in history_of(columns).notices)
    assert values_of(history_of(columns, combine="mean"))[0] == 2.5


def test_a_missing_date_is_unknown_among_amounts_and_zero_in_a_list_of_sales():
    days = [day for place, day in enumerate(dates("2024-01-01", 60)) if place % 5 != 2]
    assert np.isnan(values_of(history_of({"date": days, "sales": amounts(48)}))[2])
    assert values_of(history_of({"date": days, "sales": [1, 2, 1, 3, 5, 4] * 8}, time=("date",)))[2] == 0
    assert values_of(history_of({"date": days, "sales": amounts(48)}, gaps="zero"))[2] == 0


def test_a_longer_step_leaves_out_incomplete_months():
    history = history_of({"date": dates("2022-01-20", 540), "sales": amounts(540)}, step="month")
    assert history.format.time_text(history.grid.moments(history.grid.starts)[0]) == "2022-02-01"
    assert values_of(history).min() > 2700


@pytest.mark.parametrize(
    ("times", "words"),
    [
        (dates("2024-01", 8, "M"), "needs at least 12 months"),
        ([str(np.datetime64("2020-01-01") + day * day) for day in range(40)], "longer step|regular step"),
    ],
)
def test_a_short_or_irregular_history_is_told_what_it_needs(times, words):
    with pytest.raises(UserError, match=words):
        dataset_of({"date": times, "sales": amounts(len(times))})


def test_seasons_are_found_from_the_data():
    hours, noise = np.arange(24 * 7 * 6), np.array(amounts(24 * 7 * 6))
    twice = noise + 30 * np.sin(hours * np.pi / 12) + 40 * (hours % 168 >= 120)
    cases = [
        (dates("2024-01-01T00:00", len(hours), "m", 60), twice, (24, 168)),
        (dates("2024-01-01", 300), noise[:300] + 30 * (hours[:300] % 10 == 0), (10,)),
        (dates("2024-01-01", 300), noise[:300], ()),
    ]
    for times, values, seasons in cases:
        assert forecast_schema(dataset_of({"date": times, "load": values}), 1).history.window.seasons == seasons
