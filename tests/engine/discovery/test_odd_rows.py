import msgspec
import numpy as np
import pytest

from engine import api
from engine.discovery.oddness import Misses, Numbers
from engine.errors import UserError
from engine.files.container import Damaged
from engine.files.model_file import restore_model, store_model
from engine.prediction.action_list import with_reasons
from tests.support.noise import noise_tables

ROWS = 600
GAP = 300
PLANTED = {
    3: "total = 60",
    50: "unit_price = 6",
    100: ("country = Italy, expected France", "city = Paris, expected Milan", "city = Paris, expected Rome"),
    200: ("shipped = 2024-09-01, expected about 2024-0", "ordered = 2024-02-01, expected about 2024-0"),
    GAP: "total = (gap), expected about",
    400: "items = 900",
}


@pytest.fixture(scope="module")
def orders():
    """Only row 400 has a value that is unusual on its own."""
    random = np.random.default_rng(5)
    items, price = random.integers(1, 20, ROWS).astype(float), random.uniform(5, 15, ROWS).round(2)
    city = random.integers(0, 4, ROWS)
    ordered = np.datetime64("2024-01-01") + random.integers(0, 300, ROWS)
    items[[3, 50]], price[[3, 50]], city[100], ordered[200] = 18, 14, 0, np.datetime64("2024-02-01")
    total = (items * price).round(2)
    table = {
        "items": items,
        "unit_price": price,
        "total": total.astype(object),
        "tax": (0.2 * total).round(2),
        "city": np.array(["Paris", "Lyon", "Rome", "Milan"])[city],
        "country": np.array(["France", "France", "Italy", "Italy"])[city],
        "ordered": ordered.astype(str),
        "shipped": (ordered + random.integers(1, 5, ROWS)).astype(str),
        "channel": random.choice(["web", "shop", "phone"], ROWS),
    }
    table["total"][3], price[50], table["country"][100], table["shipped"][200] = 60, 6, "Italy", "2024-09-01"
    table["total"][GAP], items[400] = None, 900
    return {name: cells.tolist() for name, cells in table.items()}


@pytest.fixture(scope="module")
def run(orders):
    return api.train(orders, task="anomalies")


def test_odd_rows_come_first_with_their_cell_and_what_was_expected(run, orders):
    found = with_reasons(api.predict(run, orders), 1)
    oddness, reasons = found.frame["oddness"].to_numpy(), found.frame["reason_1"]
    ranking = np.argsort(-oddness).tolist()
    assert set(ranking[:5]) == set(PLANTED) - {GAP} and ranking.index(GAP) < 12
    assert all(reasons[row].startswith(blamed) for row, blamed in PLANTED.items())
    assert float(reasons[3].removeprefix("total = 60, expected about ")) == pytest.approx(252, rel=0.15)
    assert found.reasons.contributions.sum(axis=1) == pytest.approx(oddness, abs=1e-3)
    assert run.verdict.tone == "good" and f"of {ROWS} stand out" in run.verdict.text


def test_a_saved_model_gives_one_row_its_oddness(run, orders, tmp_path):
    api.save(run, tmp_path / "m.nbmodel")
    oddness, predict = api.predict(run, orders).frame["oddness"], api.predictor(tmp_path / "m.nbmodel")
    ordinary = {name: cells[7] for name, cells in orders.items()}
    assert predict(ordinary) == {"oddness": pytest.approx(oddness[7])}
    assert predict(ordinary | {"channel": "pigeon"})["oddness"] > oddness[7] + 2


def test_a_row_is_not_excused_by_being_trained_on():
    """Among so many columns and so few rows, a network could tell each row by the others."""
    random = np.random.default_rng(1)
    x = random.normal(size=(250, 2)) @ random.normal(size=(2, 10)) + 0.1 * random.normal(size=(250, 10))
    x[np.arange(10), np.arange(10)] += 2 * x.std(axis=0) * -np.sign(x.diagonal())
    table = {f"x{place}": cells for place, cells in enumerate(x.round(3).T)}
    oddness = api.predict(api.train(table, task="anomalies", control=0), table).frame["oddness"].to_numpy()
    assert set(np.argsort(-oddness)[:10]) == set(range(10))


@pytest.mark.parametrize("shape", noise_tables(0))
def test_nothing_stands_out_in_noise(shape):
    verdict = api.train(noise_tables(500)[shape], task="anomalies").verdict
    assert verdict.text.startswith("No row stands out.") and verdict.tone == "warning"


def test_the_report_lists_rows_only_when_asked(run, orders, tmp_path):
    for rows in (0, 10):
        api.export(run, tmp_path / "r.html", orders, rows=rows)
        page = (tmp_path / "r.html").read_text("utf-8")
        assert "stand out" in page and ("total = 60, expected about" in page) == bool(rows)


@pytest.mark.parametrize("suffix", [".py", ".onnx", ".keras", ".xlsx"])
def test_exports_refuse_by_name(run, tmp_path, suffix):
    with pytest.raises(UserError, match=f"cannot be exported as {suffix}"):
        api.export(run, tmp_path / f"m{suffix}")
    assert not list(tmp_path.iterdir())


def test_norms_that_do_not_fit_the_columns_are_damage(run):
    stored, arrays = store_model(run.model)
    finder = msgspec.structs.replace(stored.finder, norms=stored.finder.norms[::-1])
    with pytest.raises(Damaged):
        restore_model(msgspec.structs.replace(stored, finder=finder), arrays)


def test_a_wild_count_is_odd_although_the_misses_of_whole_numbers_bunch():
    """A network names the very number of bedrooms, or misses by one, or seldom by two."""
    random = np.random.default_rng(0)
    expected = random.integers(-1, 2, 5000) + random.normal(0, 0.05, 5000)
    actual = expected.round() + random.choice([-2, -1, 0, 1, 2], 5000, p=[0.015, 0.3, 0.37, 0.3, 0.015])
    surprisals = Misses.fit(Numbers(actual, expected)).surprisal(Numbers(np.array([2.0, 11.0]), np.zeros(2)))
    assert surprisals[0] < 6 and surprisals[1] > 12
