"""Many texts at once, as arrays: the rules of `text_runtime.py` for a whole column, and the choice of a vocabulary."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.arrays import Array
from engine.encoders.text_runtime import LONGEST_TEXT, PIECE_LENGTHS, RARE_WORD, WORD, Vocabulary, word_key

Indices = NDArray[np.int64]

_WORDS_AT_ONCE = 20_000
"""Each brings some twenty terms, and so many still fit in the processor's cache."""


class Numbering(defaultdict[str, int]):
    """Gives each new key the next number."""

    def __init__(self) -> None:
        super().__init__(itertools.count().__next__)

    def of(self, keys: Iterable[str]) -> Indices:
        return np.fromiter(map(self.__getitem__, keys), np.int64)


class Ragged(NamedTuple):
    """Lists of indices, end to end. List i is `items[starts[i] : starts[i + 1]]`."""

    items: Indices
    starts: Indices

    @classmethod
    def of(cls, lists: Iterable[Iterable[int]]) -> Self:
        items, starts = list[int](), [0]
        for own in lists:
            items += own
            starts.append(len(items))
        return cls(np.array(items, np.int64), np.array(starts, np.int64))

    @classmethod
    def by_owner(cls, items: Indices, owners: Indices, count: int) -> Self:
        return cls(items[owners.argsort(kind="stable")], np.append(0, np.bincount(owners, minlength=count).cumsum()))

    def gather(self, chosen: Indices) -> tuple[Indices, Indices]:
        """The chosen lists end to end, and their lengths."""
        lengths = self.starts[chosen + 1] - self.starts[chosen]
        places = np.repeat(self.starts[chosen] - (lengths.cumsum() - lengths), lengths)
        places += np.arange(len(places))
        return self.items[places], lengths


class Counts(NamedTuple):
    """How often each term is in each of the `texts`. `rows` count from their first, and are sorted, then `terms`."""

    texts: slice
    rows: Indices
    terms: Indices
    counts: Indices


class Terms:
    """A vocabulary in the form in which a whole corpus is looked up."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary, size = vocabulary, len(vocabulary.words)
        halves = np.array([vocabulary.words[word] for pair in vocabulary.pairs for word in pair.split(" ")], np.int64)
        codes = np.append(halves[::2] * size + halves[1::2], size**2)
        self._pairs, self._codes = size + codes.argsort(), np.sort(codes)
        self._pieces = pl.DataFrame({"piece": list(vocabulary.pieces)}, {"piece": pl.String}).with_row_index("place")

    def of_pairs(self, codes: Indices) -> Indices:
        """-1 for a pair that it lacks."""
        places = np.searchsorted(self._codes, codes)
        return np.where(self._codes[places] == codes, self._pairs[places], -1)

    def of_words(self, words: Sequence[str]) -> Ragged:
        """As `Vocabulary.terms_of_word` gives them."""
        found = _pieces_of(words).join(self._pieces, "piece")
        pieces = self.vocabulary.first_piece + found["place"].to_numpy().astype(np.int64)
        terms = np.concatenate([_indices_of(words, self.vocabulary), pieces])
        return Ragged.by_owner(terms, np.concatenate([np.arange(len(words)), found["word"].to_numpy()]), len(words))


@dataclass(frozen=True)
class Corpus:
    """`texts` list their words by their places in `words`."""

    words: list[str]
    texts: Ragged

    @classmethod
    def of(cls, texts: Iterable[str | None]) -> Self:
        spellings, keys = Numbering(), Numbering()
        found = Ragged.of(map(spellings.__getitem__, WORD.findall(text or "", 0, LONGEST_TEXT)) for text in texts)
        places = keys.of(map(word_key, spellings))
        return cls(list(keys), Ragged(places[found.items], found.starts))

    def __len__(self) -> int:
        return len(self.texts.starts) - 1

    @property
    def lengths(self) -> Indices:
        return np.diff(self.texts.starts)

    @property
    def owners(self) -> Indices:
        """The text of each word in turn."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def indices(self, vocabulary: Vocabulary) -> Indices:
        """Each word in turn, by its index in the vocabulary."""
        return _indices_of(self.words, vocabulary)[self.texts.items]

    def counts(self, terms: Terms) -> Iterator[Counts]:
        """A few texts at a time."""
        codes = _pair_codes(self.indices(terms.vocabulary), self.owners, len(terms.vocabulary.words))
        return self._counts(terms.of_words(self.words), terms.of_pairs(codes))

    def sequences(self, vocabulary: Vocabulary, steps: int) -> NDArray[np.float32]:
        values, owners = np.zeros((len(self), steps), np.float32), self.owners
        places = np.arange(len(owners)) - self.texts.starts[owners]
        values[owners[places < steps], places[places < steps]] = self.indices(vocabulary)[places < steps] + 1
        return values

    def are_foreign(self, vocabulary: Vocabulary) -> NDArray[np.bool_]:
        lettered = np.array([word[:1].isalpha() for word in self.words], bool)[self.texts.items]
        owners, known = self.owners[lettered], self.indices(vocabulary)[lettered] > 0
        return (np.bincount(owners, minlength=len(self)) > 0) & (np.bincount(owners[known], minlength=len(self)) == 0)

    def common_words(self, fewest: int, most: int) -> tuple[str, ...]:
        """RARE_WORD, and the words that at least `fewest` texts have."""
        frequencies = _frequencies(self.owners, self.texts.items)
        return (RARE_WORD, *_commonest(self.words, frequencies[1], fewest, most - 1))

    def common_pairs(self, words: Sequence[str], fewest: int, most: int) -> tuple[str, ...]:
        owners = self.owners
        codes = _pair_codes(self.indices(Vocabulary(words)), owners, len(words))
        codes, frequencies = _frequencies(owners[codes > 0], codes[codes > 0])
        halves = np.column_stack(np.divmod(codes[frequencies >= fewest], len(words))).tolist()
        pairs = [f"{words[one]} {words[other]}" for one, other in halves]
        return _commonest(pairs, frequencies[frequencies >= fewest], fewest, most)

    def common_pieces(self, fewest: int, most: int) -> tuple[str, ...]:
        cut = _pieces_of(self.words)
        pieces = cut.select("piece").unique().with_row_index("place")
        cut = cut.join(pieces, "piece")
        of_words = Ragged.by_owner(cut["place"].to_numpy().astype(np.int64), cut["word"].to_numpy(), len(self.words))
        frequencies = np.zeros(len(pieces), np.int64)
        for found in self._counts(of_words, np.full(len(self.texts.items), -1)):
            frequencies += np.bincount(found.terms, minlength=len(pieces))
        often = frequencies >= fewest
        return _commonest(pieces["piece"].filter(often).to_list(), frequencies[often], fewest, most)

    def _counts(self, of_words: Ragged, pairs: Indices) -> Iterator[Counts]:
        """`pairs` has for each word in turn the term that it makes with the next, or -1."""
        starts, owners = self.texts.starts, self.owners
        bits = int(max(of_words.items.max(initial=0), pairs.max(initial=0))).bit_length()
        cuts = np.searchsorted(starts, np.arange(_WORDS_AT_ONCE, starts[-1], _WORDS_AT_ONCE))
        for first, end in itertools.pairwise(sorted({0, *cuts.tolist(), len(self)})):
            own = slice(starts[first], starts[end])
            rows, paired = (owners[own] - first) << bits, pairs[own] >= 0
            terms, lengths = of_words.gather(self.texts.items[own])
            codes = np.concatenate([np.repeat(rows, lengths) | terms, (rows | pairs[own])[paired]])
            # Narrow numbers sort twice as fast.
            codes, counts = _tally(codes.astype(np.int32) if (end - first) << bits < 2**31 else codes)
            yield Counts(slice(first, end), codes >> bits, codes & ((1 << bits) - 1), counts)


