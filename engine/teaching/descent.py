"""Plain gradient descent on a small network: one update from one row, and a walk down the error over two weights."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from engine.blocks.dense import Dense
from engine.blocks.output import Output
from engine.encoders.transform import encode_targets
from engine.errors import UserError
from engine.graph.edits import set_block
from engine.graph.weights import NetworkWeights
from engine.language import _
from engine.model import Model
from engine.teaching.backpropagation import TrainingPass
from engine.teaching.neuron import Neuron, Numbers, is_fully_connected, place_of
from engine.teaching.probe_rows import TRAINING
from engine.teaching.scene import Scene
from engine.training.recipe import LossName

MOST_WEIGHTS = 20_000
GRID_POINTS, STEPS = 41, 30
LEAST_REACH = 4.0
MOST_ROWS, WORK_FOR_A_POINT = 400, 400_000
"""Each point of the surface is a pass over the rows, so a larger network gets fewer of them."""
FIRST_STARTS = ((-0.7, 0.6), (0.7, 0.6), (-0.7, -0.6), (0.7, -0.6))
"""From the middle of the surface, in reaches. A trained network's own weights would have no way left to go."""


class Weight(NamedTuple):
    """`term` 0 is the neuron's bias, and the others count its inputs from 1."""

    neuron: Neuron
    term: int

    def within(self, arrays: NetworkWeights) -> float:
        name, place = place_of(self.neuron, self.term)
        return float(arrays[self.neuron.block][name][place])


def require_small_chain(scene: Scene) -> None:
    """Raises a `UserError` that says why descent cannot be followed by hand in this network."""
    model = scene.model
    if scene.probe_rows is None or scene.probe_rows.targets is None:
        raise UserError(_("This view needs a table with a column to predict. Open one, or choose points in Play."))
    for key, node in model.network.nodes.items():
        if node.block.role == "input":
            continue
        if not (isinstance(node.block, Dense | Output) and is_fully_connected(model, key)):
            message = _("This view follows a plain chain of Input, Dense and Output. This network also has {block}.")
            raise UserError(message.format(block=node.block.name))
        if model.graph.nodes[key].frozen:
            raise UserError(_("{block} is frozen, so its weights do not learn.").format(block=scene.layers[key].title))
    if (count := model.network.parameter_count) > MOST_WEIGHTS:
        message = _("This network has {count:,} weights, and this view follows up to {most:,}. Use fewer neurons.")
        raise UserError(message.format(count=count, most=MOST_WEIGHTS))
    if not all(np.isfinite(output).all() for output in scene.outputs.values()):
        raise UserError(_("The weights have grown too large to work with. Train again with a lower learning rate."))


@dataclass(frozen=True, eq=False)
class Update:
    """`wanted` is what Output should put out. `after` is the model once every weight has taken its step."""

    scene: Scene
    loss: LossName
    rate: float
    wanted: Numbers
    error: float
    gradients: NetworkWeights
    after: Model
    error_after: float

    def deltas(self, block: str) -> Numbers:
        """∂E/∂z of each neuron. For one row, that is the gradient of its bias."""
        return self.gradients[block]["bias"].astype(np.float64)


def one_update(scene: Scene, rate: float) -> Update:
    """w − rate × gradient for every weight, from the scene's row."""
    require_small_chain(scene)
    assert scene.dataset
    model = scene.model
    targets = encode_targets(model.schema, scene.dataset.table, np.array([scene.row]))
    if not np.isfinite(targets).all() or (model.context.classifies and targets[0, 0] < 0):
        raise UserError(_("This row has no true answer to learn from. Choose another row."))
    step = TrainingPass(_without_dropout(model), scene.values[None], targets, scene.loss)
    error = step.run()
    gradients = _copied(step.gradients)
    for key, arrays in gradients.items():
        for name, gradient in arrays.items():
            step.weights[key][name] -= np.float32(rate) * gradient
    after = replace(model, weights=_copied(step.weights), scorecard=None, validated_weights=None)
    return Update(scene, step.loss, rate, _wanted(model, targets[0]), error, gradients, after, step.run())


