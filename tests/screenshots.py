"""Remakes the manual's pictures: `python -m tests.screenshots`. With `--all FOLDER`, every view instead."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from engine.language import LANGUAGES, OVERRIDE, current_language

DOCS = Path(__file__).parent.parent / "docs"
SIZE = 1280, 720
MODES = "light", "dark"


def picture_of(window):
    """With any open menu or dialog drawn where it lies."""
    from PIL import ImageQt
    from PySide6.QtCore import QPoint
    from PySide6.QtGui import QPainter
    from PySide6.QtWidgets import QApplication

    picture = window.grab()
    with QPainter(picture) as painter:
        for other in QApplication.topLevelWidgets():
            if other is not window and other.isVisible():
                painter.drawPixmap(window.mapFromGlobal(other.mapToGlobal(QPoint())), other.grab())
    return ImageQt.fromqpixmap(picture).convert("RGB")


def save_for_manual(tour, parts):
    """Each language gets the pictures that its pages show."""
    from PIL import Image

    from tests.support.illustrations import illustrations

    folder = DOCS if current_language() == "en" else DOCS / current_language()
    pages = "".join(page.read_text(encoding="utf-8") for page in folder.glob("*.md"))
    (folder / "images").mkdir(exist_ok=True)
    shown = set(re.findall(r"\(images/(.*)\.png", pages))
    for name in illustrations(tour, shown & set(parts or shown)):
        tour.settle()
        # A palette makes the file a third of the size.
        few_colours = picture_of(tour.window).quantize(256, kmeans=2, dither=Image.Dither.NONE)
        few_colours.save(folder / "images" / f"{name}.png", optimize=True)


def save_every_view(tour, folder, modes, parts):
    from designer.look.theme import theme
    from tests.support.clipping import clipped_texts

    folder.mkdir(parents=True, exist_ok=True)
    for number, view in enumerate(tour.views(parts), 1):
        for mode in modes:
            if mode != theme.mode:
                theme.choose(mode)
            tour.settle()
            picture_of(tour.window).save(folder / f"{current_language()}-{mode}-{number:02}-{view}.png")
        for text in sorted(clipped_texts(tour.window)):
            print(f"Clipped in {view}: {text}", flush=True)
        modes.reverse()  # One change of theme for each view is enough.


def photograph(options, home):
    from designer.look.theme import theme
    from designer.window.application import Application
    from tests.support.tour import Tour

    application = Application()
    sys.excepthook = sys.__excepthook__  # To the terminal, not to a dialog that nobody sees.
    theme.choose("light")
    window = application.open_window([])
    window.showNormal()
    window.resize(*options.size)
    tour = Tour(window, home)
    try:
        if options.all:
            save_every_view(tour, options.all, [options.theme] if options.theme else list(MODES), options.parts)
        else:
            save_for_manual(tour, options.parts)
    finally:
        window.close_without_asking()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", type=Path, metavar="FOLDER", help="every view, in each language and theme")
    parser.add_argument("--language", choices=LANGUAGES, help="only this language")
    parser.add_argument("--theme", choices=MODES, help="only this theme")
    parser.add_argument("--parts", nargs="+", help="only these parts of the tour, such as forecast, or these pictures")
    parser.add_argument("--size", nargs=2, type=int, default=SIZE, metavar=("WIDTH", "HEIGHT"))
    options = parser.parse_args()
    if not options.language:
        for code in LANGUAGES:  # A process keeps its language.
            subprocess.run([sys.executable, "-m", __spec__.name, *sys.argv[1:], "--language", code], check=True)
        return
    with tempfile.TemporaryDirectory() as home:
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        os.environ |= {OVERRIDE: options.language, "NEUROBLOCKS_HOME": home}
        photograph(options, Path(home))


if __name__ == "__main__":
    main()
