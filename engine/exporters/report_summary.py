"""The first part of the report, for readers who know no machine learning: the finding, the columns and the decision."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.arrays import evenly
from engine.data.choices import Task
from engine.data.table import list_some
from engine.discovery.segments import SEGMENT
from engine.encoders.schema import Schema
from engine.evaluation.assessment import Assessment, Finding
from engine.evaluation.discovery_words import discovery_sentences
from engine.evaluation.effects import Effect, column_effect
from engine.evaluation.evaluate import EvaluationData
from engine.evaluation.importance import Importance
from engine.evaluation.listing import row_table
from engine.evaluation.odd_row_list import OddRowList
from engine.evaluation.scores import Catch, count_catch
from engine.evaluation.threshold import flag_scores, flag_threshold
from engine.evaluation.tradeoff import Tradeoff, tradeoff_table
from engine.evaluation.verdict import (
    headline_text,
    lead_sentences,
    score_text,
    simple_rules,
    threshold_text,
    total_cost_text,
)
from engine.exporters.report_charts import Chart, across, up
from engine.formatting import amount_text, number_text
from engine.language import N_, _, grouped, quoted
from engine.model import Model
from engine.prediction.predictions import predict_table
from engine.progress import ProgressCallback
from engine.ranges import DEFAULT_SHARE, held_sentence
from engine.readers.cells.cell_format import Kind

_MOST_EFFECTS, _EFFECT_ROWS = 6, 1000
_LEAST_IMPORTANCE, _LEAST_PUSH = 0.02, 0.1
"""As shares of the strongest column's."""
_MOST_LISTED_COLUMNS = 6
_CURVE_POINTS = 200
_JUDGED_ROWS = {
    "control": N_("Control rows, which were kept out of training"),
    "validation": N_("Validation rows, which chose the best epoch"),
    "training": N_("Training rows, which the network has seen"),
}
_CAUTIONS = {
    Finding.BEHIND_SIMPLE_RULE: N_("A simple rule does better here, so prefer it to this forecast."),
    Finding.DIVERGED: N_("Training broke down before it was finished."),
    Finding.BEHIND_LINEAR: N_("A simpler method, a linear model, does better on this data."),
    Finding.SAVES_NOTHING: N_("Acting on these answers saves nothing."),
    Finding.TOO_FEW_ROWS: N_("It was checked on few rows, so these figures are rough."),
    Finding.SEEN_BEFORE: N_("It may have seen some of the rows that it was checked on."),
    Finding.NOT_CONTROL: N_("It was not checked on rows kept aside for that, so new rows may do worse."),
}
"""The findings that bear on whether to trust the figures. The others are for whoever improves the model."""


class Figure(NamedTuple):
    title: str
    value: str
    note: str


class Push(NamedTuple):
    """Each of `bars` is a group's title, its answer, and that as a share of the longest bar."""

    column: str
    sentence: str
    bars: list[tuple[str, str, float]]


class Action(NamedTuple):
    """All is counted on the judged rows. `table` has other thresholds beside the chosen one."""

    sentence: str
    figures: list[Figure]
    table: list[list[str]]
    chart: Chart


def finding(assessment: Assessment, schema: Schema, main_columns: list[str]) -> list[str]:
    """What the model can do, as a sentence to open with and those that follow it."""
    if assessment.discovery:
        return discovery_sentences(assessment.discovery)
    if assessment.backtest:
        return lead_sentences(assessment)
    if Finding.NOTHING_LEARNED in assessment.findings:
        return [
            _("The model found nothing to go by in this data."),
            _("It does no better than a guess: do not act on it."),
        ]
    said = _ability(assessment, schema)
    if (cost := assessment.scores.cost) is not None and (saving := 1 - cost / (assessment.constant.cost or 1)) > 0:
        said.append(_("Its mistakes cost {saving:.0%} less than treating all rows alike.").format(saving=saving))
    if main_columns:
        said.append(_("The model goes mostly by {columns}.").format(columns=", ".join(main_columns[:3])))
    return said


def ranges(model: Model) -> list[str]:
    each = zip(model.ranges, model.schema.target_names, strict=False) if model.schema.task is Task.REGRESSION else ()
    return [held_sentence(own, name, DEFAULT_SHARE) for own, name in each]


def cautions(assessment: Assessment) -> list[str]:
    return [_(_CAUTIONS[found]) for found in assessment.findings if found in _CAUTIONS]


