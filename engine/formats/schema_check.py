"""Refuses a loaded schema that fitting could not have made, before its sizes reach a kernel or an allocation."""

import math
from itertools import pairwise

from engine.data.cells.spelling import Kind, Spelling
from engine.data.choices import Task
from engine.data.features import Shape
from engine.data.schema import SLOT_LIMIT, CategoryInput, Input, MediaInput, PictureInput, Schema, Slot, SoundInput
from engine.formats.container import Damaged
from engine.language import _
from engine.network.shapes import MAX_VALUES

_HIGHEST_RATE = 384_000


def check_schema(schema: Schema) -> None:
    if not (schema.inputs and all(map(_input_is_sound, schema.inputs)) and _are_distinct(schema.input_names)):
        raise Damaged(_("Its input columns are not valid."))
    if schema.by_position and set(schema.input_names) != {str(place + 1) for place in range(len(schema.inputs))}:
        raise Damaged(_("Its input columns are not valid."))
    if not _shape_is_sound(schema):
        raise Damaged(_("Its input shape does not match its columns."))
    if not _targets_are_sound(schema):
        raise Damaged(_("Its targets do not match its task."))


def _input_is_sound(column: Input) -> bool:
    if isinstance(column, MediaInput):
        return _is_shape(column.shape) and _is_scaling(column.centre, column.scale) and _media_is_sound(column)
    if isinstance(column, CategoryInput):
        return _is_spelling(column.spelling) and bool(column.categories or column.pooled or column.gap_flag)
    ends = [end for end in (column.low, column.high) if end is not None]
    return (
        column.kind in (Kind.NUMBER, Kind.DATE)
        and _is_spelling(column.spelling)
        and bool(column.slots)
        and all(map(_slot_is_sound, column.slots))
        and len(ends) != 1
        and all(map(math.isfinite, ends))
    )


def _media_is_sound(media: PictureInput | SoundInput) -> bool:
    if isinstance(media, PictureInput):
        return len(media.shape) == 3 and media.shape[2] in (1, 3)
    fits_form = media.form == "waveform" or media.shape[2:] == (1,)
    return fits_form and 1 <= media.rate <= _HIGHEST_RATE and 0 < media.seconds * media.rate <= MAX_VALUES


def _slot_is_sound(slot: Slot) -> bool:
    return (
        _is_scaling(slot.centre, slot.scale)
        and len(slot.bin_centres) == max(0, len(slot.edges) - 1)
        and all(abs(value) <= SLOT_LIMIT for value in (*slot.edges, *slot.bin_centres))
        and all(start < end for start, end in pairwise(slot.edges))
    )


def _shape_is_sound(schema: Schema) -> bool:
    has_media = any(isinstance(column, MediaInput) for column in schema.inputs)
    if schema.shape is None:
        return not has_media and _is_shape(schema.input_shape)
    fits = _is_shape(schema.shape) and math.prod(schema.shape) == schema.slot_count
    return fits and (not has_media or len(schema.inputs) == 1)


def _targets_are_sound(schema: Schema) -> bool:
    if not all(_is_scaling(target.centre, target.scale) and _is_spelling(target.spelling) for target in schema.targets):
        return False
    if schema.task is Task.CLASSIFICATION:
        return len(schema.targets) == 1 and len(schema.classes) >= 2 and _are_distinct(schema.classes)
    wants_targets = schema.task is Task.REGRESSION
    return bool(schema.targets) == wants_targets and not schema.classes and _are_distinct(schema.target_names)


def _is_shape(shape: Shape) -> bool:
    return 1 <= len(shape) <= 3 and min(shape) >= 1 and math.prod(shape) <= MAX_VALUES


def _is_scaling(centre: float, scale: float) -> bool:
    return math.isfinite(centre) and math.isfinite(scale) and scale > 0


def _is_spelling(spelling: Spelling) -> bool:
    return spelling.decimal in (".", ",")


def _are_distinct(names: tuple[str, ...]) -> bool:
    return len(set(names)) == len(names)
