"""The options that several subcommands share, and what they come to."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Collection
from pathlib import Path

from engine import api
from engine.cli.console import progress_bar
from engine.data.table import ReadOptions, Table
from engine.errors import UserError
from engine.filesystem import refuse_overwriting
from engine.language import _

TABLE_SUFFIXES = (".csv", ".xlsx", ".tsv", ".txt")
_HEADER_WORDS = {"yes": 1, "true": 1, "no": 0, "false": 0, "none": 0}


def add_model_argument(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", type=Path, help=_("a .nbmodel file, or a project"))


def add_data_arguments(parser: ArgumentParser) -> None:
    about = _("a table, a folder with a subfolder of pictures or sounds for each class, or sample:NAME")
    parser.add_argument("data", metavar="DATA", type=api.data_path, help=about)
    add_reading_arguments(parser)


def add_reading_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group(_("overriding what the reading guesses")).add_argument
    add("--missing", metavar="TEXT", action="append", default=[], help=_("a word or number that means a gap"))
    add("--encoding", metavar="NAME", help=_("such as utf-8 or cp1251"))
    add("--separator", metavar="MARK", help=_("one character, or tab or space"))
    add("--decimal", metavar="MARK", help=_("a point or a comma"))
    add("--sheet", metavar="NAME", help=_("a workbook's sheet, by name or position"))
    add("--header", metavar="LINE", type=_header_line, help=_("the line of the column names, or yes, or no"))
    add("--dates", choices=("dmy", "mdy"), help=_("the order in dates such as 01/02/2024"))


def read_options(options: Namespace) -> ReadOptions:
    given = {name: value for name, value in vars(options).items() if name in ReadOptions.__struct_fields__}
    given["missing"] = tuple(options.missing)
    return ReadOptions(**given)


def read_data(options: Namespace) -> Table:
    with progress_bar(_("Reading")) as report:
        return api.read(options.data, read_options(options), report)


def check_output(path: Path, suffixes: Collection[str], *inputs: Path | None) -> None:
    """Refuse before the work what would only fail after it."""
    if not path.parent.is_dir():
        message = _("Cannot write {name}: its folder does not exist. Make the folder, or choose another.")
        raise UserError(message.format(name=path))
    refuse_overwriting(path, *inputs)
    if path.suffix.lower() not in suffixes:
        message = _("Cannot write {name}. End the name with {suffixes}.")
        raise UserError(message.format(name=path, suffixes=_(" or ").join(filter(None, suffixes))))
    if path.suffix and path.is_dir():
        raise UserError(_("{name} is a folder. Give the name of a file.").format(name=path))
    if not os.access(path.parent, os.W_OK):
        raise UserError(_("Cannot write {name}: its folder is read-only. Choose another.").format(name=path))


def _header_line(text: str) -> int:
    if text.isascii() and text.isdecimal() and len(text) < 10:
        return int(text)
    if text.lower() not in _HEADER_WORDS:
        raise UserError(_("--header takes a line number, yes or no, not {text}.").format(text=text))
    return _HEADER_WORDS[text.lower()]
