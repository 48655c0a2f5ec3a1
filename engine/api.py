"""Training and using models from Python. The command line calls these functions. Bad input raises `UserError`."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from engine.arrays import Array
from engine.data.choices import DataSettings, ForecastSettings, SplitSettings, Task
from engine.data.overrides import profile_once
from engine.data.prepare import prepare_dataset
from engine.data.profile import Column
from engine.data.row_query import RowQuery
from engine.data.table import ReadOptions, Table, as_cells, table_from_columns, table_from_rows
from engine.data.writing import write_table
from engine.decision import AUTOMATIC, read_decision
from engine.errors import UserError
from engine.evaluation.autoencoder import FeatureTable, feature_table
from engine.evaluation.evaluate import Evaluation, EvaluationData, evaluate_table, rebuild_evaluation_data
from engine.evaluation.heat_map import HeatMapper, has_heat_maps
from engine.evaluation.prediction_summary import PredictionSummary, summarise_predictions
from engine.evaluation.run import Run, finish_run
from engine.evaluation.tradeoff import Tradeoff, measure_tradeoff
from engine.evaluation.words import LISTED, TellingWords, row_word_effects, telling_words
from engine.exporters.formats import export_model
from engine.files.model_file import save_model
from engine.filesystem import refuse_overwriting
from engine.graph.graph import Graph
from engine.importers.load import load_any_model, load_any_run, load_design
from engine.language import _
from engine.model import Model
from engine.prediction.action_list import action_list, with_confidence
from engine.prediction.predictions import Predictions, RowPredictor, predict_table, save_predictions
from engine.progress import ProgressCallback, ignore, part
from engine.readers.file_names import FileFinder
from engine.readers.media_tables import link_files, open_data
from engine.samples import find_sample
from engine.settings import with_values
from engine.teaching.hand_ins import find_lesson_file
from engine.threads import require_polars_threads
from engine.training.plan import Plan, plan_training
from engine.training.recipe import TrainingSettings
from engine.training.trainer import Trainer
from engine.training.transfer import choose_graph
from engine.training.warm_start import with_task_of
from engine.training.without_target import with_segments
from engine.tuning.leaderboard import DEFAULT_FOLDS, SearchSettings

if TYPE_CHECKING:
    from engine.teaching.gradebook import Gradebook
    from engine.tuning.leaderboard import CrossValidation
    from engine.tuning.search import Found
    from engine.tuning.wrong_labels import LabelCheck

SAMPLE_PREFIX = "sample:"

Name = str | os.PathLike[str]
Data = Name | Table | Mapping[str, object] | Iterable[Mapping[str, object]] | Iterable[Iterable[object]]
"""A file or folder, "sample:NAME", a table, a dict of columns, one row or a list of them, an array, or a frame."""
Trained = Run | Model | Name
ColumnName = str | int
"""A header, or a position from 1."""
Net = Name | Graph | list[Any]
"""The notation as text or as a list, or a notation file, a project or a model."""


@dataclass(frozen=True)
class Inspection:
    table: Table
    columns: tuple[Column, ...]
    notices: tuple[str, ...]


def read(data: Data, options: ReadOptions | None = None, report: ProgressCallback = ignore) -> Table:
    """Read data once, to use it in several calls or to override what the reading guesses."""
    require_polars_threads()
    if isinstance(data, Table):
        return data
    if isinstance(data, str | os.PathLike):
        return open_data(data_path(data), options, report)
    return link_files(_table_in_memory(data), FileFinder(Path.cwd()), report)


def _table_in_memory(data: Any) -> Table:
    if isinstance(data, Mapping):
        return table_from_columns({name: as_cells(cells) for name, cells in data.items()})
    if hasattr(data, "columns"):
        return table_from_columns({name: data[name] for name in data.columns})
    return table_from_rows(data)


def data_path(name: Name) -> Path:
    """The file or folder that a name stands for, which may be a sample's."""
    if isinstance(name, str) and name.startswith(SAMPLE_PREFIX):
        return find_sample(name.removeprefix(SAMPLE_PREFIX)).path
    return Path(name)


def inspect(data: Data, report: ProgressCallback = ignore) -> Inspection:
    """What was read, and what each column holds."""
    table = read(data)
    columns = profile_once(table, {}, report)
    return Inspection(table, columns, (*table.notices, *(notice for column in columns for notice in column.notices)))


