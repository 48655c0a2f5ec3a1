from argparse import ArgumentParser, Namespace

from engine import api
from engine.cli.console import Result, progress_bar
from engine.cli.training import add_training_arguments, plan_from, save_and_report
from engine.language import N_, _

HELP = N_("Train a network on data, say how good it is, and save it.")


def add_arguments(parser: ArgumentParser) -> None:
    add_training_arguments(parser)


def run(options: Namespace) -> Result:
    plan = plan_from(options)
    with progress_bar(_("Training")) as report:
        finished = api.fit(plan, report)
    return save_and_report(finished, plan, options)
