"""What a split held out. It is kept as data and put into words on demand, so a saved run speaks any language."""

from typing import Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from engine.language import _, grouped, ngettext

Period = Literal["seconds", "minutes", "hours", "days", "weeks", "months", "years"]

_DAYS: dict[Period, float] = {
    "years": 365.25,
    "months": 365.25 / 12,
    "weeks": 7,
    "days": 1,
    "hours": 1 / 24,
    "minutes": 1 / 1440,
    "seconds": 1 / 86_400,
}
_FEWEST_UNITS: dict[Period, float] = {"years": 3, "months": 9}


class HeldOut(msgspec.Struct, frozen=True):
    """`count` is of the periods or groups that `kind` names, or else of rows. `latest` marks a split in order."""

    kind: Literal["random", "originals", "file", "test", "groups", "last_rows"] | Period
    count: int
    column: str | None = None
    latest: bool = False

    @property
    def phrase(self) -> str:
        """Such as "the last 28 weeks"."""
        return self._message().format(count=grouped(self.count), name=self.column)

    @property
    def sentence(self) -> str:
        return _("Held out: {phrase}.").format(phrase=self.phrase)

    def _message(self) -> str:
        n = self.count
        if self.kind == "last_rows" and self.column:
            return ngettext("the last {count} row by {name}", "the last {count} rows by {name}", n)
        return {
            "random": ngettext("{count} row picked at random", "{count} rows picked at random", n),
            "originals": ngettext(
                "{count} row with no copy or variant in training", "{count} rows with no copy or variant in training", n
            ),
            "file": ngettext("{count} row of the control data", "{count} rows of the control data", n),
            "test": ngettext("{count} file of the test set", "{count} files of the test set", n),
            "groups": ngettext(
                "{count} value of {name} not seen in training", "{count} values of {name} not seen in training", n
            ),
            "last_rows": ngettext("the last {count} row of the file", "the last {count} rows of the file", n),
            "seconds": ngettext("the last {count} second", "the last {count} seconds", n),
            "minutes": ngettext("the last {count} minute", "the last {count} minutes", n),
            "hours": ngettext("the last {count} hour", "the last {count} hours", n),
            "days": ngettext("the last {count} day", "the last {count} days", n),
            "weeks": ngettext("the last {count} week", "the last {count} weeks", n),
            "months": ngettext("the last {count} month", "the last {count} months", n),
            "years": ngettext("the last {count} year", "the last {count} years", n),
        }[self.kind]


def latest_period(days: NDArray[np.float64], column: str) -> HeldOut | None:
    """The time that these moments cover, each counted with the usual step to the next. None if it has no length."""
    moments = np.unique(days[~np.isnan(days)])
    if len(moments) < 2:
        return None
    step = float(np.median(np.diff(moments)))
    length = float(moments[-1] - moments[0]) + step
    for period, unit in _DAYS.items():
        if length >= _FEWEST_UNITS.get(period, 4) * unit or 0.9 * unit < step:
            return HeldOut(period, round(length / unit), column, latest=True)
    return None
