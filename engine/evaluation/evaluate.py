"""Scores a model: on each part of its own data, beside the baselines, or on another table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from engine.arrays import Array, evenly
from engine.data.choices import DataSettings, Task
from engine.data.dataset import Dataset
from engine.data.one_hot import with_class_column
from engine.data.prepare import prepare_dataset
from engine.data.split import one_of_each_group
from engine.data.table import Table
from engine.decision import AUTOMATIC
from engine.encoders.transform import rows_without_input, true_answers
from engine.errors import UserError
from engine.evaluation.assessment import PARTS, Assessment, Backtest, Part
from engine.evaluation.baselines import constant_guess, linear_baseline
from engine.evaluation.findings import FEWEST_TO_JUDGE, with_findings
from engine.evaluation.scores import Scores
from engine.evaluation.significance import beats, follows_truth
from engine.evaluation.split_predictions import SplitPredictions, answer_rows
from engine.evaluation.threshold import flag_threshold
from engine.forecast.backtest import evaluate_history, predict_part
from engine.language import _, ngettext
from engine.model import Model
from engine.progress import ProgressCallback, ignore, part
from engine.readers.folders import name_rows, no_file_notice
from engine.training.history import History
from engine.training.warm_start import with_earlier_split

_MOSTLY_UNRELATED = 0.7
_MOST_TRAINING_CELLS = 2**25
"""Beyond so many answers, the training score comes from a sample: an autoencoder's answers are as wide as its rows."""


