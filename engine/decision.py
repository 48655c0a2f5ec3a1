"""How a classifier's probabilities become its answers, and what users can ask of that choice."""

import math
from collections.abc import Mapping, Sequence

import msgspec
import numpy as np

from engine.arrays import Array
from engine.errors import UserError
from engine.language import _

MOST_COST = 1e12
_PLACES = 12
_MOST_LISTED = 20


class DecisionSettings(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What the user wants of the answers. With nothing set, the rule is chosen from the data."""

    flagged: tuple[str, ...] = ()
    """The classes to act on. Without them: the rare and the costly classes, or else the rarest."""
    costs: tuple[tuple[str, float], ...] = ()
    """What it costs to get a row of a class wrong. Classes that are not named cost 1."""
    capacity: float | None = None
    """The largest share of rows that may be flagged."""
    threshold: float | None = None
    """Flag a row above this probability, whatever the costs and the capacity would choose."""

    def with_cost(self, name: str, cost: float | None, flagged: tuple[str, ...]) -> "DecisionSettings":
        """None takes the class's cost away."""
        costs = tuple((each, amount) for each, amount in (dict(self.costs) | {name: cost}).items() if amount)
        return DecisionSettings(flagged, costs, self.capacity) if costs or self.capacity else AUTOMATIC

    def with_capacity(self, share: float | None, flagged: tuple[str, ...]) -> "DecisionSettings":
        return DecisionSettings(flagged, self.costs, share) if self.costs or share else AUTOMATIC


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
    positive: int = 1
    """Of two classes, the one that lists and reasons speak of if neither is flagged."""

    @property
    def acted_on(self) -> int:
        return (*self.flagged, self.positive)[0]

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
            and self.positive in (0, 1)
            and set(self.flagged) <= set(range(classes))
            and len(self.flagged) < max(classes, 1)
        )


def read_decision(
    classes: Sequence[str],
    table_rows: int,
    costs: Mapping[object, object],
    capacity: object,
    threshold: object,
    flag: Sequence[object],
) -> DecisionSettings:
    """Checks what a user gave, as numbers or as text. Raises `UserError`."""
    if not classes and (costs or flag or capacity is not None or threshold is not None):
        raise UserError(_("Costs, a capacity and a threshold need a target of classes."))
    if threshold is not None and capacity is not None:
        raise UserError(_("Give a threshold or a capacity, not both."))
    flagged = tuple(dict.fromkeys(_class_named(name, classes) for name in flag))
    if flagged and len(flagged) == len(classes):
        raise UserError(_("Not every class can be flagged. Name only those to act on."))
    prices = {_class_named(name, classes): _number(cost) for name, cost in costs.items()}
    for name, given in costs.items():
        if not 1 / MOST_COST <= _number(given) <= MOST_COST:
            raise UserError(
                _("The cost of {name} must be a number above 0, not {value}.").format(name=name, value=given)
            )
    bar = None if threshold is None else _number(threshold)
    if bar is not None and not 0 < bar < 1:
        raise UserError(_("The threshold must lie between 0 and 1, not {value}.").format(value=threshold))
    share = None if capacity is None else _capacity(capacity, table_rows)
    return DecisionSettings(flagged, tuple(prices.items()), share, bar)


def _class_named(name: object, classes: Sequence[str]) -> str:
    """Letter case matters only where it tells two classes apart."""
    wanted = str(name).strip()
    matches = [wanted] if wanted in classes else [own for own in classes if own.casefold() == wanted.casefold()]
    if len(matches) != 1:
        listed = ", ".join(classes[:_MOST_LISTED]) + "…" * (len(classes) > _MOST_LISTED)
        raise UserError(_("There is no class {name}. The classes are: {classes}.").format(name=name, classes=listed))
    return matches[0]


def _capacity(given: object, table_rows: int) -> float:
    """A share such as 0.05 or "5%", rows out of rows such as "200/4000", or rows of a table like the training one."""
    count, slash, out_of = str(given).partition("/")
    number = _number(count)
    rows = _number(out_of) if slash else table_rows if number >= 1 and "%" not in count else 1
    if not 0 < number <= rows < math.inf:
        message = _("The capacity must be a share such as 5%, or rows such as 200 or 200/4000, up to all; not {value}.")
        raise UserError(message.format(value=given))
    return number / rows


def _number(given: object) -> float:
    """NaN if it is none."""
    text = str(given).strip()
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return math.nan
