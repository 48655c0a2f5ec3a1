"""How one text becomes words and terms, in plain Python. Exported scripts carry this file whole.

A term is a word, a pair of neighbouring words (a word bigram) or a piece of a word (a character n-gram).
"""

import itertools
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

LONGEST_TEXT = 20_000
"""Characters past these are not read."""
LONGEST_WORD = 30
PIECE_LENGTHS = (2, 3, 4, 5)
RARE_WORD = "…"
"""Stands for every word that a vocabulary lacks. No word's key is this, since NFKC spells it as three dots."""

# Python's \w leaves out the vowel signs of many scripts, so a word is defined by what ends it.
_PUNCTUATION = (
    r"\x00-/:-@\[-`{-\xbf\xd7\xf7\u060c\u061b\u061f\u06d4\u0964\u0965\u2000-\u200b\u200e-\u2bff\u3000-\u303f"
    r"\u30fb\ufe00-\ufe6f\uff00-\uff0f\uff1a-\uff20\U0001f000-\U0001faff"
)
_HAN = r"\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_HIRAGANA, _KATAKANA = r"\u3040-\u309f", r"\u30a0-\u30fa\u30fc-\u30ff\uff66-\uff9f"
_SOUTH_EAST_ASIAN = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_VOWELS_BEFORE = r"\u0e40-\u0e44\u0ec0-\u0ec4"
_MARKS_AFTER = r"\u0e30-\u0e3a\u0e47-\u0e4e\u0eb0-\u0ebc\u0ec8-\u0ece\u102b-\u103e\u17b4-\u17d3"
UNSPACED = _HAN + _HIRAGANA + _KATAKANA + _SOUTH_EAST_ASIAN
"""The scripts that put no spaces between words. There a word is a character, a syllable or a run of kana."""

WORD = re.compile(
    r"\d(?:[ ()./-]{0,2}\d){2,}"
    rf"|[^\s{_PUNCTUATION}{UNSPACED}]+"
    rf"|[{_HIRAGANA}]+|[{_KATAKANA}]+|[{_VOWELS_BEFORE}]?[{_SOUTH_EAST_ASIAN}][{_MARKS_AFTER}]*"
    r"|[^\s\x00-\x1f\u200b\ufe0f]"
)
"""A long number with its separators, a run of letters and digits, or any other single sign, such as an emoji."""
_DIGIT = re.compile(r"\d")


def word_key(word: str) -> str:
    """Without letter case. Three digits or more could be somebody's number, so they all become zeros."""
    key = "".join(unicodedata.normalize("NFKC", word).casefold().split())
    if not key.isalpha():
        masked, digits = _DIGIT.subn("0", key)
        key = masked if digits > 2 else key
    return key[:LONGEST_WORD]


def split_words(text: str) -> list[str]:
    return [word_key(word) for word in WORD.findall(text, 0, LONGEST_TEXT)]


def word_pieces(word: str) -> list[str]:
    """Spaces mark the word's two ends. The whole word is a term already."""
    padded = f" {word} "
    lengths = PIECE_LENGTHS if len(word) > 1 else ()
    return [padded[at : at + length] for length in lengths for at in range(len(padded) - length + 1)]


class Vocabulary:
    """Numbers the terms: the words, which begin with RARE_WORD, then the pairs, then the pieces."""

    def __init__(self, words: Sequence[str], pairs: Sequence[str] = (), pieces: Sequence[str] = ()) -> None:
        self.first_piece = len(words) + len(pairs)
        self.words = dict(zip(words, itertools.count()))
        self.pairs = dict(zip(pairs, itertools.count(len(words))))
        self.pieces = dict(zip(pieces, itertools.count(self.first_piece)))

    def terms_of_word(self, word: str) -> list[int]:
        return [self.words.get(word, 0), *filter(None, map(self.pieces.get, word_pieces(word)))]

    def terms(self, words: Sequence[str]) -> list[int]:
        known = [word if word in self.words else RARE_WORD for word in words]
        pairs = filter(None, (self.pairs.get(f"{one} {other}") for one, other in itertools.pairwise(known)))
        return [*(term for word in words for term in self.terms_of_word(word)), *pairs]

    def bag(self, words: Sequence[str], weights: Sequence[float], room: int, gain: float) -> list[float]:
        """TF-IDF: index, weight, index, weight… of the `room` heaviest terms, padded with zeros.

        The pieces' weights make a vector of length `gain`, and so do those of the words and pairs.
        """
        found = {term: math.sqrt(count) * weights[term] for term, count in Counter(self.terms(words)).items()}
        heaviest = set(sorted(found, key=found.__getitem__, reverse=True)[:room])
        kept = [term for term in found if term in heaviest]
        squares = [0.0, 0.0]
        for term in kept:
            squares[term >= self.first_piece] += found[term] * found[term]
        scaled = [(term, found[term] * gain / math.sqrt(squares[term >= self.first_piece])) for term in kept]
        return [*itertools.chain(*scaled), *[0.0] * (2 * (room - len(kept)))]

    def sequence(self, words: Sequence[str], steps: int) -> list[float]:
        """The first words' indices, counted from 1, since 0 pads."""
        return [self.words.get(word, 0) + 1.0 for word in words[:steps]] + [0.0] * (steps - len(words))

    def is_foreign(self, words: Sequence[str]) -> bool:
        """Whether there are words of letters, and all of them are unknown."""
        lettered = [word for word in words if word[:1].isalpha()]
        return bool(lettered) and self.words.keys().isdisjoint(lettered)