def predict_splits(
    model: Model, dataset: Dataset, report: ProgressCallback = ignore, wanted: Sequence[Part] = PARTS
) -> dict[Part, SplitPredictions]:
    """The parts that have rows. They are encoded together, since the cost lies mostly in each column."""

    parts = {name: rows for name in wanted if len(rows := getattr(dataset.split, name))}
    if dataset.periods:
        return {name: predict_part(model, dataset, name) for name in parts}
    most = max(1000, _MOST_TRAINING_CELLS // int(np.prod(model.schema.output_shape)))
    if len(parts.get("training", ())) > most:
        parts["training"] = np.sort(np.random.default_rng(0).permutation(parts["training"])[:most])
    every = np.concatenate(list(parts.values()))
    targets = true_answers(model.schema, dataset.table, every)
    model, encoded = model.encode(dataset.table, every, part(report, 0, 0.4))
    splits, first = {}, 0
    for name, rows in parts.items():
        span = slice(first, first := first + len(rows))
        stage = part(report, 0.4 + 0.6 * span.start / len(every), 0.4 + 0.6 * span.stop / len(every))
        answering = model.validated if name == "validation" else model
        # The control score is the one that `evaluate` gives, and the others are those that training saw.
        source = dataset.table if name == "control" else None
        splits[name] = answer_rows(answering, rows, encoded.values[span], targets[span], stage, source)
    return splits


def _score_parts(splits: dict[Part, SplitPredictions], report: ProgressCallback) -> Assessment:
    """The scores and the baselines, without findings."""
    training, judged = splits["training"], _judged(splits)
    # The linear model gets every row that the network had.
    shared = judged is not splits.get("validation") and _saw_validation(judged.model)
    taught = [
        predicted for name, predicted in splits.items() if name == "training" or (shared and name == "validation")
    ]
    scores = {name: predicted.scores() for name, predicted in splits.items()}
    rule, schema = judged.model.rule, judged.model.schema
    amount = schema.targets[0] if schema.task is Task.REGRESSION and len(schema.targets) == 1 else None
    return Assessment(
        scores["training"],
        scores.get("validation"),
        scores.get("control"),
        constant_guess(training, judged).scores(),
        # On its own training rows a linear model is no yardstick, since it may have memorised them too.
        None if judged is training else linear_baseline(taught, judged, report),
        threshold=rule.threshold,
        flagged_above=flag_threshold(rule, 2) if rule.flagged and len(schema.classes) == 2 else None,
        amount=amount.name if amount else "",
        amount_format=amount.cell_format if amount else None,
    )


def assess(
    splits: dict[Part, SplitPredictions],
    history: History,
    report: ProgressCallback = ignore,
    dataset: Dataset | None = None,
) -> Assessment:
    """`dataset` says what was held out. Rows of one group are right or wrong together, so they count as one witness."""

    scored, judged = _score_parts(splits, report), _judged(splits)
    if dataset and dataset.held_out:
        scored = msgspec.structs.replace(scored, held_out=dataset.held_out)
        places = one_of_each_group(dataset.table, dataset.columns, dataset.resolved_split, judged.rows)
        if len(places) < _MOSTLY_UNRELATED * len(judged.rows):
            judged = judged.only(places)
            scored = _with_interval_of(scored, judged.scores())
    model = judged.model
    if len(judged.rows) < FEWEST_TO_JUDGE:
        learned = scored.scores.headline > scored.constant.headline + 0.05
    else:
        learned = beats(judged, constant_guess(splits["training"], judged)) and follows_truth(judged)
    seen_elsewhere = model.origin is not None and model.origin.saw_other_data
    return with_findings(
        scored,
        history,
        learned=learned,
        has_hidden_layer=any(node.parameters for node in model.network.nodes.values() if node.block.role == "hidden"),
        reads_text=bool(model.schema.text_names),
        seen_before=seen_elsewhere or (scored.judged == "validation" and _saw_validation(model)),
        rule_was_asked_for=model.rule.settings != AUTOMATIC,
    )


def _with_interval_of(scored: Assessment, fewer: Scores) -> Assessment:
    """The judged score, with the wider interval of a score on fewer of its rows."""
    shift = scored.scores.headline - fewer.headline
    least = 0.0 if fewer.accuracy is not None else -np.inf
    interval = fewer.interval and (max(fewer.interval[0] + shift, least), min(fewer.interval[1] + shift, 1.0))
    return msgspec.structs.replace(
        scored, **{str(scored.judged): msgspec.structs.replace(scored.scores, interval=interval)}
    )


def _saw_validation(model: Model) -> bool:
    return model.origin is not None and model.origin.saw_validation


def _judged(splits: dict[Part, SplitPredictions]) -> SplitPredictions:
    return splits.get("control") or splits.get("validation") or splits["training"]


@dataclass(frozen=True, eq=False)
class EvaluationData:
    """`predicted` is on the rows of `part`. `tuning` is on the rows that may set a threshold, never control rows.

    After a last fit, an outcome on validation rows has the earlier model, which never learned from them.
    """

    model: Model
    dataset: Dataset
    part: Part
    predicted: SplitPredictions
    tuning_part: Part
    tuning: SplitPredictions

    def of(self, model: Model) -> "EvaluationData":
        """The same answers, for a model that differs only in its decision rule."""
        predicted, tuning = (one.with_rule(model.rule) for one in (self.predicted, self.tuning))
        return replace(self, model=model, predicted=predicted, tuning=tuning)

    def training_sample(self, most: int, report: ProgressCallback = ignore) -> SplitPredictions:
        split = replace(self.dataset.split, training=evenly(self.dataset.split.training, most))
        return predict_splits(self.model, replace(self.dataset, split=split), report, ["training"])["training"]


def evaluation_data(model: Model, dataset: Dataset, report: ProgressCallback = ignore) -> EvaluationData:
    """`dataset` is the one that the model trained on."""
    tuning: Part = "validation" if len(dataset.split.validation) else "training"
    judged: Part = "control" if len(dataset.split.control) else tuning
    splits = predict_splits(model, dataset, report, (judged, tuning))
    return EvaluationData(model, dataset, judged, splits[judged], tuning, splits[tuning])


def rebuild_evaluation_data(
    model: Model,
    settings: DataSettings | None,
    table: Table,
    known: Dataset | None = None,
    report: ProgressCallback = ignore,
) -> EvaluationData | None:
    """Split `table` as it was for the model's training. None if it is other data, or has no rows to judge by.

    `settings` are those of the model's run, if it has one. `known` is a dataset of `table` that may save the work.
    """
    origin = model.origin
    if origin is None or (settings and settings.read != table.given):
        return None
    has_run = settings is not None
    if model.schema.history and not has_run:
        return None  # Without the weights from before the last fit, there is nothing that it has not learned.
    settings = settings or DataSettings(table.given, origin.targets or None, origin.task, split=origin.split)
    if origin.digest != table.digest and not (settings.labels or settings.split.control_file):
        return None
    dataset = known if known and known.settings == settings else prepare_dataset(table, settings, part(report, 0, 0.4))
    if dataset.table.digest != origin.digest:
        return None
    dataset = with_earlier_split(dataset, origin)
    # A model file lacks the weights from before the last fit, so it has learned the validation rows.
    if not has_run and origin.saw_validation and not len(dataset.split.control):
        return None
    return evaluation_data(model, dataset, part(report, 0.4, 1))


@dataclass(frozen=True)
class Evaluation:
    scores: Scores
    predicted: SplitPredictions
    notices: tuple[str, ...]
    backtest: Backtest | None = None


def evaluate_table(model: Model, table: Table, report: ProgressCallback = ignore) -> Evaluation:
    """Rows without a readable target are set aside, with a notice."""

    if model.schema.history:
        predicted, said, backtest = evaluate_history(model, table)
        return Evaluation(predicted.scores(), predicted, said, backtest)
    if model.schema.classes and not model.schema.by_position:
        table = with_class_column(table, model.schema.target_names[0], model.schema.classes)
    targets = true_answers(model.schema, table)
    lost = rows_without_input(model.schema, table)
    blank = np.isnan(targets).any(axis=1) & ~lost
    rows = np.flatnonzero(~blank & ~lost)
    if not len(rows):
        message = _("{name} has no row with a true answer to score against. Fill in the target, or use predict.")
        raise UserError(message.format(name=table.name))
    model, encoded = model.encode(table, rows, part(report, 0, 0.5))
    predicted = answer_rows(model, rows, encoded.values, targets[rows], part(report, 0.5, 1), table)
    notices = [*table.notices, *encoded.notices, *_notices(predicted, table, np.flatnonzero(blank))]
    if lost.any():
        notices.append(no_file_notice(table, np.flatnonzero(lost)))
    return Evaluation(predicted.scores(), predicted, tuple(notices))


def _notices(predicted: SplitPredictions, table: Table, blank: Array) -> list[str]:
    notices = []
    if len(blank):
        message = ngettext(
            "{count} row has no readable target and is not scored ({place}).",
            "{count} rows have no readable target and are not scored ({place}).",
            len(blank),
        )
        notices.append(message.format(count=len(blank), place=name_rows(table, blank)))
    if predicted.task is Task.CLASSIFICATION and len(strange := predicted.rows[predicted.truth < 0]):
        message = ngettext(
            "{count} row is of a class that the model never saw, and counts as wrong ({place}).",
            "{count} rows are of classes that the model never saw, and count as wrong ({place}).",
            len(strange),
        )
        notices.append(message.format(count=len(strange), place=name_rows(table, strange)))
    return [*notices, *trained_on_notices(predicted, table)]


def trained_on_notices(predicted: SplitPredictions, table: Table) -> list[str]:
    """A warning, if the model has learned from these rows."""
    origin = predicted.model.origin
    if origin and origin.digest == table.digest:
        return [_("The model was trained on this data, so this is not a control score: new rows may do worse.")]
    if origin and origin.sketch and predicted.values.size and (share := origin.sketch.share_seen(predicted.values)):
        message = _(
            "The model was trained on about {share:.0%} of these rows, so this is not a control score: "
            "new rows may do worse."
        )
        return [message.format(share=share)]
    return []
