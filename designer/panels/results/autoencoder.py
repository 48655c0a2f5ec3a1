"""An autoencoder's pages: its reconstructions and the map of its bottleneck, each of which can be saved."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from designer.charts.plot import Figure, some_places
from designer.document.document import Document
from designer.document.model_files import save_file
from designer.look.theme import SMALL
from designer.panels.results.page import Page, Work, rows_of
from designer.panels.results.rows import RECONSTRUCTIONS, ListingPage
from designer.widgets import file_dialogs
from designer.widgets.buttons import tool_button
from designer.widgets.labels import caption, label
from designer.widgets.layouts import column, row
from designer.widgets.options import Choice
from engine.encoders.previews import is_pictured
from engine.evaluation.autoencoder import (
    bottleneck_size,
    feature_map,
    feature_table,
    grouping_columns,
    groups_of,
    learned_features,
)
from engine.evaluation.evaluate import EvaluationData
from engine.language import N_, _
from engine.progress import ProgressCallback, part

_TABLES = {N_("CSV table"): (".csv",), N_("Excel workbook"): (".xlsx",)}
_NAME_LETTERS = 16
_NAMES_IN_A_COLUMN = 6


class ReconstructionsPage(ListingPage):
    def __init__(self, document: Document) -> None:
        save = tool_button("mdi6.tray-arrow-down", _("Save reconstructions…"), show_name=True)
        super().__init__(document, _("Reconstructions"), save)
        save.clicked.connect(self._save)

    def work(self, eval_data: EvaluationData) -> Work:
        places = np.random.default_rng(0).permutation(len(eval_data.predicted.rows))[:RECONSTRUCTIONS]
        return self.listing(eval_data, lambda: (places, _("A random sample ({rows}).").format(rows=rows_of(eval_data))))

    def _save(self) -> None:
        if not (eval_data := self.eval_data):
            return
        if not is_pictured(eval_data.model.schema):
            save_table(self, _("Save the reconstructions"), "reconstructed", write_predictions)
        elif path := file_dialogs.ask_folder(self, _("Choose a folder for the reconstructions")):
            save_file(self.document, path, partial(write_predictions, eval_data, path), cancellable=True)


class MapPage(Page):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.figure = Figure(document, _("Map of the bottleneck"))
        self._legend = self.figure.add_legend((-SMALL, 1))
        self.groups = Choice(_("Mark by"))
        self.groups.activated.connect(self.outdate)
        self._listed: EvaluationData | None = None
        self.groups.setMinimumContentsLength(_NAME_LETTERS)
        save = tool_button("mdi6.tray-arrow-down", _("Save features…"), self._save, show_name=True)
        about = caption(_("Rows that the network finds alike lie close together."))
        controls = row(label(_("Mark by"), "muted"), self.groups, about, save, grow=about)
        self.setLayout(column(controls, self.figure.frame, grow=self.figure.frame))

    def work(self, eval_data: EvaluationData) -> Work:
        if self._listed is not eval_data:
            self._listed = eval_data
            self.groups.clear()
            for name in grouping_columns(eval_data.dataset):
                self.groups.addItem(name, name)
            self.groups.addItem(_("Nothing"), "")
        chosen = self.groups.currentData()

        def work(report: ProgressCallback) -> tuple[Any, Any]:
            shown = eval_data.predicted.only(some_places(len(eval_data.predicted.rows)))
            groups = groups_of(eval_data.dataset, chosen, shown.rows) if chosen else {"": np.arange(len(shown.rows))}
            return feature_map(learned_features(shown.model, shown.values, report)), groups

        return work

    def draw(self, eval_data: EvaluationData, numbers: Any) -> None:
        points, groups = numbers
        size = bottleneck_size(eval_data.model)
        title = (
            _("The bottleneck's two main directions, of {size:,} ({rows})")
            if size > 2
            else _("The bottleneck ({rows})")
        )
        self.figure.caption.setText(title.format(size=size, rows=rows_of(eval_data)))
        self.figure.clear()
        self._legend.setColumnCount(1 + (len(groups) - 1) // _NAMES_IN_A_COLUMN)
        for series, (name, places) in enumerate(groups.items()):
            self.figure.points(points[places, 0], points[places, 1], series, name or None)
        # Room on the right for the legend.
        low, high = float(points[:, 0].min()), float(points[:, 0].max())
        self.figure.setXRange(low, high + (high - low) * 0.2 * (len(groups) > 1))

    def _save(self) -> None:
        def write(eval_data: EvaluationData, path: Path, report: ProgressCallback) -> None:
            from engine.data.writing import write_table

            features = feature_table(eval_data.model, eval_data.dataset.table, part(report, 0, 0.5))
            write_table(features.frame, path, features.table, part(report, 0.5, 1))

        save_table(self, _("Save the learned features"), "features", write)


def save_table(
    page: Page, title: str, ending: str, write: Callable[[EvaluationData, Path, ProgressCallback], None]
) -> None:
    """Ask for a file named after the page's data, and write it in the background."""
    if eval_data := page.eval_data:
        name = f"{Path(eval_data.dataset.table.name).stem}_{ending}.csv"
        if path := file_dialogs.ask_save(page, title, name, _TABLES):
            save_file(page.document, path, partial(write, eval_data, path), cancellable=True)


def write_predictions(eval_data: EvaluationData, path: Path, report: ProgressCallback) -> None:
    from engine.prediction.predictions import predict_table, save_predictions

    predictions = predict_table(eval_data.model, eval_data.dataset.table, part(report, 0, 0.5))
    save_predictions(predictions, path, part(report, 0.5, 1))
