"""The train subcommand. Search shares its options, its plan, its files and its report."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any, get_args

import msgspec

from engine import api
from engine.cli.console import Result, aligned, print_error, progress_bar
from engine.cli.decision import add_decision_arguments, decided, decision_report
from engine.cli.discovery import discovery_report
from engine.cli.forecast import add_forecast_arguments, forecast_report, forecast_settings
from engine.cli.labels import add_label_arguments, label_report
from engine.cli.options import TABLE_SUFFIXES, add_data_arguments, check_output, read_options
from engine.data.choices import DataSettings, SoundForm, SplitSettings, Task
from engine.data.dataset import Dataset
from engine.data.media_writing import write_rows_with_files
from engine.data.writing import write_table
from engine.errors import UserError
from engine.evaluation.assessment import PARTS
from engine.evaluation.run import Run
from engine.evaluation.verdict import assessment_table
from engine.files.project_file import Project, save_project
from engine.graph.notation import write_notation
from engine.importers.load import names_a_file
from engine.language import N_, _
from engine.pretrained.catalogue import NETWORKS, networks_in, wait_notice
from engine.readers.cells.cell_format import Kind
from engine.settings import settings_of, with_values
from engine.training.plan import Plan
from engine.training.recipe import TrainingSettings
from engine.training.without_target import with_segments
from engine.tuning.ensemble import network_text

_KINDS = (Kind.NUMBER, Kind.DATE, Kind.CATEGORY, Kind.CHOICES, Kind.TEXT)

HELP = N_("Train a network on data, say how good it is, and save it.")


def add_training_arguments(parser: ArgumentParser) -> None:
    add_data_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", metavar="FILE", type=Path, required=True, help=_("the .nbmodel, or .nbproj, to write"))
    add("--save-control", metavar="FILE", type=Path, help=_("also save the control rows, as a table or a new folder"))

    add = parser.add_argument_group(_("columns, by header or by position from 1")).add_argument
    add("--target", metavar="COL", action="append", help=_("a column to predict (default: the proposed one)"))
    add("--ignore", metavar="COL", action="append", default=[], help=_("a column to leave out"))
    add("--include", metavar="COL", action="append", default=[], help=_("a column to use though it was left out"))
    add(
        "--kind",
        metavar="COL=KIND",
        action="append",
        default=[],
        help=_("read it as number, date, category or choices"),
    )
    add("--task", choices=[task.value for task in Task], help=_("default: proposed from the target"))
    add("--segments", metavar="N", help=_("how many segments to make (default: as many as are found)"))
    add("--sound-form", choices=get_args(SoundForm), help=_("how a folder's sounds go to the network"))

    add = parser.add_argument_group(_("the split")).add_argument
    add("--control", metavar="FRACTION", help=_("the share of rows for the final score; 0 turns it off"))
    add("--validation", metavar="FRACTION", help=_("the share of rows that choose the epoch; 0 turns it off"))
    add("--split-seed", metavar="N", default=0, help=_("another seed splits the rows differently"))
    add("--shuffle", action="store_true", help=_("split the rows at random, without looking for groups or time"))
    add("--in-order", action="store_true", help=_("train on early rows and score on the latest, by the time column"))
    add("--file-order", action="store_true", help=_("the same, in the order of the file"))
    add("--order", metavar="COL", help=_("the same, in the order of this column"))
    add("--group", metavar="COL", help=_("keep the rows that share this column's value on one side"))
    add("--control-file", metavar="DATA", type=api.data_path, help=_("take the control rows from this data"))

    add_label_arguments(parser)
    add_decision_arguments(parser)
    add_forecast_arguments(parser)

    add = parser.add_argument_group(_("the network and the recipe")).add_argument
    add("--net", metavar="NOTATION|FILE", help=_("a notation, or a notation file, project or model"))
    add("--start", metavar="MODEL", type=Path, help=_("train this model further"))
    add(
        "--pretrained",
        metavar="auto|none|NAME|FOLDER",
        help=_("the pretrained network to start from: {names} (default: auto for photos, else none)").format(
            names=", ".join(NETWORKS)
        ),
    )
    for setting in settings_of(TrainingSettings):
        shown = "|".join(setting.choices) or {bool: "true|false", int: "N"}.get(setting.type, "X")
        add(f"--{setting.name.replace('_', '-')}", metavar=shown, help=_(setting.help).replace("%", "%%"))


def plan_from(options: Namespace) -> Plan:
    """Check the outputs, then read the data and plan the run."""
    net_file = Path(options.net) if options.net and names_a_file(options.net) else None
    inputs = (options.data, options.control_file, options.start, net_file)
    check_output(options.output, (".nbmodel", ".nbproj"), *inputs)
    if options.save_control:
        check_output(options.save_control, ("",) if options.data.is_dir() else TABLE_SUFFIXES, *inputs)
    given = {setting.name: getattr(options, setting.name) for setting in settings_of(TrainingSettings)}
    settings = with_values(TrainingSettings(), {name: value for name, value in given.items() if value is not None})
    with progress_bar(_("Reading")) as report:
        plan = api.plan(
            options.data,
            with_segments(_data_settings(options), options.segments),
            settings,
            options.net,
            options.start,
            report,
            options.pretrained,
        )
    if not (options.net or options.start) and (wait := wait_notice(plan.graph, plan.dataset)):
        print_error(wait)
    if options.save_control:
        _check_control(plan.dataset, options.save_control)
    return decided(plan, options)


def save_and_report(run: Run, plan: Plan, options: Namespace) -> Result:
    if options.output.suffix.lower() == ".nbproj":
        _save_project(run, plan, options)
    else:
        api.save(run, options.output)
    if options.save_control:
        _save_control(plan.dataset, options.save_control)
    assessment, history, model, verdict = run.assessment, run.history, run.model, run.verdict
    notation, held_out = write_notation(model.graph), plan.dataset.held_out
    decision, gains = decision_report(run, plan.dataset)
    forecast, described = forecast_report(run)
    labels, suspects = label_report(run, plan.dataset, options.check_labels)
    facts: dict[str, Any] = {
        "task": model.named_task,
        "inputs": model.schema.input_names,
        "targets": model.schema.target_names,
        "classes": model.schema.classes,
        "left_out": plan.dataset.left_out,
        "network": notation,
        "parameters": model.network.parameter_count,
        "recipe": run.recipe,
        "epochs": history.epochs,
        "best_epoch": history.best_epoch,
        "steps": history.steps,
        "ending": history.ending,
        "train_seconds": history.seconds,
        "rows": {part: len(getattr(plan.dataset.split, part)) for part in PARTS},
        "split": plan.dataset.resolved_split,
        "held_out": held_out and msgspec.structs.asdict(held_out) | {"phrase": held_out.phrase},
        **{str(part): getattr(assessment, part) for part in PARTS},
        "baselines": {"constant": assessment.constant, "linear": assessment.linear and assessment.linear.scores},
        "threshold": model.threshold if len(model.schema.classes) == 2 else None,
        "decision": decision,
        **forecast,
        **labels,
        "discovery": assessment.discovery,
        "verdict": verdict.text,
        "findings": assessment.findings,
        "next_step": verdict.step,
    }
    summary = _("Weights: {parameters:,}. Epochs: {epochs:,} in {train_seconds:.1f} s. Epoch kept: {best_epoch:,}.")
    lines = [
        network_text(model.graph, model.context) if networks_in(model.graph) else notation,
        summary.format(**facts),
        "",
        *(discovery_report(run) if assessment.discovery else aligned(assessment_table(assessment, run.is_textbook))),
        "",
        *gains,
        *described,
        *suspects,
        verdict.text,
        _("Saved {name}. Next step: {step}.").format(name=options.output, step=verdict.step_title),
    ]
    if held_out and held_out.latest and assessment.control:
        lines.append(_("For a model that learns from the latest rows too, add --control 0 --last-fit true."))
    return Result(facts, lines, run.notices)


def _data_settings(options: Namespace) -> DataSettings:
    control_file = options.control_file and str(options.control_file.absolute())
    split = SplitSettings(
        in_order=options.in_order,
        order=options.order,
        group=options.group,
        control_file=control_file,
        shuffle=options.shuffle,
        file_order=options.file_order,
    )
    shares = {"control": options.control, "validation": options.validation, "seed": options.split_seed}
    return DataSettings(
        read=read_options(options),
        targets=options.target and tuple(options.target),
        task=options.task and Task(options.task),
        ignored=tuple(options.ignore),
        included=tuple(options.include),
        kinds=dict(map(_column_kind, options.kind)),
        split=with_values(split, shares),
        sound_form=options.sound_form,
        forecast=forecast_settings(options),
    )


def _column_kind(text: str) -> tuple[str, Kind]:
    column, _equals, kind = text.rpartition("=")
    if not column or kind not in _KINDS:
        message = _("--kind takes COL=number, COL=date, COL=category or COL=text, not {text}.")
        raise UserError(message.format(text=text))
    return column, Kind(kind)


def _check_control(dataset: Dataset, path: Path) -> None:
    if dataset.periods:
        raise UserError(_("A forecast is scored on its own latest steps, and has no control rows to save."))
    if not len(dataset.split.control):
        raise UserError(_("There are no control rows to save. Set some aside with --control 0.2."))
    source = dataset.table.path
    if not path.suffix and source and (path.exists() or path.resolve().is_relative_to(source.resolve())):
        raise UserError(_("Save the control files in a new folder outside the data, not in {name}.").format(name=path))


def _save_control(dataset: Dataset, path: Path) -> None:
    table, rows = dataset.table, dataset.split.control
    if table.files:
        write_rows_with_files(table, rows, path)
    else:
        write_table(table.cells[rows], path, table)


def _save_project(run: Run, plan: Plan, options: Namespace) -> None:

    project = Project(
        run.model.graph,
        run.settings,
        run.data_settings,
        options.data,
        plan.dataset.table.digest,
        runs=(run,),
        current_run=run.id,
        start=plan.start,
    )
    save_project(project, options.output)


def add_arguments(parser: ArgumentParser) -> None:
    add_training_arguments(parser)


def run(options: Namespace) -> Result:
    plan = plan_from(options)
    with progress_bar(_("Training")) as report:
        finished = api.fit(plan, report)
    return save_and_report(finished, plan, options)
