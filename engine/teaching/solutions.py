"""The model of a lesson's solution whose weights are set by hand."""

from collections.abc import Sequence
from pathlib import Path

from engine.data.dataset import open_data, prepare_dataset
from engine.data.reading.read import read_pasted
from engine.errors import UserError
from engine.language import _
from engine.model import Model
from engine.teaching.exercises import Exercise
from engine.teaching.neuron import Neuron, with_weight
from engine.training.plan import Plan, plan_training
from engine.training.reuse import starting_weights


def starting_model(plan: Plan) -> Model:
    """The weights from which training will begin."""
    weights = starting_weights(plan.network, plan.schema, plan.recipe.seed, plan.start)
    return Model(plan.graph, plan.context, plan.schema, weights, origin=plan.origin)


def plan_of(exercise: Exercise) -> Plan:
    data, read = exercise.data, exercise.data_settings.read
    table = open_data(data, read) if isinstance(data, Path) else read_pasted(data or "", read)
    return plan_training(prepare_dataset(table, exercise.data_settings), exercise.graph, exercise.settings)


def model_by_hand(exercise: Exercise, weights: Sequence[float]) -> Model:
    """`weights` are the bias and the weights of Output's first neuron."""
    plan = plan_of(exercise)
    plan.network.require_whole()
    model, [output] = starting_model(plan), plan.graph.with_role("output")
    if len(weights) != (count := len(model.weights[output]["weights"]) + 1):
        raise UserError(_("The solution must list {count} weights, with the bias first.").format(count=count))
    for term, weight in enumerate(weights):
        model = with_weight(model, Neuron(output, 0), term, weight)
    return model
