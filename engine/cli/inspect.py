from argparse import ArgumentParser, Namespace
from typing import Any

from engine import api
from engine.cli.console import Result, aligned, progress_bar
from engine.cli.options import add_data_arguments, read_data
from engine.data.profile import Column
from engine.formatting import number_text
from engine.language import N_, _, grouped
from engine.readers.cells.cell_format import KIND_TITLES

HELP = N_("Show what was read from data, and how.")


def add_arguments(parser: ArgumentParser) -> None:
    add_data_arguments(parser)


def run(options: Namespace) -> Result:
    table = read_data(options)
    with progress_bar(_("Inspecting")) as report:
        found = api.inspect(table, report)
    facts = {
        "rows": table.rows,
        "columns": [_facts(column) for column in found.columns],
        "read": table.options,
        "has_header": table.has_header,
        "sheets": table.sheets,
    }
    header = [_("Column"), _("Kind"), _("Missing"), _("Distinct"), _("Mean")]
    size = _("{name}. Rows: {rows:,}. Columns: {columns:,}.")
    lines = [
        size.format(name=table.name, rows=table.rows, columns=len(found.columns)),
        "",
        *aligned([header, *map(_cells, found.columns)], text_columns=2),
    ]
    return Result(facts, lines, found.notices)


def _facts(column: Column) -> dict[str, Any]:
    facts = {"name": column.name, "kind": column.kind, "missing": column.missing, "distinct": column.distinct}
    return facts if column.mean is None else facts | {"mean": column.mean}


def _cells(column: Column) -> list[str]:
    mean = "" if column.mean is None else number_text(column.mean)
    return [column.name, _(KIND_TITLES[column.kind]), grouped(column.missing), grouped(column.distinct), mean]
