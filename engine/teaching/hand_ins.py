"""Finds the projects that students handed in, and the lesson file beside them."""

from itertools import islice
from pathlib import Path

from engine.readers.suffixes import media_kind

SUFFIX = ".nblesson"
LESSON_KEY, HOMEWORK_KEY = "lesson", "homework"
"""Among a project's extras. They are apart, so that taking a lesson leaves the homework as it was."""
_MOST_LOOKED_AT = 5000


def find_projects(folder: Path) -> list[Path]:
    """One level down too, since course sites give each student a subfolder."""
    return _files([*folder.glob("*"), *folder.glob("*/*")], ".nbproj")


def find_lesson_file(folder: Path) -> Path | None:
    """The folder's only one."""
    found = _files(list(folder.glob("*")), SUFFIX)
    return found[0] if len(found) == 1 else None


def holds_hand_ins(folder: Path) -> bool:
    """A folder of pictures or sounds with a project saved in it is still data."""
    if not folder.is_dir():
        return False
    has_data = any(map(media_kind, islice(folder.rglob("*"), _MOST_LOOKED_AT))) and not find_lesson_file(folder)
    return not has_data and bool(find_projects(folder))


def _files(paths: list[Path], suffix: str) -> list[Path]:
    return sorted(one for one in paths if one.suffix.lower() == suffix and one.name[0] != "." and one.is_file())
