import sys

import pytest
from distributed import Client

import engine
from engine.errors import UserError
from engine.tuning.leaderboard import SearchSettings
from engine.tuning.search import Search
from tests.support.searching import dask_cluster, dead_address, small_plan


def search_killing(worker, address, trials):
    """The worker is killed once a few trials have begun."""
    search = Search(small_plan(epochs=30), SearchSettings(trials=trials, members=2, scheduler=address))

    def kill_midway(fraction):
        if len(search.standings.entries) >= 4:
            worker.kill()

    found = search.run(kill_midway)
    assert worker.wait(timeout=30) and found.run.assessment.control.auc > 0.8
    return found


def test_a_cluster_gives_a_model_though_its_workers_are_lost_one_by_one(tmp_path):
    with dask_cluster(tmp_path, workers=2) as (address, workers):
        found = search_killing(workers[0], address, trials=10)
        assert [entry.state in ("finished", "pruned") for entry in found.standings.entries] == [True] * 10

        plan = small_plan()
        assert engine.cross_validate(plan, 3, address) == engine.cross_validate(plan, 3)
        with Client(address, set_as_default=False) as client:
            [plugins] = client.run(lambda dask_worker: list(dask_worker.plugins)).values()
        assert not [name for name in plugins if name.startswith("neuroblocks")]

        found = search_killing(workers[1], address, trials=1000)
        assert "was lost" in found.run.notices[-1]
        with pytest.raises(UserError, match="has no workers"):
            engine.search(plan, trials=2, scheduler=address)


def test_an_unreachable_scheduler_is_explained(monkeypatch):
    monkeypatch.setattr("engine.tuning.executors.CONNECT_SECONDS", 0.5)
    with dead_address() as address, pytest.raises(UserError, match=f"Cannot reach a Dask scheduler at {address}"):
        engine.search(small_plan(), trials=2, scheduler=address)


def test_a_missing_extra_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with dead_address() as address, pytest.raises(UserError, match=r"neuroblocks\[cluster\]"):
        engine.cross_validate(small_plan(), scheduler=address)