def _without_dropout(model: Model) -> Model:
    """A Dense that drops neurons at random would give a gradient that does not follow from the outputs on show."""
    graph = model.graph
    for key, node in model.network.nodes.items():
        if isinstance(node.block, Dense):
            graph = set_block(graph, key, Dense(node.block.units, node.block.activation, 0.0))
    return replace(model, graph=graph)


def _copied(weights: NetworkWeights) -> NetworkWeights:
    return {key: {name: array.copy() for name, array in arrays.items()} for key, arrays in weights.items()}


def _wanted(model: Model, target: Numbers) -> Numbers:
    if not model.context.classifies:
        return target.astype(np.float64)
    # A single neuron stands for the second of two classes.
    classes = np.arange(count) if (count := model.output.shape[0]) > 1 else np.array([1])
    return np.where(classes == target[0], 1.0, model.output.no)


class Descent(NamedTuple):
    """`places` is [steps + 1, 2]. It ends early if the weights overflow."""

    places: Numbers
    errors: Numbers

    @property
    def rises(self) -> int:
        """How many steps made the error larger, by more than rounding could."""
        return int((np.diff(self.errors) > 1e-4 * self.errors[0]).sum()) + STEPS + 1 - len(self.errors)


class ErrorSurface:
    """The mean loss on training rows as two weights vary and the others stay. Use it from one thread at a time.

    `errors[j, i]` is at `axes[0][i]` and `axes[1][j]`. The model's own weights are at the `centre`.
    """

    def __init__(self, scene: Scene, pair: tuple[Weight, Weight]) -> None:
        require_small_chain(scene)
        if pair[0] == pair[1]:
            raise UserError(_("Choose two different weights."))
        model, probe_rows = scene.model, scene.probe_rows
        assert probe_rows and probe_rows.targets is not None
        rows = np.random.default_rng(0).permutation(np.flatnonzero(probe_rows.parts == TRAINING))
        rows = rows[: min(MOST_ROWS, WORK_FOR_A_POINT // model.network.work_per_row)]
        self.model, self.pair, self.rows = model, pair, len(rows)
        self._pass = TrainingPass(
            _without_dropout(model), probe_rows.values[rows], probe_rows.targets[rows], scene.loss
        )
        self.centre = np.array([weight.within(model.weights) for weight in pair])
        # One scale for both axes, so that the path crosses the contours at right angles.
        self.reach = max(LEAST_REACH, float(np.abs(self.centre).max()))
        self.axes = self.centre[:, None] + np.linspace(-self.reach, self.reach, GRID_POINTS)
        self.errors = np.array([[self._error_at((x, y)) for x in self.axes[0]] for y in self.axes[1]])

    def descend(self, rate: float, start: tuple[float, float] | None = None) -> Descent:
        """`start` is from the centre, in reaches. Without one, it is the highest of a few places far out."""
        start = start or max(FIRST_STARTS, key=lambda at: self._error_at(tuple(self._place_of(at))))
        place, places, errors = self._place_of(start), [], []
        for _step in range(STEPS + 1):
            if np.abs(place).max() > 1e15 or not np.isfinite(error := self._error_at(tuple(place))):
                break
            places.append(place)
            errors.append(error)
            place = place - rate * np.array([weight.within(self._pass.gradients) for weight in self.pair])
        if not errors:
            raise UserError(_("The weights have grown too large to work with. Train again with a lower learning rate."))
        return Descent(np.array(places), np.array(errors))

    def _place_of(self, start: tuple[float, float]) -> Numbers:
        return self.centre + self.reach * np.array(start)

    def _error_at(self, values: tuple[float, ...]) -> float:
        for weight, value in zip(self.pair, values, strict=True):
            name, place = place_of(*weight)
            self._pass.weights[weight.neuron.block][name][place] = value
        return self._pass.run()
