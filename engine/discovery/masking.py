"""A masked autoencoder: the network fills in cells that are hidden from it, so it cannot copy an odd one.

Columns are split into `Schema.mask_groups` groups. One group is hidden at a time, in training and in prediction alike.
"""

from collections.abc import Callable

import numpy as np

from engine.arrays import Array, spans
from engine.encoders.category import CategoryEncoder
from engine.encoders.expansion import expansions_of
from engine.encoders.features import Rule
from engine.encoders.schema import Schema
from engine.encoders.transform import feature_spans
from engine.jit.kernel import Floats
from engine.progress import ProgressCallback
from engine.readers.cells.runtime import UNKNOWN

_NO_LABEL = UNKNOWN - 1
_MOST_EXAMPLES, _FEWEST_EXAMPLES, _MOST_CELLS = 200_000, 10_000, 2**24


class Masks:
    """The group of each slot and of each feature."""

    def __init__(self, schema: Schema) -> None:
        encoders, self._schema, self.count = schema.inputs, schema, schema.mask_groups
        groups, widths = np.arange(len(encoders)) % self.count, [encoder.width for encoder in encoders]
        self._of_slots = np.repeat(groups, widths)
        self._of_features = np.repeat(groups, [span.stop - span.start for span in feature_spans(encoders)])
        blanks = [_NO_LABEL if isinstance(encoder, CategoryEncoder) else np.nan for encoder in encoders]
        self._blanks = np.repeat(blanks, widths).astype(np.float32)

    def hide(self, values: Floats, groups: Array) -> Floats:
        """Encoded rows, each without the columns of its group."""
        return np.where(self._of_slots == groups[:, None], self._blanks, values)

    def examples(self, values: Floats) -> tuple[Floats, Floats]:
        """Inputs and targets for each row with each group hidden, or a sample of those. A NaN target is skipped."""
        every = len(values) * self.count
        count = example_count(every, len(self._of_features))
        picks = np.arange(every) if count == every else np.random.default_rng(0).choice(every, count, replace=False)
        rows, groups = values[picks // self.count], picks % self.count
        targets = expansions_of(self._schema)[0].features_of(rows)
        slots, rules = np.array([feature[:2] for feature in self._schema.features() or ()]).T
        targets[(self._of_features != groups[:, None]) | (np.isnan(rows)[:, slots] & (rules != Rule.GAP))] = np.nan
        return self.hide(rows, groups), targets

    def fill_in(self, network: Callable[[Floats], Floats], values: Floats, report: ProgressCallback) -> Floats:
        """Each feature as the network expects it from the row's other columns."""
        filled = np.empty((len(values), width := len(self._of_features)), np.float32)
        for span in spans(len(values), width * self.count):
            report(span.start / len(values))
            rows = np.repeat(values[span], self.count, axis=0)
            outputs = network(self.hide(rows, np.arange(len(rows)) % self.count)).reshape(-1, self.count, width)
            filled[span] = outputs[:, self._of_features, np.arange(width)]
        return filled


def example_count(every: int, features: int = 1) -> int:
    return min(every, int(np.clip(_MOST_CELLS // features, _FEWEST_EXAMPLES, _MOST_EXAMPLES)))
