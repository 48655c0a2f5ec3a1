"""What train says about the labels of pictures."""

from argparse import ArgumentParser
from typing import Any

from engine.cli.console import aligned, progress_bar
from engine.data.dataset import Dataset
from engine.evaluation.run import Run
from engine.language import _
from engine.readers.folders import name_rows
from engine.tuning.wrong_labels import NETWORK_FOLDS, check_labels, has_label_check

_MOST_LISTED = 20


def add_label_arguments(parser: ArgumentParser) -> None:
    about = _("look for wrong labels among all pictures, even if that takes {count} more trainings")
    parser.add_argument("--check-labels", action="store_true", help=about.format(count=NETWORK_FOLDS))


def label_report(run: Run, dataset: Dataset, retrains: bool) -> tuple[dict[str, Any], list[str]]:
    """The facts, which list every suspect, and the lines."""
    if not has_label_check(run.model.schema):
        return {}, []
    with progress_bar(_("Checking the labels")) as report:
        check = check_labels(run.model, dataset, run.settings if retrains else None, report)
    listed = [{"file": name_rows(dataset.table, [each.row]), **each._asdict()} for each in check.suspects]
    advice = "" if check.is_whole or retrains else _("--check-labels checks them all.")
    lines = [f"{check.sentence} {advice}".strip()]
    if listed:
        cells = [[str(each["file"]), str(each["label"]), str(each["answer"])] for each in listed[:_MOST_LISTED]]
        lines += aligned([[_("File"), _("Label"), _("Likely class")], *cells], text_columns=3)
    if len(listed) > _MOST_LISTED:
        lines.append(_("These are the {count} surest.").format(count=_MOST_LISTED))
    return {"wrong_labels": {"checked": check.checked, "labelled": check.labelled, "suspects": listed}}, [*lines, ""]
