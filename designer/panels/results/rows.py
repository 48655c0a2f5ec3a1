"""Pages that list rows: as a table, or as thumbnails if they are pictures or sounds."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QStackedWidget, QWidget

from designer.panels.results.classes import cell_title
from designer.panels.results.gallery import Gallery, strips
from designer.panels.results.page import Page, Work, caption, captioned, rows_of
from designer.state.document import Document
from designer.widgets.buttons import tool_button
from designer.widgets.tables import TextTable
from engine.analysis.autoencoder import reconstruct
from engine.analysis.listing import answer_table, reconstruction_table, row_table
from engine.analysis.scores import Array
from engine.analysis.study import Study
from engine.data.choices import Task
from engine.data.media.kinds import FILE_COLUMN
from engine.data.previews import is_pictured
from engine.language import _
from engine.progress import Report

MOST_ROWS = 200
RECONSTRUCTIONS = 60


class ListingPage(Page):
    def __init__(self, document: Document, name: str, *controls: QWidget) -> None:
        super().__init__(document)
        self.title = caption()
        self.table = TextTable(name, text_columns=(), stretch=None)
        self.gallery = Gallery(name)
        self._views = QStackedWidget()
        self._views.addWidget(self.table)
        self._views.addWidget(self.gallery)
        self.setLayout(captioned(self.title, self._views, *controls))

    def listing(self, study: Study, choose: Callable[[], tuple[Array, str]]) -> Work:
        """`choose` gives the places of the rows to list, and their title."""

        def work(report: Report) -> tuple[str, Any]:
            places, title = choose()
            note, listed = _list(study, places)
            return f"{title} {note}", listed

        return work

    def draw(self, study: Study, numbers: Any) -> None:
        title, listed = numbers
        self.title.setText(title)
        if is_pictured(study.model.schema):
            self.gallery.show_pictures(*listed)
            self._views.setCurrentWidget(self.gallery)
        else:
            self.table.show_table(listed)
            self._views.setCurrentWidget(self.table)


class RowsPage(ListingPage):
    """The worst rows, or those of one cell of the confusion matrix."""

    def __init__(self, document: Document) -> None:
        self._back = tool_button("mdi6.filter-remove-outline", _("Show the worst rows"), show_name=True)
        super().__init__(document, _("Rows"), self._back)
        self._back.clicked.connect(lambda: self.show_cell(None))
        self._cell: tuple[int, int] | None = None

    def present(self, study: Study | None) -> None:
        if study is not self.study:
            self._cell = None
        super().present(study)

    def show_cell(self, cell: tuple[int, int] | None) -> None:
        self._cell = cell
        self.outdate()

    def work(self, study: Study) -> Work:
        outcome, classes, cell = study.outcome, study.model.schema.classes, self._cell
        self._back.setVisible(cell is not None)

        def choose() -> tuple[Array, str]:
            if cell is None:
                count = RECONSTRUCTIONS if outcome.task is Task.AUTOENCODER else MOST_ROWS
                return outcome.worst(count), _("The largest errors first ({rows}).").format(rows=rows_of(study))
            places = outcome.confused(*cell)
            title = cell_title(classes[cell[0]], classes[cell[1]], len(places))
            if len(places) > MOST_ROWS:
                title += " " + _("These are the {count} surest.").format(count=MOST_ROWS)
            return places[:MOST_ROWS], title

        return self.listing(study, choose)


def _list(study: Study, places: Array) -> tuple[str, Any]:
    """A note on how to read the rows, and a table of text or the arguments of `Gallery.show_pictures`."""
    outcome, table, schema = study.outcome.only(places), study.dataset.table, study.model.schema
    made = reconstruct(outcome.model, outcome.values) if outcome.task is Task.AUTOENCODER else None
    if not is_pictured(schema):
        return "", reconstruction_table(outcome, made, table) if made else row_table(outcome, table)
    header, *answers = answer_table(outcome)
    sources = (
        table.cells[FILE_COLUMN].gather(outcome.rows) if table.folder else (table.place([r]) for r in outcome.rows)
    )
    tips = [
        "\n".join([source, *(f"{name}: {cell}" for name, cell in zip(header, cells, strict=True))])
        for source, cells in zip(sources, answers, strict=True)
    ]
    captions = [" → ".join(cells[:2]) for cells in answers]
    if made is None:
        return _("Under each: the truth → the answer."), (strips(schema, outcome.values), captions, tips)
    if made.noisy is None:
        note, versions = _("Each input, then its reconstruction, above the error."), [made.inputs, made.rebuilt]
    else:
        note, versions = (
            _("Each input, then with noise, then rebuilt from that, above the error."),
            [made.inputs, made.noisy, made.rebuilt],
        )
    return note, (strips(schema, *versions), captions, tips)
