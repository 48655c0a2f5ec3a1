import signal
import threading
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from engine.cli.console import Result, aligned, progress_bar
from engine.cli.train import add_training_arguments, plan_from, save_and_report
from engine.evaluation.verdict import score_text
from engine.graph.notation import write_notation
from engine.language import N_, _, grouped
from engine.settings import settings_of, with_values
from engine.tuning.ensemble import network_text
from engine.tuning.leaderboard import DEFAULT_SECONDS, SearchSettings

if TYPE_CHECKING:
    from engine.tuning.search import Found

HELP = N_("Try many networks around yours, average the best ones, and save the winner.")
LEADERS_SHOWN, LEADERS_LISTED = 5, 20
MOST_STARTUP_SECONDS = 1.0


def add_arguments(parser: ArgumentParser) -> None:
    title = _("the search ({seconds} seconds unless told otherwise)").format(seconds=DEFAULT_SECONDS)
    add = parser.add_argument_group(title).add_argument
    for setting in settings_of(SearchSettings):
        add(f"--{setting.name}", metavar="ADDRESS" if setting.type is str else "N", help=_(setting.help))
    add_training_arguments(parser)


def run(options: Namespace) -> Result:
    # Starting up is part of the budget. It is nearly all work for one processor, so that clock has timed it.
    began = time.perf_counter() - min(time.process_time(), MOST_STARTUP_SECONDS)
    from engine.tuning.search import Search

    given = {setting.name: getattr(options, setting.name) for setting in settings_of(SearchSettings)}
    settings = with_values(SearchSettings(), {name: value for name, value in given.items() if value is not None})
    plan = plan_from(options)
    search = Search(plan, settings, spent=time.perf_counter() - began)
    with _first_interrupt_calls(search.stop), progress_bar(_("Searching")) as report:
        found = search.run(report)
    result = save_and_report(found.run, plan, options)
    return Result(result.facts | _facts(found), [*_leaderboard(found), "", *result.lines[1:]], result.notices)


@contextmanager
def _first_interrupt_calls(stop: Callable[[], None]) -> Iterator[None]:
    """Ctrl+C keeps the best so far, and a second one gives up."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupted(*_details: object) -> None:
        signal.signal(signal.SIGINT, usual)
        stop()

    usual = signal.signal(signal.SIGINT, interrupted)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)


def _facts(found: "Found") -> dict[str, object]:
    standings = found.standings
    leaders = [
        {
            **{name: getattr(entry, name) for name in ("number", "state", "error", "score", "parameters", "recipe")},
            "network": write_notation(entry.graph),
        }
        for entry in standings.ranked()[:LEADERS_LISTED]
    ]
    return {
        "trials": len(standings.entries),
        "folds": standings.folds,
        "own_error": standings.entries[0].error,
        "members": standings.members,
        "leaderboard": leaders,
    }


def _leaderboard(found: "Found") -> list[str]:
    standings, run = found.standings, found.run
    leaders = [entry for entry in standings.ranked()[:LEADERS_SHOWN] if entry.state == "finished"]
    table = [[_("Trial"), _("Network"), _("Weights"), _("Error")]]
    for entry in [*leaders, *(own for own in standings.entries[:1] if own not in leaders)]:
        name = _("1 (yours)") if entry.number == 1 else str(entry.number)
        network = network_text(entry.graph, run.model.context)
        table.append([name, network, grouped(entry.parameters), score_text("r2", entry.error)])
    summary = _("Trials: {trials:,}. The winner is made from these: {members}.")
    members = ", ".join(map(str, sorted(standings.members)))
    return [*aligned(table, 2), "", summary.format(trials=len(standings.entries), members=members)]
