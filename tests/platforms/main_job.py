"""Does the main job with whichever Python runs it, which needs no test tools: `main_job.py FOLDER [--window]`.

It works in FOLDER, and leaves the window's screenshots there.
"""

import csv
import os
import shutil
import sys
import time
from pathlib import Path

LEAST_ACCURACY = 0.95


def check_answers(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    right = sum(row["predicted_species"] == row["species"] for row in rows) / len(rows)
    print(f"{right:.1%} of {len(rows)} answers are right")
    assert right > LEAST_ACCURACY


def on_the_command_line(data):
    from engine.cli.app import main

    model, answers = data.with_suffix(".nbmodel"), data.with_name("ответы.csv")
    for command in (
        ("train", data, "-o", model),
        ("predict", model, data, "-o", answers),
        ("export", model, data.with_suffix(".onnx")),
        ("export", model, data.with_suffix(".keras")),
    ):
        assert main([str(word) for word in command]) == 0, command
    check_answers(answers)


def in_the_window(data):
    import psutil
    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QAbstractButton

    from designer.widgets import file_dialogs
    from designer.window.application import Application

    application = Application()
    sys.excepthook = sys.__excepthook__
    window = application.open_window([])
    started = psutil.Process().create_time()
    window.first_painted.connect(lambda: print(f"The window opened in {time.time() - started:.1f} s"))
    document = window.document

    def settle():
        quiet = 0
        while quiet < 20:
            application.processEvents()
            time.sleep(0.02)
            quiet = 0 if document.jobs.busy or document.training.active else quiet + 1

    def click(name, chosen=None):
        file_dialogs.ask_open = file_dialogs.ask_save = lambda *arguments, **options: chosen
        buttons = (each for each in window.findChildren(QAbstractButton) if each.isVisible())
        QTest.mouseClick(next(each for each in buttons if each.accessibleName() == name), Qt.MouseButton.LeftButton)
        settle()
        window.grab().save(str(data.with_name(f"{name.strip('…')}.png")))

    settle()
    answers = data.with_name("ответы окна.csv")
    click("Open", data)
    click("Train")
    click("See results")
    click("Export model", data.with_name("из окна.nbmodel"))
    click("Save", data.with_suffix(".nbproj"))
    click("Predict")
    click("Predict a file…", data)
    click("Save…", answers)
    window.close_without_asking()
    check_answers(answers)


if __name__ == "__main__":
    os.environ["NEUROBLOCKS_LANGUAGE"] = "en"
    from engine.samples import find_sample

    folder = Path(sys.argv[1], "Мои данные")
    folder.mkdir(parents=True, exist_ok=True)
    copy = Path(shutil.copy(find_sample("penguins").path, folder / "пингвины 1.csv"))
    (in_the_window if "--window" in sys.argv else on_the_command_line)(copy)
