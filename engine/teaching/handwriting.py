"""Turns strokes into a picture like those that a model was trained on, whatever their size and place on the pad."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Shape
from engine.encoders.media import SoundEncoder
from engine.encoders.previews import is_pictured, slots_preview
from engine.encoders.schema import Schema
from engine.jit.kernel import Floats

Stroke = Sequence[tuple[float, float]]
"""Points (x, y) in any units, with y downwards."""

FINE_SIDE = 48
MOST_STROKE_POINTS = 600
INKED = 0.3
# The pen's radius as a share of the drawing's height. Within these, it is chosen to use the usual amount of ink.
THINNEST_PEN, THICKEST_PEN = 0.04, 0.14


@dataclass(frozen=True)
class Hand:
    """How the training pictures are written. `paper` and `ink` are slot values; the rest are shares of the picture."""

    shape: Shape
    paper: float
    ink: float
    height: float
    width: float
    coverage: float

    def write(self, strokes: Sequence[Stroke]) -> Floats:
        """One encoded row."""
        lines, columns, channels = self.shape
        fine = -(-FINE_SIDE // max(lines, columns))
        points = self._fitted(np.concatenate([_evenly_spaced(np.array(stroke)) for stroke in strokes]))
        points = points[:: -(-len(points) // MOST_STROKE_POINTS)]
        x, y = ((np.arange(count * fine) + 0.5) / (count * fine) for count in (columns, lines))
        distances = np.full((len(y), len(x)), np.inf)
        for point in points:
            np.minimum(distances, (x - point[0]) ** 2 + (y[:, None] - point[1]) ** 2, out=distances)
        distances = np.sqrt(distances)
        pen = np.clip(np.quantile(distances, self.coverage), THINNEST_PEN * self.height, THICKEST_PEN * self.height)
        shares = (distances <= pen).reshape(lines, fine, columns, fine).mean(axis=(1, 3))
        return np.repeat(self.paper + shares * (self.ink - self.paper), channels).astype(np.float32)[None]

    def _fitted(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """Centred and as tall as the training pictures. A drawing that is wider than they are is squeezed."""
        low, high = points.min(axis=0), points.max(axis=0)
        across, down = np.maximum(high - low, 1e-9)
        pen = (THINNEST_PEN + THICKEST_PEN) * self.height
        tall = (self.height - pen) / max(down, across / 2)
        return (points - (low + high) / 2) * [min(tall, max(self.width - pen, pen) / across), tall] + 0.5


def reads_pictures(schema: Schema) -> bool:
    has_other_inputs = len(schema.input_blocks) > 1
    return (
        bool(schema.classes)
        and is_pictured(schema)
        and not (isinstance(schema.media, SoundEncoder) or has_other_inputs)
    )


def measure_hand(schema: Schema, values: Floats) -> Hand:
    """From encoded rows of a model that `reads_pictures`."""
    preview = slots_preview(schema, values[0])
    assert preview is not None
    pictures = values.reshape(len(values), *preview.shape).mean(axis=3)
    low, high = float(pictures.min()), float(pictures.max())
    paper, ink = (low, high) if np.median(pictures[:, [0, -1]]) < (low + high) / 2 else (high, low)
    shares = (pictures - paper) / ((ink - paper) or 1)
    height, width = (float(np.median((shares.max(axis=axis) > INKED).mean(axis=1))) for axis in (2, 1))
    return Hand(preview.shape, paper, ink, height or 1.0, width or 1.0, float(shares.mean()))


def _evenly_spaced(stroke: NDArray[np.float64]) -> NDArray[np.float64]:
    travelled = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(stroke, axis=0).T))])
    stops = np.linspace(0, travelled[-1], 120)
    return np.column_stack([np.interp(stops, travelled, coordinates) for coordinates in stroke.T])
