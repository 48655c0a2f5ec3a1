"""Opening, importance, saving and each export: ten times the input may cost about ten times as much, and no more."""

import json
import sys
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np

import engine
from engine.evaluation.evaluate import evaluation_data
from engine.evaluation.importance import permutation_importance
from engine.exporters.formats import EXPORTS
from engine.files.project_file import Project, load_project, save_project
from engine.training.recipe import TrainingSettings
from tests.benchmarks.figures import Figure, best_seconds, show
from tests.support.runs import write_csv

GROWTH = 10
MOST_GROWTH = 12
ROWS, COLUMNS, NEURONS = 2_000, 20, 200


def write_table(path, rows):
    columns = np.random.default_rng(0).normal(size=(COLUMNS, rows)).round(3)
    labels = np.where(columns[:3].sum(axis=0) > 0, "yes", "no")
    return write_csv(path, {f"x{number}": cells for number, cells in enumerate(columns)} | {"label": labels})


def small_plan(data, neurons):
    network = json.dumps(["Input", f"Dense({neurons})", "Output"])
    return engine.plan(data, settings=TrainingSettings(recipe="plain", epochs=1), net=network)


def jobs_on_rows(folder, times):
    data = write_table(folder / f"{times}.csv", ROWS * times)
    plan = small_plan(data, NEURONS)
    predicted = evaluation_data(engine.fit(plan).model, plan.dataset).predicted
    return {"Open a table": partial(engine.inspect, data), "Importance": partial(permutation_importance, predicted)}


def jobs_on_weights(folder, times):
    run = engine.fit(small_plan(write_table(folder / "data.csv", ROWS), NEURONS * times))
    project = folder / f"{times}.nbproj"
    return {
        "Save a project": partial(save_project, Project(run.model.graph, runs=(run,)), project),
        "Open a project": partial(load_project, project),
        **{f"Export {suffix}": partial(engine.export, run, folder / f"{times}{suffix}") for suffix in EXPORTS},
    }


def peak_bytes(job):
    """Of Python's and NumPy's memory. What polars holds is measured in the benchmark of reading."""
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def growth_figures(jobs_on, folder, what):
    small, large = jobs_on(folder, 1), jobs_on(folder, GROWTH)
    for name, job in small.items():
        title = f"{name}, {GROWTH} × the {what}"
        before, after = best_seconds(job), best_seconds(large[name])
        yield Figure(title, after / before, "× time", f"{before:.3f} s to {after:.3f} s", at_most=MOST_GROWTH)
        before, after = peak_bytes(job) / 1e6, peak_bytes(large[name]) / 1e6
        yield Figure(title, after / before, "× memory", f"{before:.1f} MB to {after:.1f} MB", at_most=MOST_GROWTH)


def measure():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        return [*growth_figures(jobs_on_rows, folder, "rows"), *growth_figures(jobs_on_weights, folder, "weights")]


if __name__ == "__main__":
    sys.exit(show(measure()))
