import json

import numpy as np
import polars as pl
import pytest

import engine
from engine.cli.app import main
from engine.data.choices import DataSettings, Task
from engine.errors import UserError
from engine.evaluation.assessment import Finding
from engine.forecast.backtest import backtest
from tests.support.histories import dates, rows_where, shop_sales

QUICK = {"task": "forecast", "horizon": 7, "epochs": 3}
LAST_DAY = "2024-04-29"


@pytest.fixture(scope="module")
def run():
    return engine.train(shop_sales(future=7), "sales", **QUICK)


def forecast(model, columns, **options):
    return engine.predict(model, columns, **options).frame


def test_it_follows_the_season_and_the_known_offers(run):
    truth = rows_where(shop_sales(127), lambda date: date > LAST_DAY)
    frame = forecast(run, shop_sales(future=7), range=0.8)
    assert frame.columns == ["shop", "date", "predicted_sales", "low_sales", "high_sales"]
    assert (frame["shop"].to_list(), frame["date"].to_list()) == (truth["shop"], truth["date"])
    assert sum(truth["offer"]) and np.abs(frame["predicted_sales"] / np.array(truth["sales"]) - 1).max() < 0.15
    assert (frame["low_sales"] < frame["predicted_sales"]).all()
    assert (frame["predicted_sales"] < frame["high_sales"]).all()


def test_changing_the_future_leaves_a_forecast_from_before_it_unchanged():
    def first_backtest(columns):
        plan = engine.plan(columns, DataSettings(targets=("sales",), task=Task.FORECAST))
        periods, trials = plan.dataset.periods, backtest(engine.fit(plan).model, plan.dataset.periods)
        first = np.isin(trials.places, periods.backtests[:, 0])
        start = periods.history.format.time_text(periods.history.grid.moments(trials.places[first])[0])
        return start, trials.answers[first], trials.answers[~first]

    columns = shop_sales(60)
    start, before, later_before = first_backtest(columns)
    for name in ("sales", "visitors", "offer"):
        columns[name] = [
            cell * 7 - 900 if date >= start else cell for date, cell in zip(columns["date"], columns[name], strict=True)
        ]
    _start, after, later_after = first_backtest(columns)
    assert np.array_equal(before, after)
    assert not np.allclose(later_before, later_after)


def test_of_future_rows_only_the_known_columns_are_read(run):
    columns = shop_sales(future=7)
    usual = forecast(run, columns)
    assert forecast(run, columns | {"visitors": [cell or 1e6 for cell in columns["visitors"]]}).equals(usual)
    offers = [1 if date > LAST_DAY else cell for date, cell in zip(columns["date"], columns["offer"], strict=True)]
    assert forecast(run, columns | {"offer": offers})["predicted_sales"].sum() > 1.2 * usual["predicted_sales"].sum()
    assert any("no value of offer" in notice for notice in engine.predict(run, shop_sales()).notices)


def test_the_scores_are_those_of_the_backtest_and_of_the_simple_rules(run):
    result, sales = run.assessment.backtest, np.reshape(shop_sales(127)["sales"], (2, -1))[:, :120]
    starts = [106, 108, 110, 111, 113]
    truth = np.array([sales[:, start : start + 7] for start in starts])
    earlier = np.array([sales[:, start - 7 : start] for start in starts])
    assert result.seasonal.mae == pytest.approx(np.abs(truth - earlier).mean())
    assert result.recent.mae == pytest.approx(np.abs(truth - earlier.mean(axis=2, keepdims=True)).mean())
    assert run.assessment.control.mae < result.seasonal.mae / 2
    assert f"({run.assessment.control.mae / truth.mean():.1%})" in run.verdict.text
    assert run.verdict.tone == "good"


def test_the_verdict_says_when_a_simple_rule_is_better():
    exact = {"date": dates("2024-01-01", 70), "sales": [5.5, 9, 2, 7, 30, 4, 11] * 10}
    run = engine.train(exact, "sales", **QUICK)
    assert Finding.BEHIND_SIMPLE_RULE in run.assessment.findings
    assert "“The same as last season” is better" in run.verdict.text


