from argparse import ArgumentParser, Namespace

import msgspec

from engine import api
from engine.cli.console import Result, aligned, progress_bar
from engine.cli.options import add_data_arguments, add_model_argument, read_data
from engine.evaluation.curves import class_scores
from engine.evaluation.verdict import backtest_sentences, class_table, score_table, simple_rules
from engine.evaluation.words import words_table
from engine.language import N_, _

HELP = N_("Score a model on data that has the true answers.")


def add_arguments(parser: ArgumentParser) -> None:
    add_model_argument(parser)
    add_data_arguments(parser)
    parser.add_argument(
        "--words", type=int, metavar="N", help=_("Also list up to N words of a text that push toward each answer.")
    )


def run(options: Namespace) -> Result:
    model, table = api.load(options.model), read_data(options)
    with progress_bar(_("Scoring")) as report:
        evaluation = api.evaluate(model, table, report)
    facts = msgspec.to_builtins(evaluation.scores)
    lines = aligned(score_table({table.name: evaluation.scores}))
    if backtest := evaluation.backtest:
        target = model.schema.targets[0]
        facts["backtest"] = backtest
        lines = aligned(score_table({table.name: evaluation.scores, **simple_rules(backtest)}))
        lines += ["", " ".join(backtest_sentences(evaluation.scores, backtest, target.name, target.cell_format))]
    if classes := model.schema.classes:
        each = class_scores(evaluation.predicted.truth, evaluation.predicted.labels, len(classes))
        facts["classes"] = {
            classes[one.index]: {"rows": one.rows, "precision": one.precision, "recall": one.recall} for one in each
        }
        lines += ["", *aligned(class_table(each, classes))]
    if options.words is not None:
        with progress_bar(_("Leaving out each word…")) as report:
            found = api.words(model, table, options.words, report)
        facts["words"] = msgspec.to_builtins(found)
        lines += ["", *aligned(words_table(found), text_columns=3)]
    return Result(facts, lines, evaluation.notices)
