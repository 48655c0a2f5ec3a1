"""An assessment in words: the verdict, and the table of scores that the window and the command line both show."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from engine.decision import DecisionSettings
from engine.evaluation.assessment import Assessment, Backtest, Finding, NextStep
from engine.evaluation.curves import ClassScores
from engine.evaluation.discovery_words import discovery_sentences
from engine.evaluation.findings import mostly_missed
from engine.evaluation.scores import Catch, Scores, share_interval
from engine.forecast.steps import steps_text
from engine.formatting import amount_text, number_text, typeset_minus
from engine.language import N_, _, grouped, ngettext, quoted
from engine.readers.cells.cell_format import CellFormat

PART_TITLES = {"training": N_("Training"), "validation": N_("Validation"), "control": N_("Control")}
PART_MEANINGS = {
    "training": N_("Training rows are those that the network learns from."),
    "validation": N_("Validation rows show when to stop training."),
    "control": N_("Control rows are hidden from the network until the end, so they give an honest score."),
}
STEP_TITLES = {
    NextStep.LOWER_RATE: N_("Lower the learning rate"),
    NextStep.CHECK_DATA: N_("Check the target and the inputs"),
    NextStep.RESTRAIN: N_("Curb the overfitting"),
    NextStep.TRAIN_FURTHER: N_("Train further"),
    NextStep.ENLARGE: N_("Enlarge the network"),
    NextStep.MOVE_THRESHOLD: N_("Move the threshold"),
    NextStep.ADD_ROWS: N_("Open a file with more rows"),
    NextStep.HOLD_OUT: N_("Set control rows aside"),
    NextStep.USE: N_("Predict on new data"),
}
SCORE_WORDS = {
    "cost": (N_("Cost per row"), N_("What the mistakes cost, at the prices that you gave, spread over all rows.")),
    "accuracy": (N_("Accuracy"), N_("The share of rows that get the right class.")),
    "balanced_accuracy": (N_("Balanced accuracy"), N_("The same, with every class counting equally, however rare.")),
    "f1": (N_("F1"), N_("Precision and recall in one figure, averaged over the classes. 1 is perfect.")),
    "auc": (N_("ROC AUC"), N_("How well the probabilities rank the rows. 1 is perfect and 0.5 is chance.")),
    "cross_entropy": (N_("Cross-entropy"), N_("It punishes sure mistakes most. 0 is perfect.")),
    "r2": (N_("R²"), N_("The share of the variation that is explained. 1 is perfect and 0 is a constant guess.")),
    "rmse": (N_("RMSE"), N_("The size of a typical error, with large ones weighing more.")),
    "mae": (N_("Usual miss"), N_("How far an answer is from the truth on average (MAE).")),
}
"""Each score's title and meaning."""
TEXTBOOK_WORDS = {
    "cross_entropy": (N_("Q: cross-entropy"), SCORE_WORDS["cross_entropy"][1]),
    "mae": (N_("Q: MAE"), N_("The mean absolute error.")),
    "mse": (N_("Q: MSE"), N_("The mean squared error.")),
    "root_sum": (N_("Q: √Σe² / m"), N_("It shrinks with the number of rows m, so do not compare it between sets.")),
}
"""The forms of the error Q, as the lessons name them. Only runs of the plain recipe show these."""
CATCH_WORDS = (
    (N_("Caught"), N_("Rows of the flagged classes that get their own class.")),
    (N_("False alarms"), N_("Rows that get a flagged class which is not their own.")),
)
_MOST_NAMED = 3
_AGAINST = {
    "better": N_("That beats a linear model ({linear}); a constant guess gets {constant}."),
    "level": N_(
        "That is not clearly better or worse than a linear model ({linear}); a constant guess gets {constant}."
    ),
    "worse": N_("That is behind a linear model ({linear}); a constant guess gets {constant}."),
}
_CATCH_AGAINST = {
    "better": N_("That beats a linear model, which catches {linear:,} with as many alarms; chance gives {chance:,}."),
    "level": N_(
        "That is not clearly better or worse than a linear model, which catches {linear:,} with as many alarms; "
        "chance gives {chance:,}."
    ),
    "worse": N_(
        "That is behind a linear model, which catches {linear:,} with as many alarms; chance gives {chance:,}."
    ),
}
_FINDINGS = {
    Finding.DIVERGED: N_("Training diverged, and these are the last good weights."),
    Finding.NOTHING_LEARNED: N_("Nothing was learned: the answers are not clearly better than a constant guess."),
    Finding.OVERFITTING: N_("The network is overfitting: it scores {training} on its own training rows."),
    Finding.STILL_IMPROVING: N_("It was still improving when training ended."),
    Finding.UNDERFITTING: N_("The network is underfitting: it scores only {training} on its own training rows."),
    Finding.BEHIND_LINEAR: N_("It ranks the rows worse than the linear model: ROC AUC is {auc} against {linear_auc}."),
    Finding.BEHIND_SIMPLE_RULE: N_("A simple rule does better here, so prefer it to this forecast."),
    Finding.SAVES_NOTHING: N_("Acting on these answers saves nothing."),
    Finding.MISSES_RARE: N_(
        "Most rows of {missed} are missed; a lower threshold catches more, with more false alarms."
    ),
    Finding.TOO_FEW_ROWS: N_("There are too few rows for a firm score."),
    Finding.SEEN_BEFORE: N_("Training began from earlier weights, so the score may include rows seen before."),
    Finding.NOT_CONTROL: N_("This is not a control score: new rows may do worse."),
}
_PROBLEMS = (Finding.DIVERGED, Finding.NOTHING_LEARNED)


