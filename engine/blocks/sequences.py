"""What the blocks for sequences share."""

import math

import numpy as np

from engine.arrays import Shape
from engine.blocks.base import Fix, ShapeFault, shape_text
from engine.blocks.pooling import AvgPool
from engine.blocks.reshape import Reshape
from engine.language import N_, _

FAMILY = N_("Sequences and text")


def require_sequence(shape: Shape, most_steps: float = math.inf) -> None:
    if len(shape) != 2:
        # A picture is read line by line, and a spectrogram likewise.
        fix = Fix(_("Insert Reshape"), Reshape(shape[0], math.prod(shape[1:])))
        message = _("It needs a sequence of length × channels, but {shape} values arrive.")
        raise ShapeFault(message.format(shape=shape_text(shape)), fix)
    if shape[0] > most_steps:
        message = _("It takes at most {limit:,} steps, but {shape} values arrive.")
        fix = Fix(_("Insert AvgPool"), AvgPool(min(math.ceil(shape[0] / most_steps), 1024)))
        raise ShapeFault(message.format(limit=most_steps, shape=shape_text(shape)), fix)


def small_values(random: np.random.Generator, shape: Shape) -> np.ndarray:
    """How Keras starts an embedding."""
    return (random.random(shape, np.float32) - 0.5) / 10
