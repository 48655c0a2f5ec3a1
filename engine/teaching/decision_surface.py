"""A slice through the inputs along one or two columns, and what a network answers across it."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from engine.blocks.output import Output
from engine.data.choices import Task
from engine.encoders.category import CategoryEncoder
from engine.encoders.number import NumberEncoder
from engine.encoders.previews import is_pictured
from engine.encoders.schema import Schema
from engine.graph.edits import change_nodes
from engine.jit.kernel import Floats
from engine.model import LEAST_PROBABILITY, Model
from engine.readers.cells.cell_format import Kind
from engine.teaching.probe_rows import ProbeRows, affordable_rows
from engine.teaching.toys import EXTRA_FEATURES, Formula

Window = tuple[float, float]
Numbers = NDArray[np.float64]

MAP_SIDE, TILE_SIDE, LEAST_SIDE = 80, 24, 8
MARGIN = 0.08
# A truth table's points lie on the very corners, and need more room around them.
FEW_POINTS, MARGIN_FOR_FEW = 8, 0.5


@dataclass(frozen=True)
class Axis:
    """A column that a slot holds as (number - centre) / scale. `low` and `high` are in the column's units."""

    name: str
    slot: int
    centre: float
    scale: float
    low: float
    high: float

    def numbers(self, values: Floats) -> Numbers:
        return values[:, self.slot].astype(np.float64) * self.scale + self.centre

    def steps(self, count: int) -> Numbers:
        """Slot values at the middles of `count` equal cells."""
        return (self.low + (np.arange(count) + 0.5) / count * (self.high - self.low) - self.centre) / self.scale


@dataclass(frozen=True, eq=False)
class Plane:
    """Every other input is held at its value in `typical`, an encoded row, unless it is `derived` from the axes."""

    axes: tuple[Axis, ...]
    typical: Floats
    derived: tuple[tuple[Axis, Formula], ...] = ()

    @property
    def is_slice(self) -> bool:
        return len(self.typical) > len(self.axes) + len(self.derived)

    def grid(self, side: int) -> Floats:
        """Encoded rows in the order of a picture: from left to right, and from the top down."""
        cells = np.tile(self.typical, (side if len(self.axes) == 2 else 1, side, 1))
        cells[:, :, self.axes[0].slot] = self.axes[0].steps(side)
        for vertical in self.axes[1:]:
            cells[:, :, vertical.slot] = vertical.steps(side)[::-1, None]
        rows = cells.reshape(-1, len(self.typical))
        for column, formula in self.derived:
            numbers = formula(*(axis.numbers(rows) for axis in self.axes))
            rows[:, column.slot] = (numbers - column.centre) / column.scale
        return rows


@dataclass(frozen=True, eq=False)
class DecisionMap:
    """`answers` is [lines, side, answers], with one line for a single axis. `tiles` are alike, for each block.

    `border` holds the segments (x, y, x, y) between classes, as shares of the width and of the height from the top.
    """

    plane: Plane
    answers: Floats
    border: Numbers
    tiles: dict[str, Floats]


def axis_names(schema: Schema) -> list[str]:
    if is_pictured(schema) or schema.task is Task.AUTOENCODER:
        return []
    numbers = (column for column in schema.inputs if isinstance(column, NumberEncoder))
    return [column.name for column in numbers if column.kind is not Kind.DATE]


def choose_plane(schema: Schema, probe_rows: ProbeRows, names: tuple[str, ...], window: Window | None) -> Plane | None:
    """Along `names` if the model has them, or else along the columns that say most about the target."""
    offered = axis_names(schema)
    if not offered:
        return None
    values = np.nan_to_num(probe_rows.values)
    typical = np.median(values, axis=0)
    slots, first = {}, 0
    for column in schema.column_inputs:
        slots[column.name] = first
        first += column.width
        if isinstance(column, CategoryEncoder):
            labels, counts = np.unique(values[:, first - 1], return_counts=True)
            typical[first - 1] = labels[counts.argmax()]
    columns = {column.name: column for column in schema.inputs if isinstance(column, NumberEncoder)}
    for inputs, formulas in EXTRA_FEATURES.items():
        if set(inputs) < set(schema.input_names) == set(offered) <= {*inputs, *formulas}:
            every = {name: _axis(columns[name], slots[name], values, window) for name in offered}
            derived = tuple((every[name], formulas[name]) for name in offered if name in formulas)
            return Plane(tuple(every[name] for name in inputs), typical.astype(np.float32), derived)
    if len(set(names).intersection(offered)) != min(len(offered), 2):
        ties = _ties_to_target(values[:, [slots[name] for name in offered]], probe_rows, bool(schema.classes))
        names = tuple(offered[index] for index in sorted(np.argsort(-ties, kind="stable")[:2]))
    axes = tuple(_axis(columns[name], slots[name], values, window) for name in names if name in offered)
    return Plane(axes, typical.astype(np.float32))


