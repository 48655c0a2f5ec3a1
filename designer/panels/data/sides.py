"""How the sides of the split are named and marked. Each has its own shape as well as its colour."""

from typing import NamedTuple

import numpy as np

from designer.look.theme import colours
from engine.arrays import Rows
from engine.data.split_order import Split
from engine.language import N_


class Side(NamedTuple):
    field: str
    title: str
    icon: str
    series: int | None

    def rows(self, split: Split) -> Rows:
        return getattr(split, self.field)

    def colour(self) -> str:
        return colours().disabled if self.series is None else colours().series[self.series]


SIDES = (
    Side("training", N_("Training"), "mdi6.circle-medium", 0),
    Side("validation", N_("Validation"), "mdi6.square-medium", 1),
    Side("control", N_("Control"), "mdi6.rhombus-medium", 2),
    Side("unlabelled", N_("No target"), "mdi6.minus", None),
)


def side_of(split: Split, row: int) -> Side | None:
    for side in SIDES:
        rows = side.rows(split)
        place = np.searchsorted(rows, row)
        if place < len(rows) and rows[place] == row:
            return side
    return None
