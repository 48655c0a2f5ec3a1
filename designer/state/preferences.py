"""What is remembered between launches, and where."""

import os
from pathlib import Path

import platformdirs
from PySide6.QtCore import QSettings

RECENT_FILES = 10


def home() -> Path:
    """The folder of the preferences, the log and the recovery files. NEUROBLOCKS_HOME moves it."""
    return Path(os.environ.get("NEUROBLOCKS_HOME") or platformdirs.user_state_dir("Neuroblocks", appauthor=False))


def preferences() -> QSettings:
    return QSettings(str(home() / "preferences.ini"), QSettings.Format.IniFormat)


def recent_files() -> list[Path]:
    names = preferences().value("recent", [], list)
    return [Path(name) for name in names] if isinstance(names, list) else []


def remember_file(path: Path) -> None:
    paths = dict.fromkeys([path.absolute(), *recent_files()])
    preferences().setValue("recent", [str(path) for path in paths][:RECENT_FILES])
