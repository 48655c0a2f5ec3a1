"""How a classifier's probabilities become its answers, and what users can ask of that choice."""

import math

import msgspec
import numpy as np

from engine.arrays import Array

MOST_COST = 1e12
_PLACES = 12


class DecisionSettings(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What the user wants of the answers. With nothing set, the rule is chosen from the data."""

    flagged: tuple[str, ...] = ()
    """The classes to act on. Without them: the costly classes, or else the rare ones, or else the rarest."""
    costs: tuple[tuple[str, float], ...] = ()
    """What it costs to get a row of a class wrong. Classes that are not named cost 1."""
    capacity: float | None = None
    """The largest share of rows that may be flagged."""
    threshold: float | None = None
    """Flag a row above this probability, whatever the costs and the capacity would choose."""


AUTOMATIC = DecisionSettings()


class DecisionRule(msgspec.Struct, frozen=True, omit_defaults=True):
    """The answer is the class with the largest probability times weight. No weights means equal ones.

    Weights add up to 1, so of two classes the first weight is the threshold above which the second is the answer.
    The other fields decide no answer: they say how answers are to be scored, and what the weights were chosen for.
    """

    weights: tuple[float, ...] = ()
    flagged: tuple[int, ...] = ()
    """The classes whose rows are counted as caught or missed."""
    costs: tuple[float, ...] = ()
    """For each class, the cost of getting one of its rows wrong."""
    settings: DecisionSettings = AUTOMATIC

    @property
    def threshold(self) -> float:
        """Of two classes, the second is the answer above this probability."""
        return self.weights[0] if len(self.weights) == 2 else 0.5

    def weights_for(self, classes: int) -> Array:
        return np.array(self.weights) if self.weights else np.full(classes, 1 / classes)

    def with_weights(self, weights: Array) -> "DecisionRule":
        shares = (weights / weights.sum()).round(_PLACES).tolist()
        return msgspec.structs.replace(self, weights=tuple(shares) if len(set(shares)) > 1 else ())

    def labels(self, probabilities: Array) -> Array:
        """The index of each row's class."""
        if probabilities.shape[1] == 2:
            return (probabilities[:, 1] > self.threshold).astype(np.int64)
        return (probabilities * np.array(self.weights, np.float32) if self.weights else probabilities).argmax(axis=1)

    def fits(self, classes: int) -> bool:
        """Whether a rule that was read from a file is one for so many classes."""
        return (
            {len(self.weights), len(self.costs)} <= {0, classes}
            and all(0 <= weight <= 1 for weight in self.weights)
            and math.isclose(sum(self.weights or [1]), 1, abs_tol=1e-6)
            and all(0 < cost < math.inf for cost in self.costs)
            and set(self.flagged) <= set(range(classes))
            and len(self.flagged) < max(classes, 1)
        )
