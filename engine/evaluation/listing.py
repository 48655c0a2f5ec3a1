"""Rows of a result as text: the answer beside the truth and the row's own cells."""

import numpy as np

from engine.arrays import Array
from engine.data.choices import Task
from engine.data.table import Table
from engine.encoders.schema import Schema
from engine.encoders.transform import decode_inputs
from engine.evaluation.autoencoder import Reconstructions
from engine.evaluation.split_predictions import SplitPredictions
from engine.evaluation.verdict import share_text
from engine.formatting import column_texts, number_text
from engine.language import _

_MOST_COLUMNS = 100


def answer_table(predicted: SplitPredictions) -> list[list[str]]:
    """A header, then for each row the truth and the answer, or an autoencoder's error."""
    schema = predicted.model.schema
    if predicted.task is Task.AUTOENCODER:
        return [[_("Error")], *([text] for text in column_texts(np.sqrt(predicted.squared_errors()).tolist()))]
    if predicted.task is Task.CLASSIFICATION:
        names = (*schema.classes, _("(unseen class)"))
        rows = zip(predicted.truth, predicted.labels, predicted.answers, strict=True)
        return [
            [_("True class"), _("Answer"), _("Probability")],
            *([names[truth], names[label], share_text(float(chances[label]))] for truth, label, chances in rows),
        ]
    titles = (_("True {name}"), _("Predicted {name}"), _("Miss in {name}"))
    numbers = np.stack([predicted.truth, predicted.answers, predicted.truth - predicted.answers], axis=2)
    header = [title.format(name=name) for name in schema.target_names for title in titles]
    columns = [column_texts(own.tolist()) for own in numbers.reshape(len(numbers), len(header)).T]
    return [header, *map(list, zip(*columns, strict=True))]


def row_table(predicted: SplitPredictions, table: Table, names: list[str] | None = None) -> list[list[str]]:
    """`answer_table` with each row's line in the file and its cells: those of `names`, or all but the targets."""
    names = names or [name for name in table.names if name not in predicted.model.schema.target_names][:_MOST_COLUMNS]
    cells = [names, *table.cells.select(names)[predicted.rows].fill_null("").rows()]
    lines = [_("Line"), *map(str, table.lines[predicted.rows])]
    return [[line, *answer, *own] for line, answer, own in zip(lines, answer_table(predicted), cells, strict=True)]


def reconstruction_table(predicted: SplitPredictions, made: Reconstructions, table: Table) -> list[list[str]]:
    """For each row of an autoencoder: its cells, the same with noise if there is any, and its reconstruction."""
    schema = predicted.model.schema
    names = schema.input_names[:_MOST_COLUMNS]
    versions = {_("Input"): table.cells.select(names)[predicted.rows].fill_null("").rows()}
    if made.noisy is not None:
        versions[_("With noise")] = _decoded(schema, made.noisy)
    versions[_("Reconstruction")] = _decoded(schema, made.rebuilt)
    listed = [[_("Line"), "", _("Error"), *names]]
    for place, [error] in enumerate(answer_table(predicted)[1:]):
        own = [["", title, "", *rows[place][: len(names)]] for title, rows in versions.items()]
        own[0][0], own[-1][2] = str(table.lines[predicted.rows[place]]), error
        listed += own
    return listed


def _decoded(schema: Schema, features: Array) -> list[tuple[str, ...]]:
    columns = [
        [text or "" for text in cells] if isinstance(cells, list) else map(number_text, cells)
        for cells in decode_inputs(schema, features.reshape(len(features), -1))
    ]
    return list(zip(*columns, strict=True))
