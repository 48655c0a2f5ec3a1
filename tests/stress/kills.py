"""Kills a window's process at random moments while it saves, exports and autosaves, and looks at what is left."""

import argparse
import itertools
import multiprocessing
import random
import sys
import time

import numpy as np

import engine
from designer.document import recovery
from designer.document.model_files import export_model
from designer.window.application import Application
from designer.window.main_window import MainWindow
from engine.files.project_file import load_project, save_project
from engine.importers.load import import_model
from tests.engine.files.test_own_files import project_of
from tests.stress.scratch import scratch_folder
from tests.support.runs import customers
from tests.support.walk import wait_for_jobs, wait_until
from tests.support.window import PATIENCE, set_training

# Megabytes of weights, so that writing takes a good part of the time.
NET = ["Input", "Dense(900)", "Dense(900)", "Output"]
PROJECT, EXPORTS = "проект.nbproj", ("model.nbmodel", "model.onnx")
LONGEST_LIFE = 0.4
PRELOADED = ("designer.", "engine.", "tests.support.", "tests.engine.")


def save_until_killed(folder, saved, autosaved, began):
    """Each edit counts the seed up. `saved` and `autosaved` are the last seeds that were known to be on disk."""
    Application()
    window = MainWindow()
    document = window.document
    window.storage.open(folder / PROJECT)
    wait_for_jobs(document)
    for seed in itertools.count(document.settings.seed + 1):
        set_training(document, seed=seed)
        window.recovery.autosave()
        wait_for_jobs(document)
        autosaved.value = seed
        began.send(True)
        window.commands["save"].trigger()
        wait_until(lambda: not window.isWindowModified())
        saved.value = seed
        export_model(document, folder / EXPORTS[seed % 2])
        wait_for_jobs(document)


def kill_one(chance, folder, processes):
    saved, autosaved = processes.RawValue("i"), processes.RawValue("i")
    heard, began = processes.Pipe(duplex=False)
    child = processes.Process(target=save_until_killed, args=(folder, saved, autosaved, began))
    child.start()
    try:
        assert heard.poll(PATIENCE / 1000), "the window never began to save"
        time.sleep(chance.uniform(0, LONGEST_LIFE))
        assert child.is_alive()
    finally:
        child.kill()
        child.join()
    return saved.value, autosaved.value


def assert_same_weights(model, original):
    for key, own in original.weights.items():
        assert all(np.array_equal(array, model.weights[key][name]) for name, array in own.items())


def check_what_is_left(window, folder, original, saved, autosaved):
    project = load_project(folder / PROJECT)
    assert project.settings.seed >= saved
    for model in (project.run.model, *(import_model(folder / name) for name in EXPORTS)):
        assert_same_weights(model, original)
    newest = project.settings.seed
    if orphan := recovery.find_orphan():
        window.recovery.restore(orphan, lambda: None)
        wait_for_jobs(window.document)
        assert_same_weights(window.document.run.model, original)
        assert window.storage.path == folder / PROJECT
        newest = max(newest, window.document.settings.seed)
    assert newest >= autosaved
    return bool(orphan)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    kills, chance = parser.parse_args().kills, random.Random(0)
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload([name for name in sys.modules if name.startswith(PRELOADED)])
    in_mid_write = restored = 0
    with scratch_folder() as folder:
        Application()
        run = engine.train(customers(60), "left", net=NET, epochs=1)
        save_project(project_of(run), folder / PROJECT)
        for name in EXPORTS:
            engine.export(run, folder / name)
        window = MainWindow()
        for _kill in range(kills):
            restored += check_what_is_left(window, folder, run.model, *kill_one(chance, folder, processes))
            unfinished = list(folder.rglob("*.part"))
            in_mid_write += bool(unfinished)
            for path in unfinished:
                path.unlink()
            window.storage.new()
            wait_for_jobs(window.document)
        window.close_without_asking()
    print(f"{kills} kills lost nothing. {in_mid_write} came in mid-write, and {restored} left work to restore.")


if __name__ == "__main__":
    main()
