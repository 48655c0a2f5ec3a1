"""Gives a regression its ranges, from the answers that judging it has worked out anyway."""

from functools import reduce

import numpy as np
from msgspec.structs import replace

from engine.arrays import spans_of
from engine.data.choices import Task
from engine.encoders.category import CategoryEncoder
from engine.encoders.number import NumberEncoder
from engine.encoders.schema import Schema
from engine.evaluation.assessment import Part
from engine.evaluation.split_predictions import SplitPredictions
from engine.ranges import Answered, Ranges, fit_ranges
from engine.threads import one_blas_thread


def calibrate_ranges(schema: Schema, splits: dict[Part, SplitPredictions]) -> tuple[Ranges, ...]:
    """One for each target, or none if too few rows were held out.

    The validation rows come answered by the weights from before the last fit, which learns from them. Where there are
    no such weights, or no such rows, half of the control rows calibrate, and only the other half is counted.
    After a split in order that half calibrates too, since the latest rows show best how far the next ones will drift.
    """
    training, validation, control = splits["training"], splits.get("validation"), splits.get("control")
    if training.task is not Task.REGRESSION:
        return ()
    origin = (validation or training).model.origin
    held_out = [validation] if validation and not (origin and origin.saw_validation) else []
    in_order = origin is not None and origin.split.ordered
    if control and len(control.rows) > 1 and (in_order or not held_out):
        half, control = (control.only(np.arange(first, len(control.rows), 2)) for first in (0, 1))
        held_out.append(half)
    if not held_out:
        return ()
    # Rows with files may come as the outputs of a frozen start, whose slots are not the schema's.
    columns, targets = {} if schema.media else _plain_slots(schema), range(len(schema.targets))
    with one_blas_thread():
        fitted = [
            fit_ranges(
                _of(held_out, target), _of([training], target), _of([control], target) if control else None, columns
            )
            for target in targets
        ]
    return tuple(replace(one, in_order=in_order) for one in filter(None, fitted)) if all(fitted) else ()


def _of(parts: list[SplitPredictions], target: int) -> Answered:
    each = (Answered(part.values, part.answers[:, target], part.truth[:, target]) for part in parts)
    return reduce(lambda one, other: Answered(*map(np.concatenate, zip(one, other, strict=True))), each)


def _plain_slots(schema: Schema) -> dict[int, bool]:
    """The slots of numbers, dates and labels, each with whether it holds a label."""
    slots: dict[int, bool] = {}
    for encoder, span in zip(schema.inputs, spans_of(encoder.width for encoder in schema.inputs), strict=True):
        if isinstance(encoder, NumberEncoder | CategoryEncoder):
            slots |= dict.fromkeys(range(span.start, span.stop), isinstance(encoder, CategoryEncoder))
    return slots
