"""The options of train and search that set the threshold, and what those commands print about it."""

from argparse import ArgumentParser, Namespace
from typing import Any

from engine import api
from engine.cli.console import aligned
from engine.data.dataset import Dataset
from engine.decision import AUTOMATIC
from engine.errors import UserError
from engine.evaluation.evaluate import evaluation_data
from engine.evaluation.run import Run
from engine.evaluation.tradeoff import listed_points, measure_tradeoff, tradeoff_caption, tradeoff_table
from engine.language import _
from engine.training.plan import Plan


def add_decision_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group(_("the threshold")).add_argument
    about = _("what it costs to get a row of that class wrong; classes that are not named cost 1")
    add("--cost", metavar="CLASS=AMOUNT", action="append", default=[], help=about)
    about = _("flag no more rows than this: a share, rows out of rows as 200/4000, or rows of a table of this size")
    add("--capacity", metavar="SHARE|ROWS", help=about)
    add("--threshold", metavar="X", help=_("flag a row above this probability"))
    about = _("a class to act on (default: the costly or the rare ones)")
    add("--flag", metavar="CLASS", action="append", default=[], help=about)


def decided(plan: Plan, options: Namespace) -> Plan:
    return api.decide(plan, dict(map(_class_cost, options.cost)), options.capacity, options.threshold, options.flag)


def decision_report(run: Run, dataset: Dataset) -> tuple[dict[str, Any] | None, list[str]]:
    """Facts and lines. The table of gains is only for those who have set the threshold in some way."""
    classes, rule = run.model.schema.classes, run.model.rule
    if not classes:
        return None, []
    facts: dict[str, Any] = {
        "weights": dict(zip(classes, rule.weights_for(len(classes)).tolist(), strict=True)),
        "flagged": [classes[index] for index in rule.flagged],
    }
    if rule.settings == AUTOMATIC:
        return facts, []
    eval_data = evaluation_data(run.model, dataset)
    tradeoff, rows = measure_tradeoff(eval_data), dataset.table.rows
    lines = [tradeoff_caption(eval_data, rows), *aligned(tradeoff_table(tradeoff, rows)), ""]
    return facts | {"expected": tradeoff.at_rule(rule), "gains": listed_points(tradeoff, rows)}, lines


def _class_cost(text: str) -> tuple[str, str]:
    name, _equals, amount = text.rpartition("=")
    if not name:
        raise UserError(_("--cost takes CLASS=AMOUNT, not {text}.").format(text=text))
    return name, amount
