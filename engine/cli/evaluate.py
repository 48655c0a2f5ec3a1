from argparse import ArgumentParser, Namespace

import msgspec

from engine import api
from engine.cli.console import Result, aligned, progress_bar
from engine.cli.options import add_data_arguments, add_model_argument, read_data
from engine.evaluation.curves import class_scores
from engine.evaluation.verdict import backtest_sentences, class_table, score_table, simple_rules
from engine.language import N_, _

HELP = N_("Score a model on data that has the true answers.")


def add_arguments(parser: ArgumentParser) -> None:
    add_model_argument(parser)
    add_data_arguments(parser)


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
        lines += ["", " ".join(backtest_sentences(evaluation.scores, backtest, target.name, target.spelling))]
    if classes := model.schema.classes:
        each = class_scores(evaluation.outcome.truth, evaluation.outcome.labels, len(classes))
        facts["classes"] = {
            classes[one.index]: {"rows": one.rows, "precision": one.precision, "recall": one.recall} for one in each
        }
        lines += ["", *aligned(class_table(each, classes))]
    return Result(facts, lines, evaluation.notices)
