"""The engine's own forward and backward pass, run apart from training so that its numbers can be shown."""

import numpy as np

from engine.encoders.expansion import expansions_of
from engine.graph.weights import NetworkWeights, WeightLayout
from engine.jit.arena import Arena
from engine.jit.kernel import Floats
from engine.jit.runner import Runner, Section
from engine.kernels.layer import phases_of
from engine.kernels.random import CLOCK_SIZE
from engine.model import Model
from engine.training.batches import BatchMaker, Examples
from engine.training.losses import CROSS_ENTROPY_ACTIVATIONS, LOSS
from engine.training.recipe import LossName


class TrainingPass:
    """A training step on these rows, without the update. `weights` is a copy, which may be changed between runs."""

    def __init__(self, model: Model, values: Floats, targets: Floats | None, loss: LossName | None) -> None:
        self.loss, self._rows = _usable_loss(model, loss), len(values)
        arena, layout = Arena(), WeightLayout(model.network)
        span = arena.take("weights", (layout.size,))
        layout.fill(span, model.weights)
        self.weights, self.gradients = layout.views(span), layout.views(arena.take("gradients", (layout.trained,)))
        self._totals, clock = np.zeros(2), np.zeros(CLOCK_SIZE, np.int64)
        expansions, classifies = expansions_of(model.schema), model.context.classifies
        maker = BatchMaker(model.network, expansions, self.loss, classifies, self._rows, arena, clock)
        lanes = maker.lanes(Examples.of(values, targets), self._rows, self.weights, [self._totals], [self.gradients])
        self._runner = Runner([Section(phases_of(lanes))])

    def run(self) -> float:
        """Fill `gradients`, and give the mean loss."""
        self._totals[:] = 0
        self._runner.run(self._runner.rounds + 1)
        return float(self._totals[LOSS]) / self._rows


def gradients(model: Model, values: Floats, targets: Floats | None, loss: LossName | None) -> NetworkWeights:
    """What a training step on these rows would see."""
    step = TrainingPass(model, values, targets, loss)
    step.run()
    return step.gradients


def _usable_loss(model: Model, loss: LossName | None) -> LossName:
    """A loss that the model cannot take gives way to its usual one."""
    if loss is not None and loss not in ("cross_entropy", "tweedie"):
        return loss
    fits = model.context.classifies and model.output.activation in CROSS_ENTROPY_ACTIVATIONS
    gives_amounts = model.context.amounts and model.output.activation == "softplus"
    return "cross_entropy" if fits else "tweedie" if gives_amounts else "mse"
