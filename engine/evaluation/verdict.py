"""An assessment in words: the verdict, and the table of scores that the window and the command line both show."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from engine.evaluation.assessment import Assessment, Finding, NextStep
from engine.evaluation.curves import ClassScores
from engine.evaluation.scores import Scores
from engine.evaluation.threshold import DEFAULT_THRESHOLD
from engine.formatting import number_text
from engine.language import N_, _, grouped, ngettext

PART_TITLES = {"training": N_("Training"), "validation": N_("Validation"), "control": N_("Control")}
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
    "accuracy": (N_("Accuracy"), N_("The share of rows that get the right class.")),
    "balanced_accuracy": (N_("Balanced accuracy"), N_("The same, with every class counting equally, however rare.")),
    "f1": (N_("F1"), N_("Precision and recall in one figure, averaged over the classes. 1 is perfect.")),
    "auc": (N_("ROC AUC"), N_("How well the probabilities rank the rows. 1 is perfect and 0.5 is chance.")),
    "cross_entropy": (N_("Q: cross-entropy"), N_("It punishes sure mistakes most. 0 is perfect.")),
    "r2": (N_("R²"), N_("The share of the variance that is explained. 1 is perfect and 0 is a constant guess.")),
    "rmse": (N_("RMSE"), N_("The size of a typical error, with large ones weighing more.")),
    "mae": (N_("Q: MAE"), N_("The mean absolute error.")),
    "mse": (N_("Q: MSE"), N_("The mean squared error.")),
    "root_sum": (N_("Q: √Σe² / m"), N_("It shrinks with the number of rows m, so do not compare it between sets.")),
}
"""Each score's title and meaning."""
_AGAINST = {
    "better": N_("That beats a linear model ({linear}); a constant guess gets {constant}."),
    "level": N_("That is level with a linear model ({linear}); a constant guess gets {constant}."),
    "worse": N_("That is behind a linear model ({linear}); a constant guess gets {constant}."),
}
_FINDINGS = {
    Finding.DIVERGED: N_("Training diverged, and these are the last good weights."),
    Finding.NOTHING_LEARNED: N_("Nothing was learned: the answers are not clearly better than a constant guess."),
    Finding.OVERFITTING: N_("The network is overfitting: it scores {training} on its own training rows."),
    Finding.STILL_IMPROVING: N_("It was still improving when training ended."),
    Finding.UNDERFITTING: N_("The network is underfitting: it scores only {training} on its own training rows."),
    Finding.MISSES_RARE: N_("At this threshold it misses most rows of the rarer class, which accuracy hides."),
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
    """Problems lead; then come the score, the baselines and the cautions."""
    training = headline_text(assessment.training)
    said = {finding: _(_FINDINGS[finding]).format(training=training) for finding in assessment.findings}
    if assessment.overfit_epoch is not None:
        message = _(
            "The network is overfitting: it scores {training} on its own training rows, "
            "and the validation loss rose after epoch {epoch}."
        )
        said[Finding.OVERFITTING] = message.format(training=training, epoch=assessment.overfit_epoch)
    problems = [said.pop(finding) for finding in _PROBLEMS if finding in said]
    facts = [_score_sentence(assessment), _baseline_sentence(assessment)]
    if assessment.held_out and assessment.held_out.kind not in ("random", "file"):
        facts.insert(1, assessment.held_out.sentence)
    if assessment.threshold != DEFAULT_THRESHOLD:
        facts.append(_("The threshold is {threshold:.0%}.").format(threshold=assessment.threshold))
    text = " ".join([*problems, *facts, *said.values()])
    return Verdict(text, "problem" if problems else "warning" if said else "good", assessment.step)


def score_table(columns: dict[str, Scores]) -> list[list[str]]:
    """Rows of text under a header row: each score that any column has, then those of each target alone."""
    table = [["", *columns]]
    for name, (title, _meaning) in SCORE_WORDS.items():
        if any(getattr(scores, name) is not None for scores in columns.values()):
            table.append([_(title), *(score_text(name, getattr(scores, name)) for scores in columns.values())])
    first, *others = columns.values()
    for target in (name for name in first.targets if all(name in other.targets for other in others)):
        alone = score_table({title: scores.targets[target] for title, scores in columns.items()})
        table += [[f"{row[0]} ({target})", *row[1:]] for row in alone[1:-1]]
    return [*table, [_("Rows"), *(grouped(scores.rows) for scores in columns.values())]]


def assessment_table(assessment: Assessment) -> list[list[str]]:
    """The judged rows first, then the other parts, then the baselines on the judged rows."""
    columns = {_(PART_TITLES[part]): assessment.parts[part] for part in (assessment.judged, *assessment.parts)}
    if assessment.linear:
        columns[_("Linear")] = assessment.linear.scores
    return score_table(columns | {_("Constant"): assessment.constant})


def class_table(each: Sequence[ClassScores], classes: Sequence[str]) -> list[list[str]]:
    header = [_("Class"), _("Rows"), _("Precision"), _("Recall"), _("F1")]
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
        return f"{value:.1%}"
    return f"{value:z.3f}" if name in ("f1", "auc", "r2") and abs(value) < 100 else number_text(value)


def headline_text(scores: Scores) -> str:
    return score_text(_headline_name(scores), getattr(scores, _headline_name(scores)))


def _headline_name(scores: Scores) -> str:
    return "r2" if scores.accuracy is None else "accuracy"


def _score_sentence(assessment: Assessment) -> str:
    scores, name = assessment.scores, _headline_name(assessment.scores)
    score, rows = headline_text(scores), scores.rows
    if scores.interval and assessment.judged != "training":
        low, high = (score_text(name, end) for end in scores.interval)
        score = _("{score} (likely {low} to {high})").format(score=score, low=low, high=high)
    messages = {
        "training": ngettext(
            "{name} is {score} on {rows:,} training row.", "{name} is {score} on {rows:,} training rows.", rows
        ),
        "validation": ngettext(
            "{name} is {score} on {rows:,} validation row.", "{name} is {score} on {rows:,} validation rows.", rows
        ),
        "control": ngettext(
            "{name} is {score} on {rows:,} control row.", "{name} is {score} on {rows:,} control rows.", rows
        ),
    }
    return messages[assessment.judged].format(name=_(SCORE_WORDS[name][0]), score=score, rows=rows)


def _baseline_sentence(assessment: Assessment) -> str:
    constant = headline_text(assessment.constant)
    if assessment.linear is None:
        return _("A constant guess gets {constant}.").format(constant=constant)
    linear = headline_text(assessment.linear.scores)
    return _(_AGAINST[assessment.linear.standing]).format(linear=linear, constant=constant)