def train(
    data: Data,
    target: ColumnName | Sequence[ColumnName] | None = None,
    *,
    ignore: ColumnName | Sequence[ColumnName] = (),
    task: str | None = None,
    segments: int | None = None,
    net: Net | None = None,
    start: Trained | None = None,
    pretrained: Name | None = None,
    control: float | None = None,
    validation: float | None = None,
    shuffle: bool = False,
    costs: Mapping[Any, float] | None = None,
    capacity: float | str | None = None,
    threshold: float | None = None,
    flag: str | Sequence[str] = (),
    report: ProgressCallback = ignore,
    **settings: object,
) -> Run:
    """Train a model and judge it. `settings` are those of `TrainingSettings`, such as `epochs` and `seed`.

    With the task "forecast" they may also be those of `ForecastSettings`, such as `horizon` and `series`.
    """
    if task not in (None, *Task):
        raise UserError(_("The task must be one of {tasks}, not {task}.").format(tasks=", ".join(Task), task=task))
    data_settings = DataSettings(
        targets=None if target is None else _names(target) or None,
        ignored=_names(ignore),
        task=Task(task) if task else None,
        split=with_values(SplitSettings(shuffle=shuffle), {"control": control, "validation": validation}),
        forecast=forecast_settings(
            task, {name: settings.pop(name, None) for name in ForecastSettings.__struct_fields__}
        ),
    )
    data_settings = with_segments(data_settings, segments)
    chosen = with_values(TrainingSettings(), settings)
    planned = plan(data, data_settings, chosen, net, start, part(report, 0, 0.1), pretrained)
    return fit(decide(planned, costs, capacity, threshold, flag), part(report, 0.1, 1))


def forecast_settings(task: str | None, given: Mapping[str, Any]) -> ForecastSettings:
    """None leaves a setting to the proposal."""
    given = {name: value for name, value in given.items() if value is not None}
    if given and task != Task.FORECAST:
        raise UserError(_("{name} is a setting of forecasts. Choose the task forecast.").format(name=next(iter(given))))
    columns: dict[str, Any] = {name: _names(given.pop(name)) for name in ("time", "series", "known") if name in given}
    return with_values(ForecastSettings(**columns), given)


def plan(
    data: Data,
    data_settings: DataSettings | None = None,
    settings: TrainingSettings | None = None,
    net: Net | None = None,
    start: Trained | None = None,
    report: ProgressCallback = ignore,
    pretrained: Name | None = None,
) -> Plan:
    """Decide everything short of training. `start` is a model to train further, and its network is the default.

    `pretrained` is "auto", "none", a pretrained network's name or a folder with its files. Photos default to "auto".
    """
    data_settings = data_settings or DataSettings()
    begun = None if start is None else _model(start)
    graph = begun.graph if begun else None
    if isinstance(net, Graph):
        graph = net
    elif net is not None:
        graph, source_model = load_design(json.dumps(net) if isinstance(net, list) else os.fspath(net))
        begun = begun or source_model
    table = read(data, data_settings.read, part(report, 0, 0.5))
    if begun and start is not None:
        data_settings = with_task_of(begun, data_settings, table)
    dataset = prepare_dataset(table, data_settings, part(report, 0.5, 1))
    choice = None if pretrained is None else os.fspath(pretrained)
    graph, notices = choose_graph(dataset, choice, graph, begun, report)
    planned = plan_training(dataset, graph, settings, begun)
    return replace(planned, notices=(*notices, *planned.notices))


def decide(
    planned: Plan,
    costs: Mapping[Any, float | str] | None = None,
    capacity: float | str | None = None,
    threshold: float | str | None = None,
    flag: str | Sequence[str] = (),
) -> Plan:
    """The plan with its threshold set by each class's cost, by how many rows can be handled, or by hand.

    `flag` names the class, or classes, to act on. If nothing is given, a model that is trained further keeps its own.
    """
    schema, start, decision = planned.schema, planned.start, planned.settings.decision
    if (
        decision == AUTOMATIC
        and start
        and (start.schema.target_names, start.schema.classes) == (schema.target_names, schema.classes)
    ):
        decision = start.rule.settings
    given = read_decision(schema.classes, planned.dataset.table.rows, costs or {}, capacity, threshold, _names(flag))
    return replace(
        planned, settings=msgspec.structs.replace(planned.settings, decision=decision if given == AUTOMATIC else given)
    )


