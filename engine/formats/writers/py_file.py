"""The .py export: a readable script that needs only NumPy."""

from pathlib import Path
from typing import Any

import numpy as np

from engine.compute.activations import LEAK
from engine.data.cells import dates, numbers, spelling
from engine.data.flags import usual_range
from engine.data.schema import OTHER, CategoryInput, ColumnInput, Schema
from engine.formats.templating import fill_template
from engine.formats.writers.borrowing import source_of
from engine.formats.writers.columns import gap_codes, is_date, problem_sentences
from engine.formats.writers.numpy_code import NumpyWriter
from engine.formats.writers.stages import describe_answers, describe_encoding, describe_media, describe_network
from engine.formats.writers.terms import Term
from engine.model import Model


def write(model: Model, path: Path) -> None:
    writer, schema = NumpyWriter(), model.schema
    if schema.media:
        encoded = describe_media(writer, schema, Term(writer, schema.media.shape, "levels"))
    else:
        width = (len(schema.inputs),)
        values, gaps = Term(writer, width, "values", "float64"), Term(writer, width, "np.isnan(values)", "bool")
        encoded = describe_encoding(writer, schema, values, gaps)
    encoding = writer.lines(f"return {encoded.form}")
    features = Term(writer, schema.input_shape, "features")
    network = writer.lines(f"return {describe_network(writer, model, features).form}")
    answers = describe_answers(writer, model, features, Term(writer, schema.output_shape, "outputs"))
    labels = {name: (writer.let(index, "choice").form, list(texts)) for name, (index, texts) in answers.labels.items()}
    found = answers.numbers and writer.let(answers.numbers, "numbers").form
    error = answers.error and writer.let(answers.error, "error").form
    has_dates = any(map(is_date, schema.column_inputs))
    borrowed = [
        source_of(spelling, "label_key", "cell_text", "NUMBER_GAP_WORDS"),
        source_of(numbers, "_written_with"),
        *([source_of(dates, "_day", "_CLOCK", "date_text")] if has_dates else []),
    ]
    text = fill_template(
        "script.py.jinja",
        schema=schema,
        columns=[_column(column) for column in schema.column_inputs],
        has_dates=has_dates,
        layouts=_headerless_layouts(schema),
        encoding=encoding,
        network=network,
        decoding=writer.lines(),
        labels=labels,
        numbers=found,
        names=list(answers.names),
        error=error,
        added=answers.columns(schema),
        borrowed="\n\n\n".join(borrowed),
        functions=writer.functions,
        constants=writer.constants,
        other=OTHER,
        leak=LEAK,
    )
    path.write_text(text, "utf-8", newline="\n")


def _headerless_layouts(schema: Schema) -> list[list[str]]:
    """The columns that a file may have, with and without the targets, if the training file had no header."""
    names = list(schema.file_columns)
    if names != [str(place + 1) for place in range(len(names))]:
        return []
    return [names, [name for name in names if name not in schema.target_names]]


def _column(column: ColumnInput) -> dict[str, Any]:
    facts: dict[str, Any] = {"name": column.name}
    saved = column.spelling
    if isinstance(column, CategoryInput):
        facts |= {"kind": "category", "categories": list(column.categories)}
    else:
        if is_date(column):
            facts |= {"kind": "date", "order": saved.order}
        else:
            facts |= {"kind": "number", "decimal": saved.decimal, "mixed": saved.mixed, "unit": saved.unit}
        facts |= {"usual": np.nan_to_num(usual_range(column)).tolist(), "gap_codes": gap_codes(column)}
    return facts | {"gap_words": list(saved.missing), "notices": problem_sentences(column)}