def decision_map(model: Model, plane: Plane) -> DecisionMap:
    side = int(np.clip(math.isqrt(affordable_rows(model.network)), LEAST_SIDE, MAP_SIDE))
    grid = plane.grid(side)
    answers = model.answers(grid).reshape(len(grid) // side, side, -1)
    border = np.empty((0, 4))
    if model.context.classifies and len(plane.axes) == 2:
        # A sure network's probabilities jump from cell to cell, but their logarithms change evenly.
        leads = np.log((answers + LEAST_PROBABILITY) * (model.rule.weights_for(answers.shape[2]) + LEAST_PROBABILITY))
        if model.output.activation == "sign" and answers.shape[2] == 2:
            leads = _sums(model, grid).reshape(side, side, 1) * [-1, 1]
        border = (_border(leads) + 0.5) / side
    side = min(side, TILE_SIDE)
    grid = plane.grid(side)
    flat = [key for key, node in model.network.nodes.items() if len(node.shape or ()) == 1]
    tiles = {key: y.reshape(len(grid) // side, side, -1) for key, y in model.activations(grid, flat).items()}
    return DecisionMap(plane, answers, border, tiles)


def padded(numbers: Numbers | Floats) -> Window:
    low, high = float(numbers.min()), float(numbers.max())
    margin = (high - low) * (MARGIN if len(numbers) > FEW_POINTS else MARGIN_FOR_FEW) or 1.0
    return low - margin, high + margin


def _sums(model: Model, grid: Floats) -> Floats:
    """Output's weighted sums. Sign's own answers jump, so a border traced from them would be a staircase."""
    [key] = model.graph.with_role("output")
    linear = replace(model, graph=change_nodes(model.graph, [key], block=Output("linear")))
    return linear.activations(grid, [key])[key]


def _axis(column: NumberEncoder, slot: int, values: Floats, window: Window | None) -> Axis:
    centre, scale = column.slots[0].centre, column.slots[0].scale
    numbers = values[:, slot].astype(np.float64) * scale + centre
    return Axis(column.name, slot, centre, scale, *(window or padded(numbers)))


def _ties_to_target(values: Floats, probe_rows: ProbeRows, classifies: bool) -> Numbers:
    """The share of each column's variance that lies between the classes, or between bands of a numeric target."""
    if probe_rows.targets is None:
        return np.zeros(values.shape[1])
    target = probe_rows.targets[:, 0]
    groups = target if classifies else np.searchsorted(np.quantile(target, [0.25, 0.5, 0.75]), target)
    centred = values - values.mean(axis=0, dtype=np.float64)
    members = (centred[groups == group] for group in np.unique(groups))
    between = sum(len(own) * own.mean(axis=0) ** 2 for own in members)
    return between / np.maximum((centred**2).sum(axis=0), 1e-12)


def _border(leads: NDArray[np.floating]) -> Numbers:
    """Marching squares for any number of classes: a cell's two crossings are joined, and more meet at their mean."""
    across, down = _crossings(leads), _crossings(leads.transpose(1, 0, 2)).transpose(1, 0, 2)[..., ::-1]
    edges = np.stack([across[:-1], across[1:], down[:, :-1], down[:, 1:]], axis=2).reshape(-1, 4, 2)
    crossed = ~np.isnan(edges[..., 0])
    counts = crossed.sum(axis=1)
    pairs, junctions = counts == 2, counts > 2
    middles = np.repeat(np.nanmean(edges[junctions], axis=1), counts[junctions], axis=0)
    spokes = np.hstack([edges[junctions][crossed[junctions]], middles])
    return np.vstack([edges[pairs][crossed[pairs]].reshape(-1, 4), spokes])


def _crossings(leads: NDArray[np.floating]) -> Numbers:
    """The (x, y) at which the winner changes between each cell and the next on its right, or NaN."""
    winners = leads.argmax(axis=2)
    line, cell = np.nonzero(winners[:, :-1] != winners[:, 1:])
    left, right = winners[line, cell], winners[line, cell + 1]
    before = leads[line, cell, left] - leads[line, cell, right]
    after = leads[line, cell + 1, right] - leads[line, cell + 1, left]
    places = np.full((leads.shape[0], leads.shape[1] - 1, 2), np.nan)
    places[line, cell] = np.column_stack([cell + before / (before + after), line])
    return places
