from argparse import ArgumentParser, Namespace
from pathlib import Path

from engine import api
from engine.cli.console import Result, progress_bar
from engine.cli.options import add_model_argument, add_reading_arguments, check_output, read_data
from engine.exporters.formats import EXPORTS
from engine.language import N_, _

HELP = N_("Write a model as ONNX, Keras, a NumPy script, a workbook or a report.")


def add_arguments(parser: ArgumentParser) -> None:
    add_model_argument(parser)
    about = _("its ending chooses the format: {suffixes}").format(suffixes=" ".join(EXPORTS))
    parser.add_argument("output", metavar="OUT", type=Path, help=about)
    about = _("the data that the model trained on, which gives a report its plots")
    parser.add_argument("--data", metavar="DATA", type=api.data_path, help=about)
    parser.add_argument(
        "--rows", metavar="N", type=int, default=0, help=_("list so many rows of that data in a report")
    )
    about = _("add a low and a high end for each number, which hold this share of true values, such as 0.9")
    parser.add_argument("--range", metavar="SHARE", type=float, help=about)
    add_reading_arguments(parser)


def run(options: Namespace) -> Result:
    check_output(options.output, EXPORTS, options.model, options.data)
    table = read_data(options) if options.data else None
    with progress_bar(_("Exporting")) as report:
        notices = api.export(options.model, options.output, table, report, options.rows, options.range)
    facts = {"output": str(options.output), "format": options.output.suffix.lower()[1:]}
    return Result(facts, [_("Exported the model to {name}.").format(name=options.output)], notices)
