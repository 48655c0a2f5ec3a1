"""What each word of a text does to the answer, found by leaving it out (occlusion), so for any network."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import Array, spans_of
from engine.data.table import table_from_columns
from engine.encoders.text_runtime import LONGEST_TEXT, WORD, word_key
from engine.encoders.tokenizer import TokenEncoder
from engine.encoders.transform import decode_numbers
from engine.model import LEAST_PROBABILITY, Model
from engine.progress import ProgressCallback, ignore
from engine.readers.cells.cell_format import CellFormat, Kind

MOST_LEFT_OUT = 200
"""Of one text's different words, so many first ones are tried."""
SLOTS_AT_ONCE = 30_000_000
LEAST_SHARE = 0.3
"""Of the strongest word's effect. Weaker ones are mostly chance."""
_EXCERPT_WORDS = 3
_MOST_WORDS_FOR_AN_EXCERPT = 80
"""The work on a text grows as the square of its length."""


class Word(NamedTuple):
    """It stands at `text[start:end]`."""

    start: int
    end: int
    key: str


def excerpts(
    model: Model,
    slots: Array,
    column: str,
    texts: Sequence[str],
    outputs: Array,
    signs: Array,
    report: ProgressCallback,
) -> list[str]:
    """Each text cut to the words that move its output furthest the way of its sign, or whole if there are none."""
    if model.split:
        return list(texts)  # A pretrained network would read each text once more for each of its words.
    found, step = list[str](), max(SLOTS_AT_ONCE // (4 * slots.shape[1] * _MOST_WORDS_FOR_AN_EXCERPT), 1)
    for start in range(0, len(texts), step):
        report(start / len(texts))
        span = slice(start, start + step)
        words = [own if len(own) <= _MOST_WORDS_FOR_AN_EXCERPT else [] for own in map(words_of, texts[span])]
        effects = occlusion_effects(model, slots[span], column, texts[span], words)
        for text, own, effect, output, sign in zip(
            texts[span], words, effects, outputs[span], signs[span], strict=True
        ):
            found.append(_excerpt(text, own, {key: sign * each[output] for key, each in effect.items()}))
    return found


def _excerpt(text: str, words: Sequence[Word], pushes: dict[str, float]) -> str:
    least = LEAST_SHARE * max([0, *pushes.values()])
    keys = [key for key in sorted(pushes, key=lambda key: -pushes[key])[:_EXCERPT_WORDS] if pushes[key] > least]
    pieces, reached = [], 0
    for start, end, _key in sorted(next(word for word in words if word.key == key) for key in keys):
        pieces += ["…" if text[reached:start].strip() else text[reached:start], text[start:end]]
        reached = end
    return "".join(pieces) + "…" * bool(text[reached:].strip()) if pieces else text


def words_of(text: str) -> list[Word]:
    return [Word(*found.span(), word_key(found[0])) for found in WORD.finditer(text, 0, LONGEST_TEXT)]


def occlusion_effects(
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
