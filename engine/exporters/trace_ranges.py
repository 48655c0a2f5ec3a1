"""The ranges of a regression's answers, described once for every writer. See `engine.ranges`."""

from collections.abc import Sequence

from engine.arrays import spans_of
from engine.encoders.features import Rule
from engine.encoders.schema import Schema
from engine.exporters.operations import Tensor, Writer, constant
from engine.exporters.trace import Answers, by_kind, by_rule, trace_slots
from engine.model import Model
from engine.prediction.predictions import range_names
from engine.ranges import Spread

Cells = tuple[Tensor, Tensor]
"""As `trace_encoding` takes them: a value for each column, and where there is none."""


def trace_ranges(
    writer: Writer, model: Model, cells: Cells | None, answers: Answers, share: float
) -> tuple[Tensor, Tensor]:
    """The low ends of all targets, and the high ones."""
    assert answers.numbers
    writer.begin("range")
    numbers, lows, highs = writer.let(answers.numbers, "predicted"), list[Tensor](), list[Tensor]()
    for place, ranges in enumerate(model.ranges):
        answer = writer.pick(numbers, [place])
        spread = writer.let(_trace_spread(writer, model.schema, cells, answer, ranges.spread), "spread")
        for ends, ratio in zip((lows, highs), ranges.ends(share), strict=True):
            end = answer + spread * ratio
            ends.append(end if ranges.floor is None else writer.apply("maximum", end, ranges.floor))
    answers.numbers = numbers
    return writer.concatenate(lows), writer.concatenate(highs)


def with_ranges(writer: Writer, model: Model, cells: Cells | None, answers: Answers, share: float | None) -> Answers:
    """Each target's answer followed by its two ends, as `predict` writes them."""
    if share is None:
        return answers
    ends, count = trace_ranges(writer, model, cells, answers, share), len(answers.names)
    assert answers.numbers
    order = [part * count + place for place in range(count) for part in range(3)]
    each = zip(answers.names, model.schema.target_names, strict=True)
    names = [name for predicted, target in each for name in (predicted, *range_names(target))]
    return Answers(numbers=writer.pick(writer.concatenate([answers.numbers, *ends]), order), names=names)


def _trace_spread(writer: Writer, schema: Schema, cells: Cells | None, answer: Tensor, spread: Spread) -> Tensor:
    slots = gaps = writer.let(writer.cast((answer - spread.centre) / spread.scale, "float32"), "level")
    if spread.inputs:
        assert cells
        filled, gaps = _trace_inputs(writer, schema, cells, spread.inputs)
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
