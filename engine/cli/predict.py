from argparse import ArgumentParser, Namespace
from pathlib import Path

import msgspec

from engine import api
from engine.cli.console import Result, progress_bar
from engine.cli.options import TABLE_SUFFIXES, add_data_arguments, add_model_argument, check_output, read_data
from engine.data.choices import Task
from engine.data.row_query import RowQuery
from engine.data.table import Table
from engine.encoders.previews import is_pictured
from engine.errors import UserError
from engine.evaluation.autoencoder import FeatureTable
from engine.language import N_, _, ngettext
from engine.model import Model
from engine.prediction.action_list import action_list
from engine.prediction.predictions import Predictions
from engine.progress import ProgressCallback, part

HELP = N_("Add a model's answers to each row of data.")
_ABOUT_ANSWERS = ("range", "reasons", "confidence", "where", "search", "sort", "descending", "top")

Output = Predictions | FeatureTable


def add_arguments(parser: ArgumentParser) -> None:
    add_model_argument(parser)
    add_data_arguments(parser)
    about = _("a .csv or .xlsx file, or a folder for reconstructed pictures or sounds")
    parser.add_argument("-o", "--output", metavar="OUT", type=Path, required=True, help=about)
    about = _("add the learned features, from the narrowest hidden layer, instead of the answers")
    parser.add_argument("--features", action="store_true", help=about)
    about = _("add a low and a high end for each number, which hold this share of true values, such as 0.9")
    parser.add_argument("--range", metavar="SHARE", type=float, help=about)
    about = _("add each row's N strongest reasons")
    parser.add_argument("--reasons", metavar="N", type=int, default=0, help=about)
    parser.add_argument("--confidence", action="store_true", help=_("add the probability of each row's own class"))
    about = _("keep only rows such as “age>30”, “plan=pro” or “name~smith”; can be repeated")
    parser.add_argument("--where", metavar="CONDITION", action="append", default=[], help=about)
    parser.add_argument("--search", metavar="TEXT", default="", help=_("keep only rows with this text in some cell"))
    parser.add_argument("--sort", metavar="COLUMN", help=_("order the rows by this column"))
    parser.add_argument("--descending", action="store_true", help=_("put the highest first"))
    about = _("keep only the first N rows, which without --sort are those with the highest scores")
    parser.add_argument("--top", metavar="N", type=int, help=about)


def run(options: Namespace) -> Result:
    model, output = api.load(options.model), options.output
    makes_files = model.schema.task is Task.AUTOENCODER and is_pictured(model.schema) and not options.features
    check_output(output, (*TABLE_SUFFIXES, "") if makes_files else TABLE_SUFFIXES, options.model, options.data)
    table = read_data(options)
    with progress_bar(_("Predicting")) as report:
        if options.features:
            result, summary = _features(model, table, options, part(report, 0, 0.6))
        else:
            result, summary = _answers(model, table, options, part(report, 0, 0.6))
        api.save(result, output, part(report, 0.6, 1))
    rows = result.frame.height
    own = 0 if model.schema.history else len(table.names)
    facts = {"rows": rows, "columns": result.frame.columns[own:], "output": str(output)}
    saved = ngettext("Saved {rows:,} row in {output}.", "Saved {rows:,} rows in {output}.", rows)
    return Result(facts | summary.facts, [*summary.lines, saved.format(**facts)], result.notices)


def _features(model: Model, table: Table, options: Namespace, report: ProgressCallback) -> tuple[Output, Result]:
    if any(getattr(options, name) for name in _ABOUT_ANSWERS):
        raise UserError(_("--features gives no answers to explain, sort or filter. Leave it out, or the other option."))
    return api.features(model, table, report), Result({}, [])


def _answers(model: Model, table: Table, options: Namespace, report: ProgressCallback) -> tuple[Output, Result]:
    """The summary is of the whole file, whichever rows are saved."""
    answering = 0.1 if options.reasons else 1
    whole = api.predict(model, table, part(report, 0, answering), range=options.range, confidence=options.confidence)
    chosen = options.where, options.search, options.sort, options.descending, options.top
    listed = action_list(
        whole, RowQuery.parse(whole.frame.columns, *chosen), options.reasons, part(report, answering, 1)
    )
    summary = api.summarise(whole)
    facts = {"flagged": summary.flagged, "scores": msgspec.to_builtins(summary.scores), "drifted": list(whole.drifted)}
    if options.range is not None:
        held = (ranges.share_held(options.range) for ranges in model.ranges)
        facts["range_held"] = dict(zip(model.schema.target_names, held, strict=True))
    return listed, Result(facts, list(filter(None, [summary.count_sentence, *summary.sentences])))
