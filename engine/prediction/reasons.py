"""Why a row gets its answer: how far each of the user's own columns moves it from the usual one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Array, Rows
from engine.data.choices import Task
from engine.discovery.oddness import OddRowFinder, oddness_of
from engine.discovery.segments import Segmenter
from engine.encoders.transform import decode_numbers
from engine.errors import UserError
from engine.formatting import amount_text, number_text
from engine.jit.kernel import Floats
from engine.language import _, quoted
from engine.model import Model
from engine.prediction.background import ROWS
from engine.prediction.odd_cells import OddCells, find_odd_cells
from engine.prediction.shapley import STEPS_FOR_A_ROW, shapley_values
from engine.progress import ProgressCallback, ignore

MOST_COLUMNS = 1000
"""A row's work grows as the square of their number."""
_LONGEST_CELL = 40
_QUICK_WORK, _WORK_TO_ENCODE, _QUICK_TEXTS = 4e12, 30_000, 3000
_HEAVY_WORK = 5e7
"""Multiplications for a row. A heavier network, such as a language model, gets only two background rows."""


class Score:
    """The number of a row that reasons explain. A kind of model gets its reasons by a subclass, in `score_of`."""

    def __init__(self, model: Model) -> None:
        self.model = model

    def __call__(self, values: Floats) -> Array:
        """[rows, outputs] for encoded rows."""
        raise NotImplementedError

    def outputs(self, values: Floats) -> Rows:
        """Which output to explain for each row."""
        return np.zeros(len(values), np.int64)

    def background(self, values: Floats) -> Floats:
        """What a column holds when it is taken away: [1, count, slots], or [rows, count, slots] for each row's own."""
        model = self.model
        if model.background is None:
            typical = [encoder.transform(np.array([encoder.typical()], np.float64)) for encoder in model.schema.inputs]
            return np.hstack(typical).astype(np.float32)[None]
        is_heavy = model.network.work_per_row > _HEAVY_WORK
        return (model.background[4::8] if is_heavy else model.background)[None]

    def name(self, output: int) -> str:
        raise NotImplementedError

    def text(self, output: int, score: float) -> str:
        return number_text(score)

    def change_text(self, output: int, size: float) -> str:
        return self.text(output, size)


class Probability(Score):
    """Of two classes, that of the one to act on, so that all rows compare. Of more, that of the row's own answer."""

    def __call__(self, values: Floats) -> Array:
        return self.model.answers(values)

    def outputs(self, values: Floats) -> Rows:
        if len(self.model.schema.classes) == 2:
            return np.full(len(values), self.model.rule.acted_on)
        return self.model.labels(self(values))

    def name(self, output: int) -> str:
        return quoted(self.model.schema.classes[output])

    def text(self, output: int, score: float) -> str:
        return f"{score:.1%}"

    def change_text(self, output: int, size: float) -> str:
        points = f"{100 * size:.0f}" if size >= 0.0995 else f"{100 * size:.1f}"
        return _("{points} points").format(points=points)


class Amount(Score):
    """A regression's answers in their own units."""

    def __call__(self, values: Floats) -> Array:
        return decode_numbers(self.model.schema, self.model.answers(values))

    def name(self, output: int) -> str:
        return self.model.schema.target_names[output]

    def text(self, output: int, score: float) -> str:
        return amount_text(score, self.model.schema.targets[output].cell_format)


class Oddness(Score):
    def __call__(self, values: Floats) -> Array:
        model = self.model
        assert isinstance(model.finder, OddRowFinder)
        return oddness_of(model.finder.surprisals(model.schema, values, model.answers(values)))[:, None]

    def name(self, output: int) -> str:
        return _("the oddness")

    def text(self, output: int, score: float) -> str:
        return f"{score:z.2f}"


class Belonging(Score):
    """How much nearer a row is to its own segment than to the average one."""

    def __call__(self, values: Floats) -> Array:
        assert isinstance(self.model.finder, Segmenter)
        closeness = self.model.finder.closeness(self.model.answers(values))
        return closeness - closeness.mean(axis=1, keepdims=True)

    def outputs(self, values: Floats) -> Rows:
        return self(values).argmax(axis=1)

    def name(self, output: int) -> str:
        return _("the fit to segment {number}").format(number=output + 1)

    def text(self, output: int, score: float) -> str:
        return f"{score:z.2f}"