def key_figures(assessment: Assessment) -> list[Figure]:
    """The score that the verdict leads with, the same for both baselines, and the rows that they were taken on."""
    if found := assessment.discovery:
        title, count = (_("Segments"), len(found.segments)) if found.segments else (_("Odd rows"), found.odd_rows)
        return [Figure(title, grouped(count), ""), Figure(_("Rows"), grouped(found.rows), "")]
    if backtest := assessment.backtest:
        rules = {_("Usual miss"): assessment.scores, **simple_rules(backtest)}
        return [Figure(title, amount_text(own.mae, assessment.amount_format), "") for title, own in rules.items()]
    scores, linear, catch = assessment.scores, assessment.linear, assessment.catch
    compared = [scores, linear.scores if linear else scores, assessment.constant]
    guess = _("Constant guess"), _("Always the same answer")
    if scores.cost is not None:
        title, note, values = _("Cost of the mistakes"), "", [total_cost_text(one) for one in compared]
    elif catch:
        title, note = _("Caught"), _("False alarms: {count:,}").format(count=catch.false_alarms)
        counts = [sum(one.catch.caught) if one.catch else 0 for one in compared[:2]] + [round(catch.by_chance)]
        values = [_("{caught:,} of {rows:,}").format(caught=count, rows=sum(catch.rows)) for count in counts]
        guess = _("Chance"), _("As many rows picked at random")
    elif assessment.amount:
        title, note = _("Usual miss"), assessment.amount
        values = [amount_text(one.mae, assessment.amount_format) for one in compared]
    else:
        name = "r2" if scores.accuracy is None else "accuracy"
        title, note, values = _("R²") if name == "r2" else _("Accuracy"), "", [headline_text(one) for one in compared]
        if scores.interval and assessment.judged != "training":
            low, high = (score_text(name, end) for end in scores.interval)
            note = _("Likely {low} to {high}").format(low=low, high=high)
    return [
        Figure(title, values[0], note),
        *([Figure(_("Linear model"), values[1], _("A simpler method on the same rows"))] if linear else []),
        Figure(guess[0], values[2], guess[1]),
        Figure(_("Rows scored"), grouped(scores.rows), _(_JUDGED_ROWS[assessment.judged])),
    ]


def main_columns(importance: list[Importance]) -> list[str]:
    """Those whose importance is more than the luck of the shuffles."""
    clear = (one for one in importance if one.drop > max(2 * one.spread, _LEAST_IMPORTANCE * importance[0].drop, 0))
    return [one.column for one in clear][:_MOST_EFFECTS]


def pushes(eval_data: EvaluationData, columns: list[str], tradeoff: Tradeoff | None) -> Iterator[Push]:
    """Of many classes with none flagged, each column speaks of the class that it moves most."""
    schema, rows = eval_data.model.schema, eval_data.training_sample(_EFFECT_ROWS)
    outputs = tradeoff.rule.flagged if tradeoff else range(rows.answers.shape[1])
    effects = list(filter(None, (column_effect(rows, eval_data.dataset, name, outputs) for name in columns)))
    for effect in effects:
        # Chances share one scale, and so do the answers for one target.
        alike = [other.answers for other in effects if schema.classes or other.output == effect.output]
        if np.ptp(effect.answers) < _LEAST_PUSH * max(map(np.ptp, alike)):
            continue
        if schema.classes:
            subject = _("the chance of “{name}”").format(name=schema.classes[effect.output])
            texts = [f"{answer:.1%}" if max(map(max, alike)) < 0.2 else f"{answer:.0%}" for answer in effect.answers]
        else:
            target = schema.targets[effect.output]
            subject = quoted(target.name)
            texts = [amount_text(answer, target.cell_format) for answer in effect.answers]
        low, high = min(0, *map(min, alike)), max(0, *map(max, alike))
        lengths = [(answer - low) / (high - low or 1) for answer in effect.answers]
        yield Push(
            effect.column, _push_sentence(effect, subject, texts), list(zip(effect.groups, texts, lengths, strict=True))
        )


def action(eval_data: EvaluationData, tradeoff: Tradeoff) -> Action:
    """What acting on the flagged rows catches and costs."""
    classes, rule, predicted = eval_data.model.schema.classes, tradeoff.rule, eval_data.predicted
    catch = count_catch(predicted.truth, predicted.labels, classes, rule.flagged)
    said = _("A row is flagged when the model answers {names}.")
    if len(classes) == 2:
        said = _("A row is flagged when its chance of being {names} is above {threshold}.")
    present, caught, rows = sum(catch.rows), sum(catch.caught), len(predicted.rows)
    figures = [
        Figure(_("Flagged"), grouped(catch.alarms), _("of {rows:,} that were checked").format(rows=rows)),
        Figure(_("Caught"), grouped(caught), _("of {rows:,} to be found").format(rows=present)),
        Figure(_("Missed"), grouped(present - caught), ""),
        Figure(_("False alarms"), grouped(catch.false_alarms), ""),
    ]
    if rule.costs:
        prices = "; ".join(f"{name}:\N{NO-BREAK SPACE}{number_text(cost)}" for name, cost in rule.settings.costs)
        figures.append(Figure(_("Cost"), number_text(float(predicted.losses().sum())), prices))
    sentence = said.format(names=_flagged_names(catch), threshold=threshold_text(flag_threshold(rule, len(classes))))
    return Action(sentence, figures, tradeoff_table(tradeoff, rows), _tradeoff_chart(tradeoff, rows))


