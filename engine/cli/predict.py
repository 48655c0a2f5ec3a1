from argparse import ArgumentParser, Namespace
from pathlib import Path

from engine import api
from engine.cli.console import Result, progress_bar
from engine.cli.options import TABLE_SUFFIXES, add_data_arguments, add_model_argument, check_output, read_data
from engine.data.choices import Task
from engine.encoders.previews import is_pictured
from engine.language import N_, _, ngettext
from engine.progress import part

HELP = N_("Add a model's answers to each row of data.")


def add_arguments(parser: ArgumentParser) -> None:
    add_model_argument(parser)
    add_data_arguments(parser)
    about = _("a .csv or .xlsx file, or a folder for reconstructed pictures or sounds")
    parser.add_argument("-o", "--output", metavar="OUT", type=Path, required=True, help=about)
    about = _("add the learned features, from the narrowest hidden layer, instead of the answers")
    parser.add_argument("--features", action="store_true", help=about)


def run(options: Namespace) -> Result:
    model, output = api.load(options.model), options.output
    makes_files = model.schema.task is Task.AUTOENCODER and is_pictured(model.schema) and not options.features
    check_output(output, (*TABLE_SUFFIXES, "") if makes_files else TABLE_SUFFIXES, options.model, options.data)
    table = read_data(options)
    with progress_bar(_("Predicting")) as report:
        result = (api.features if options.features else api.predict)(model, table, part(report, 0, 0.6))
        api.save(result, output, part(report, 0.6, 1))
    rows = result.frame.height
    facts = {"rows": rows, "columns": result.frame.columns[len(table.names) :], "output": str(output)}
    saved = ngettext("Saved {rows:,} row in {output}.", "Saved {rows:,} rows in {output}.", rows)
    return Result(facts, [saved.format(**facts)], result.notices)
