"""Judges a learner's model against a lesson's check, and says what is still missing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.data.dataset import Dataset
from engine.data.prepare import prepare_dataset
from engine.errors import UserError
from engine.evaluation.evaluate import predict_splits
from engine.evaluation.scores import Scores
from engine.graph.shapes import Network
from engine.graph.weights import initial_weights
from engine.language import N_, _
from engine.model import Model
from engine.readers.media_tables import open_data
from engine.readers.read import read_pasted
from engine.teaching.exercises import Exercise
from engine.teaching.lessons import Check
from engine.teaching.neuron import Neuron, with_weight
from engine.training.plan import Plan, plan_training

# Learners work from numbers shown to three decimals.
RELATIVE_SLACK, ABSOLUTE_SLACK = 0.02, 0.002
SHORTFALLS = {
    "training": N_("The training rows score {score}. The goal is {goal}."),
    "validation": N_("The validation rows score {score}. The goal is {goal}."),
    "control": N_("The control rows score {score}. The goal is {goal}."),
}


@dataclass(frozen=True)
class Marking:
    """`missing` is empty if the model will do. `wanted` is then the number that the check asks for, if any."""

    missing: str = ""
    wanted: float | None = None

    def accepts(self, typed: str) -> bool:
        try:
            number = float(typed.replace(",", ".").replace("−", "-"))
        except ValueError:
            return False
        wanted = self.wanted
        return wanted is not None and abs(number - wanted) <= ABSOLUTE_SLACK + RELATIVE_SLACK * abs(wanted)


def mark(check: Check, model: Model | None, trained: bool, dataset: Dataset, canvas: Network | None = None) -> Marking:
    """`trained` says that the model is a run's. It must have been made for `dataset`, the lesson's own.

    If the model will not do and the `canvas` has been changed since, the advice is about the canvas.
    """
    marking = _mark_model(check, model, trained, dataset)
    if marking.missing and check.trained and model and canvas and canvas.graph.design() != model.graph.design():
        return Marking(next(_design_faults(check, canvas), _("Now press Train.")))
    return marking


def _mark_model(check: Check, model: Model | None, trained: bool, dataset: Dataset) -> Marking:
    ours = model is not None and model.origin is not None and model.origin.digest == dataset.table.digest
    if model is None or not ours or model.schema.task is not dataset.task or (check.trained and not trained):
        return Marking(_("Waiting for a trained network.") if check.trained else _("Waiting for your weights."))
    if missing := next(_design_faults(check, model.network), ""):
        return Marking(missing)
    splits = predict_splits(model, dataset, wanted=("training", check.rows))
    scores: dict[str, Scores] = {part: predicted.scores() for part, predicted in splits.items()}
    if missing := next(_score_faults(check, scores), ""):
        return Marking(missing)
    if check.asks == "switch":
        return Marking(wanted=-float(model.weights[model.graph.with_role("output")[0]]["bias"][0]))
    return Marking(wanted=getattr(scores[check.rows], check.asks) if check.asks else None)


def score_text(score: float, classifies: bool) -> str:
    return f"{score:.0%}" if classifies else f"R² {score:.2f}"


def _design_faults(check: Check, network: Network) -> Iterator[str]:
    nodes = network.nodes.values()
    hidden = [node for node in nodes if node.block.role == "hidden" and node.block.has_neurons]
    widths = [node.shape[-1] for node in hidden if node.shape]
    fewest, most = check.hidden_layers or (0, len(hidden))
    if len(hidden) < fewest:
        yield _("Hidden layers: {count}. This step needs at least {limit}.").format(count=len(hidden), limit=fewest)
    if len(hidden) > most:
        yield _("Hidden layers: {count}. This step allows at most {limit}.").format(count=len(hidden), limit=most)
    if check.block and all(node.block.name != check.block for node in nodes):
        yield _("The network has no {block} block.").format(block=check.block)
    if check.frozen and not any(node.frozen and node.block.has_neurons for node in network.graph.nodes.values()):
        yield _("The network has no frozen blocks. Take them from Trained blocks in the palette.")
    if check.activation and {getattr(node.block, "activation", "") for node in hidden} != {check.activation}:
        yield _("Every hidden layer must use {activation}.").format(activation=check.activation)
    if check.most_neurons is not None and max(widths, default=0) > check.most_neurons:
        yield _("Neurons allowed in a hidden layer: {limit}.").format(limit=check.most_neurons)
    if check.bottleneck is not None and not any(width <= check.bottleneck for width in widths):
        yield _("Neurons allowed in the narrowest hidden layer: {limit}.").format(limit=check.bottleneck)


def _score_faults(check: Check, scores: dict[str, Scores]) -> Iterator[str]:
    judged, training = scores.get(check.rows), scores["training"]
    if judged is None:
        yield _("This step scores rows that are held back. Set some aside in the Data tab.")
        return
    classifies = training.accuracy is not None
    score, own = score_text(judged.headline, classifies), score_text(training.headline, classifies)
    if check.least_score is not None and judged.headline < check.least_score:
        yield _(SHORTFALLS[check.rows]).format(score=score, goal=score_text(check.least_score, classifies))
    if check.most_mae is not None and judged.mae > check.most_mae:
        yield _("The mae is {error:.3f}. The goal is {goal}.").format(error=judged.mae, goal=check.most_mae)
    gap = training.headline - judged.headline
    if check.least_gap is not None and gap < check.least_gap:
        yield _("Training {own}, held back {score}: it has not overfitted yet.").format(own=own, score=score)
    if check.most_gap is not None and gap > check.most_gap:
        yield _("Training {own}, held back {score}: they are still too far apart.").format(own=own, score=score)


def starting_model(plan: Plan) -> Model:
    """The weights from which training will begin."""
    weights = initial_weights(plan.network, plan.recipe.seed, plan.reusable_weights)
    return Model(plan.graph, plan.context, plan.schema, weights, origin=plan.origin)


def plan_of(exercise: Exercise) -> Plan:
    data, read = exercise.data, exercise.data_settings.read
    table = open_data(data, read) if isinstance(data, Path) else read_pasted(data or "", read)
    return plan_training(
        prepare_dataset(table, exercise.data_settings), exercise.graph, exercise.settings, exercise.start
    )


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