@dataclass(frozen=True)
class Verdict:
    text: str
    tone: Literal["good", "warning", "problem"]
    step: NextStep

    @property
    def step_title(self) -> str:
        return _(STEP_TITLES[self.step])


def verdict_of(assessment: Assessment) -> Verdict:
    """Problems lead; then come what the user cares about most, the baselines, the usual score and the cautions."""
    problems, cautions = (finding_sentences(assessment, grave) for grave in (True, False))
    if found := assessment.discovery:
        text = " ".join([*problems, *discovery_sentences(found)])
        return Verdict(text, "problem" if problems else "good" if found.is_clear else "warning", assessment.step)
    tried = (
        _("“{step}” did not help, and was taken back.").format(step=_(STEP_TITLES[step])) for step in assessment.tried
    )
    text = " ".join([*problems, *lead_sentences(assessment), *_further_facts(assessment), *cautions, *tried])
    # Assessments that 0.2.0 saved have no finding for it.
    is_behind = assessment.linear is not None and assessment.linear.standing == "worse"
    return Verdict(
        text, "problem" if problems else "warning" if assessment.findings or is_behind else "good", assessment.step
    )


def lead_sentences(assessment: Assessment) -> list[str]:
    """The cost of mistakes, the rows caught, the usual miss or else the accuracy or R², then the baselines on it."""
    scores, rows, catch = assessment.scores, _on_rows(assessment), assessment.catch
    if assessment.backtest:
        return backtest_sentences(scores, assessment.backtest, assessment.amount, assessment.amount_format)
    if scores.cost is not None:
        cost = _("Its mistakes cost {cost} {on_rows}.").format(cost=total_cost_text(scores), on_rows=rows)
        caught = [catch_sentence(catch)] if catch else []
        return [cost, _baseline_sentence(assessment, total_cost_text), *caught]
    if catch:
        return [catch_sentence(catch, rows, assessment.judged != "training"), _catch_baselines(assessment, catch)]
    if assessment.amount:
        miss = _("The usual miss is {misses} {on_rows}.").format(
            misses=_misses({assessment.amount: scores}, assessment.amount_format), on_rows=rows
        )
        return [miss, _baseline_sentence(assessment, lambda scores: amount_text(scores.mae, assessment.amount_format))]
    score = _("{name} is {score} {on_rows}.").format(
        name=_headline_title(scores), score=_likely_headline(assessment), on_rows=rows
    )
    misses = [_("The usual miss is {misses}.").format(misses=_misses(scores.targets))] if scores.targets else []
    return [*misses, score, _baseline_sentence(assessment, headline_text)]


def backtest_sentences(scores: Scores, backtest: Backtest, target: str, written: CellFormat | None) -> list[str]:
    def miss(own: Scores) -> str:
        return amount_text(own.mae, written) + (f" ({own.mae / backtest.size:.1%})" if backtest.size else "")

    ours = ngettext(
        "The usual miss is {miss} in “{name}”, up to {steps} ahead, from {count} past starting point.",
        "The usual miss is {miss} in “{name}”, up to {steps} ahead, from {count} past starting points.",
        backtest.starts,
    ).format(miss=miss(scores), name=target, steps=steps_text(backtest.step, backtest.horizon), count=backtest.starts)
    rules = [
        (
            _("“{rule}” is better: it misses by {miss}.")
            if backtest.is_better(own, scores)
            else _("“{rule}” misses by {miss}.")
        ).format(rule=title, miss=miss(own))
        for title, own in simple_rules(backtest).items()
    ]
    return [ours, *rules]


def simple_rules(backtest: Backtest) -> dict[str, Scores]:
    seasonal = {_("The same as last season"): backtest.seasonal} if backtest.seasonal else {}
    return seasonal | {_("The recent average"): backtest.recent}


