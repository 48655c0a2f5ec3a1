"""Everything that is decided before training starts, so that the canvas can show what will train."""

from dataclasses import dataclass, replace
from functools import cached_property

import msgspec
import numpy as np

from engine.blocks.attention import Attention
from engine.blocks.base import DEFAULT_UNITS, Block, Context
from engine.blocks.composite import Composite
from engine.blocks.embedding import Embedding
from engine.blocks.input import Input
from engine.blocks.output import FittedOutput, Output
from engine.blocks.recurrent import Recurrent
from engine.data.choices import Encoding, Task
from engine.data.dataset import Dataset
from engine.data.table import list_some
from engine.encoders.fit_schema import SequenceFitter, fit_schema
from engine.encoders.schema import Schema
from engine.encoders.text import WordSequenceEncoder
from engine.errors import UserError
from engine.forecast.dataset import has_many_zeros
from engine.graph.edits import set_frozen
from engine.graph.frozen import SplitNetwork
from engine.graph.graph import Graph
from engine.graph.shapes import Network, check_network
from engine.graph.weights import NetworkWeights
from engine.jit.kernel import Floats
from engine.language import _
from engine.model import Model, Origin
from engine.progress import ProgressCallback, part
from engine.readers.cells.cell_format import Kind
from engine.training import transfer, warm_start
from engine.training.losses import CROSS_ENTROPY_ACTIVATIONS
from engine.training.recipe import DataTraits, Recipe, TextForm, TrainingSettings, choose
from engine.training.without_target import finder_settings


@dataclass(frozen=True, eq=False)
class Plan:
    """`start` is the model of a warm start, if there is one. Only a last fit or a trial has `feature_gains`."""

    dataset: Dataset
    graph: Graph
    settings: TrainingSettings
    recipe: Recipe
    schema: Schema
    context: Context
    network: Network
    notices: tuple[str, ...]
    origin: Origin
    start: Model | None = None
    feature_gains: Floats | None = None

    @property
    def request(self) -> "PlanRequest":
        return PlanRequest(self.dataset, self.graph, self.settings, self.start)

    @property
    def fed_by_input(self) -> dict[str, slice]:
        """The blocks that follow an Input, each with that Input's part of the features."""
        spans = zip(self.graph.inputs(), self.schema.feature_spans, strict=False)
        return {target: span for key, span in spans for target in self.graph.targets(key)}

    def __getstate__(self) -> dict[str, object]:
        """Another process loads weights and compiles programs for itself."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @cached_property
    def reusable_weights(self) -> NetworkWeights:
        return warm_start.reusable_weights(self.network, self.schema, self.start)

    @cached_property
    def split(self) -> SplitNetwork | None:
        """The frozen start and the rest, if the start is large enough for its outputs to be worth keeping."""
        if self.network.problem():
            return None
        return SplitNetwork.of(self.network, self.context, self.schema, self.reusable_weights)

    def head(self) -> "Plan":
        """The plan for what follows the frozen start, whose rows are that start's outputs."""
        if (split := self.split) is None:
            return self
        return replace(
            self, graph=split.head.graph, network=split.head, schema=split.head_schema, context=split.head_context
        )

    @cached_property
    def warm_up(self) -> "Plan | None":
        """Before fine-tuning, a new head trains alone: its random start would disturb the pretrained weights."""
        has_head = not self.reusable_weights.keys().isdisjoint(self.graph.with_role("output"))
        if self.recipe.recipe != "auto" or has_head or not transfer.fine_tunes(self.graph):
            return None
        graph = set_frozen(self.graph, [key for key, node in self.graph.nodes.items() if node.pretrained], True)
        recipe = msgspec.structs.replace(self.recipe, **transfer.head_recipe(graph, self.dataset))
        return replace(self, graph=graph, network=check_network(graph, self.context), recipe=recipe)

    @property
    def has_frozen_start(self) -> bool:
        return any(plan and plan.split for plan in (self, self.warm_up))

    def run_frozen_start(self, report: ProgressCallback) -> None:
        """Training and scoring would run it themselves, but without progress or a way to cancel."""
        self.require_trainable()
        if self.warm_up:
            self.warm_up.run_frozen_start(part(report, 0, 0.5))
            report = part(report, 0.5, 1)
        if self.split:
            parts = self.dataset.split
            self.split.encode(
                self.dataset.table, np.concatenate([parts.training, parts.validation, parts.control]), report
            )

    def require_trainable(self) -> None:
        self.network.require_whole()
        warm_start.refuse_frozen_misfits(self.network, self.schema, self.start)
        if all(self.graph.nodes[key].frozen for key, node in self.network.nodes.items() if node.parameters):
            raise UserError(_("Every block with weights is frozen, so nothing can learn. Unfreeze one."))
        if self.recipe.loss == "cross_entropy" and not _gives_probabilities(self.network, self.context):
            raise UserError(
                _("Cross-entropy needs classes, and softmax or sigmoid in Output. Choose the loss mse or mae.")
            )
        if self.recipe.loss == "tweedie" and not _gives_amounts(self.network, self.context):
            raise UserError(
                _("The Tweedie loss needs targets that are never negative, and softplus in Output. Choose mse or mae.")
            )


@dataclass(frozen=True, eq=False)
class PlanRequest:
    """All that a plan is made from."""

    dataset: Dataset
    graph: Graph
    settings: TrainingSettings
    start: Model | None

    def plan(self) -> Plan:
        return plan_training(self.dataset, self.graph, self.settings, self.start)

    def trains_like(self, other: "PlanRequest | None") -> bool:
        return (
            other is not None
            and other.dataset is self.dataset
            and other.start is self.start
            and other.settings == self.settings
            and other.graph.in_order() == self.graph.in_order()
            and other.graph.design() == self.graph.design()
        )


