"""Whether the window stays live while a million rows are read, prepared, trained on and scored."""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np

from tests.benchmarks.figures import Figure, show
from tests.benchmarks.reading import ROWS, write_sample
from tests.benchmarks.window import FRAME_SECONDS, wait_until


def measure():
    with tempfile.TemporaryDirectory() as folder:
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        os.environ["NEUROBLOCKS_HOME"] = folder
        from designer.window.application import Application
        from engine.training.recipe import TrainingSettings

        path, ticks = Path(folder, "big.csv"), []
        write_sample(path, ROWS)
        window = Application().open_window([path])
        document = window.document
        document.set_settings(TrainingSettings(epochs=1), "")
        wait_until(lambda: document.plan and not document.jobs.busy, ticks)
        window.commands["train"].trigger()
        wait_until(lambda: document.run, ticks)
        window.close_without_asking()
    gaps = np.diff(ticks)
    detail = f"slowest {1000 * gaps.max():.0f} ms, in {gaps.sum():.0f} s"
    smooth = 100 * np.mean(gaps <= FRAME_SECONDS)
    return [Figure("Frames within 50 ms, a million rows", smooth, "%", detail, at_least=95)]


if __name__ == "__main__":
    sys.exit(show(measure()))
