"""A model's whole prediction, described once for every writer: encoding, the network, and the answers."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import TypeVar

import numpy as np

from engine.data.choices import Task
from engine.discovery.segments import FARTHEST, SEGMENT, Segmenter
from engine.encoders.base import CYCLE_START, Encoder
from engine.encoders.category import CategoryEncoder
from engine.encoders.features import SOFT_LIMIT, Feature, Rule
from engine.encoders.number import NEARLY_ALL, NumberEncoder
from engine.encoders.schema import InputSchema, Schema, joint_scaling
from engine.encoders.transform import feature_spans
from engine.exporters.columns import exported_columns, gap_codes
from engine.exporters.operations import Padding, SparseFeatures, Tensor, Writer, constant
from engine.model import LEAST_PROBABILITY, Model
from engine.prediction.predictions import ERROR, predicted_name
from engine.readers.cells.cell_format import Kind

Key = TypeVar("Key", bound=Hashable)

MANY_LABELS = 128
"""Past this, a feature for each label of a whole batch takes more memory than looking the weights up."""
_NEVER = 1e300
"""Stands in for a code or a bound that a column lacks, since a spreadsheet has no infinity."""


@dataclass
class Answers:
    """`labels` has an index into some labels for each column of text. `names` are those of `numbers`."""

    labels: dict[str, tuple[Tensor, Sequence[str]]] = field(default_factory=dict)
    numbers: Tensor | None = None
    names: Sequence[str] = ()
    error: Tensor | None = None

    def columns(self, schema: Schema) -> list[str]:
        """The answers' names, in the order in which `predict` writes them."""
        if self.error:
            return [*(predicted_name(column.name) for column in schema.column_inputs), ERROR]
        return [*self.labels, *self.names]


def trace_encoding(
    writer: Writer,
    schema: Schema,
    cells: tuple[Tensor, Tensor] | None,
    levels: Tensor | None,
    sparse: Collection[int] = (),
) -> list[Tensor]:
    """Each Input's features. `levels` are a picture's, or a sound's values, if the model takes files.

    `cells` has a number, a day count or a category's index for each other column, and where there is none.
    The Inputs whose numbers are in `sparse` may give `SparseFeatures`.
    """
    writer.begin("input")
    features, first = [], 0
    for number, block in enumerate(schema.input_blocks):
        if levels and (media := schema.media) and block.encoders[0] is media:
            scaled = (levels - constant("centre", media.centre)) / constant("scale", media.scale)
            features.append(writer.reshape(scaled, block.output_shape))
        else:
            assert cells
            own = range(first, first := first + sum(encoder.value_count for encoder in block.encoders))
            features.append(_trace_input(writer, block, number in sparse, *(writer.pick(x, own) for x in cells)))
    return features


def trace_slots(writer: Writer, columns: Sequence[Encoder], values: Tensor, gaps: Tensor) -> tuple[Tensor, Tensor]:
    """The columns' slots, with 0 for a gap, and where the gaps are."""
    codes = [gap_codes(column) for column in columns for _value in range(column.value_count)]
    for place in range(max(map(len, codes))):
        code = constant("gap_code", [own[place] if place < len(own) else _NEVER for own in codes])
        gaps = writer.apply("logical_or", gaps, writer.apply("equal", values, code))
    gaps = writer.let(gaps, "gaps")
    scaling = joint_scaling(columns)
    owners = scaling.sources.tolist()

    def positions(cyclic: bool, places: list[int]) -> Tensor:
        numbers = writer.pick(values, scaling.sources[places].tolist())
        if not cyclic:
            return numbers
        days = constant("cycle_days", scaling.periods[places])
        return writer.let(writer.apply("mod", numbers - CYCLE_START, days), "cycles")

    centred = by_kind(writer, (scaling.periods > 0).tolist(), positions) - constant("centre", scaling.centres)
    limits = constant("lowest", -scaling.limits), constant("highest", scaling.limits)
    scaled = (centred / constant("scale", scaling.scales)).clip(*limits)
    gaps = writer.pick(gaps, owners)
    filled = writer.apply("where", gaps, 0.0, writer.let(scaled, "scaled"))
    return writer.let(writer.cast(filled, "float32"), "filled"), gaps


def _trace_input(writer: Writer, schema: InputSchema, may_be_sparse: bool, values: Tensor, gaps: Tensor) -> Tensor:
    filled, gaps = trace_slots(writer, schema.encoders, values, gaps)
    if every := schema.features():
        runs = _long_label_runs(every) if may_be_sparse else []
        kept = sorted(set(range(len(every))).difference(*runs))
        features = [every[place] for place in kept]

        def expand(kind: tuple[Rule, int], places: list[int]) -> Tensor:
            (rule, slot), own = kind, [features[place] for place in places]
            if rule is Rule.BAG:
                indices, weights = (
                    writer.pick(filled, range(at, slot + 2 * int(own[0].end), 2)) for at in (slot, slot + 1)
                )
                return writer.let(writer.scatter(indices, weights, len(own)), "terms")
            x = writer.pick(gaps if rule is Rule.GAP else filled, [feature.slot for feature in own])
            return writer.let(by_rule(writer, rule, x, own), f"{rule.name.lower()}_features")

        kinds = [(feature.rule, feature.slot if feature.rule is Rule.BAG else 0) for feature in features]
        dense = by_kind(writer, kinds, expand)
        if runs:
            indices, weights = _labels_in_runs(writer, filled, every, runs)
            shape = schema.output_shape
            return SparseFeatures(writer, shape, None, dense=dense, places=kept, indices=indices, weights=weights)
        filled = dense
    return writer.reshape(writer.let(filled, "features", schema.feature_names()), schema.output_shape)