def fill_bags(bags: NDArray[np.float32], found: Counts, weights: Array, first_piece: int, gain: float) -> None:
    """Write `Vocabulary.bag` of each text into its row of `bags`, which holds zeros."""
    own, room = bags[found.texts], bags.shape[1] // 2
    rows, terms, sizes = found.rows, found.terms, np.sqrt(found.counts) * weights[found.terms]
    lengths = np.bincount(rows, minlength=len(own))
    if lengths.max(initial=0) > room:
        kept, starts = np.ones(len(rows), bool), lengths.cumsum() - lengths
        for start, length in zip(starts[lengths > room], lengths[lengths > room], strict=True):
            kept[start + np.argsort(-sizes[start : start + length], kind="stable")[room:]] = False
        rows, terms, sizes, lengths = rows[kept], terms[kept], sizes[kept], np.minimum(lengths, room)
    parts = 2 * rows + (terms >= first_piece)
    places = 2 * (np.arange(len(rows)) + (np.arange(len(own)) * room - lengths.cumsum() + lengths)[rows])
    own.reshape(-1)[places] = terms
    own.reshape(-1)[places + 1] = sizes * gain / np.sqrt(np.bincount(parts, sizes * sizes))[parts]


def _indices_of(words: Sequence[str], vocabulary: Vocabulary) -> Indices:
    return np.array([vocabulary.words.get(word, 0) for word in words], np.int64)


def _pieces_of(words: Sequence[str]) -> pl.DataFrame:
    """Each piece, as `word_pieces` cuts it, beside the place of its word."""
    padded, sizes = pl.Series([f" {word} " for word in words], dtype=pl.String), np.array(list(map(len, words)), int)
    parts = []
    for length in PIECE_LENGTHS:
        counts = np.where(sizes > 1, sizes + 3 - length, 0)
        owners = np.repeat(np.arange(len(words)), counts)
        starts = np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
        cut = pl.DataFrame({"word": owners, "piece": padded[owners], "start": starts})
        parts.append(cut.select("word", pl.col("piece").str.slice(pl.col("start"), length)))
    return pl.concat(parts)


def _pair_codes(indices: Indices, owners: Indices, size: int) -> Indices:
    """For each word, one number for it and the next, or -1 at the end of a text."""
    codes = np.full(len(indices), -1)
    codes[:-1] = np.where(owners[1:] == owners[:-1], indices[:-1] * size + indices[1:], -1)
    return codes


def _tally(codes: Array) -> tuple[Indices, Indices]:
    """The distinct codes in order, and how often each comes."""
    codes = np.sort(codes)
    firsts = np.flatnonzero(np.append(True, codes[1:] != codes[:-1])[: len(codes)])
    return codes[firsts].astype(np.int64), np.diff(firsts, append=len(codes))


def _frequencies(owners: Indices, terms: Indices) -> tuple[Indices, Indices]:
    """The distinct terms in order, and how many texts have each."""
    size = int(terms.max(initial=0)) + 1
    return _tally(_tally(owners * size + terms)[0] % size)


def _commonest(terms: Sequence[str], frequencies: Indices, fewest: int, most: int) -> tuple[str, ...]:
    """Sorted by their letters, so that their order tells nothing of the texts."""
    if np.count_nonzero(frequencies >= fewest) > most:
        fewest = int(np.sort(frequencies)[-most - 1]) + 1
    return tuple(sorted(terms[place] for place in np.flatnonzero(frequencies >= fewest).tolist()))
