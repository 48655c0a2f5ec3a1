"""How a search scales with cores, and how well it keeps its budget. Run it on an idle machine."""

import sys
import time

import numpy as np

import engine
from engine.data.choices import DataSettings
from engine.jit.system import core_count
from engine.training.recipe import TrainingSettings
from tests.benchmarks.figures import Figure, show

SECONDS = 15
# The trials must cost alike for their counts to compare, so sizes and epochs are locked.
LAYER = "Dense(128, relu, 0.1) locked(units, activation, dropout)"
EQUAL_TRIALS = TrainingSettings(epochs=12, batch_size=128, bins=8, last_fit=False)


def table(rows=20_000):
    random = np.random.default_rng(0)
    inputs = random.normal(size=(12, rows)).round(3)
    target = np.sin(2 * inputs[0]) + inputs[1] * inputs[2] + random.normal(size=rows)
    return engine.read({f"x{number}": values for number, values in enumerate(inputs)} | {"y": target.round(3)})


def ended_trials(plan, cores):
    entries = engine.search(plan, SECONDS, cores=cores, members=1).standings.entries
    return sum(entry.state in ("finished", "pruned") for entry in entries)


def measure():
    data, wanted = table(), DataSettings(targets=("y",))
    plan = engine.plan(data, wanted, EQUAL_TRIALS, ["Input", LAYER, LAYER, "Output"])
    engine.search(plan, trials=2)
    start = time.perf_counter()
    engine.search(engine.plan(data, wanted), SECONDS)
    figures = [Figure("Search: time taken over its budget", (time.perf_counter() - start) / SECONDS, "×", at_most=1.1)]
    if core_count() > 1:
        one, two = ended_trials(plan, 1), ended_trials(plan, 2)
        figures.append(Figure("Search: trials on two cores over one", two / one, "×", f"{two} and {one}", at_least=1.7))
    return figures


if __name__ == "__main__":
    sys.exit(show(measure()))
