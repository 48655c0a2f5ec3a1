"""Which cells make a row odd, and what was expected in them."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Array, Rows, spans, spans_of
from engine.discovery.oddness import OddRowFinder, expected_slots, oddness_of, shares_of
from engine.encoders.category import CategoryEncoder
from engine.encoders.choices import ChoicesEncoder
from engine.encoders.number import NumberEncoder
from engine.encoders.schema import Schema
from engine.jit.kernel import Floats
from engine.language import N_, _
from engine.model import Model
from engine.progress import ProgressCallback, ignore, part

_SUSPECTS = 8
_NOTABLE = 4.0
"""The surprisal of about one ordinary cell in fifty."""
_WORTH_REPAIRING = 0.6
"""Of the bar."""
_ODD_IN_CYCLE = {
    "year": N_("{fact} is an unusual time of year"),
    "week": N_("{fact} is an unusual day of the week"),
    "day": N_("{fact} is an unusual time of day"),
}


@dataclass(frozen=True, eq=False)
class OddCells:
    """`surprisals` and `parts` are as `oddest_parts` gives them, and `expected` are the encoded rows that would fit."""

    schema: Schema
    oddness: Array
    surprisals: Array
    parts: Array
    expected: Floats

    @property
    def shares(self) -> Array:
        """They add up to each row's oddness."""
        return shares_of(self.surprisals) * (self.oddness / np.maximum(oddness_of(self.surprisals), 1e-9))[:, None]

    def ranking(self) -> Rows:
        return np.argsort(-self.oddness, kind="stable")

    def marked(self, row: int) -> list[int]:
        """The columns of the row's oddest cell, and of those nearly as odd."""
        own = self.surprisals[row]
        columns = np.flatnonzero(own > max(_NOTABLE, 0.7 * own.max()))
        return columns[np.argsort(-own[columns], kind="stable")].tolist()

    def sentence(self, row: int, column: int, fact: str) -> str:
        """`fact` names the column and quotes the cell."""
        if self.surprisals[row, column] <= _NOTABLE:
            return _("{fact} is ordinary").format(fact=fact)
        encoder, place = self.schema.inputs[column], self.parts[row, column]
        if isinstance(encoder, NumberEncoder) and place < encoder.width and (cycle := encoder.slots[place].cycle):
            return _(_ODD_IN_CYCLE[cycle]).format(fact=fact)
        return _("{fact}, expected {value}").format(fact=fact, value=self.expected_text(row, column))

    def expected_text(self, row: int, column: int) -> str:
        encoder = self.schema.inputs[column]
        slots = self.expected[row, spans_of(each.width for each in self.schema.inputs)[column]]
        if isinstance(encoder, NumberEncoder):
            return _("(gap)") if np.isnan(slots[0]) else _("about {value}").format(value=encoder.slot_text(slots[0]))
        if isinstance(encoder, CategoryEncoder):
            return (*encoder.categories, _("(gap)"), _("(other)"))[int(slots[0])]
        assert isinstance(encoder, ChoicesEncoder)
        return encoder.cell_format.separator.join(np.array(encoder.titles)[slots > 0]) or _("(gap)")


def find_odd_cells(
    model: Model, values: Floats, report: ProgressCallback = ignore, answers: Floats | None = None
) -> OddCells:
    """For encoded rows. Pass the model's `answers` for them, if they are at hand."""
    schema, finder = model.schema, model.finder
    assert isinstance(finder, OddRowFinder)
    answers = model.answers(values, part(report, 0, 0.8)) if answers is None else answers
    surprisals, parts = finder.oddest_parts(schema, values, answers)
    found = OddCells(schema, oddness_of(surprisals), surprisals, parts, expected_slots(schema, answers))
    odd = np.flatnonzero(found.oddness > _WORTH_REPAIRING * finder.bar)
    for span in spans(len(odd), _SUSPECTS * answers.shape[1]):
        report(0.8 + 0.2 * span.start / len(odd))
        _blame_the_cause(model, finder, values, found, odd[span])
    return found


def _blame_the_cause(model: Model, finder: OddRowFinder, values: Floats, found: OddCells, rows: Rows) -> None:
    """One wrong cell makes those that follow from it look wrong too. The cause is the one whose repair helps most."""
    schema, before = model.schema, found.surprisals[rows]
    suspects = np.argsort(-before, axis=1)[:, :_SUSPECTS]
    owners = np.repeat(np.arange(len(schema.inputs)), [encoder.width for encoder in schema.inputs])
    repaired = np.where(owners == suspects[:, :, None], found.expected[rows, None], values[rows, None])
    repaired = repaired.reshape(-1, schema.slot_count)
    answers = model.answers(repaired)
    after = finder.surprisals(schema, repaired, answers)
    best = np.arange(len(rows)) * suspects.shape[1] + after.sum(axis=1).reshape(suspects.shape).argmin(axis=1)
    is_cause = np.arange(len(schema.inputs)) == suspects.ravel()[best, None]
    cured = (before - after[best]).max(axis=1, keepdims=True)
    found.surprisals[rows] = np.where(is_cause, np.maximum(before, cured), np.minimum(before, after[best]))
    found.expected[rows] = np.where(is_cause[:, owners], found.expected[rows], expected_slots(schema, answers[best]))