def score_of(model: Model) -> Score | None:
    """None for a model that gives no reasons."""
    schema = model.schema
    if schema.media or schema.picture_shape or len(set(schema.input_names)) > MOST_COLUMNS:
        return None
    kinds = {
        Task.CLASSIFICATION: Probability,
        Task.REGRESSION: Amount,
        Task.ANOMALIES: Oddness,
        Task.SEGMENTS: Belonging,
    }
    kind = kinds.get(model.named_task)
    return kind(model) if kind else None


@dataclass(frozen=True, eq=False)
class Reasons:
    """For each row, `usual` + the sum of `contributions` [rows, columns] = `answers`, which is the `score`'s output."""

    score: Score
    columns: tuple[str, ...]
    contributions: Array
    usual: Array
    answers: Array
    outputs: Rows

    def strongest(self, count: int) -> Rows:
        """[rows, count] of places in `columns`."""
        return np.argsort(-np.abs(self.contributions), axis=1, kind="stable")[:, :count]

    def sentence(self, row: int, column: int, fact: str) -> str:
        """`fact` is what `fact_text` gives for the row's cell."""
        change, output = float(self.contributions[row, column]), int(self.outputs[row])
        if change == 0:
            return _("{fact} makes no difference").format(fact=fact)
        words = _("{fact} raises {name} by {size}") if change > 0 else _("{fact} lowers {name} by {size}")
        return words.format(fact=fact, name=self.score.name(output), size=self.score.change_text(output, abs(change)))

    def sentences(self, count: int, names: Sequence[str], cells: Sequence[Sequence[str | None]]) -> list[list[str]]:
        """Every row's strongest reason, then every row's next, and so on. `names` and `cells` go with `columns`."""
        return [
            [self.sentence(row, column, fact_text(names[column], cells[column][row])) for row, column in enumerate(own)]
            for own in self.strongest(count).T.tolist()
        ]


@dataclass(frozen=True, eq=False)
class OddReasons(Reasons):
    """Oddness is made of its cells' surprisals, so it needs no Shapley values."""

    cells: OddCells

    def sentence(self, row: int, column: int, fact: str) -> str:
        return self.cells.sentence(row, column, fact)


def find_reasons(model: Model, values: Floats, report: ProgressCallback = ignore, target: int = 0) -> Reasons:
    """For encoded rows, and of several targets the first or this one. Each of the user's columns is one player."""
    score, schema = score_of(model), model.schema
    if score is None:
        message = _("Reasons are for models that predict a target from a table of at most {limit:,} columns.")
        raise UserError(message.format(limit=MOST_COLUMNS))
    players = {name: place for place, name in enumerate(dict.fromkeys(schema.input_names))}
    owners = np.repeat([players[name] for name in schema.input_names], [encoder.width for encoder in schema.inputs])
    outputs = np.full(len(values), target) if target else score.outputs(values)
    if isinstance(score, Oddness):
        cells = find_odd_cells(model, values, report)
        return OddReasons(score, tuple(players), cells.shares, np.zeros(len(values)), cells.oddness, outputs, cells)
    found = shapley_values(score, values, score.background(values), owners, outputs, report)
    return Reasons(score, tuple(players), found.values, found.usual, found.scores, outputs)


def are_quick(model: Model, rows: int) -> bool:
    """Whether so many rows get their reasons within about half a minute."""
    steps = max(STEPS_FOR_A_ROW, ROWS * len(model.schema.inputs))
    rows *= max(len(model.schema.targets), 1)
    work = rows * steps * (model.network.work_per_row + _WORK_TO_ENCODE)
    return work < _QUICK_WORK and rows * len(model.schema.text_names) <= _QUICK_TEXTS


def fact_text(column: str, cell: str | None) -> str:
    text = " ".join((cell or "").split()) or _("(gap)")
    return f"{column} = {text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 1] + '…'}"
