"""Everything that needs no display. The functions of `engine.api` are also here: `engine.train(...)`."""

# ruff: noqa: F403, F405 - the star shows the whole API to type checkers
from importlib import import_module
from typing import TYPE_CHECKING, Any

from engine import errors, progress

if TYPE_CHECKING:
    from engine.api import *

__all__ = [
    "cross_validate",
    "decide",
    "errors",
    "evaluate",
    "export",
    "features",
    "fit",
    "heat_map",
    "inspect",
    "load",
    "mark",
    "plan",
    "predict",
    "predictor",
    "progress",
    "read",
    "save",
    "search",
    "summarise",
    "tradeoff",
    "train",
    "word_effects",
    "words",
    "wrong_labels",
]


def __getattr__(name: str) -> Any:
    """Imports the API on first use, so that importing any other part of the engine stays quick."""
    if name in __all__:
        from engine.threads import preload_polars_on_windows

        preload_polars_on_windows()
        return getattr(import_module("engine.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
