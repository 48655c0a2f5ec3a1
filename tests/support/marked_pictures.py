"""Pictures whose class is told by a mark in a known place."""

import numpy as np
from PIL import Image

COLOURS = {"red": (230, 30, 30), "green": (30, 230, 30), "blue": (30, 30, 230)}
SIDE, MARK = 24, 6


def marked(random, name, top, left):
    levels = random.integers(70, 150, (SIDE, SIDE, 3), np.uint8)
    levels[top : top + MARK, left : left + MARK] = COLOURS[name]
    return Image.fromarray(levels)


def write_marked(folder, names=("red", "blue"), each=40, misplaced=0):
    """The first `misplaced` pictures of each class lie in the next one's folder, and are named for their own."""
    random = np.random.default_rng(0)
    for place, name in enumerate(names):
        for number in range(each):
            home = folder / names[(place + (number < misplaced)) % len(names)]
            home.mkdir(parents=True, exist_ok=True)
            marked(random, name, *random.integers(SIDE - MARK + 1, size=2)).save(home / f"{name}{number}.png")
    return folder


def hottest(heat):
    """The top and left of a mark that would be centred on the hottest patch."""
    place = np.unravel_index(heat.argmax(), heat.shape)
    return (np.add(place, 0.5) / heat.shape) * SIDE - MARK / 2
