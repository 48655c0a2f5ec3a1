"""The encoders of free text: a bag of weighted terms for a Dense block, or a sequence of words for an Embedding.

Both keep only what several different texts have, so a model holds no sentence and no rare word.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from engine.arrays import Array, Rows, evenly
from engine.data.table import Table
from engine.encoders.base import Encoder, NamedFeature, Problems, TrainingColumn
from engine.encoders.corpus import Corpus, Terms, fill_bags
from engine.encoders.features import Feature, Rule
from engine.encoders.flags import Problem
from engine.encoders.text_runtime import LONGEST_TEXT, RARE_WORD, Vocabulary, split_words
from engine.language import _, ngettext
from engine.progress import ProgressCallback
from engine.readers.cells.cell_format import CellFormat, Kind
from engine.readers.cells.runtime import cell_text

FEWEST_TEXTS = 3
"""A term is kept if so many different texts have it, and one more for every `TEXTS_FOR_ONE_MORE`."""
TEXTS_FOR_ONE_MORE = 10_000
MOST_CHARACTERS = 4_000_000
"""A vocabulary is chosen from a sample of the texts that is about this long."""
MOST_ROOM, LEAST_ROOM = 1024, 64
MOST_PAIRS_HELD = 32_000_000
"""Rows times room. Each pair takes 8 bytes, and training holds it twice."""
MOST_STEPS = 128
GAIN = 0.35
"""The length of a bag. At 1, thousands of terms would learn the rows by heart before the other weights had moved."""


class TextEncoder(Encoder, frozen=True):
    """What the forms of a text share. An empty cell is a text without words."""

    kind = Kind.TEXT

    words: tuple[str, ...]

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.words)

    def encode_words(self, words: Sequence[str]) -> list[float]:
        raise NotImplementedError

    def encode_corpus(self, corpus: Corpus, report: ProgressCallback) -> Array:
        raise NotImplementedError

    def is_valid(self) -> bool:
        return self.words[:1] == (RARE_WORD,) and len(self.vocabulary.words) == len(self.words)

    def read_column(
        self, table: Table, name: str, rows: Rows | None, cell_format: CellFormat, report: ProgressCallback
    ) -> tuple[Array, Problems]:
        corpus = Corpus.of(table.column(name, rows))
        return self.encode_corpus(corpus, report), {Problem.FOREIGN: corpus.are_foreign(self.vocabulary)}

    def read_cell(self, cell: object, cell_format: CellFormat) -> tuple[Sequence[float], Sequence[Problem]]:
        words = split_words(cell_text(cell))
        return self.encode_words(words), [Problem.FOREIGN] if self.vocabulary.is_foreign(words) else []

    def problems(self) -> dict[str, Problem]:
        return {"unknown": Problem.FOREIGN}

    def transform(self, values: Array) -> Array:
        return values


class WordBagEncoder(TextEncoder, frozen=True, tag="word_bag"):
    """Its values are `room` pairs of a term's index and its TF-IDF weight. `weights` has each term's IDF."""

    pairs: tuple[str, ...]
    pieces: tuple[str, ...]
    weights: tuple[float, ...]
    room: int
    gain: float

    @classmethod
    def fit(cls, training: TrainingColumn) -> Self:
        corpus, most = _different_texts([training]), training.encoding.max_features
        words = corpus.common_words(_fewest(corpus), most // 3)
        pairs = corpus.common_pairs(words, _fewest(corpus), most // 4)
        pieces = corpus.common_pieces(_fewest(corpus), most - len(words) - len(pairs))
        frequencies, lengths = np.zeros(len(words) + len(pairs) + len(pieces)), [np.zeros(1, np.intp)]
        for found in corpus.counts(Terms(Vocabulary(words, pairs, pieces))):
            frequencies += np.bincount(found.terms.items, minlength=len(frequencies))
            lengths.append(np.diff(found.terms.starts))
        weights = np.round(1 + np.log((1 + len(corpus)) / (1 + frequencies)), 2)
        usual = np.clip(1.25 * np.quantile(np.concatenate(lengths), 0.98), LEAST_ROOM, MOST_ROOM)
        room = int(min(usual, max(MOST_PAIRS_HELD // len(training.rows), LEAST_ROOM), len(weights)))
        return cls(training.column.name, words, pairs, pieces, tuple(weights.tolist()), room, GAIN)

    def is_valid(self) -> bool:
        known, halves = self.vocabulary, [pair.split(" ") for pair in self.pairs]
        return (
            super().is_valid()
            and all(len(own) == 2 and own[0] in known.words and own[1] in known.words for own in halves)
            and (len(known.pairs), len(known.pieces)) == (len(self.pairs), len(self.pieces))
            and len(self.weights) == known.first_piece + len(self.pieces)
            and 0 < min(*self.weights, self.gain) <= max(*self.weights, self.gain) < 1e6
            and 0 < self.room <= MOST_ROOM
        )

    def summary(self) -> str:
        counts = (
            (ngettext("{count:,} word", "{count:,} words", count := len(self.words) - 1), count),
            (ngettext("{count:,} word pair", "{count:,} word pairs", count := len(self.pairs)), count),
            (ngettext("{count:,} piece of a word", "{count:,} pieces of words", count := len(self.pieces)), count),
        )
        return ", ".join(message.format(count=count) for message, count in counts)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.words, self.pairs, self.pieces)

    @cached_property
    def _terms(self) -> Terms:
        return Terms(self.vocabulary)

    @property
    def value_count(self) -> int:
        return 2 * self.room

    def encode_words(self, words: Sequence[str]) -> list[float]:
        return self.vocabulary.bag(words, self.weights, self.room, self.gain)

    def encode_corpus(self, corpus: Corpus, report: ProgressCallback) -> Array:
        bags, weights = np.zeros((len(corpus), self.value_count), np.float32), np.array(self.weights)
        for found in corpus.counts(self._terms):
            report(found.texts.start / len(corpus))
            fill_bags(bags, found, weights, self.vocabulary.first_piece, self.gain)
        return bags

    def features(self, first: int) -> Iterator[NamedFeature]:
        """A hyphen shows where a word goes on beyond a piece."""
        pieces = (f"-{piece}-".replace("- ", "").replace(" -", "") for piece in self.pieces)
        for index, term in enumerate((*self.words, *self.pairs, *pieces)):
            yield f"{self.name}: {term}", Feature(first, Rule.BAG, index, self.room)


class WordSequenceEncoder(TextEncoder, frozen=True, tag="word_sequence"):
    """Its values are the indices of a text's first `steps` words, counted from 1 and padded with zeros."""

    steps: int

    @classmethod
    def fit_together(cls, columns: Sequence[TrainingColumn]) -> tuple[Self, ...]:
        """The columns of one Input follow each other in one sequence, so they share a vocabulary and its size."""
        corpus = _different_texts(columns)
        words = corpus.common_words(_fewest(corpus), columns[0].encoding.max_features)
        usual = [np.quantile(np.append(_different_texts([own]).lengths, 1), 0.95) for own in columns]
        steps = np.clip(np.ceil(usual), 4, MOST_STEPS)
        if shape := columns[0].shape:
            spare = max(math.prod(shape) - len(steps), 0)
            steps = 1 + np.diff(np.rint(steps.cumsum() / steps.sum() * spare), prepend=0)
        return tuple(cls(own.column.name, words, int(count)) for own, count in zip(columns, steps, strict=True))

    def is_valid(self) -> bool:
        return super().is_valid() and self.steps > 0

    def summary(self) -> str:
        message = ngettext(
            "its first {steps:,} word in order, from a vocabulary of {words:,}",
            "its first {steps:,} words in order, from a vocabulary of {words:,}",
            self.steps,
        )
        return message.format(steps=self.steps, words=len(self.words) - 1)

    @property
    def value_count(self) -> int:
        return self.steps

    @property
    def token_count(self) -> int:
        return len(self.words) + 1

    def encode_words(self, words: Sequence[str]) -> list[float]:
        return self.vocabulary.sequence(words, self.steps)

    def encode_corpus(self, corpus: Corpus, report: ProgressCallback) -> Array:
        return corpus.sequences(self.vocabulary, self.steps)

    def features(self, first: int) -> Iterator[NamedFeature]:
        for step in range(self.steps):
            name = _("{name}: word {number}").format(name=self.name, number=step + 1)
            yield name, Feature(first + step, Rule.VALUE)


def _fewest(corpus: Corpus) -> int:
    return FEWEST_TEXTS + len(corpus) // TEXTS_FOR_ONE_MORE


def _different_texts(columns: Sequence[TrainingColumn]) -> Corpus:
    """A text that was sent many times counts once, whatever its letter case, spacing, punctuation and numbers."""
    cells = pl.concat([own.dataset.table.column(own.column.name, own.rows) for own in columns])
    cells = cells.drop_nulls().str.slice(0, LONGEST_TEXT)
    share = min(MOST_CHARACTERS / max(cells.str.len_chars().cast(pl.Int64).sum(), 1), 1)
    cells = cells[evenly(np.arange(len(cells)), math.ceil(share * len(cells)))]
    return Corpus.of(cells.filter(cells.str.to_lowercase().str.replace_all(r"[\s\d\p{P}]+", "").is_first_distinct()))
