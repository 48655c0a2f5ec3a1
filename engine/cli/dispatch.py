"""Tells a subcommand from a file to open in the window, without importing either."""

from collections.abc import Sequence

COMMANDS = ("inspect", "train", "search", "predict", "evaluate", "export", "import", "mark")
"""Each is the module of that name in this package, with `_` after a name that Python reserves."""


def is_subcommand(arguments: Sequence[str]) -> bool:
    return bool(arguments) and arguments[0] in (*COMMANDS, "-h", "--help", "--version")