def fit(planned: Plan, report: ProgressCallback = ignore) -> Run:
    """Run a plan to its end."""
    require_polars_threads()
    began = 0.8 if planned.has_frozen_start else 0.0
    planned.run_frozen_start(part(report, 0, began))
    with Trainer(planned) as trainer:
        for progress in trainer.run():
            report(began + (0.95 - began) * progress.fraction)
        return finish_run(planned, trainer, part(report, 0.95, 1))


def search(
    planned: Plan, seconds: float | None = None, *, report: ProgressCallback = ignore, **settings: object
) -> Found:
    """Try networks around the planned one. `settings` are those of `SearchSettings`, such as `trials`."""
    from engine.tuning.search import Search

    require_polars_threads()
    return Search(planned, with_values(SearchSettings(), {"seconds": seconds, **settings})).run(report)


def cross_validate(
    planned: Plan, folds: int = DEFAULT_FOLDS, scheduler: str = "", report: ProgressCallback = ignore
) -> CrossValidation:
    """Train once without each fold of the rows, and score on that fold."""
    from engine.tuning import cross_validation

    require_polars_threads()
    return cross_validation.cross_validate(planned, folds, scheduler, report)


def predict(
    model: Trained,
    data: Data,
    report: ProgressCallback = ignore,
    *,
    range: float | None = None,
    reasons: int = 0,
    confidence: bool = False,
    where: str | Sequence[str] = (),
    search: str = "",
    sort: ColumnName | None = None,
    descending: bool = False,
    top: int | None = None,
) -> Predictions:
    """`frame` of the result has the data's own columns, then the answers.

    `range` is the share of true values that a range for each number holds, and `reasons` how many each row gets.
    `confidence` adds the probability of each row's own class.
    The rest choose and order the rows. `where` takes conditions such as "age>30", and `top` the highest scores.
    """
    answering = 0.1 if reasons else 1
    predictions = predict_table(_model(model), read(data), part(report, 0, answering), share=range)
    predictions = with_confidence(predictions) if confidence else predictions
    query = RowQuery.parse(predictions.frame.columns, _names(where), search, sort, descending, top)
    return action_list(predictions, query, reasons, part(report, answering, 1))


def summarise(predictions: Predictions) -> PredictionSummary:
    """How many rows are flagged, how far the ranges held, and the scores if the data has the true answers."""
    return summarise_predictions(predictions)


def predictor(model: Trained, range: float | None = None) -> RowPredictor:
    """A function from one row, as a dict of cells, to its answers. It is far quicker than `predict` on one row."""
    return RowPredictor(_model(model), range)


def evaluate(model: Trained, data: Data, report: ProgressCallback = ignore) -> Evaluation:
    """Score a model on data that has the true answers."""
    return evaluate_table(_model(model), read(data), report)


def tradeoff(model: Run | Name, data: Data, report: ProgressCallback = ignore) -> Tradeoff:
    """What flagging more rows or fewer would catch and cost. `data` is what the classifier trained on."""
    run = model if isinstance(model, Run) else load_any_run(Path(model))
    if run is None or not run.model.schema.classes:
        raise UserError(_("The curves need a run, or a project, whose target has classes."))
    return measure_tradeoff(_on_own_data(run, data, part(report, 0, 0.7)), part(report, 0.7, 1))


def wrong_labels(model: Run | Name, data: Data, retrain: bool = False, report: ProgressCallback = ignore) -> LabelCheck:
    """The pictures of the training `data` whose label is probably wrong.

    Unless the network is a frozen pretrained one, it takes `retrain` to check more than the held-out pictures.
    """
    from engine.tuning.wrong_labels import check_labels, has_label_check

    run = model if isinstance(model, Run) else load_any_run(Path(model))
    if run is None or not has_label_check(run.model.schema):
        raise UserError(_("Labels can be checked for a run, or a project, that sorts pictures into classes."))
    dataset = _on_own_data(run, data, part(report, 0, 0.2)).dataset
    return check_labels(run.model, dataset, run.settings if retrain else None, part(report, 0.2, 1))


