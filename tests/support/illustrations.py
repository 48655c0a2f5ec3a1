"""The scenes of the manual's pictures, played in the real window on the shipped samples."""

import numpy as np
import polars as pl
from PIL import Image

from engine.data.choices import Task
from engine.language import _
from engine.samples import find_sample
from tests.support.manual import ROOT
from tests.support.teaching import click_neuron
from tests.support.window import click

BRANCHED = '["Input", {"Concat": [["Dense(32, relu)", "Dropout"], ["Dense(8, tanh)"]]}, "Output"]'


def enlarge_canvas(tour):
    workspace = tour.window.workspace
    workspace.collapse(False)
    workspace.setSizes([0, 320, 280])
    tour.settle()
    workspace.canvas.commands.fit.trigger()


def first_model(tour):
    tour.tab("data")
    size = tour.window.size()
    tour.window.resize(size.width(), 768)  # The cards need this height.
    yield "start"
    tour.window.resize(size)
    tour.open("penguins")
    yield "data"
    tour.train()
    yield "window"
    tour.tab("results")
    yield "results"


def predicting(tour):
    tour.open("diabetes")
    tour.train()
    tour.tab("predict").predict_file(tour.document.data.path)
    yield "predicting"


def forecasting(tour):
    tour.open("sales", Task.FORECAST)
    tour.train()
    tour.tab("results")
    yield "forecasting"


def text(tour):
    tour.open("reviews")
    tour.train()
    menu = tour.tab("results").menu
    menu.setCurrentRow([menu.item(row).text() for row in range(menu.count())].index(_("Words")))
    yield "text"


def photos(tour):
    """No photos are shipped, so the digits are written as picture files."""
    digits = pl.read_csv(find_sample("digits").path)
    pixels = digits.drop("digit").to_numpy().reshape(-1, 8, 8)
    for number, (levels, digit) in enumerate(zip(pixels / pixels.max(), digits["digit"], strict=True)):
        folder = tour.folder / ("new" if number % 30 == 0 else f"digits/{digit}")
        folder.mkdir(parents=True, exist_ok=True)
        picture = Image.fromarray(np.uint8(255 * levels)).resize((32, 32), Image.Resampling.BICUBIC)
        picture.save(folder / f"{number}.png")
    tour.open(tour.folder / "digits")
    tour.train()
    tour.tab("predict").predict_file(tour.folder / "new")
    yield "photos"


def odd_rows(tour):
    tour.open("orders", Task.ANOMALIES)
    tour.train()
    tour.tab("results")
    yield "odd-rows"
    tour.open("orders", Task.SEGMENTS)
    tour.train()
    tour.tab("results")
    yield "segments"


def designing(tour):
    tour.open("penguins")
    tour.draw(BRANCHED)
    tour.train()
    tour.document.set_selection([list(tour.document.graph.nodes)[1]])
    enlarge_canvas(tour)
    yield "canvas"


def searching(tour):
    tour.open("penguins")
    runs = tour.tab("runs")
    click(runs.switch.buttons[1])
    runs.search.seconds.setValue(15)
    click(runs.search.start)
    yield "search"


def inside(tour):
    tour.open("iris")
    tour.window.commands["textbook"].trigger()
    tour.draw('["Input", "Dense(5, tanh)", "Output"]')
    tour.train(learning_rate=0.01)
    panel = tour.tab("inside")
    tour.window.workspace.collapse(True)
    tour.settle()
    click_neuron(panel, 1)
    yield "inside"
    tour.window.commands["textbook"].trigger()


def exporting(tour):
    tour.open("penguins")
    tour.train()
    tour.tab("results")
    bar = tour.window.menuBar()
    files = bar.actions()[0].menu()
    files.popup(bar.mapToGlobal(bar.rect().bottomLeft()))
    entry = next(entry for entry in files.actions() if entry.text() == _("E&xport as"))
    files.setActiveAction(entry)
    yield "exporting"
    entry.menu().hide()
    files.hide()


def importing(tour):
    tour.window.storage.new()
    tour.window.files.open_path(ROOT / "tests/engine/importers/pytorch/residual-script.onnx")
    tour.settle()
    enlarge_canvas(tour)
    yield "importing"


SCENES = {
    "window": first_model,
    "predicting": predicting,
    "forecasting": forecasting,
    "text": text,
    "photos": photos,
    "odd-rows": odd_rows,
    "canvas": designing,
    "search": searching,
    "exporting": exporting,
    "inside": inside,
    "importing": importing,
}
"""Each under the name of one of its pictures."""


def illustrations(tour, wanted):
    """Yields each picture's name while the window shows it."""
    for name, scene in SCENES.items():
        if name in wanted:
            yield from scene(tour)
