"""Reasons for ten thousand rows, and whether the window stays live while a million rows are sorted and filtered."""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from engine import api
from engine.data.row_query import Filter, RowQuery
from tests.benchmarks.figures import Figure, best_seconds, show
from tests.benchmarks.reading import ROWS, write_sample
from tests.benchmarks.window import FRAME_SECONDS, wait_until

EXPLAINED_ROWS = 10_000
QUERIES = (
    RowQuery(sort="measure_1"),
    RowQuery(sort="region", descending=True),
    RowQuery(filters=(Filter("count_2", ">", "500"), Filter("plan", "=", "monthly")), sort="measure_0"),
    RowQuery(search="nort"),
    RowQuery(),
)


def live_figures(title, document, row_filter, queries):
    ticks, waits = [], []
    for query in queries:
        ticks.append(started := time.perf_counter())
        row_filter.ask(query)
        wait_until(lambda: not document.jobs.busy, ticks)
        waits.append(time.perf_counter() - started)
    gaps = np.diff(ticks)
    detail = f"slowest frame {1000 * gaps.max():.0f} ms, slowest query {max(waits):.2f} s"
    return Figure(title, 100 * np.mean(gaps <= FRAME_SECONDS), "% of frames", detail, at_least=95)


def window_figures(model, path):
    from designer.window.application import Application

    window = Application().open_window([path])
    document, tabs = window.document, window.workspace.tabs
    wait_until(lambda: document.dataset and not document.jobs.busy)
    figures = [
        live_figures("Sort and filter a million rows of data", document, tabs.pages["data"].panel.filter, QUERIES)
    ]
    document.set_model(model)
    tabs.show_tab("predict")
    panel = tabs.pages["predict"].panel
    panel.predict_file(path)
    wait_until(lambda: panel.rows.predictions and not document.jobs.busy)
    queries = RowQuery(sort="probability_yes", descending=True), *QUERIES
    figures.append(live_figures("Sort and filter a million predictions", document, panel.rows.listing.filter, queries))
    window.close_without_asking()
    return figures


def measure():
    with tempfile.TemporaryDirectory() as folder:
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        os.environ["NEUROBLOCKS_HOME"] = folder
        small, big = Path(folder, "small.csv"), Path(folder, "big.csv")
        write_sample(small, EXPLAINED_ROWS)
        write_sample(big, ROWS)
        model = api.train(small, net=["Input", "Dense(128)", "Dense(128)", "Output"], epochs=2).model
        seconds = best_seconds(lambda: api.predict(model, small, reasons=3), repeats=2)
        reasons = Figure(f"Reasons for {EXPLAINED_ROWS:,} rows of 19 columns", seconds, "s", at_most=5)
        return [reasons, *window_figures(model, big)]


if __name__ == "__main__":
    sys.exit(show(measure()))
