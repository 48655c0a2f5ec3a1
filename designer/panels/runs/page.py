"""What the pages of the Runs tab share."""

from PySide6.QtCore import QItemSelectionModel
from PySide6.QtWidgets import QHeaderView, QLineEdit, QWidget

from designer.document.document import Document
from designer.document.preferences import preferences
from designer.widgets.labels import named, tooltip
from designer.widgets.panel import Panel
from designer.widgets.tables import TextTable
from engine.language import _
from engine.training.plan import PlanRequest


class Page(Panel):
    """`controls` are shown in the tab's top row while the page is."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.controls = QWidget()

    def request(self) -> PlanRequest | None:
        """What Train would train, or else None, and the status line says why."""
        document = self.document
        if document.asks_to_download():
            return None
        obstacle = document.training.obstacle()
        if not obstacle and not document.data.ready:
            obstacle = _("The data is not ready yet. Try again in a moment.")
        if obstacle:
            document.complain(obstacle)
            return None
        return document.planner.request()


class RowTable(TextTable):
    """Selects whole rows, and keeps its place when the text changes."""

    def __init__(self, name: str, text_columns: tuple[int, ...], stretch: int) -> None:
        super().__init__(name, text_columns, stretch)
        self.setSelectionBehavior(TextTable.SelectionBehavior.SelectRows)
        self.horizontalHeader().setMinimumSectionSize(24)
        self.keys: list[object] = []

    @property
    def selected(self) -> list[object]:
        return [self.keys[row] for row in sorted(index.row() for index in self.selectionModel().selectedRows())]

    def show_rows(self, header: list[str], rows: dict[object, list[str]]) -> None:
        if [header, *rows.values()] == self.cells.table and list(rows) == self.keys:
            return
        selected, scrolled = self.selected, self.verticalScrollBar().value()
        self.keys = list(rows)
        self.show_table([header, *rows.values()])
        self.select(selected)
        self.verticalScrollBar().setValue(scrolled)

    def select(self, keys: list[object]) -> None:
        flags, selection = QItemSelectionModel.SelectionFlag, self.selectionModel()
        selection.clearSelection()
        for row, key in enumerate(self.keys):
            if key in keys:
                selection.setCurrentIndex(self.cells.index(row, 0), flags.Select | flags.Rows)


def share_width(table: TextTable) -> None:
    """Give all columns but the first the same width."""
    for column in range(1, table.cells.columnCount()):
        table.horizontalHeader().setSectionResizeMode(column, QHeaderView.ResizeMode.Stretch)


def scheduler_field() -> QLineEdit:
    """The address is remembered on this computer and never in a project, which could then send data anywhere."""
    field = named(QLineEdit(str(preferences().value("scheduler", ""))), _("Scheduler"))
    field.setPlaceholderText(_("This computer"))
    field.setToolTip(
        tooltip(_("To use a Dask cluster, give its scheduler, such as tcp://host:8786. Your data goes to its workers."))
    )
    field.setClearButtonEnabled(True)
    field.setFixedWidth(170)
    field.editingFinished.connect(lambda: preferences().setValue("scheduler", field.text().strip()))
    return field