def plan_training(
    dataset: Dataset, graph: Graph, settings: TrainingSettings | None = None, start: Model | None = None
) -> Plan:
    """Fit the schema and fill in the recipe. An unfinished graph gets a plan too, but a trainer refuses it.

    Nodes that have an id in `start` begin from its weights, and then its encoding of the inputs is kept.
    """

    settings = settings or TrainingSettings()
    sequences = [_sequence_fitter(graph, key) for key in graph.inputs()]
    start = start if warm_start.lends_weights(start, graph) and _reads_text_alike(start, sequences) else None
    dataset = warm_start.with_earlier_split(dataset, start.origin if start else None)
    origin = warm_start.origin_of(dataset, start)
    inputs = [block for key in graph.inputs() if isinstance(block := graph.nodes[key].block, Input)]
    problem = DataTraits(
        rows=len(dataset.split.training),
        shaped=any(block.shape for block in inputs) or dataset.media is not None,
        has_hidden_layer=any(_is_hidden_layer(node.block) for node in graph.nodes.values()),
        reconstructs=dataset.task is Task.AUTOENCODER,
        classifies=dataset.task is Task.CLASSIFICATION,
        validates=len(dataset.split.validation) > 0 and not warm_start.goes_on_from_last_fit(graph, origin, start),
        forecasts=dataset.periods is not None,
        mostly_zeros=dataset.periods is not None and has_many_zeros(dataset.periods.before_control),
        text=_text_form(dataset, any(sequences)),
        classes=dataset.column(dataset.targets[0]).distinct if dataset.task is Task.CLASSIFICATION else 0,
    )
    choices = choose(problem, finder_settings(dataset, transfer.with_transfer_recipe(graph, dataset, settings)))
    recipe = choices.recipe
    encoding = Encoding(recipe.scaling, recipe.bins, recipe.gap_flags, amounts=_wants_amounts(graph, recipe, problem))
    sequences = [
        transfer.pretrained_fitter(graph, key) or own for key, own in zip(graph.inputs(), sequences, strict=True)
    ]
    schema = fit_schema(dataset, encoding, inputs, reuse=start.schema if start else None, sequences=sequences)
    transfer.refuse_other_inputs(graph, schema)
    units = start.context.units if start else DEFAULT_UNITS
    tokens = max(block.token_count for block in schema.input_blocks)
    context = Context(schema.input_shapes, schema.output_shape, problem.classifies, units, choices.dropout, tokens)
    context = msgspec.structs.replace(context, amounts=schema.has_amounts)
    network = check_network(graph, context)
    if settings.loss is None and _gives_probabilities(network, context):
        recipe = msgspec.structs.replace(recipe, loss="cross_entropy")
    elif settings.loss is None and _gives_amounts(network, context):
        recipe = msgspec.structs.replace(recipe, loss="tweedie")
    notices = (*warm_start.reuse_notices(network, schema, origin, start), *_unfed_notices(dataset, schema))
    return Plan(dataset, graph, settings, recipe, schema, context, network, notices, origin, start)


def _sequence_fitter(graph: Graph, key: str) -> "SequenceFitter | None":
    """The block that an Input feeds decides the form of its text. With None it is a bag of terms."""
    feeds_embedding = any(isinstance(graph.nodes[target].block, Embedding) for target in graph.targets(key))
    return WordSequenceEncoder.fit_together if feeds_embedding else None


def _text_form(dataset: Dataset, is_sequence: bool) -> TextForm:
    if not dataset.text_inputs or dataset.task is Task.AUTOENCODER:
        return "none"
    return "sequence" if is_sequence else "alone" if dataset.text_inputs == dataset.inputs else "beside columns"


def _reads_text_alike(start: Model | None, sequences: "list[SequenceFitter | None]") -> bool:
    """Weights that learned from a bag of terms are of no use for a sequence of words, nor the other way round."""
    blocks = start.schema.input_blocks if start else ()
    texts = [block for block in blocks if any(encoder.kind is Kind.TEXT for encoder in block.encoders)]
    return not texts or sum(block.shape is not None for block in texts) == len(list(filter(None, sequences)))


def _unfed_notices(dataset: Dataset, schema: Schema) -> list[str]:
    """An Input that takes files, or a sequence of words, takes nothing else."""
    is_choosy = schema.media or any(block.token_count for block in schema.input_blocks)
    unfed = [name for name in dataset.inputs if name not in schema.input_names] if is_choosy else []
    message = _("No Input takes {names}. To learn from them too, add an Input and join it with Concat.")
    return [message.format(names=list_some(unfed))] if unfed else []


def _wants_amounts(graph: Graph, recipe: Recipe, problem: DataTraits) -> bool | None:
    """None leaves it to the data. A single layer stays the linear regression that it is drawn as."""
    activations = {node.block.activation for node in graph.nodes.values() if isinstance(node.block, Output)}
    if recipe.loss == "tweedie" or activations == {"softplus"}:
        return True
    return None if recipe.recipe == "auto" and problem.has_hidden_layer and activations <= {None} else False


def _gives_amounts(network: Network, context: Context) -> bool:
    outputs = (node.block for node in network.nodes.values() if isinstance(node.block, FittedOutput))
    return context.amounts and all(output.activation == "softplus" for output in outputs)


def _gives_probabilities(network: Network, context: Context) -> bool:
    outputs = (node.block for node in network.nodes.values() if isinstance(node.block, FittedOutput))
    return context.classifies and all(output.activation in CROSS_ENTROPY_ACTIVATIONS for output in outputs)


def _is_hidden_layer(block: Block) -> bool:
    return block.role == "hidden" and (block.has_neurons or isinstance(block, Recurrent | Attention | Composite))
