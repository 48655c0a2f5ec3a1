"""Judges a learner's model against a lesson's check, and says what is still missing."""

from collections.abc import Iterator
from dataclasses import dataclass

from engine.analysis.assessing import outcomes_by_part
from engine.analysis.scores import Scores
from engine.data.dataset import Dataset
from engine.language import N_, _
from engine.model import Model
from engine.teaching.lessons import Check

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


def mark(check: Check, model: Model | None, trained: bool, dataset: Dataset) -> Marking:
    """`trained` says that the model is a run's. It must have been made for `dataset`, the lesson's own."""
    ours = model is not None and model.origin is not None and model.origin.digest == dataset.table.digest
    if model is None or not ours or model.schema.task is not dataset.task or (check.trained and not trained):
        return Marking(_("Waiting for a trained network.") if check.trained else _("Waiting for your weights."))
    if missing := next(_design_faults(check, model), ""):
        return Marking(missing)
    outcomes = outcomes_by_part(model, dataset, wanted=("training", check.rows))
    scores: dict[str, Scores] = {part: outcome.scores() for part, outcome in outcomes.items()}
    if missing := next(_score_faults(check, scores), ""):
        return Marking(missing)
    if check.asks == "switch":
        return Marking(wanted=-float(model.weights[model.graph.with_role("output")[0]]["bias"][0]))
    return Marking(wanted=getattr(scores[check.rows], check.asks) if check.asks else None)


def score_text(score: float, classifies: bool) -> str:
    return f"{score:.0%}" if classifies else f"R² {score:.2f}"


def _design_faults(check: Check, model: Model) -> Iterator[str]:
    nodes = model.network.nodes.values()
    hidden = [node for node in nodes if node.block.role == "hidden" and node.block.has_neurons]
    widths = [node.shape[-1] for node in hidden if node.shape]
    fewest, most = check.hidden_layers or (0, len(hidden))
    if len(hidden) < fewest:
        yield _("Hidden layers: {count}. This step needs at least {limit}.").format(count=len(hidden), limit=fewest)
    if len(hidden) > most:
        yield _("Hidden layers: {count}. This step allows at most {limit}.").format(count=len(hidden), limit=most)
    if check.block and all(node.block.name != check.block for node in nodes):
        yield _("The trained network has no {block} block.").format(block=check.block)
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
