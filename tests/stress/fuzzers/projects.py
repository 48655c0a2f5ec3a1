"""Project files, changed and then given a checksum that fits. Some that load are opened in the window, tab by tab."""

import sys
from contextlib import suppress
from functools import cache

import engine
from designer.window.application import Application
from designer.window.main_window import MainWindow
from designer.window.tabs import TABS
from engine.errors import UserError
from engine.files.project_file import load_project, save_project
from tests.engine.files.test_own_files import project_of
from tests.stress.fuzzers.models import changed_copy
from tests.stress.fuzzers.using import use_model
from tests.support import datasets
from tests.support.runs import write_csv
from tests.support.walk import wait, wait_for_jobs

SHARE_IN_THE_WINDOW = 0.1
TASKS = ({"target": "churn"}, {"target": "plan"}, {"target": ["spend", "tenure"]}, {"task": "autoencoder"})


def sow(folder):
    data = write_csv(folder / "data.csv", datasets.customers(80))
    for number, task in enumerate(TASKS):
        run = engine.train(data, **task, net=["Input", "Dense(3)", "Output"], epochs=3)
        project = project_of(run, data_path=data, data_digest=run.model.origin.digest)
        save_project(project, folder / f"{number}.nbproj")


def case(chance, originals, folder):
    # Beside the originals, so that it finds their data.
    path = changed_copy(chance, chance.choice(sorted(originals.glob("?.nbproj"))), originals)
    (folder / path.name).write_bytes(path.read_bytes())
    project, table = load_project(path), _table(originals)
    assert all(run.verdict.text for run in project.runs)
    save_project(project, folder / "again.nbproj")
    if project.current_model:
        use_model(chance, project.current_model, folder, [table])
    with suppress(UserError):
        if chance.random() < 0.3:
            engine.plan(table, project.data_settings, project.settings, project.graph)
        elif chance.random() < 0.2:
            engine.export(path, folder / "report.html", table)
    if chance.random() < SHARE_IN_THE_WINDOW:
        _look_at(path)


def _look_at(path):
    window, errors = _window(), []
    sys.excepthook = lambda kind, error, trace: errors.append(error)
    window.storage.open(path)
    for tab in TABS:
        wait_for_jobs(window.document)
        window.workspace.tabs.show_tab(tab.name)
        wait(1)
    wait_for_jobs(window.document)
    if errors:
        raise errors[0]


@cache
def _table(originals):
    return engine.read(originals / "data.csv")


@cache
def _window():
    Application()
    window = MainWindow()
    window.show()
    return window
