"""Whatever is being saved, a full disk or a folder that cannot be written gives a message and spares the old file."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from PySide6.QtCore import QSize

import engine
from designer.panels.training.panel import save_numbers
from designer.widgets.pictures import save_picture
from engine.errors import UserError
from engine.exporters.formats import EXPORTS
from engine.files.project_file import Project, save_project
from tests.support.runs import customers, trained

resource = pytest.importorskip("resource")
NOBODY = 65534


def save_predictions(path):
    engine.save(engine.predict(trained().model, customers(300)), path)


def save_drawing(path):
    save_picture(path, QSize(90, 90), lambda painter: painter.drawEllipse(5, 5, 80, 80))


WRITERS = {
    **{f"model{suffix}": lambda path: engine.export(trained(), path) for suffix in EXPORTS},
    "project.nbproj": lambda path: save_project(Project(trained().model.graph, runs=(trained(),)), path),
    "predictions.csv": save_predictions,
    "predictions.xlsx": save_predictions,
    "curves.csv": lambda path: save_numbers(trained().history, path),
    "picture.png": save_drawing,
    "picture.svg": save_drawing,
}


@pytest.fixture
def folder():
    """Outside pytest's own folder, which other users cannot enter."""
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


@contextmanager
def room_for(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@contextmanager
def permissions(folder, folder_mode, file_mode=0o666):
    """Root may write anywhere, so it steps down for the while."""
    user = os.geteuid()
    for path in folder.iterdir():
        path.chmod(file_mode)
    folder.chmod(folder_mode)
    os.seteuid(user or NOBODY)
    try:
        yield
    finally:
        os.seteuid(user)
        folder.chmod(0o700)


@pytest.mark.parametrize("name", WRITERS)
def test_a_failed_write_is_explained_and_leaves_the_earlier_file(name, folder):
    WRITERS[name](path := folder / name)
    before = path.read_bytes()
    full_disks = [room_for(size) for size in (0, len(before) // 2, len(before) * 9 // 10)]
    closed_folders = [permissions(folder, 0o555), permissions(folder, 0o000)]
    for hardship in (*full_disks, *closed_folders, permissions(folder, 0o777, file_mode=0o444)):
        with pytest.raises(UserError, match="Cannot write"), hardship:
            WRITERS[name](path)
        assert path.read_bytes() == before
        assert list(folder.iterdir()) == [path]


@pytest.mark.parametrize("name", ["x" * 300, "loop"])
def test_a_name_that_no_file_can_have_is_explained(name, folder):
    (folder / "loop.csv").symlink_to("loop.csv")
    with pytest.raises(UserError, match="Cannot write"):
        save_predictions(folder / f"{name}.csv")
