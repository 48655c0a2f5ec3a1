"""Runs a subcommand. Each is a module with `HELP`, `add_arguments(parser)` and `run(options) -> Result`."""

import argparse
import atexit
import gc
import importlib
import io
import keyword
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from engine.cli.console import print_error, print_result
from engine.cli.dispatch import COMMANDS
from engine.errors import UserError
from engine.interrupts import insisting_on_interrupts
from engine.language import N_, _

WORDS = (
    N_("usage: "),
    N_("positional arguments"),
    N_("options"),
    N_("show this help message and exit"),
    N_("argument %(argument_name)s: %(message)s"),
    N_("unrecognized arguments: %s"),
    N_("the following arguments are required: %s"),
    N_("not allowed with argument %s"),
    N_("ignored explicit argument %r"),
    N_("expected one argument"),
    N_("invalid %(type)s value: %(value)r"),
    N_("invalid choice: %(value)r (choose from %(choices)s)"),
)

_BAD_INPUT, _INTERRUPTED, _PIPE_CLOSED = 2, 130, 141


def translate_argparse() -> None:
    """It passes all of them through its own `_`, and offers no other way in."""
    vars(argparse)["_"] = _


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(_("{command}: {problem}. See {command} --help.").format(command=self.prog, problem=message))


def main(arguments: Sequence[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Importing libraries makes many objects and little garbage: looking for it would slow both the start and the exit.
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        return _run(arguments)
    finally:
        gc.set_threshold(*thresholds)


def _run(arguments: Sequence[str]) -> int:
    try:
        if arguments[0] == "--version":
            from importlib.metadata import version

            print(f"Neuroblocks {version('neuroblocks')}")
            return 0
        with insisting_on_interrupts():
            options = _parser(arguments[0]).parse_args(arguments)
            result = options.run(options)
        print_result(result, options.json)
    except UserError as error:
        print_error(str(error))
        return _BAD_INPUT
    except MemoryError:
        print_error(_("There is not enough memory for this job. Use fewer rows or a smaller network."))
        return _BAD_INPUT
    except KeyboardInterrupt:
        print_error(_("Interrupted."))
        return _INTERRUPTED
    except BrokenPipeError:
        # Python flushes standard output once more at exit, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except OSError as error:
        message = _("Cannot use {name}: {reason}. Check the name, the folder and its permissions.")
        print_error(message.format(name=error.filename or _("a file"), reason=error.strerror or error))
        return _BAD_INPUT
    return 0


def _parser(wanted: str) -> argparse.ArgumentParser:
    """Only the wanted subcommand is imported, unless help on all of them is asked for."""
    translate_argparse()
    parser = _Parser(
        prog="neuroblocks",
        usage=f"neuroblocks [FILE]\n{' ' * len(_('usage: '))}neuroblocks COMMAND ...",
        description=_("Without a command, opens the window. FILE is data, a project or a model."),
    )
    parser.add_argument("--version", action="store_true", help=_("print the version"))
    commands = parser.add_subparsers(title=_("commands"), metavar="COMMAND", prog="neuroblocks", required=True)
    for name in [wanted] if wanted in COMMANDS else COMMANDS:
        module = importlib.import_module(f"engine.cli.{name}{'_' * keyword.iskeyword(name)}")
        command = commands.add_parser(name, help=_(module.HELP), description=_(module.HELP), allow_abbrev=False)
        module.add_arguments(command)
        command.add_argument("--json", action="store_true", help=_("print one JSON object instead of text"))
        command.set_defaults(run=module.run)
    return parser
