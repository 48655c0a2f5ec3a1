"""Segments: clusters of the rows as the network rebuilds them, which is without much of their noise."""

from collections.abc import Iterator
from typing import ClassVar, Self

import msgspec
import numpy as np

from engine.arrays import Array, evenly, spans_of
from engine.data.choices import Task
from engine.discovery.clustering import closeness, cluster
from engine.encoders.base import Encoder
from engine.encoders.category import CategoryEncoder
from engine.encoders.choices import ChoicesEncoder
from engine.encoders.features import Rule
from engine.encoders.number import NumberEncoder
from engine.encoders.schema import Schema
from engine.jit.kernel import Floats
from engine.progress import ProgressCallback
from engine.readers.cells.cell_format import Kind

SEGMENT = "segment"
FARTHEST = 3.0
"""In standard deviations. Features are clipped here, or a few wild rows would take a segment each."""
_MOST_TRAITS, _ROWS_DESCRIBED = 3, 50_000
_LEAST_EFFECT, _LEAST_SHARE_OF_STRONGEST = 0.25, 0.35


class Trait(msgspec.Struct, frozen=True):
    """A number's mean, or the share of a `label`, in a segment and in the other rows. The label of a gap is ""."""

    column: str
    label: str | None
    inside: str
    outside: str
    effect: float
    """How far the segment's mean lies from the table's, in standard deviations."""
    kind: Kind


class Segment(msgspec.Struct, frozen=True):
    """One that is `apart` has a valley between it and every other."""

    share: float
    apart: bool
    traits: tuple[Trait, ...]


class Segmenter(msgspec.Struct, frozen=True, tag="segments"):
    """A row belongs to the nearest of the `centres`. Segments are numbered from 1, largest first."""

    task: ClassVar[Task] = Task.SEGMENTS
    centres: tuple[tuple[float, ...], ...]
    segments: tuple[Segment, ...]

    @classmethod
    def fit(
        cls, schema: Schema, features: Floats, rebuilt: Floats, count: int | None, report: ProgressCallback
    ) -> Self:
        """From a sample of rows. The segments are yet to be `described`."""
        found = cluster(_clipped(rebuilt), _blurred(schema, _clipped(features)), count, report)
        centres = tuple(map(tuple, found.centres.astype(np.float64).round(6).tolist()))
        return cls(centres, tuple(Segment(0.0, bool(apart), ()) for apart in found.apart))

    def described(self, schema: Schema, values: Floats, rebuilt: Floats) -> Self:
        """With each segment's share and traits among these rows, and the largest first."""
        labels = self.assign(rebuilt)
        shares = np.bincount(labels, minlength=len(self.centres)) / len(labels)
        order = np.argsort(-shares, kind="stable")
        values, labels = evenly(values, _ROWS_DESCRIBED), evenly(labels, _ROWS_DESCRIBED)
        segments = (
            Segment(float(shares[index]), self.segments[index].apart, _traits(schema, values, labels == index))
            for index in order
        )
        return type(self)(tuple(self.centres[index] for index in order), tuple(segments))

    @property
    def names(self) -> list[str]:
        return [str(number + 1) for number in range(len(self.centres))]

    def fits(self, schema: Schema) -> bool:
        widths = {(len(centre),) for centre in self.centres}
        return len(self.centres) == len(self.segments) and widths == {schema.output_shape} and not schema.mask_groups

    def closeness(self, rebuilt: Floats) -> Array:
        return closeness(_clipped(rebuilt), np.array(self.centres))

    def assign(self, rebuilt: Floats) -> Array:
        return self.closeness(rebuilt).argmax(axis=1)

    def answer(self, schema: Schema, values: Floats, rebuilt: Floats) -> tuple[str, list[str | None]]:
        return SEGMENT, np.array(self.names, object)[self.assign(rebuilt)].tolist()


def _clipped(features: Floats) -> Floats:
    return np.nan_to_num(features).clip(-FARTHEST, FARTHEST)


def _blurred(schema: Schema, features: Floats) -> Floats:
    """Labels and whole numbers always have gaps between them. Noise of half a step closes those of any one column."""
    steps = [
        np.sqrt(2) if feature.rule is Rule.MATCH else np.median(np.diff(np.unique(column))) if np.ptp(column) else 0
        for feature, column in zip(schema.features() or (), features.T, strict=True)
    ]
    return features + (np.random.default_rng(0).standard_normal(features.shape) * steps / 2).astype(np.float32)


def _traits(schema: Schema, values: Floats, members: Array) -> tuple[Trait, ...]:
    """The few columns in which the members differ most from the rest."""
    if members.all() or not members.any():
        return ()
    spans = zip(schema.inputs, spans_of(encoder.width for encoder in schema.inputs), strict=True)
    each = (list(_candidates(encoder, values[:, span].astype(np.float64), members)) for encoder, span in spans)
    best = sorted((max(own, key=_strength) for own in each if own), key=_strength, reverse=True)
    least = max(_LEAST_EFFECT, _LEAST_SHARE_OF_STRONGEST * _strength(best[0])) if best else 0
    return tuple(trait for place, trait in enumerate(best[:_MOST_TRAITS]) if not place or _strength(trait) >= least)


def _strength(trait: Trait) -> float:
    return abs(trait.effect)


def _candidates(encoder: Encoder, slots: Array, members: Array) -> Iterator[Trait]:
    marks: dict[str, Array] = {}
    if isinstance(encoder, CategoryEncoder):
        commonest = np.argsort(-np.bincount(slots[members, 0].astype(int) + 1)[1:], kind="stable")[:5]
        marks = {(*encoder.categories, "")[code]: slots[:, 0] == code for code in commonest}
    elif isinstance(encoder, ChoicesEncoder):
        marks = {choice: ticks > 0.5 for choice, ticks in zip(encoder.choices, slots.T, strict=False)}
    else:
        assert isinstance(encoder, NumberEncoder)
        known = ~np.isnan(slots[:, 0])
        marks = {"": ~known}
        sides = [slots[known & side, 0] for side in (members, ~members)]
        if min(map(len, sides)) > 2 and (spread := slots[known, 0].std()):
            inside, outside = (encoder.slot_text(side.mean()) for side in sides)
            effect = float((sides[0].mean() - slots[known, 0].mean()) / spread)
            yield Trait(encoder.name, None, inside, outside, effect, encoder.kind)
    for label, marked in marks.items():
        if (share := marked[members].mean()) > marked.mean():
            effect = float((share - marked.mean()) / marked.std())
            yield Trait(encoder.name, label, f"{share:.0%}", f"{marked[~members].mean():.0%}", effect, encoder.kind)
