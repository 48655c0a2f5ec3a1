"""A trained model: a column schema, a graph and its weights."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from engine.arrays import Rows
from engine.blocks.base import Context
from engine.blocks.composite import by_part
from engine.blocks.output import FittedOutput
from engine.data.choices import SplitSettings, Task
from engine.data.row_sketch import RowSketch
from engine.data.table import Table
from engine.decision import DecisionRule
from engine.discovery.masking import Masks
from engine.discovery.oddness import OddRowFinder
from engine.discovery.segments import Segmenter
from engine.encoders.expansion import expansions_of
from engine.encoders.schema import Schema, White
from engine.encoders.transform import Encoded, encode_inputs
from engine.graph.frozen import SplitNetwork
from engine.graph.graph import Graph, part_id
from engine.graph.lowering import Predictor
from engine.graph.shapes import Network, check_network
from engine.graph.weights import NetworkWeights
from engine.jit.kernel import Floats
from engine.progress import ProgressCallback, ignore, part
from engine.ranges import Ranges

if TYPE_CHECKING:
    from engine.evaluation.assessment import Scorecard

LEAST_PROBABILITY = 1e-7


class Origin(msgspec.Struct, frozen=True):
    """The data that the weights learned from, and what decided its split. It holds no path.

    `saw_other_data` marks weights that began on another table, which may share rows with this one.
    `sketch` tells a batch of the rows that the weights learned from, and holds none of them.
    """

    digest: str
    task: Task
    targets: tuple[str, ...]
    split: SplitSettings
    saw_other_data: bool = False
    saw_validation: bool = False
    sketch: RowSketch | None = None

    def __post_init__(self) -> None:
        # What was split is never left to be found: in files of format 1, no method meant a shuffle.
        msgspec.structs.force_setattr(self, "split", self.split.taken_literally())


@dataclass(frozen=True, eq=False)
class Model:
    """Its methods take rows as `engine.encoders.transform` makes them."""

    graph: Graph
    context: Context
    schema: Schema
    weights: NetworkWeights
    rule: DecisionRule = field(default_factory=DecisionRule)
    origin: Origin | None = None
    scorecard: "Scorecard | None" = None
    """None unless these very weights were trained and scored here."""
    validated_weights: NetworkWeights | None = None
    """The weights from before a last fit. Projects keep them, and model files do not."""
    ranges: tuple[Ranges, ...] = ()
    """One for each target of a regression, if rows were held out to calibrate them."""
    background: Floats | None = None
    """Made-up encoded rows that stand in for the training data. See `engine.prediction.background`."""
    finder: OddRowFinder | Segmenter | None = None
    """What turns an autoencoder's answers into oddness or segments."""

    def __getstate__(self) -> dict[str, Any]:
        """Compiled programs hold addresses, which mean nothing in a copy or in another process."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @cached_property
    def network(self) -> Network:
        return check_network(self.graph, self.context)

    @cached_property
    def validated(self) -> "Model":
        """The model as it was before it learned from the validation rows, which is the one to score on those."""
        if self.validated_weights is None:
            return self
        origin = self.origin and msgspec.structs.replace(self.origin, saw_validation=False)
        return replace(self, weights=self.validated_weights, origin=origin, validated_weights=None)

    @cached_property
    def reusable_weights(self) -> NetworkWeights:
        """The weights by every id that they may have in another graph, where a composite block may be opened."""
        reused = dict(self.weights)
        for key in (pending := list(reused)):
            parts = {part_id(key, part): own for part, own in by_part(reused[key]).items()}
            reused |= parts
            pending += parts
        return reused

    @cached_property
    def split(self) -> SplitNetwork | None:
        """Its frozen start and the rest, if the start is large enough for its outputs to be worth keeping."""
        return SplitNetwork.of(self.network, self.context, self.schema, self.weights)

    @property
    def head(self) -> "Model":
        """What follows the frozen start, as a model whose rows are that start's outputs. Without one, the model."""
        return self._head if self.split else self

    @cached_property
    def _head(self) -> "Model":
        assert self.split
        return replace(
            self, graph=self.split.head.graph, context=self.split.head_context, schema=self.split.head_schema
        )

    def encode(
        self, table: Table, rows: Rows | None = None, report: ProgressCallback = ignore
    ) -> tuple["Model", Encoded]:
        """These rows or all, and the model that takes them: the head, if pictures stream through the frozen start."""
        if self.split and self.split.streams:
            return self.head, self.split.encode(table, rows, report)
        return self, encode_inputs(self.schema, table, rows, report)

    @property
    def named_task(self) -> Task:
        """The task as users know it, which tells Find odd rows and Find segments from a plain autoencoder."""
        return self.finder.task if self.finder else self.schema.task

    @property
    def output(self) -> FittedOutput:
        assert isinstance(self.network.output.block, FittedOutput)
        return self.network.output.block

    @property
    def threshold(self) -> float:
        """Of two classes, the second is the answer above this probability."""
        return self.rule.threshold

    def with_white(self, white: White) -> "Model":
        return replace(self, schema=msgspec.structs.replace(self.schema, white=white))

    def answers(self, values: Floats, report: ProgressCallback = ignore) -> Floats:
        """For each row: a probability for each class, scaled numbers for `decode_numbers`, or the reconstruction."""
        if self.split:
            return self.head.answers(self.split.head_values(values, part(report, 0, 0.95)), part(report, 0.95, 1))
        if self.schema.mask_groups:
            return self._masks.fill_in(self._outputs, values, report)
        outputs = self._outputs(values, report)
        return self._probabilities(outputs) if self.context.classifies else outputs

    def _outputs(self, values: Floats, report: ProgressCallback = ignore) -> Floats:
        return self._predictor.outputs(values, self.graph.with_role("output"), report)[0]

    @cached_property
    def _masks(self) -> Masks:
        return Masks(self.schema)

    def labels(self, probabilities: Floats) -> NDArray[np.int64]:
        """The index of each row's class."""
        return self.rule.labels(probabilities)

    def activations(
        self,
        values: Floats,
        nodes: Sequence[str] | None = None,
        training_mode: bool = False,
        report: ProgressCallback = ignore,
    ) -> dict[str, Floats]:
        """The outputs of `nodes`, or of all. `training_mode` applies noise and dropout as in training."""
        keys = list(self.network.nodes if nodes is None else nodes)
        predictor = self._new_predictor(training_mode=True) if training_mode else self._predictor
        return dict(zip(keys, predictor.outputs(values, keys, report), strict=True))

    def features(self, values: Floats) -> Floats:
        """What Input puts out, which an autoencoder should give back. Several Inputs give one long vector."""
        each = self._predictor.outputs(values, list(self.network.inputs), ignore)
        return each[0] if len(each) == 1 else np.hstack([own.reshape(len(values), -1) for own in each])

    @cached_property
    def _predictor(self) -> Predictor:
        return self._new_predictor(training_mode=False)

    def _new_predictor(self, training_mode: bool) -> Predictor:
        self.network.require_whole()
        return Predictor(self.network, expansions_of(self.schema), self.weights, training_mode)

    def _probabilities(self, outputs: Floats) -> Floats:
        """Outputs other than softmax are mapped from no…yes to 0…1, and made to add up to 1."""
        if self.output.activation == "softmax":
            return outputs
        shares = (outputs - self.output.no) / (1 - self.output.no)
        if shares.shape[1] == 1:
            second = shares.clip(0, 1)
            return np.concatenate([1 - second, second], axis=1)
        shares = np.maximum(shares, LEAST_PROBABILITY)
        return shares / shares.sum(axis=1, keepdims=True)
