"""The engine as a guest in someone's process: forks, threads, Ctrl+C, and modules that share a name with ours."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import engine
from engine.cli import inspect
from engine.cli.app import main
from engine.errors import UserError
from engine.jit import compiler, loader
from engine.jit.thread_pool import lead
from engine.training.warmup import warm_command
from tests.support.runs import customers, trained

ROOT = Path(engine.__file__).parents[1]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_worker_answers_rows_and_refuses_tables_with_advice():
    run, row = trained(), {"months": "12", "plan": "basic", "noise": 0.5}
    plan, answers, expected = engine.plan(customers(40)), engine.predict(run, row), engine.predictor(run)(row)

    def work():
        assert engine.predictor(run)(row) == expected
        jobs = [(engine.predict, run, row), (engine.train, customers()), (engine.save, answers, "never.csv")]
        for function, *arguments in (*jobs, (engine.fit, plan), (engine.cross_validate, plan), (engine.search, plan)):
            with pytest.raises(UserError, match="spawn"):
                function(*arguments)

    (worker := multiprocessing.get_context("fork").Process(target=work)).start()
    worker.join(60)
    worker.kill()
    assert worker.exitcode == 0


OVERLAPPING_LIMITS = """
import numpy
from threadpoolctl import threadpool_info, threadpool_limits
from engine.threads import one_blas_thread

def threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

with threadpool_limits(2, "blas"):
    first, second = one_blas_thread(), one_blas_thread()
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    assert threads() == {1}
    second.__exit__(None, None, None)
    assert threads() == {2}
"""


def test_overlapping_limits_give_the_caller_its_blas_threads_back():
    """In a process of its own, where no thread of another test can take the limit meanwhile."""
    subprocess.run([sys.executable, "-c", OVERLAPPING_LIMITS], cwd=ROOT, check=True)


def test_a_script_may_lie_beside_modules_that_are_named_like_ours(tmp_path):
    for name in ("resources", "main"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('not ours')")
    script = "import engine\nengine.errors.UserError, engine.progress.Cancelled\n"
    script += "from engine.samples import find_sample\nassert find_sample('iris').path.exists()"
    (tmp_path / "script.py").write_text(script)
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(ROOT)}, check=True)


def test_the_compiling_child_ends_in_silence_once_its_parent_has(tmp_path):
    with subprocess.Popen([sys.executable, "-S", "-c", ""]) as parent:
        command = [*warm_command()[:-1], str(parent.pid)]
    (tmp_path / "psutil.py").write_text("raise SystemExit('not ours')")
    cold = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    child = subprocess.run(command, cwd=tmp_path, env=cold, capture_output=True)
    assert (child.returncode, child.stderr) == (1, b"")


@pytest.fixture
def ctrl_c():
    """Background jobs start with the signal ignored."""
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: signal.raise_signal(signal.SIGINT)
    signal.signal(signal.SIGINT, usual)


def test_ctrl_c_waits_for_the_kernel_that_is_being_compiled(ctrl_c, tmp_path, monkeypatch):
    monkeypatch.setattr(loader, "cache_path", lambda kernel: tmp_path / "kernel")
    monkeypatch.setattr(compiler, "compile_kernel", lambda kernel: ctrl_c() or (["entry"], b"code"))
    with pytest.raises(KeyboardInterrupt):
        loader._machine_code(lead)
    assert (tmp_path / "kernel").read_bytes().endswith(b"code")


def in_a_finalizer(ctrl_c):
    class Garbage:
        def __del__(self):
            ctrl_c()

    Garbage()
    for _ in range(1000):
        time.sleep(0.01)


def as_another_error(ctrl_c):
    try:
        ctrl_c()
    except KeyboardInterrupt:
        raise ImportError("initialization failed") from None


@pytest.mark.parametrize("press", [in_a_finalizer, as_another_error])
def test_ctrl_c_ends_a_command_wherever_it_lands(press, ctrl_c, monkeypatch, capsys):
    went_on = []
    monkeypatch.setattr(inspect, "run", lambda options: went_on.append(press(ctrl_c)))
    assert main(["inspect", "sample:iris"]) == 130
    assert capsys.readouterr().err.strip().endswith("Interrupted.") and not went_on
