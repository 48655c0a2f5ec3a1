"""What each word of a text does to the answer, found by leaving it out (occlusion), so for any network."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Array, Rows, spans_of
from engine.data.table import Table, list_some, table_from_columns
from engine.encoders.schema import Schema
from engine.encoders.text import FEWEST_TEXTS
from engine.encoders.text_runtime import LONGEST_TEXT, WORD, word_key
from engine.encoders.tokenizer import TokenEncoder
from engine.encoders.transform import decode_numbers, encode_inputs, input_names
from engine.errors import UserError
from engine.language import _
from engine.model import LEAST_PROBABILITY, Model
from engine.progress import ProgressCallback, ignore, part
from engine.readers.cells.cell_format import CellFormat, Kind

LISTED = 12
MOST_LEFT_OUT = 200
"""Of one text's different words, so many first ones are tried."""
_MOST_ROWS, _SLOTS_AT_ONCE = 2000, 30_000_000
_MOST_WORDS_READ = 500_000
_MOST_MULTIPLICATIONS = 2e11
_LEAST_SHARE = 0.3
"""Of the strongest word's effect. Weaker ones are mostly chance."""
_PRIOR_ROWS = 4
"""A word's mean effect is shrunk as if so many more rows had shown none, or the rarest words would lead each list."""


class Word(NamedTuple):
    """It stands at `text[start:end]`."""

    start: int
    end: int
    key: str


class WordEffect(NamedTuple):
    """`effect` is how far the word raises a class's log-odds, or a target in its own units."""

    start: int
    end: int
    effect: float


@dataclass(frozen=True)
class TellingWords:
    """The words of a column that push toward one answer, strongest first, each with its mean effect."""

    column: str
    answer: str
    words: dict[str, float]


def texts_of_row(schema: Schema, table: Table, row: int) -> dict[str, str]:
    """By the model's names for the columns."""
    names = dict(zip(schema.input_names, input_names(schema, table), strict=True))
    return {column: table.cells[names[column]][row] or "" for column in schema.text_names}


def word_effects(model: Model, slots: Array, column: str, text: str, output: int) -> list[WordEffect]:
    """For an encoded row with this `text` in its `column`. `output` is the index of a class or of a target."""
    words = _words(text)
    [effects] = _effects(model, slots[np.newaxis], column, [text], [words])
    return [WordEffect(start, end, float(effects[key][output])) for start, end, key in words if key in effects]


def row_word_effects(model: Model, table: Table, answer: str | None) -> dict[str, list[tuple[str, float]]]:
    """For the table's first row: each text's words as they are written, and their effects on this class or target."""
    schema = _require_text(model)
    names, slots = schema.classes or schema.target_names, encode_inputs(schema, table).values
    if answer is None:
        output = int(model.labels(model.answers(slots))[0]) if schema.classes else 0
    elif str(answer) in names:
        output = names.index(str(answer))
    else:
        raise UserError(
            _("The model has no answer {name}. It has {names}.").format(name=answer, names=list_some(names))
        )
    return {
        name: [(text[start:end], effect) for start, end, effect in word_effects(model, slots[0], name, text, output)]
        for name, text in texts_of_row(schema, table, 0).items()
    }


def telling_words(
    model: Model, table: Table, rows: Rows | None = None, count: int = LISTED, report: ProgressCallback = ignore
) -> list[TellingWords]:
    """For each text column and answer, from a sample of these rows or of all."""
    schema, found = _require_text(model), []
    if count < 1:
        raise UserError(_("The number of words must be 1 or more, not {count}.").format(count=count))
    rows = np.random.default_rng(0).permutation(np.arange(table.rows) if rows is None else rows)[:_MOST_ROWS]
    columns = schema.text_names
    for number, column in enumerate(columns):
        stage = part(report, number / len(columns), (number + 1) / len(columns))
        words, means = _mean_effects(model, table, rows, column, stage)
        for answer, output, sign in _answers(schema):
            strongest = np.argsort(-sign * means[:, output])[:count]
            least = _LEAST_SHARE * (sign * means[:, output]).max(initial=0)
            own = {words[at]: float(means[at, output]) for at in strongest if sign * means[at, output] > least}
            found.append(TellingWords(column, answer, own))
    return found


def words_table(found: Sequence[TellingWords]) -> list[list[str]]:
    table = [[_("Column"), _("Answer"), _("Words, strongest first")]]
    table += [[one.column, one.answer, "  ·  ".join(one.words)] for one in found]
    return table if len({one.column for one in found}) > 1 else [cells[1:] for cells in table]


