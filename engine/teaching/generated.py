"""Tables that the program makes for lessons, as CSV text. Each is the same every time."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from engine.samples import find_sample

DIGIT_SIDE, SHEET_SIDE = 8, 12
# The two tables of digits share no picture, so a network trained on one has never seen the other.
NAMED_DIGITS = 1300
REVIEWS = 600
THINGS = ("soup", "room", "film", "book", "hotel", "coffee", "game", "show")
PRAISE = ("great", "lovely", "superb", "pleasant", "excellent", "delightful")
BLAME = ("awful", "dull", "poor", "dreadful", "boring", "terrible")


@cache
def _scattered_digits() -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The pixels of the digits sample, each digit at a random place on a larger sheet, and the digits."""
    rows = np.loadtxt(find_sample("digits").path, np.int64, delimiter=",", skiprows=1)
    corners = np.random.default_rng(0).integers(SHEET_SIDE - DIGIT_SIDE + 1, size=(len(rows), 2))
    sheets = np.zeros((len(rows), SHEET_SIDE, SHEET_SIDE), np.int64)
    for sheet, row, (top, left) in zip(sheets, rows, corners, strict=True):
        sheet[top : top + DIGIT_SIDE, left : left + DIGIT_SIDE] = row[:-1].reshape(DIGIT_SIDE, DIGIT_SIDE)
    return sheets.reshape(len(rows), -1), rows[:, -1]


def _picture_table(pixels: NDArray[np.int64], target: str, labels: list[str]) -> str:
    header = [f"pixel_{line}_{place}" for line in range(SHEET_SIDE) for place in range(SHEET_SIDE)]
    lines = (",".join([*map(str, row), label]) for row, label in zip(pixels.tolist(), labels, strict=True))
    return "\n".join([",".join([*header, target]), *lines]) + "\n"


@cache
def shifted_digits() -> str:
    pixels, digits = _scattered_digits()
    return _picture_table(pixels[:NAMED_DIGITS], "digit", [str(digit) for digit in digits[:NAMED_DIGITS]])


@cache
def odd_or_even() -> str:
    pixels, digits = _scattered_digits()
    labels = ["odd" if digit % 2 else "even" for digit in digits[NAMED_DIGITS:]]
    return _picture_table(pixels[NAMED_DIGITS:], "parity", labels)


@cache
def changed_minds() -> str:
    """Made-up reviews with one kind word and one harsh one. Only their order tells the verdict."""
    pick, lines = np.random.default_rng(0).choice, ["review,verdict"]
    for number in range(REVIEWS):
        liked = number % 2
        first, last = (pick(words) for words in ((BLAME, PRAISE) if liked else (PRAISE, BLAME)))
        opening, turn = pick(("At first", "For a while", "Early on")), pick(("later", "in the end", "soon"))
        review = f"{opening} the {pick(THINGS)} seemed quite {first} to me but {turn} it seemed quite {last} to me"
        lines.append(f"{review},{'liked' if liked else 'disliked'}")
    return "\n".join(lines) + "\n"
