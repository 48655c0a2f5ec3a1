"""Everything that needs no display. The functions of `engine.api` are also here: `engine.train(...)`."""

from importlib import import_module
from typing import Any

__all__ = [
    "cross_validate",
    "evaluate",
    "export",
    "features",
    "fit",
    "inspect",
    "load",
    "plan",
    "predict",
    "predictor",
    "read",
    "save",
    "search",
    "train",
]


def __getattr__(name: str) -> Any:
    """Imports the API on first use, so that importing any other part of the engine stays quick."""
    if name in __all__:
        return getattr(import_module("engine.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
