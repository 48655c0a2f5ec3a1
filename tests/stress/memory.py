"""Trains again and again in one window, looking at every tab, and checks that memory stays flat."""

import argparse
import gc
import sys

import psutil
from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication

from designer.window.application import Application
from designer.window.main_window import MainWindow
from designer.window.tabs import TABS
from engine.samples import find_sample
from engine.tuning.run_history import size_of
from tests.stress.scratch import scratch_folder
from tests.support.walk import wait, wait_for_jobs
from tests.support.window import set_training

MOST_GROWTH = 0.05
"""After the first quarter of the runs, in which libraries load and caches fill."""
KEPT = 20
"""A project keeps every run, which would hide a leak, so older ones are deleted here."""


def measure(window):
    gc.collect()
    wait(0)
    return {
        "MB": psutil.Process().memory_info().rss // 10**6,
        "MB of kept runs": sum(map(size_of, window.document.runs)) // 10**6,
        "threads": psutil.Process().num_threads(),
        "widgets": len(QApplication.allWidgets()),
        "Qt objects": len(window.findChildren(QObject)),
        "Python objects": len(gc.get_objects()),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--kept", type=int, default=KEPT, help="the most runs that the project keeps")
    options, sizes = parser.parse_args(), []
    with scratch_folder():
        Application()
        window = MainWindow()
        window.show()
        document = window.document
        window.files.open_path(find_sample("penguins").path)
        for number in range(1, options.runs + 1):
            before = document.run
            set_training(document, epochs=10, seed=number)
            window.commands["train"].trigger()
            wait_for_jobs(document)
            assert document.run is not before
            document.set_runs(document.runs[-options.kept :], document.run)
            window.commands[TABS[number % len(TABS)].name].trigger()
            wait(20)
            wait_for_jobs(document)
            if number % (options.runs // 4) == 0:
                sizes.append(measure(window))
                print(f"{number} runs: {sizes[-1]}", flush=True)
        window.close_without_asking()
    return sizes[-1]["MB"] > sizes[0]["MB"] * (1 + MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
