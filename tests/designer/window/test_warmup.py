import sys

import psutil

from designer.window.application import warm_up
from engine.training import warmup
from tests.support.window import settle


def test_the_first_launch_compiles_in_a_child_that_ends_with_the_job(qtbot, document, monkeypatch):
    monkeypatch.setattr(warmup, "kernels_are_warm", lambda: False)
    monkeypatch.setattr(warmup, "warm_command", lambda: [sys.executable, "-c", "import time; time.sleep(60)"])
    others = set(psutil.Process().children())
    warm_up(document.jobs)
    qtbot.waitUntil(lambda: bool(set(psutil.Process().children()) - others))
    assert document.jobs.shown.title.startswith("First launch")
    document.jobs.shown.cancel()
    settle(qtbot, document)
    assert set(psutil.Process().children()) <= others
