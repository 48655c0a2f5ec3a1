"""How long users wait for the window, and how smooth it stays while it trains.

Each measurement runs the real application in a process of its own, offscreen unless QT_QPA_PLATFORM says otherwise.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.figures import Figure, best_seconds, show

ROOT = Path(__file__).parents[2]
PEER_IMPORTS = "import os, sklearn.neural_network, PySide6.QtWidgets, pyqtgraph; os._exit(0)"
LAUNCH = """
import os
import main
from PySide6.QtWidgets import QApplication

run_loop = QApplication.exec

def end_when_painted(application):
    application._window.first_painted.connect(lambda: os._exit(0))
    run_loop()

QApplication.exec = end_when_painted
main.main()
"""
WORKLOADS = {
    "small": {"rows": 2048, "columns": 20, "layers": (32, 16), "batch_size": 32},
    "large": {"rows": 16384, "columns": 64, "layers": (128, 64), "batch_size": 128},
}
RUN_SECONDS = 2
ROUNDS = 3
FRAME_SECONDS = 0.05


def measure() -> list[Figure]:
    from engine.training.warmup import warm_command

    subprocess.run(warm_command(), check=True)
    with tempfile.TemporaryDirectory() as folder:
        environment = {"QT_QPA_PLATFORM": "offscreen", **os.environ, "NEUROBLOCKS_HOME": folder}

        def python(*arguments):
            command = [sys.executable, *arguments]
            return subprocess.run(command, env=environment, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout

        ours, peers = (best_seconds(lambda code=code: python("-c", code), 5) for code in (LAUNCH, PEER_IMPORTS))
        detail = f"{ours:.2f} s against {peers:.2f} s to import sklearn.neural_network, Qt and pyqtgraph"
        figures = [Figure("Launch to a usable window", ours / peers, "× peer", detail, at_most=1)]
        cold = environment | {"NUMBA_CACHE_DIR": folder}
        compiling = best_seconds(lambda: subprocess.run(warm_command(), env=cold, check=True), 1)
        figures.append(Figure("Compiling every kernel on the first launch", compiling, "s", at_most=15))
        for name in WORKLOADS:
            figures += training_figures(name, json.loads(python("-m", __spec__.name, name, folder)))
        return figures


def training_figures(name, result):
    speed = Figure(
        f"Training in the window, {name} network",
        100 * result["bare"] / result["window"],
        "% of bare",
        f"{result['window']:.2f} s against {result['bare']:.2f} s",
        at_least=90 if name == "small" else None,  # A large network's second lane shares a core with the window.
    )
    gaps = result["gaps"]
    smooth = 100 * sum(gap <= FRAME_SECONDS for gap in gaps) / len(gaps)
    return [
        Figure(f"Train pressed to first curve point, {name}", 1000 * result["first_point"], "ms", at_most=200),
        speed,
        Figure(f"Frames within 50 ms, {name}", smooth, "%", f"slowest {1000 * max(gaps):.0f} ms", at_least=95),
        Figure(f"Stop pressed to training halted, {name}", 1000 * result["stop"], "ms", at_most=200),
    ]


def write_table(path, rows, columns):
    import numpy as np

    random = np.random.default_rng(0)
    inputs = random.normal(size=(rows, columns))
    labels = np.tanh(inputs @ random.normal(size=(columns, 8))).sum(axis=1) + random.normal(size=rows) > 0
    header = ",".join([*(f"x{number}" for number in range(columns)), "label"])
    np.savetxt(path, np.column_stack([inputs, labels]), "%.4g", ",", header=header, comments="")


def wait_until(condition, ticks=None):
    """Run the event loop, noting in `ticks` each time that it was free to draw a frame."""
    from PySide6.QtCore import QEventLoop, Qt, QTimer

    loop, timer = QEventLoop(), QTimer(interval=4 if ticks is None else 16, timerType=Qt.TimerType.PreciseTimer)

    def look():
        if ticks is not None:
            ticks.append(time.perf_counter())
        if condition():
            loop.quit()

    timer.timeout.connect(look)
    timer.start()
    loop.exec()
    timer.stop()


def train_bare(plan):
    from engine.training.trainer import Trainer

    with Trainer(plan) as trainer:
        for _progress in trainer.run():
            pass


def train_in_window(name, folder):
    import numpy as np

    from designer.window.application import Application
    from engine.graph.notation import parse_notation
    from engine.training.recipe import TrainingSettings

    workload, path = WORKLOADS[name], Path(folder) / f"{name}.csv"
    write_table(path, workload["rows"], workload["columns"])
    window = Application().open_window([path])
    document, session, page = window.document, window.document.training, window.workspace.tabs.pages["training"]
    layers = [f"Dense({units})" for units in workload["layers"]]
    document.set_graph(parse_notation(json.dumps(["Input", *layers, "Output"])), "")

    def set_epochs(epochs):
        document.set_settings(TrainingSettings("plain", epochs, workload["batch_size"]), "")
        wait_until(lambda: document.plan and not document.jobs.busy)

    def timed(command, condition, ticks=None):
        start = time.perf_counter()
        window.commands[command].trigger()
        wait_until(condition, ticks)
        return time.perf_counter() - start

    set_epochs(100_000)
    looked_over = time.perf_counter() + 1  # A user takes longer than this to check the target.
    wait_until(lambda: time.perf_counter() > looked_over)
    result = {"first_point": timed("train", lambda: page.panel.loss.values[0]), "gaps": []}
    wait_until(lambda: session.progress.seconds > 1)
    epochs = round(RUN_SECONDS * session.progress.epoch / session.progress.seconds)
    result["stop"] = timed("stop", lambda: session.phase in ("scoring", "idle"))
    set_epochs(epochs)
    bare, windowed = [], []
    for _round in range(ROUNDS):
        start, ticks = time.perf_counter(), []
        train_bare(document.plan)
        bare.append(time.perf_counter() - start)
        windowed.append(timed("train", lambda: session.phase in ("scoring", "idle"), ticks))
        result["gaps"] += np.diff(ticks).tolist()
        wait_until(lambda: not document.jobs.busy)
    window.close_without_asking()
    return result | {"bare": min(bare), "window": min(windowed)}


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(train_in_window(*sys.argv[1:])))
    else:
        sys.exit(show(measure()))
