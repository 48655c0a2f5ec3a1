"""The card with the answer for the "what if" row."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel, QProgressBar

from designer.look.theme import MEDIUM, RIGHT, SMALL, TINY
from designer.widgets.labels import ElidedLabel, label, named
from designer.widgets.layouts import column
from designer.widgets.notices import Banner
from engine.evaluation.verdict import threshold_text
from engine.formatting import amount_text
from engine.language import _
from engine.model import Model
from engine.ranges import held_sentence

WIDTH = 250
_LINES = 5


class Line(NamedTuple):
    name: ElidedLabel
    bar: QProgressBar
    value: QLabel


class AnswerCard(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.setFixedWidth(WIDTH)
        self.target, self.figure = ElidedLabel(role="muted"), ElidedLabel(role="figure")
        self.figure.setAccessibleName(_("Answer"))
        self.row_name = named(label(wrap=True), _("Row"))
        self.range, self.held = named(label(wrap=True), _("Range of the answer")), label(role="muted", wrap=True)
        self.warning = Banner()
        self.lines = [Line(ElidedLabel(), QProgressBar(textVisible=False), label()) for _line in range(_LINES)]
        grid = QGridLayout()
        grid.setHorizontalSpacing(SMALL)
        for number, line in enumerate(self.lines):
            line.bar.setAccessibleName(_("Probability"))
            grid.addWidget(line.name, 2 * number, 0)
            grid.addWidget(line.value, 2 * number, 1, RIGHT)
            grid.addWidget(line.bar, 2 * number + 1, 0, 1, 2)
        grid.setColumnStretch(0, 1)
        answer = self.target, self.figure, self.range, self.held
        self.setLayout(column(self.row_name, *answer, grid, None, self.warning, gap=TINY, margin=MEDIUM))

    def show_range(self, model: Model, target: int, share: float, low: float, high: float) -> None:
        own = model.schema.targets[target]
        ends = {"low": amount_text(low, own.cell_format), "high": amount_text(high, own.cell_format)}
        self.range.setText(_("from {low} to {high}").format(**ends))
        self.held.setText(held_sentence(model.ranges[target], own.name, share))

    def show_answer(self, model: Model, answers: NDArray[np.float64], followed: int) -> None:
        """`followed` is the class or target that the curves show."""
        schema = model.schema
        for line in (self.range, self.held):
            line.setVisible(bool(model.ranges))
        if schema.classes:
            # Without the threshold, a label that wins with under half the probability would look like a fault.
            self.target.setText(" ".join([schema.target_names[0], *_rule_note(model)]))
            self.figure.setText(schema.classes[model.labels(answers[None].astype(np.float32))[0]])
            # A few classes keep their places while the row changes.
            likeliest = np.arange(len(answers)) if len(answers) <= _LINES else np.argsort(-answers)[:_LINES]
            lines = [(schema.classes[index], f"{answers[index]:.1%}", answers[index]) for index in likeliest]
        else:
            names = output_names(model)
            self.target.setText(names[followed])
            self.figure.setText(schema.targets[followed].text(answers[followed]))
            others = [index for index in range(len(names)) if index != followed]
            lines = [(names[index], schema.targets[index].text(answers[index]), 0) for index in others]
        for number, (name, bar, value) in enumerate(self.lines):
            used = number < len(lines)
            name.setVisible(used)
            value.setVisible(used)
            bar.setVisible(used and bool(schema.classes))
            if used:
                name.setText(lines[number][0])
                value.setText(lines[number][1])
                bar.setValue(round(100 * np.nan_to_num(lines[number][2])))


def output_names(model: Model) -> list[str]:
    schema = model.schema
    if schema.classes:
        return [_("Probability of {label}").format(label=name) for name in schema.classes]
    return [f"predicted_{name}" if schema.by_position else name for name in schema.target_names]


def _rule_note(model: Model) -> list[str]:
    rule, classes = model.rule, model.schema.classes
    if not rule.weights:
        return []
    if len(classes) > 2:
        return [_("(rare or costly classes weigh more)")]
    [index] = rule.flagged or (1,)
    return [
        _("(“{name}” above {threshold})").format(name=classes[index], threshold=threshold_text(rule.weights[1 - index]))
    ]