def catch_sentence(catch: Catch, on_rows: str = "", with_interval: bool = False) -> str:
    share = f"{catch.recall:.0%}"
    if with_interval and any(catch.rows):
        low, high = share_interval(catch.recall, sum(catch.rows))
        share = _("{share}, likely {low:.0%} to {high:.0%}").format(share=share, low=low, high=high)
    names = [quoted(name) for name in catch.classes]
    counts: list[tuple[str, int, int]] = list(zip(names, catch.caught, catch.rows, strict=False))
    if len(counts) > _MOST_NAMED:
        counts = [(_listed(names), catch.alarms - catch.false_alarms, sum(catch.rows))]
    each = (
        _("{caught:,} of {rows:,} {name}").format(caught=caught, rows=rows, name=name) for name, caught, rows in counts
    )
    message = ngettext(
        "It catches {caught}, with {count:,} false alarm.",
        "It catches {caught}, with {count:,} false alarms.",
        catch.false_alarms,
    )
    return message.format(caught=f"{', '.join(each)} ({share}) {on_rows}".rstrip(), count=catch.false_alarms)


def finding_sentences(assessment: Assessment, grave: bool) -> list[str]:
    """The problems if `grave`, and else the cautions."""
    linear, name, catch = assessment.linear, assessment.measure, assessment.catch
    training = score_text(name, getattr(assessment.training, name))
    fields = {
        "training": training if name == "accuracy" else f"{_(SCORE_WORDS[name][0])} {training}",
        "epoch": assessment.overfit_epoch,
        "auc": score_text("auc", assessment.scores.auc),
        "linear_auc": score_text("auc", linear.scores.auc if linear else None),
        "missed": _listed([quoted(name) for name in mostly_missed(catch)]) if catch else _("the rarer class"),
    }
    said = {finding: _(_FINDINGS[finding]) for finding in assessment.findings if (finding in _PROBLEMS) == grave}
    if assessment.overfit_epoch is not None and Finding.OVERFITTING in said:
        said[Finding.OVERFITTING] = _(
            "The network is overfitting: it scores {training} on its own training rows, "
            "and the validation loss rose after epoch {epoch}."
        )
    if not linear or linear.ranking != "worse":
        said.pop(Finding.BEHIND_LINEAR, None)  # The sentence on the baselines has said it.
    return [message.format(**fields) for message in said.values()]


def score_table(columns: dict[str, Scores], textbook: bool = False) -> list[list[str]]:
    """Rows of text under a header row: each score that any column has, then those of each target alone."""
    table = [["", *columns]]
    words = SCORE_WORDS | (TEXTBOOK_WORDS if textbook else {})
    if not textbook and any(scores.accuracy is not None for scores in columns.values()):
        del words["mae"]  # For classes it is the miss of the probabilities, which only a lesson needs.
    for name, (title, _meaning) in words.items():
        if any(getattr(scores, name) is not None for scores in columns.values()):
            table.append([_(title), *(score_text(name, getattr(scores, name)) for scores in columns.values())])
    if any(catches := [scores.catch for scores in columns.values()]):
        caught = (
            _("{caught:,} of {rows:,}").format(caught=sum(one.caught), rows=sum(one.rows)) if one else "–"
            for one in catches
        )
        alarms = (grouped(one.false_alarms) if one else "–" for one in catches)
        table[1:1] = [
            [_(title), *cells] for (title, _meaning), cells in zip(CATCH_WORDS, (caught, alarms), strict=True)
        ]
    first, *others = columns.values()
    for target in (name for name in first.targets if all(name in other.targets for other in others)):
        alone = score_table({title: scores.targets[target] for title, scores in columns.items()}, textbook)
        table += [[f"{row[0]} ({target})", *row[1:]] for row in alone[1:-1]]
    return [*table, [_("Examples"), *(grouped(scores.rows) for scores in columns.values())]]


def assessment_table(assessment: Assessment, textbook: bool = False) -> list[list[str]]:
    return score_table(score_columns(assessment), textbook and not assessment.backtest)


def score_columns(assessment: Assessment) -> dict[str, Scores]:
    """By title: the judged rows first, then the other parts, then the baselines on the judged rows."""
    if assessment.backtest:
        return {_("Backtest"): assessment.scores, **simple_rules(assessment.backtest)}
    columns = {_(PART_TITLES[part]): assessment.parts[part] for part in (assessment.judged, *assessment.parts)}
    if assessment.linear:
        columns[_("Linear")] = assessment.linear.scores
    return columns | {_("Constant"): assessment.constant}


def class_table(each: Sequence[ClassScores], classes: Sequence[str]) -> list[list[str]]:
    header = [_("Class"), _("Examples"), _("Precision"), _("Recall"), _("F1")]
    return [header] + [
        [classes[one.index], grouped(one.rows), share_text(one.precision), share_text(one.recall), f"{one.f1:.3f}"]
        for one in each
    ]