def _on_own_data(run: Run, data: Data, report: ProgressCallback) -> EvaluationData:
    table = read(data, run.data_settings.read)
    eval_data = rebuild_evaluation_data(run.model, run.data_settings, table, report=report)
    if eval_data is None:
        raise UserError(_("{name} is not the data that the model trained on.").format(name=table.name))
    return eval_data


def heat_map(model: Trained, picture: Data) -> dict[str, Array]:
    """For each class or target, where in the picture the network found it: [lines, columns], from 0 to 1."""
    own, table = _model(model), read(picture)
    if not has_heat_maps(own.schema) or table.files is None or table.rows != 1:
        raise UserError(_("A heat map needs one picture, and a model that predicts something from pictures."))
    maps = HeatMapper(own).maps(table, 0)
    return {name: maps.heat(place) for place, name in enumerate(own.schema.classes or own.schema.target_names)}


def words(model: Trained, data: Data, count: int = LISTED, report: ProgressCallback = ignore) -> list[TellingWords]:
    """For each text column and answer, at most `count` words of the data that push toward it, strongest first."""
    return telling_words(_model(model), read(data), count=count, report=report)


def word_effects(
    model: Trained, row: Mapping[str, object], answer: str | None = None
) -> dict[str, list[tuple[str, float]]]:
    """For each text of a row, its words with how far each pushes toward a class or target, by default the answer."""
    return row_word_effects(_model(model), read([row]), answer)


def features(model: Trained, data: Data, report: ProgressCallback = ignore) -> FeatureTable:
    """`frame` of the result has the data's own columns, then the values of the network's narrowest hidden layer."""
    return feature_table(_model(model), read(data), report)


def save(result: Run | Model | Predictions | FeatureTable, path: Name, report: ProgressCallback = ignore) -> None:
    """Write a model, or a run's, as .nbmodel; a table as .csv or .xlsx; or reconstructions into a folder."""
    if not isinstance(result, Run | Model):
        require_polars_threads()
    if isinstance(result, Predictions):
        save_predictions(result, Path(path), report)
    elif isinstance(result, FeatureTable):
        write_table(result.frame, Path(path), result.table, report)
    elif Path(path).suffix.lower() != ".nbmodel":
        raise UserError(_("Cannot save a model as {name}. End the name with .nbmodel.").format(name=Path(path).name))
    else:
        save_model(_model(result), Path(path))


def export(
    model: Trained,
    path: Name,
    data: Data | None = None,
    report: ProgressCallback = ignore,
    rows: int = 0,
    range: float | None = None,
) -> tuple[str, ...]:
    """Write .onnx, .keras, .py, .xlsx or .html, and return notices.

    The training `data` gives a report its plots, and so many `rows` of it are listed there.
    `range` is the share of true values that a range for each number holds, in .onnx, .py and .xlsx.
    """
    run = model if isinstance(model, Run) else None
    if isinstance(model, str | os.PathLike):
        refuse_overwriting(Path(path), Path(model))
        run = load_any_run(Path(model))
    table = None if data is None else read(data, run.data_settings.read if run else None)
    return export_model(_model(model), Path(path), run, table, report, rows, range)


def load(path: Name) -> Model:
    """The model in a .nbmodel, .onnx, .keras or .h5 file, or the current one of a project."""
    return load_any_model(Path(path))


def mark(folder: Name, lesson: Name | None = None, report: ProgressCallback = ignore) -> Gradebook:
    """Mark students' projects. `lesson` is the .nblesson file, unless that is the only one in the folder."""
    from engine.teaching.gradebook import mark_folder
    from engine.teaching.homework import load_homework

    require_polars_threads()
    path = Path(lesson) if lesson else find_lesson_file(Path(folder))
    if path is None:
        message = _("Name the lesson file that you handed out, or make it the only .nblesson file in {name}.")
        raise UserError(message.format(name=folder))
    return mark_folder(Path(folder), load_homework(path), report)


def _model(model: Trained) -> Model:
    if isinstance(model, Run):
        return model.model
    return model if isinstance(model, Model) else load(model)


def _names(names: ColumnName | Sequence[ColumnName]) -> tuple[str, ...]:
    return tuple(map(str, as_cells(names)))