def _long_label_runs(features: Sequence[Feature]) -> list[range]:
    """The places of labels that count up one by one. Each run leaves its first out, so that some feature is dense."""
    runs = []
    for (rule, _slot, _offset), run in groupby(
        enumerate(features), lambda at: (at[1].rule, at[1].slot, at[1].start - at[0])
    ):
        places = [place for place, _feature in run]
        if rule is Rule.MATCH and len(places) > MANY_LABELS:
            runs.append(range(places[1], places[-1] + 1))
    return runs


def _labels_in_runs(
    writer: Writer, slots: Tensor, features: Sequence[Feature], runs: list[range]
) -> tuple[Tensor, Tensor]:
    """For each run, the place of the feature that the row's label names, and 1; or any place and 0."""
    firsts = [features[run.start] for run in runs]
    labels = writer.pick(slots, [first.slot for first in firsts])
    offsets = labels - constant("first_label", [first.start for first in firsts])
    inside = offsets.clip(0.0, constant("last_offset", [len(run) - 1 for run in runs]))
    places = inside + constant("first_feature", [run.start for run in runs])
    return places, writer.apply("where", writer.apply("equal", offsets, inside), 1.0, 0.0)


def trace_network(writer: Writer, model: Model, features: Sequence[Tensor]) -> Tensor:
    values: dict[str, Tensor] = dict(zip(model.network.inputs, features, strict=True))
    seen: Counter[str] = Counter()
    padding: dict[str, Padding] = {}
    for key, node in model.network.nodes.items():
        block = node.block
        seen[block.name] += 1
        name = f"{block.name.lower()}_{seen[block.name]}"
        learns = bool(node.parameters) and not model.graph.nodes[key].frozen
        writer.begin(name, f"{block.name} {block.summary()}".strip(), learns)
        inputs = [values[source] for source in node.sources or [key]]
        writer.padding = next((padding[source] for source in node.sources if source in padding), None)
        y = block.describe(writer, inputs, model.weights.get(key, {}))
        # As in the engine, padding travels through a block that keeps the steps, and is cleared after it.
        if writer.padding and y.shape[:-1] == writer.padding.real.shape:
            y, padding[key] = writer.fill_padding(y, 0.0), writer.padding
        values[key] = writer.let(y, name)
    return values[model.graph.with_role("output")[0]]


def trace_probabilities(writer: Writer, model: Model, outputs: Tensor) -> Tensor:
    """One for each class, as `Model.answers` gives them."""
    writer.begin("probabilities")
    activation, no = model.output.activation, model.output.no
    if activation == "softmax":
        return outputs
    shares = writer.rescale(outputs, 1 / (1 - no), -no / (1 - no))
    if outputs.shape == (1,):
        second = shares if activation == "sigmoid" else writer.let(shares.clip(0.0, 1.0), "second")
        return writer.concatenate([writer.rescale(second, -1.0, 1.0), second])
    shares = writer.let(writer.apply("maximum", shares, LEAST_PROBABILITY), "shares")
    return shares / writer.summarise(shares, "sum")


def trace_targets(writer: Writer, schema: Schema, outputs: Tensor) -> Tensor:
    """A regression's answers in their own units."""
    writer.begin("target")
    scales, centres = ([getattr(target, name) for target in schema.targets] for name in ("scale", "centre"))
    return writer.rescale(writer.cast(outputs, "float64"), scales, centres)


def trace_answers(writer: Writer, model: Model, features: Sequence[Tensor], outputs: Tensor) -> Answers:
    schema = model.schema
    names = [predicted_name(name) for name in schema.target_names]
    if schema.task is Task.REGRESSION:
        return Answers(numbers=trace_targets(writer, schema, outputs), names=names)
    if isinstance(model.finder, Segmenter):
        return _describe_segment(writer, model.finder, outputs)
    if schema.task is Task.AUTOENCODER:
        return _describe_reconstruction(writer, schema, features[0], outputs)
    probabilities = writer.let(trace_probabilities(writer, model, outputs), "probabilities")
    if len(schema.classes) == 2:
        index = writer.apply(
            "where", writer.apply("greater", writer.pick(probabilities, [1]), model.threshold), 1.0, 0.0
        )
    elif model.rule.weights:
        index = writer.summarise(
            writer.let(probabilities * constant("weight", model.rule.weights), "weighted"), "argmax"
        )
    else:
        index = writer.summarise(probabilities, "argmax")
    return Answers({names[0]: (index, schema.classes)}, probabilities, [f"probability_{c}" for c in schema.classes])


