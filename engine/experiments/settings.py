"""What users can decide about a search."""

from typing import Annotated

import msgspec
from msgspec import Meta

from engine.language import N_

DEFAULT_SECONDS = 60
DEFAULT_FOLDS, MOST_FOLDS = 5, 20

Seconds = Annotated[
    float, Meta(title=N_("Seconds"), description=N_("How long the whole search may take."), ge=1, le=1_000_000)
]
Trials = Annotated[int, Meta(title=N_("Trials"), description=N_("How many networks to try."), ge=1, le=100_000)]
Members = Annotated[
    int, Meta(title=N_("Members"), description=N_("The most networks that the winner may average."), ge=1, le=32)
]
Cores = Annotated[
    int, Meta(title=N_("Cores"), description=N_("How many trials run at once on this computer."), ge=1, le=1024)
]
Scheduler = Annotated[
    str, Meta(title=N_("Scheduler"), description=N_("The address of a Dask scheduler. The data goes to its workers."))
]


class SearchSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The search ends at `seconds` or after `trials`, whichever comes first."""

    seconds: Seconds | None = None
    trials: Trials | None = None
    members: Members = 10
    cores: Cores | None = None
    scheduler: Scheduler = ""

    @property
    def budget(self) -> float:
        return self.seconds or (float("inf") if self.trials else DEFAULT_SECONDS)
