from argparse import ArgumentParser, Namespace
from pathlib import Path

from engine import api
from engine.cli.console import Result, aligned, progress_bar
from engine.cli.options import check_output
from engine.language import N_, _

HELP = N_("Mark a folder of students' projects against a lesson file.")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", type=Path, help=_("the folder with the students' projects"))
    about = _("the .nblesson file that you handed out, unless it is the only one in the folder")
    parser.add_argument("--lesson", metavar="FILE", type=Path, help=about)
    parser.add_argument("-o", "--output", metavar="OUT", type=Path, help=_("save the table as .csv or .xlsx"))


def run(options: Namespace) -> Result:
    if options.output:
        check_output(options.output, (".csv", ".xlsx"), options.lesson)
    with progress_bar(_("Marking")) as report:
        book = api.mark(options.folder, options.lesson, report)
    table = book.as_text()
    figures = aligned([cells[:-1] for cells in table], text_columns=2)
    lines = [f"{line.ljust(len(figures[0]))}  {cells[-1]}".rstrip() for line, cells in zip(figures, table, strict=True)]
    if options.output:
        book.save(options.output)
        lines += ["", _("Saved {name}.").format(name=options.output)]
    return Result({"title": book.title, "steps": book.steps, "grades": book.grades}, [book.title, "", *lines])