def _require_text(model: Model) -> Schema:
    if not (model.schema.text_names and model.schema.targets):
        raise UserError(_("Words can be listed only for a model that predicts a target from free text."))
    return model.schema


def _answers(schema: Schema) -> list[tuple[str, int, int]]:
    """Each one's name, its output, and the way in which that moves toward it."""
    if schema.classes:
        return [(name, output, 1) for output, name in enumerate(schema.classes)]
    ways = (_("higher {name}"), 1), (_("lower {name}"), -1)
    targets = enumerate(schema.target_names)
    return [(way.format(name=name), output, sign) for output, name in targets for way, sign in ways]


def _mean_effects(
    model: Model, table: Table, rows: Rows, column: str, report: ProgressCallback
) -> tuple[list[str], Array]:
    """The words that several of the rows have, and their effects [words, outputs]."""
    schema = model.schema
    texts = table.column(input_names(schema, table)[schema.input_names.index(column)], rows).fill_null("").to_list()
    lengths = np.array([len(WORD.findall(text, 0, LONGEST_TEXT)) for text in texts])
    tried = np.minimum(lengths, MOST_LEFT_OUT) + 1
    # A pretrained network would be too slow for so many texts, so the word leaves only the bag beside it.
    bag_only = bool(model.split) and column in model.head.schema.text_names
    work = _work_per_row(model.head if bag_only else model)
    shares = np.maximum(tried * lengths / _MOST_WORDS_READ, tried * (work / _MOST_MULTIPLICATIONS))
    # The longest texts cost the most for each word, so they are the ones to do without.
    affordable = np.argsort(shares)[: np.searchsorted(np.sort(shares).cumsum(), 1) + 1]
    effects = defaultdict(list)
    step = max(_SLOTS_AT_ONCE // (schema.slot_count * int(tried[affordable].max(initial=1))), 1)
    for start in range(0, len(affordable), step):
        report(start / len(affordable))
        places = affordable[start : start + step]
        slots, own = encode_inputs(schema, table, rows[places]).values, [texts[place] for place in places]
        for of_row in _effects(model, slots, column, own, list(map(_words, own)), bag_only):
            for key, effect in of_row.items():
                effects[key].append(effect)
    means = {key: sum(own) / (len(own) + _PRIOR_ROWS) for key, own in effects.items() if len(own) >= FEWEST_TEXTS}
    return list(means), np.reshape(list(means.values()), (len(means), len(schema.classes or schema.targets)))


def _work_per_row(model: Model) -> float:
    """A layer that looks its weights up does next to none of the work that it is counted for."""
    return model.network.work_per_row * model.schema.slot_count / sum(map(math.prod, model.schema.input_shapes))


def _words(text: str) -> list[Word]:
    return [Word(*found.span(), word_key(found[0])) for found in WORD.finditer(text, 0, LONGEST_TEXT)]


def _effects(
    model: Model, slots: Array, column: str, texts: Sequence[str], words: Sequence[list[Word]], bag_only: bool = False
) -> list[dict[str, Array]]:
    """For each row and each word in it: the outputs with that word, less those without it."""
    keys = [list(dict.fromkeys(word.key for word in own))[:MOST_LEFT_OUT] for own in words]
    versions = []
    for text, own, tried in zip(texts, words, keys, strict=True):
        versions += [text, *(_without(text, [word for word in own if word.key == key]) for key in tried)]
    table, counts = table_from_columns({"text": versions}), [1 + len(tried) for tried in keys]
    changed, encoders = np.repeat(slots, counts, axis=0), model.schema.inputs
    for encoder, span in zip(encoders, spans_of(encoder.width for encoder in encoders), strict=True):
        if (
            encoder.name == column
            and encoder.kind is Kind.TEXT
            and not (bag_only and isinstance(encoder, TokenEncoder))
        ):
            changed[:, span] = encoder.transform(encoder.read_column(table, "text", None, CellFormat(), ignore)[0])
    outputs = _levels(model, changed)
    return [
        dict(zip(tried, outputs[span][0] - outputs[span][1:], strict=True))
        for tried, span in zip(keys, spans_of(counts), strict=True)
    ]


def _without(text: str, words: Sequence[Word]) -> str:
    edges = [0, *(edge for word in words for edge in word[:2]), LONGEST_TEXT]
    return " ".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def _levels(model: Model, slots: Array) -> Array:
    """Log-odds rather than probabilities, which hardly move once the answer is sure."""
    answers = model.answers(slots)
    if not model.schema.classes:
        return decode_numbers(model.schema, answers)
    shares = answers.astype(np.float64).clip(LEAST_PROBABILITY)
    return np.log(shares / (shares.sum(axis=1, keepdims=True) - shares))
