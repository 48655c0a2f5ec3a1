"""Plans that are quick to search, and a Dask cluster of real processes on the loopback address."""

import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import engine
from engine.data.choices import DataSettings, SplitSettings
from engine.training.recipe import TrainingSettings
from tests.support.runs import SMALL_NET, customers


def small_plan(target="left", net=SMALL_NET, data=None, split=None, start=None, **settings):
    ignored = ("spend",) if target == "left" else ("left",)
    data_settings = DataSettings(targets=(target,), ignored=ignored, split=SplitSettings(**split or {}))
    return engine.plan(data or customers(300), data_settings, TrainingSettings(**{"epochs": 8} | settings), net, start)


@contextmanager
def dead_address():
    """A port that is bound, so that nobody else has it, and on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"tcp://127.0.0.1:{reserved.getsockname()[1]}"


@contextmanager
def dask_cluster(folder, workers):
    """The scheduler's address, and the workers' processes. Every port is a free one on 127.0.0.1."""
    processes, contact = [], folder / "scheduler.json"

    def start(command, *options):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        arguments = [sys.executable, "-m", "dask", command, *options, *local]
        processes.append(subprocess.Popen(arguments, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0", "--scheduler-file", contact)
        wait_for(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        for _ in range(workers):
            start("worker", address, "--nthreads", "1", "--no-nanny", "--local-directory", folder)
        if workers:
            from distributed import Client

            with Client(address, set_as_default=False) as client:
                client.wait_for_workers(workers, timeout=120)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