def listed_rows(
    eval_data: EvaluationData, tradeoff: Tradeoff | None, count: int, columns: list[str]
) -> tuple[str, list[list[str]]]:
    """A title and a table: the judged rows likeliest to be of a flagged class, or else those with the worst answers.

    A page has room only for a row's identifier and its main `columns`.
    """
    predicted, title = eval_data.predicted, _("The rows with the largest errors")
    places = predicted.worst(count)
    if tradeoff:
        title = _("The rows that are flagged first")
        places = np.argsort(-flag_scores(predicted.answers, tradeoff.rule), kind="stable")[:count]
    return title, row_table(predicted.only(places), eval_data.dataset.table, _listed_columns(eval_data, columns))


def found_rows(eval_data: EvaluationData, count: int, report: ProgressCallback) -> tuple[str, list[list[str]]]:
    """A title and a table: the oddest rows, or the first rows with their segments."""
    model, table, names = eval_data.model, eval_data.dataset.table, _listed_columns(eval_data, [])
    if model.named_task is Task.ANOMALIES:
        return _("The oddest rows"), OddRowList(model, table, report).first(count, names[:3])
    rows = np.arange(min(count, table.rows))
    segments, cells = predict_table(model, table, report, rows).frame[SEGMENT], table.cells.select(names)[rows]
    listed = zip(table.lines[rows], segments, cells.fill_null("").rows(), strict=True)
    header = [_("Line"), _("Segment"), *names]
    return _("The first rows"), [header, *([str(line), segment, *own] for line, segment, own in listed)]


def _listed_columns(eval_data: EvaluationData, columns: list[str]) -> list[str]:
    keys = [column.name for column in eval_data.dataset.columns if column.kind is Kind.IDENTIFIER]
    return list(dict.fromkeys([*keys[:1], *columns, *eval_data.model.schema.input_names]))[:_MOST_LISTED_COLUMNS]


def _ability(assessment: Assessment, schema: Schema) -> list[str]:
    scores, guess, catch = assessment.scores, assessment.constant, assessment.catch
    if catch and catch.alarms:
        lead = _("By flagging {share} of the rows, the model finds {recall:.0%} of all {names}.")
        right = _("Of the flagged rows {precision:.0%} are right, against {base:.0%} of rows picked at random.")
        return [
            lead.format(
                share=threshold_text(catch.alarms / scores.rows), recall=catch.recall, names=_flagged_names(catch)
            ),
            right.format(precision=sum(catch.caught) / catch.alarms, base=catch.by_chance / catch.alarms),
        ]
    if catch:
        return [_("At its threshold the model flags no row as {names}.").format(names=_flagged_names(catch))]
    if schema.task is Task.CLASSIFICATION:
        lead = _("The model gets “{target}” right for {share:.0%} of rows.")
        return [
            lead.format(target=schema.target_names[0], share=scores.headline),
            _("Always giving the commonest answer is right for {share:.0%}.").format(share=guess.headline),
        ]
    if assessment.amount:
        miss, guessed = (amount_text(one.mae, assessment.amount_format) for one in (scores, guess))
        return [
            _("The model's estimate of “{target}” is usually off by {miss}.").format(
                target=assessment.amount, miss=miss
            ),
            _("Always giving the average is off by {miss}.").format(miss=guessed),
        ]
    lead = _("The model accounts for {share:.0%} of how the rows differ in {targets}.")
    return [lead.format(share=max(0, scores.headline), targets=list_some(schema.target_names or schema.input_names))]


def _push_sentence(effect: Effect, subject: str, texts: list[str]) -> str:
    if effect.direction:
        message = {
            "up": _("As it rises, {subject} rises from {first} to {last}."),
            "down": _("As it rises, {subject} falls from {first} to {last}."),
        }[effect.direction]
        return message.format(subject=subject, first=texts[0], last=texts[-1])
    most, least = int(np.argmax(effect.answers)), int(np.argmin(effect.answers))
    message = _("At {top}, {subject} is highest ({high}); at {bottom}, lowest ({low}).")
    return message.format(
        subject=subject, top=effect.groups[most], high=texts[most], bottom=effect.groups[least], low=texts[least]
    )


def _tradeoff_chart(tradeoff: Tradeoff, rows: int) -> Chart:
    points = [tradeoff.at_share(share) for share in evenly(tradeoff.flagged, _CURVE_POINTS)]
    shares, chosen = [100 * point.flagged for point in points], 100 * tradeoff.at_rule(tradeoff.rule).flagged
    flagged = across(_("Rows flagged, %"), (0, 100))
    if tradeoff.cost is None:
        heights = [100 * point.recall for point in points]
        caption = _("The likeliest rows are flagged first.")
        chart = Chart(_("Gain: the share caught"), caption, flagged, up(_("Caught, %"), (0, 100)))
        chart.line((0, 100), (0, 100), "guide", _("Chance"))
    else:
        heights = [(point.cost or 0) * rows for point in points]
        caption = _("Flagging too few rows costs misses, and too many costs false alarms.")
        chart = Chart(_("Cost of the mistakes"), caption, flagged, up("", (0, *heights)))
    chart.line(shares, heights, "first", _("Network"))
    chart.line((chosen, chosen), (chart.y.low, chart.y.high), "second", _("Threshold"))
    return chart


def _flagged_names(catch: Catch) -> str:
    return list_some([quoted(name) for name in catch.classes])
