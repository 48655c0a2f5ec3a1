"""A forecast of many monthly series, from the table to the future rows, beside statsforecast's AutoETS."""

import numpy as np

import engine
from tests.benchmarks.figures import Figure, best_seconds, show
from tests.benchmarks.saving import peak_bytes
from tests.support.histories import dates

SERIES, MONTHS, HORIZON, GROWTH = 1000, 96, 12, 10
PEER_SAMPLE = 40
"""AutoETS fits each series alone, so a sample tells its time for all."""


def monthly(count):
    random, months = np.random.default_rng(0), np.arange(MONTHS)
    season = random.uniform(0, 0.3, (count, 1)) * np.sin(months * np.pi / 6 + random.uniform(0, 6, (count, 1)))
    walk = random.normal(0.002, 0.02, (count, MONTHS)).cumsum(axis=1)
    return (random.lognormal(6, 1, (count, 1)) * np.exp(season + walk + random.normal(0, 0.05, walk.shape))).round(1)


def our_job(count):
    columns = {"item": np.repeat([f"i{number}" for number in range(count)], MONTHS)}
    columns |= {"month": dates("2016-01", MONTHS, "M") * count, "sales": monthly(count).ravel()}

    def job():
        table = engine.read(columns)
        engine.predict(engine.train(table, "sales", task="forecast", horizon=HORIZON), table, range=0.8)

    return job


def peer_seconds():
    from statsforecast.models import AutoETS

    series = monthly(PEER_SAMPLE)
    AutoETS(season_length=12).forecast(series[0], HORIZON)
    seconds = best_seconds(lambda: [AutoETS(season_length=12).forecast(one, HORIZON, level=[80]) for one in series], 1)
    return seconds * SERIES / PEER_SAMPLE


def figures():
    small, large = our_job(SERIES), our_job(GROWTH * SERIES)
    ours, many = best_seconds(small, 2), best_seconds(large, 1)
    title = f"Forecast, {GROWTH} × the series"
    yield Figure(title, many / ours, "× time", f"{ours:.1f} s to {many:.1f} s", at_most=GROWTH)
    before, after = peak_bytes(small) / 1e6, peak_bytes(large) / 1e6
    yield Figure(title, after / before, "× memory", f"{before:.0f} MB to {after:.0f} MB", at_most=GROWTH)
    theirs = peer_seconds()
    detail = f"{ours:.1f} s against {theirs:.1f} s"
    yield Figure(f"Forecast {SERIES:,} series, beside AutoETS", ours / theirs, "× time", detail, at_most=0.5)


if __name__ == "__main__":
    raise SystemExit(show(figures()))
