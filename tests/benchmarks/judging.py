"""What judging a run costs beside training it: scores, baselines and verdict."""

import sys
import time

import numpy as np

import engine
from engine.data.choices import DataSettings
from engine.evaluation.run import finish_run
from engine.training.recipe import TrainingSettings
from engine.training.trainer import Trainer
from tests.benchmarks.figures import Figure, show

TIMED_EPOCHS = 3


def share_of_training(rows, columns, classes):
    """A few epochs are timed, and stand for as many as the default recipe would run."""
    random = np.random.default_rng(0)
    x = random.normal(size=(columns, rows)).round(3)
    labels = (random.normal(size=(classes, columns)) @ np.abs(x) + random.normal(size=(classes, rows))).argmax(axis=0)
    data = {f"x{number}": values.tolist() for number, values in enumerate(x)} | {"label": [f"c{k}" for k in labels]}
    plan = engine.plan(data, DataSettings(targets=("label",)), TrainingSettings())
    with Trainer(plan) as trainer:
        progress = list(trainer.run(TIMED_EPOCHS))[-1]
        start = time.perf_counter()
        finish_run(plan, trainer)
        judging = time.perf_counter() - start
    training = progress.seconds / progress.fraction
    name = f"judging / training, {rows:,} × {columns}, {classes} classes"
    return Figure(name, judging / training, "×", f"{judging:.2f} s of {training:.1f} s", at_most=0.2)


def measure():
    return [share_of_training(*size) for size in ((20_000, 16, 26), (1_000_000, 10, 2), (5_000, 800, 10))]


if __name__ == "__main__":
    sys.exit(show(measure()))
