"""The words that matter: in one text, and across a table's texts for each answer."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Array, Rows
from engine.data.table import Table, list_some
from engine.encoders.schema import Schema
from engine.encoders.text import FEWEST_TEXTS
from engine.encoders.text_runtime import LONGEST_TEXT, WORD
from engine.encoders.transform import encode_inputs, input_names
from engine.errors import UserError
from engine.language import _
from engine.model import Model
from engine.prediction.occlusion import LEAST_SHARE, MOST_LEFT_OUT, SLOTS_AT_ONCE, occlusion_effects, words_of
from engine.progress import ProgressCallback, ignore, part

LISTED = 12
_MOST_ROWS = 2000
_MOST_WORDS_READ = 500_000
_MOST_MULTIPLICATIONS = 2e11
_PRIOR_ROWS = 4
"""A word's mean effect is shrunk as if so many more rows had shown none, or the rarest words would lead each list."""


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
    words = words_of(text)
    [effects] = occlusion_effects(model, slots[np.newaxis], column, [text], [words])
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
            least = LEAST_SHARE * (sign * means[:, output]).max(initial=0)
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
    step = max(SLOTS_AT_ONCE // (schema.slot_count * int(tried[affordable].max(initial=1))), 1)
    for start in range(0, len(affordable), step):
        report(start / len(affordable))
        places = affordable[start : start + step]
        slots, own = encode_inputs(schema, table, rows[places]).values, [texts[place] for place in places]
        for of_row in occlusion_effects(model, slots, column, own, list(map(words_of, own)), bag_only):
            for key, effect in of_row.items():
                effects[key].append(effect)
    means = {key: sum(own) / (len(own) + _PRIOR_ROWS) for key, own in effects.items() if len(own) >= FEWEST_TEXTS}
    return list(means), np.reshape(list(means.values()), (len(means), len(schema.classes or schema.targets)))


def _work_per_row(model: Model) -> float:
    """A layer that looks its weights up does next to none of the work that it is counted for."""
    return model.network.work_per_row * model.schema.slot_count / sum(map(math.prod, model.schema.input_shapes))
