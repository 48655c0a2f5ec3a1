"""Reading and typing a clean million-row file, against pandas and as Parquet; and the memory that it takes."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from engine.data.profile import profile_columns
from engine.readers.read import read_table
from tests.benchmarks.figures import Figure, best_seconds, show

ROWS, COLUMNS = 1_000_000, 20


def write_sample(path, rows):
    """Fourteen measurements, three counts, two categories and a label."""
    random = np.random.default_rng(0)
    columns = {f"measure_{index}": random.normal(0, 10, rows).round(4) for index in range(14)}
    columns |= {f"count_{index}": random.integers(0, 10 ** (index + 1), rows) for index in range(3)}
    columns["region"] = random.choice(["north", "south", "east", "west", "centre"], rows)
    columns["plan"] = random.choice(["monthly", "one year", "two years"], rows)
    columns["label"] = np.where(columns["measure_0"] + random.normal(0, 5, rows) > 0, "yes", "no")
    pl.DataFrame(columns).write_csv(path)


def peak_bytes(*arguments):
    """The most memory that the command held. A small launcher starts it, since a child inherits its parent's peak."""
    launcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", launcher, sys.executable, "-m", "main", *map(str, arguments)]
    peak = int(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return peak if sys.platform == "darwin" else peak * 1024


def bytes_per_cell(command, small, big, *options):
    """Above the same command on a tiny table, which stands for the idle program with its libraries loaded."""
    idle, busy = (peak_bytes(command, path, *options) for path in (small, big))
    return (busy - idle) / (ROWS * COLUMNS)


def measure():
    with tempfile.TemporaryDirectory() as folder:
        small, big, model = (Path(folder, name) for name in ("small.csv", "big.csv", "model.nbmodel"))
        write_sample(small, 300)
        write_sample(big, ROWS)
        ours = best_seconds(lambda: profile_columns(read_table(big)))
        theirs = best_seconds(lambda: pd.read_csv(big))
        pl.read_csv(big).write_parquet(parquet := big.with_suffix(".parquet"))
        typed = best_seconds(lambda: profile_columns(read_table(parquet)))
        reading = bytes_per_cell("inspect", small, big)
        training = bytes_per_cell("train", small, big, "--epochs", 1, "-o", model)
    detail = f"{ours:.2f} s against {theirs:.2f} s"
    return [
        Figure("Read and type 1,000,000 × 20, against pandas", ours / theirs, "× time", detail, at_most=1.5),
        Figure("The same as Parquet, against CSV", typed / ours, "× time", f"{typed:.2f} s", at_most=1),
        Figure("Peak memory of reading it", reading, "bytes/cell"),
        Figure("Peak memory of training on it", training, "bytes/cell", at_most=40),
    ]


if __name__ == "__main__":
    sys.exit(show(measure()))
