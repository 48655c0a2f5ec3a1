"""Many texts at once, as arrays: the rules of `text_runtime.py` for a whole column, and the choice of a vocabulary."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.arrays import Array
from engine.encoders.text_runtime import LONGEST_TEXT, PIECE_LENGTHS, RARE_WORD, WORD, Vocabulary, word_key
from engine.jit.kernel import Integers, Matrix, Sums, helper, kernel
from engine.jit.loader import as_function

Indices = NDArray[np.int64]

_TERMS_AT_ONCE = 100_000
"""So many fit in the processor's cache."""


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


class Counts(NamedTuple):
    """How often each term is in each of the `texts`. A text's terms are in the order in which they first come."""

    texts: slice
    terms: Ragged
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
        found = _pieces_of(words).join(self._pieces, "piece", maintain_order="left")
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
            frequencies += np.bincount(found.terms.items, minlength=len(pieces))
        often = frequencies >= fewest
        return _commonest(pieces["piece"].filter(often).to_list(), frequencies[often], fewest, most)

    def _counts(self, of_words: Ragged, pairs: Indices) -> Iterator[Counts]:
        """`pairs` has for each word in turn the term that it makes with the next, or -1."""
        words, starts = self.texts
        most = np.append(0, (np.diff(of_words.starts)[words] + 1).cumsum())[starts]
        seen = np.zeros(1 + max(of_words.items.max(initial=0), pairs.max(initial=0)), np.int64)
        cuts = np.searchsorted(most, np.arange(_TERMS_AT_ONCE, most[-1], _TERMS_AT_ONCE))
        for first, end in itertools.pairwise(sorted({0, *cuts.tolist(), len(self)})):
            ends, (terms, counts) = (
                np.zeros(end - first + 1, np.int64),
                np.empty((2, most[end] - most[first]), np.int64),
            )
            as_function(count_terms(words, starts[first : end + 1], *of_words, pairs, seen, terms, counts, ends))()
            yield Counts(slice(first, end), Ragged(terms[: ends[-1]], ends), counts[: ends[-1]])


def fill_bags(bags: NDArray[np.float32], found: Counts, weights: Array, first_piece: int, gain: float) -> None:
    """Write `Vocabulary.bag` of each text into its row of `bags`, which holds zeros."""
    (terms, starts), room = found.terms, bags.shape[1] // 2
    sizes = np.sqrt(found.counts) * weights[terms]
    for row in np.flatnonzero(np.diff(starts) > room):
        own = sizes[starts[row] : starts[row + 1]]
        own[np.argsort(-own, kind="stable")[room:]] = 0
    as_function(write_bags(terms, starts, sizes, first_piece, np.array([gain]), bags[found.texts]))()


@kernel
def count_terms(
    words: Integers,
    starts: Integers,
    word_terms: Integers,
    word_starts: Integers,
    pairs: Integers,
    seen: Integers,
    terms: Integers,
    counts: Integers,
    ends: Integers,
) -> None:
    """`seen` holds zeros before and after, and in between counts each term of one text."""
    end = 0
    for text in range(len(starts) - 1):
        for word in words[starts[text] : starts[text + 1]]:
            for term in word_terms[word_starts[word] : word_starts[word + 1]]:
                end = _count(term, seen, terms, end)
        for term in pairs[starts[text] : starts[text + 1]]:
            if term >= 0:
                end = _count(term, seen, terms, end)
        for place in range(ends[text], end):
            counts[place], seen[terms[place]] = seen[terms[place]], 0
        ends[text + 1] = end


@helper
def _count(term: int, seen: Integers, terms: Integers, end: int) -> int:
    terms[end] = term
    seen[term] += 1
    return end + int(seen[term] == 1)


@kernel
def write_bags(terms: Integers, starts: Integers, sizes: Sums, first_piece: int, gain: Sums, bags: Matrix) -> None:
    """A term of size 0 is left out. `gain` is an array to keep its 64 bits."""
    for text in range(len(bags)):
        of_words, of_pieces, slot = 0.0, 0.0, 0
        for place in range(starts[text], starts[text + 1]):
            if terms[place] >= first_piece:
                of_pieces += sizes[place] * sizes[place]
            else:
                of_words += sizes[place] * sizes[place]
        for place in range(starts[text], starts[text + 1]):
            if sizes[place] > 0:
                length = math.sqrt(of_pieces if terms[place] >= first_piece else of_words)
                bags[text, slot], bags[text, slot + 1] = terms[place], sizes[place] * gain[0] / length
                slot += 2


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


def _tally(codes: Indices) -> tuple[Indices, Indices]:
    """The distinct codes in order, and how often each comes."""
    codes = np.sort(codes)
    firsts = np.flatnonzero(np.append(True, codes[1:] != codes[:-1])[: len(codes)])
    return codes[firsts], np.diff(firsts, append=len(codes))


def _frequencies(owners: Indices, terms: Indices) -> tuple[Indices, Indices]:
    """The distinct terms in order, and how many texts have each."""
    size = int(terms.max(initial=0)) + 1
    return _tally(_tally(owners * size + terms)[0] % size)


def _commonest(terms: Sequence[str], frequencies: Indices, fewest: int, most: int) -> tuple[str, ...]:
    """Sorted by their letters, so that their order tells nothing of the texts."""
    if np.count_nonzero(frequencies >= fewest) > most:
        fewest = int(np.sort(frequencies)[-most - 1]) + 1
    return tuple(sorted(terms[place] for place in np.flatnonzero(frequencies >= fewest).tolist()))