def test_a_saved_model_forecasts_a_longer_history_and_new_series(run, tmp_path):
    engine.save(run, tmp_path / "m.nbmodel")
    longer = shop_sales(150, ("east", "north", "south"), future=7, seed=1)
    frame = forecast(tmp_path / "m.nbmodel", longer, range=0.9)
    assert frame.equals(forecast(run, longer, range=0.9))
    assert frame["date"][0] == "2024-05-30" and frame["shop"].unique().len() == 3
    evaluation = engine.evaluate(tmp_path / "m.nbmodel", longer)
    assert evaluation.scores.mae < evaluation.backtest.seasonal.mae and not evaluation.notices
    assert "trained on these dates" in engine.evaluate(run, shop_sales()).notices[-1]


def test_counts_with_many_zeros_get_their_mean_and_never_less_than_zero():
    random = np.random.default_rng(0)
    columns = {"item": np.repeat(list("abcdefghijkl"), 150), "date": dates("2024-01-01", 150) * 12}
    columns["sold"] = random.poisson(0.4, 1800)
    frame = forecast(engine.train(columns, "sold", **QUICK), columns, range=0.9)
    assert frame["low_sold"].min() == 0
    assert 0.3 < frame["predicted_sold"].mean() < 0.5


def test_series_may_start_late_or_have_ended():
    columns = shop_sales(shops=("a", "b", "late", "ended"))
    spans = {"late": ("2024-04-27", "2025"), "ended": ("2024", "2024-02-29")}
    table = pl.DataFrame(columns).filter(
        [
            spans.get(shop, ("2024", "2025"))[0] <= date <= spans.get(shop, ("2024", "2025"))[1]
            for shop, date in zip(columns["shop"], columns["date"], strict=True)
        ]
    )
    result = engine.predict(engine.train(table, "sales", **QUICK), table)
    firsts = dict(result.frame.group_by("shop").agg(pl.col("date").min()).rows())
    assert firsts == {"a": "2024-04-30", "b": "2024-04-30", "late": "2024-04-30", "ended": "2024-03-01"}
    assert result.frame["predicted_sales"].is_between(50, 1200).all()
    assert any(notice.endswith("date: ended.") for notice in result.notices)


@pytest.mark.parametrize(
    "blocks", [["Conv1D(4, 3)", "Flatten"], ["LSTM(4)"], ["Dense(8)", "Transformer(2, 8)", "Flatten"]]
)
def test_other_blocks_can_be_swapped_in(blocks):
    run = engine.train(shop_sales(60), "sales", net=["Input", *blocks, "Output"], **QUICK)
    assert run.history.training_loss[-1] < run.history.training_loss[0]
    assert run.history.last_fit_epochs == 3


def test_a_search_ends_with_a_forecast(run):
    found = engine.search(engine.plan(shop_sales(future=7), run.data_settings, run.settings), trials=3, cores=1)
    assert found.run.assessment.control.mae < found.run.assessment.backtest.seasonal.mae
    assert forecast(found.run, shop_sales(future=7), range=0.8).height == 14


def test_training_further_admits_that_the_weights_know_the_backtest(run):
    further = engine.train(shop_sales(future=7), "sales", start=run, **QUICK)
    assert Finding.SEEN_BEFORE in further.assessment.findings


def test_what_needs_rows_refuses(run):
    for call in (lambda: engine.predictor(run), lambda: engine.predict(run, shop_sales(), reasons=1)):
        with pytest.raises(UserError, match="forecast"):
            call()
    with pytest.raises(UserError, match="setting of forecasts"):
        engine.train(shop_sales(), "sales", horizon=3)


def test_the_command_line_forecasts(tmp_path, capsys):
    data, model, out = (str(tmp_path / name) for name in ("d.csv", "m.nbmodel", "out.csv"))
    pl.DataFrame(shop_sales(60)).write_csv(data)
    job = ["--task", "forecast", "--target", "sales", "--series", "none", "--horizon", "3", "--epochs", "2"]
    assert main(["train", data, *job, "-o", model, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["forecast"]["seasons"] == [7]
    assert main(["predict", model, data, "--range", "0.8", "-o", out]) == 0
    assert pl.read_csv(out)["date"].to_list() == ["2024-03-01", "2024-03-02", "2024-03-03"]
    assert main(["evaluate", model, data]) == 0
    assert "The recent average" in capsys.readouterr().out