def share_text(share: float | None) -> str:
    return score_text("accuracy", share)


def score_text(name: str, value: float | None) -> str:
    if value is None:
        return "–"
    if name in ("accuracy", "balanced_accuracy"):
        return typeset_minus(f"{value:.1%}")
    is_share = name in ("f1", "auc", "r2") and abs(value) < 100
    return typeset_minus(f"{value:z.3f}" if is_share else number_text(value))


def headline_text(scores: Scores) -> str:
    return score_text(_headline_name(scores), getattr(scores, _headline_name(scores)))


def total_cost_text(scores: Scores) -> str:
    return number_text((scores.cost or 0) * scores.rows)


def threshold_text(threshold: float) -> str:
    """A whole percentage where that says enough."""
    places = next((places for places in range(4) if min(threshold, 1 - threshold) >= 0.0995 / 10**places), 4)
    return f"{round(100 * threshold, places):g}%"


def decision_text(decision: DecisionSettings) -> str:
    """What the threshold was set by, in a few words."""
    parts = [f"{name} = {number_text(cost)}" for name, cost in decision.costs]
    if decision.threshold is not None:
        parts.append(threshold_text(decision.threshold))
    elif decision.capacity is not None:
        parts.append(_("at most {share} of rows").format(share=threshold_text(decision.capacity)))
    return ", ".join(parts or decision.flagged) or _("auto")


def _headline_name(scores: Scores) -> str:
    return "r2" if scores.accuracy is None else "accuracy"


def _headline_title(scores: Scores) -> str:
    return _(SCORE_WORDS[_headline_name(scores)][0])


def _likely_headline(assessment: Assessment) -> str:
    scores = assessment.scores
    if not scores.interval or assessment.judged == "training":
        return headline_text(scores)
    low, high = (score_text(_headline_name(scores), end) for end in scores.interval)
    return _("{score} (likely {low} to {high})").format(score=headline_text(scores), low=low, high=high)


def _on_rows(assessment: Assessment) -> str:
    rows = assessment.scores.rows
    phrases = {
        "training": ngettext("on {rows:,} training row", "on {rows:,} training rows", rows),
        "validation": ngettext("on {rows:,} validation row", "on {rows:,} validation rows", rows),
        "control": ngettext("on {rows:,} control row", "on {rows:,} control rows", rows),
    }
    return phrases[assessment.judged].format(rows=rows)


def _further_facts(assessment: Assessment) -> list[str]:
    """What was held out, the usual score where it did not lead, and the threshold."""
    scores, held_out = assessment.scores, assessment.held_out
    facts = [held_out.sentence] if held_out and held_out.kind not in ("random", "file") else []
    if assessment.backtest:
        return []
    if assessment.catch or assessment.amount or scores.cost is not None:
        score = _likely_headline(assessment) if assessment.amount else headline_text(scores)
        facts.append(_("{name} is {score}.").format(name=_headline_title(scores), score=score))
    if assessment.threshold != 0.5:
        if scores.catch and assessment.flagged_above is not None:
            message = _("The threshold for “{name}” is {threshold}.")
            facts.append(
                message.format(name=scores.catch.classes[0], threshold=threshold_text(assessment.flagged_above))
            )
        else:
            facts.append(_("The threshold is {threshold:.0%}.").format(threshold=assessment.threshold))
    return facts


def _baseline_sentence(assessment: Assessment, text_of: Callable[[Scores], str]) -> str:
    constant = text_of(assessment.constant)
    if assessment.linear is None:
        return _("A constant guess gets {constant}.").format(constant=constant)
    return _(_AGAINST[assessment.linear.standing]).format(linear=text_of(assessment.linear.scores), constant=constant)


def _catch_baselines(assessment: Assessment, catch: Catch) -> str:
    linear, chance = assessment.linear, round(catch.by_chance)
    if linear is None or linear.scores.catch is None:
        return _("As many alarms at random would catch {chance:,}.").format(chance=chance)
    return _(_CATCH_AGAINST[linear.standing]).format(linear=sum(linear.scores.catch.caught), chance=chance)


def _misses(targets: dict[str, Scores], written: CellFormat | None = None) -> str:
    each = _("{miss} in {name}")
    return _listed(
        [each.format(miss=amount_text(scores.mae, written), name=quoted(name)) for name, scores in targets.items()]
    )


def _listed(items: Sequence[str]) -> str:
    first, more = ", ".join(items[:_MOST_NAMED]), len(items) - _MOST_NAMED
    return _("{items} and {count} more").format(items=first, count=more) if more > 0 else first
