"""Gathers the licences of a bundle's libraries in one folder: `licences.py conda|wheels SOURCE FOLDER`."""

import json
import re
import shutil
import sys
from collections.abc import Iterator
from importlib.metadata import distributions
from pathlib import Path

Library = tuple[str, str, list[Path]]
"""A name with its version, the name of its licence, and the licence's files."""


def conda_libraries(records: Path) -> Iterator[Library]:
    for path in records.glob("*.json"):
        record = json.loads(path.read_text(encoding="utf-8"))
        files = Path(record["extracted_package_dir"], "info", "licenses").rglob("*")
        yield f"{record['name']}-{record['version']}", record["license"], [file for file in files if file.is_file()]


def wheel_libraries(packages: Path) -> Iterator[Library]:
    for wheel in distributions(path=[str(packages)]):
        fields = wheel.metadata.get_all
        classified = [line.rpartition(":: ")[2] for line in fields("Classifier", []) if "License ::" in line]
        licence = ", ".join(fields("License-Expression") or classified or fields("License", [])).partition("\n")[0]
        files = [
            packages / file for file in wheel.files or () if re.search("licen[cs]e|copying|notice", file.name, re.I)
        ]
        yield f"{wheel.name}-{wheel.version}", licence, [file for file in files if file.is_file()]


def gather(libraries: Iterator[Library], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    with (folder / "index.txt").open("a", encoding="utf-8") as index:
        for name, licence, files in sorted(libraries):
            print(f"{name}: {licence}", file=index)
            for number, file in enumerate(files, 1):
                shutil.copy(file, folder / f"{name}-{number}-{file.stem}.txt")


if __name__ == "__main__":
    kind, source, destination = sys.argv[1:]
    gather({"conda": conda_libraries, "wheels": wheel_libraries}[kind](Path(source)), Path(destination))
