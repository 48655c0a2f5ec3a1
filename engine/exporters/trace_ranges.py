"""The ranges of a regression's answers, described once for every writer. See `engine.ranges`."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import spans_of
from engine.encoders.features import SOFT_LIMIT, Rule
from engine.encoders.schema import Schema
from engine.errors import UserError
from engine.exporters.operations import Tensor, Writer, constant
from engine.exporters.trace import Answers, by_kind, by_rule, trace_slots
from engine.language import _
from engine.model import Model
from engine.prediction.predictions import range_names
from engine.ranges import Spread

Cells = tuple[Tensor, Tensor]
"""As `trace_encoding` takes them: a value for each column, and where there is none."""
Source = Cells | Tensor | None
"""What a format has of a row: its cells, or only the features of all Inputs as one vector."""
_NEARLY_ONE = 1 - 1e-6


def trace_ranges(writer: Writer, model: Model, source: Source, answers: Answers, share: float) -> tuple[Tensor, Tensor]:
    """The low ends of all targets, and the high ones."""
    assert answers.numbers
    writer.begin("range")
    numbers, lows, highs = writer.let(answers.numbers, "predicted"), list[Tensor](), list[Tensor]()
    for place, ranges in enumerate(model.ranges):
        answer = writer.pick(numbers, [place])
        spread = writer.let(_trace_spread(writer, model.schema, source, answer, ranges.spread), "spread")
        for ends, ratio in zip((lows, highs), ranges.ends(share), strict=True):
            end = answer + spread * ratio
            ends.append(end if ranges.floor is None else writer.apply("maximum", end, ranges.floor))
    answers.numbers = numbers
    return writer.concatenate(lows), writer.concatenate(highs)


def with_ranges(writer: Writer, model: Model, source: Source, answers: Answers, share: float | None) -> Answers:
    """Each target's answer followed by its two ends, as `predict` writes them."""
    if share is None:
        return answers
    ends = trace_ranges(writer, model, source, answers, share)
    assert answers.numbers
    each = zip(answers.names, model.schema.target_names, strict=True)
    names = [name for predicted, target in each for name in (predicted, *range_names(target))]
    return Answers(numbers=interleaved(writer, answers.numbers, *ends), names=names)


def interleaved(writer: Writer, *vectors: Tensor) -> Tensor:
    """The first value of each, then the second of each, and so on."""
    order = np.arange(sum(one.shape[0] for one in vectors)).reshape(len(vectors), -1).T
    return writer.pick(writer.concatenate(vectors), order.ravel().tolist())


def _trace_spread(writer: Writer, schema: Schema, source: Source, answer: Tensor, spread: Spread) -> Tensor:
    slots = gaps = writer.let(writer.cast((answer - spread.centre) / spread.scale, "float32"), "level")
    if spread.inputs:
        assert source
        if isinstance(source, Tensor):
            filled, gaps = _recover_inputs(writer, schema, source, spread)
        else:
            filled, gaps = _trace_inputs(writer, schema, source, spread.inputs)
        slots = writer.let(writer.concatenate([slots, filled]), "noise_slots")

    def expand(rule: Rule, places: list[int]) -> Tensor:
        own = [spread.features[place] for place in places]
        x = writer.pick(gaps if rule is Rule.GAP else slots, [one.slot - (rule is Rule.GAP) for one in own])
        return by_rule(writer, rule, x, own)

    if spread.features:
        features = by_kind(writer, [one.rule for one in spread.features], expand)
        logs = writer.summarise(writer.let(features * constant("weight", spread.weights), "noise"), "sum")
    else:
        logs = writer.pick(slots, [0]) * 0.0
    return writer.apply("exp", writer.cast(logs, "float64") + spread.bias) * spread.scale


def _trace_inputs(writer: Writer, schema: Schema, cells: Cells, slots: Sequence[int]) -> Cells:
    """These few slots of an encoded row, and their gaps. Only the columns that make them are encoded again."""
    encoders, values, places = [], list[int](), list[int]()
    slot_spans = spans_of(encoder.width for encoder in schema.inputs)
    for encoder, own, span in zip(schema.inputs, schema.value_spans, slot_spans, strict=True):
        if any(span.start <= slot < span.stop for slot in slots):
            encoders.append(encoder)
            values += range(own.start, own.stop)
            places += range(span.start, span.stop)
    filled, gaps = trace_slots(writer, encoders, *(writer.pick(x, values) for x in cells))
    wanted = [places.index(slot) for slot in slots]
    return writer.pick(filled, wanted), writer.pick(gaps, wanted)


def _recover_inputs(writer: Writer, schema: Schema, features: Tensor, spread: Spread) -> Cells:
    """The spread's slots and their gaps, worked back from the features that were made of them."""
    every, filled, gaps = schema.features() or (), [], []
    names = np.repeat(schema.input_names, [encoder.width for encoder in schema.inputs])
    for number, slot in enumerate(spread.inputs, 1):
        own = {(one.rule, one.start): place for place, one in enumerate(every) if one.slot == slot}
        wanted = [(one.rule, one.start) for one in spread.features if one.slot == number and one.rule is not Rule.BIN]
        labels = {start: own[rule, start] for rule, start in wanted if rule is Rule.MATCH and (rule, start) in own}
        value = own.get((Rule.VALUE, 0), own.get((Rule.SOFT_CLIP, 0)))
        if not own.keys() >= set(wanted) or (value is None and not labels):
            message = _(
                "The ranges depend on {name} in a way that the Keras model's inputs do not show. "
                "Export them as .py, .onnx or .xlsx."
            )
            raise UserError(message.format(name=names[slot]))
        if value is None:
            # Any other label comes out as a half, which is no label's index.
            indices = writer.pick(features, list(labels.values())) * constant("label", np.array(list(labels)) - 0.5)
            filled.append(writer.summarise(indices, "sum") + 0.5)
        elif (Rule.VALUE, 0) in own:
            filled.append(writer.pick(features, [value]))
        else:
            share = (writer.pick(features, [value]) / SOFT_LIMIT).clip(-_NEARLY_ONE, _NEARLY_ONE)
            filled.append(share * SOFT_LIMIT / writer.apply("sqrt", writer.apply("subtract", 1.0, share * share)))
        # A slot without a gap flag has no feature that reads this.
        gaps.append(own.get((Rule.GAP, 0), 0))
    return writer.concatenate(filled), writer.apply("greater", writer.pick(features, gaps), 0.5)
