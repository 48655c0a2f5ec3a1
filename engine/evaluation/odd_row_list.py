"""Every row of a table as text, oddest first, for the window and the report."""

from collections import Counter
from collections.abc import Sequence

from engine.data.table import Table
from engine.encoders.transform import encode_inputs, input_names
from engine.language import _
from engine.model import Model
from engine.prediction.odd_cells import find_odd_cells
from engine.prediction.reasons import fact_text
from engine.progress import ProgressCallback, part

_FIRST_ROWS = 25


class OddRowList:
    """A row's text is made when it is asked for, so a million rows cost no more than their numbers."""

    def __init__(self, model: Model, table: Table, report: ProgressCallback) -> None:
        values = encode_inputs(model.schema, table, None, part(report, 0, 0.2)).values
        self.table, self._names = table, input_names(model.schema, table)
        self._cells = find_odd_cells(model, values, part(report, 0.2, 1))
        self._ranking = self._cells.ranking()

    def columns(self, keys: Sequence[str]) -> list[str]:
        """The table's columns: the `keys` that name a row, then those marked most often among the first rows."""
        marks = Counter(name for rank in range(min(_FIRST_ROWS, self.table.rows)) for name in self.marked(rank))
        return list(dict.fromkeys([*keys, *(name for name, _count in marks.most_common()), *self.table.names]))

    @staticmethod
    def header() -> list[str]:
        return [_("Line"), _("Oddness"), _("Odd cell")]

    def oddness(self, rank: int) -> float:
        return float(self._cells.oddness[self._ranking[rank]])

    def summary(self, rank: int) -> list[str]:
        """The texts under `header`."""
        odd_cell = next(iter(self.marked(rank).values()), "")
        return [str(self.table.lines[self._ranking[rank]]), f"{self.oddness(rank):.1f}", odd_cell]

    def cell(self, rank: int, name: str) -> str:
        return self.table.cells[name][int(self._ranking[rank])] or ""

    def marked(self, rank: int) -> dict[str, str]:
        """A sentence for each odd cell by its column, oddest first."""
        row = int(self._ranking[rank])
        names = {column: self._names[column] for column in self._cells.marked(row)}
        return {
            name: self._cells.sentence(row, column, fact_text(name, self.cell(rank, name)))
            for column, name in names.items()
        }

    def first(self, count: int, names: Sequence[str]) -> list[list[str]]:
        ranks = range(min(count, self.table.rows))
        rows = ([*self.summary(rank), *(self.cell(rank, name) for name in names)] for rank in ranks)
        return [[*self.header(), *names], *rows]