def by_kind(writer: Writer, kinds: Sequence[Key], describe: Callable[[Key, list[int]], Tensor]) -> Tensor:
    """A vector whose places are worked out one kind at a time, so that a wide table takes few operations."""
    places: dict[Key, list[int]] = {}
    for place, kind in enumerate(kinds):
        places.setdefault(kind, []).append(place)
    joined = writer.concatenate([describe(kind, own) for kind, own in places.items()])
    return writer.pick(joined, np.argsort([place for own in places.values() for place in own]).tolist())


def by_rule(writer: Writer, rule: Rule, x: Tensor, features: Sequence[Feature]) -> Tensor:
    starts = [feature.start for feature in features]
    match rule:
        case Rule.VALUE:
            return x
        case Rule.SOFT_CLIP:
            x = writer.let(x, "unclipped")
            return x / writer.apply("sqrt", x * x / SOFT_LIMIT**2 + 1.0)
        case Rule.GAP:
            return writer.apply("where", x, 1.0, 0.0)
        case Rule.MATCH:
            return writer.apply("where", writer.apply("equal", x, constant("category", starts)), 1.0, 0.0)
        case Rule.BIN:
            widths = constant("bin_width", [feature.end - feature.start for feature in features])
            share = ((x - constant("bin_start", starts)) / widths).clip(0.0, 1.0)
            return (share - constant("bin_centre", [feature.centre for feature in features])) / 2.0
    raise ValueError(f"{rule.name} features do not come one by one.")


def _describe_segment(writer: Writer, segmenter: Segmenter, outputs: Tensor) -> Answers:
    writer.begin("segment")
    centres, rebuilt = np.array(segmenter.centres, np.float32), writer.let(outputs.clip(-FARTHEST, FARTHEST), "rebuilt")
    closeness = writer.linear(rebuilt, np.ascontiguousarray(centres.T), -np.square(centres).sum(axis=1) / 2)
    return Answers({SEGMENT: (writer.summarise(writer.let(closeness, "closeness"), "argmax"), segmenter.names)})


def _describe_reconstruction(writer: Writer, schema: Schema, features: Tensor, outputs: Tensor) -> Answers:
    writer.begin("rebuilt")
    count = math.prod(outputs.shape)
    flat = writer.reshape(outputs, (count,))
    miss = writer.let(flat - writer.reshape(features, (count,)), "miss")
    answers = Answers(error=writer.apply("sqrt", writer.summarise(miss * miss, "sum") / float(count)))
    if media := schema.media:
        answers.numbers = writer.reshape(writer.rescale(outputs, media.scale, media.centre), media.shape)
        return answers
    numeric: list[tuple[int, NumberEncoder]] = []
    for column, span in zip(exported_columns(schema.inputs), feature_spans(schema.inputs), strict=True):
        own = range(span.start, span.stop)
        if isinstance(column, CategoryEncoder):
            index = writer.summarise(writer.pick(flat, own), "argmax")
            answers.labels[predicted_name(column.name)] = (index, [*column.categories, "", ""])
        else:
            numeric.append((own.start, column))

    def decode(kind: tuple[bool, bool, bool], places: list[int]) -> Tensor:
        x = writer.cast(writer.pick(flat, [numeric[place][0] for place in places]), "float64")
        return _in_own_units(writer, x, [numeric[place][1] for place in places])

    if numeric:
        kinds = [
            (column.slots[0].soft_clip, column.kind is Kind.DATE, column.cell_format.clock)
            for _first, column in numeric
        ]
        answers.numbers = by_kind(writer, kinds, decode)
        answers.names = [predicted_name(column.name) for _first, column in numeric]
    return answers


def _in_own_units(writer: Writer, x: Tensor, columns: Sequence[NumberEncoder]) -> Tensor:
    """Undo the encoding of columns that are all of one kind, as their encoders do."""
    first, slots = columns[0], [column.slots[0] for column in columns]
    if slots[0].soft_clip:
        share = writer.let((x / SOFT_LIMIT).clip(-NEARLY_ALL, NEARLY_ALL), "share")
        x = share * SOFT_LIMIT / writer.apply("sqrt", writer.apply("subtract", 1.0, share * share))
    x = writer.rescale(x, [slot.scale for slot in slots], [slot.centre for slot in slots])
    if slots[0].soft_clip or first.kind is Kind.DATE:
        lows, highs = np.clip([column.trained_range for column in columns], -_NEVER, _NEVER).T
        x = x.clip(constant("low", lows), constant("high", highs))
    if first.kind is Kind.DATE and not first.cell_format.clock:
        x = writer.let(x + 0.5, "noon")
        x = x - writer.apply("mod", x, 1.0)
    return writer.let(x, "rebuilt")
