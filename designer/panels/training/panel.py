"""The Training tab: loss and score as they stream in, with progress and what came of the run."""

import csv
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QCheckBox, QProgressBar, QStackedLayout

from designer.charts.plot import Plot
from designer.document.document import Document
from designer.document.model_files import save_file
from designer.look.theme import MEDIUM, SMALL, colours
from designer.panels.training.curves import CurvePlot, mark
from designer.widgets import file_dialogs
from designer.widgets.buttons import button, tool_button
from designer.widgets.labels import ElidedLabel, label, named, tooltip
from designer.widgets.layouts import column, holding, row
from designer.widgets.notices import Banner, EmptyState
from designer.widgets.panel import Panel
from designer.widgets.pictures import PICTURES, save_picture
from engine.evaluation.run import Run
from engine.filesystem import atomic_write, refuse_overwriting
from engine.language import N_, _, ngettext
from engine.settings import with_values
from engine.training.history import History, Progress

MEASURES = {
    "cross_entropy": N_("Loss (cross-entropy)"),
    "mse": N_("Loss (squared error)"),
    "mae": N_("Loss (absolute error)"),
    "tweedie": N_("Loss (Tweedie deviance)"),
    "accuracy": N_("Accuracy"),
    "r2": N_("R²"),
}
STEADY_SECONDS = 0.5
"""Before this, the pace is too uncertain to tell the time left."""

CURVE_FILES = {**PICTURES, N_("Table of numbers"): (".csv",)}

BAR_STEPS = 1000

_LAST_FIT = N_("A last fit trains the network once more, on the validation rows too, so that it learns from more rows.")


def duration(seconds: float) -> str:
    if seconds < 0.1:
        return _("under 0.1 s")
    if seconds < 10:
        return _("{seconds:.1f} s").format(seconds=seconds)
    minutes, seconds = divmod(round(seconds), 60)
    if minutes >= 60:
        return _("{hours} h {minutes} min").format(hours=minutes // 60, minutes=minutes % 60)
    words = _("{minutes} min {seconds} s") if minutes else _("{seconds} s")
    return words.format(minutes=minutes, seconds=seconds)


def progress_text(progress: Progress, paused: bool) -> str:
    if paused:
        words = _("Paused with {done:,} of {epochs:,} epochs done")
    elif progress.in_last_fit:
        words = _("Last fit, with the validation rows too · about {time} left")
    elif progress.seconds < STEADY_SECONDS or not progress.fraction:
        words = _("Epoch {epoch:,} of {epochs:,}")
    else:
        words = _("Epoch {epoch:,} of {epochs:,} · about {time} left")
    left = progress.seconds * (1 / progress.fraction - 1) if progress.fraction else 0
    epoch = min(progress.epoch + 1, progress.epochs)
    return words.format(done=progress.epoch, epoch=epoch, epochs=progress.epochs, time=duration(max(left, 0.1)))


def ending_text(history: History) -> str:
    count = history.epochs
    if history.ending == "diverged":
        words = ngettext("Diverged after {count:,} epoch", "Diverged after {count:,} epochs", count)
    elif history.last_fit_epochs:
        words = ngettext("{count:,} epoch and a last fit in {time}", "{count:,} epochs and a last fit in {time}", count)
    elif history.ending == "finished":
        words = ngettext("Trained for {count:,} epoch in {time}", "Trained for {count:,} epochs in {time}", count)
    else:
        words = ngettext("Stopped after {count:,} epoch", "Stopped after {count:,} epochs", count)
    return words.format(count=count, time=duration(history.seconds))


def divergence_advice(learning_rate: float) -> str:
    return _(
        "Training diverged: the steps were too large and the error blew up. Your data is not at fault, and the last "
        "good weights are kept. Try a learning rate of {lower:g} instead of {rate:g}."
    ).format(lower=learning_rate / 10, rate=learning_rate)


def save_numbers(history: History, path: Path) -> None:
    measures = [f"{rows}_{measure}" for measure in (history.loss, history.score) for rows in ("training", "validation")]
    curves = history.training_loss, history.validation_loss, history.training_score, history.validation_score
    with atomic_write(path) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["epoch", *measures], *zip_longest(range(1, history.epochs + 1), *curves)])


def save_plots(plots: Sequence[Plot], path: Path) -> None:
    """Side by side, as they are on the screen."""
    size = QSize(sum(plot.width() for plot in plots) + 2 * MEDIUM, plots[0].height() + 2 * MEDIUM)

    def draw(painter: QPainter) -> None:
        painter.fillRect(0, 0, size.width(), size.height(), QColor(colours().surface))
        left = MEDIUM
        for plot in plots:
            plot.draw(painter, QRectF(left, MEDIUM, plot.width(), plot.height()))
            left += plot.width()

    save_picture(path, size, draw)


class TrainingPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        session = document.training
        self._hovered = 0
        self._drawn: History | None = None
        self.empty = EmptyState(
            "mdi6.chart-line", _("No curves yet"), _("Press Train to watch the error fall, epoch by epoch.")
        )
        self.empty.add_button(_("Train"), session.train, "mdi6.play", primary=True)
        self.state = label(role="heading")
        self.bar = named(QProgressBar(maximum=BAR_STEPS), _("Training progress"))
        self.bar.setFixedWidth(160)
        self.log_scale = QCheckBox(_("Log scale"))
        self.further = button(_("Train further"), session.further, "mdi6.fast-forward")
        self.further.setToolTip(tooltip(_("Start a new run from the weights that this one kept.")))
        self.results = button(_("See results"), lambda: document.requested.emit("results"), "mdi6.chart-box-outline")
        self.save = tool_button("mdi6.tray-arrow-down", _("Save the curves…"), self.save_curves)
        self.notice = Banner()
        self.retry = self.notice.add_button(_("Lower it and train again"), self._train_slower)
        self.verdict = ElidedLabel(role="muted")
        self.plots = self.loss, self.score = CurvePlot(_("Loss by epoch")), CurvePlot(_("Score by epoch"))
        self.score.best.label.setPosition(0.15)  # A score ends high, where the words would lie on it.
        self._lay_out()
        self.log_scale.toggled.connect(self._set_log_scale)
        self.watch(session.progressed, session.phase_changed, document.run_changed, document.stale_changed)

    def _lay_out(self) -> None:
        header = row(self.bar, self.state, self.verdict, self.results, self.further, grow=self.verdict)
        header.addLayout(row(self.log_scale, self.save))
        header.addStrut(self.further.sizeHint().height())
        plots = row(gap=MEDIUM)
        for plot in self.plots:
            plots.addWidget(plot, 1)
            plot.hovered.connect(self._hover)
        content = column(header, self.notice, plots, grow=plots)
        content.setContentsMargins(MEDIUM, SMALL, MEDIUM, 0)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.empty)
        self._pages.addWidget(holding(content))

    def refresh(self) -> None:
        session = self.document.training
        self._pages.setCurrentIndex(int(session.active or session.history is not None))
        history = session.history or History()
        self.state.setText(self._state_text(history))
        has_last_fit = history.last_fit_epochs or (session.progress and session.progress.in_last_fit)
        self.state.setToolTip(tooltip(_(_LAST_FIT)) if has_last_fit else "")
        self.bar.setVisible(session.active)
        self.bar.setValue(round(session.progress.fraction * BAR_STEPS) if session.progress else 0)
        self.further.setVisible(not session.active and history.ending != "diverged")
        self.results.setVisible(not session.active)
        self.save.setEnabled(history.epochs > 0)
        run = None if session.active else self.document.run
        self.verdict.setText(run.verdict.text if run else "")
        mark(self.loss.overfitting, (run and run.assessment.overfit_epoch) or 0, _("overfitting from here"))
        self._show_notice(run)
        if history is not self._drawn:
            self._draw(history)

    def save_curves(self) -> None:
        document, history = self.document, self.document.training.history
        path = file_dialogs.ask_save(self, _("Save the curves"), "curves", CURVE_FILES)
        if path is None or history is None:
            return
        if path.suffix.lower() == ".csv":
            save_file(document, path, lambda report: save_numbers(history, path), title=_("Saving the curves…"))
            return
        with document.explaining():
            refuse_overwriting(path, *document.data.files)
            save_plots(self.plots, path)
            document.tell(_("Saved {name}.").format(name=path.name))

    def _state_text(self, history: History) -> str:
        session = self.document.training
        if session.phase == "scoring":
            return _("Scoring the kept weights…")
        if session.progress:
            return progress_text(session.progress, session.phase == "paused")
        return _("Getting ready…") if session.active else ending_text(history)

    def _show_notice(self, run: Run | None) -> None:
        diverged = run is not None and run.history.ending == "diverged"
        self.retry.setVisible(diverged and not self.document.stale)
        if run and self.document.stale:
            words = _("The network, its settings or the data changed after this run. Train again to update the curves.")
            self.notice.say(words, "warning")
        elif run and diverged:
            self.notice.say(divergence_advice(run.recipe.learning_rate), "problem")
        else:
            self.notice.say("")

    def _draw(self, history: History) -> None:
        self._drawn, kept = history, history.best_epoch
        loss, score = (_(MEASURES[name]) if history.epochs else "" for name in (history.loss, history.score))
        self.loss.show_curves(loss, history.training_loss, history.validation_loss)
        self.score.show_curves(score, history.training_score, history.validation_score, history.score == "accuracy")
        losses = history.validation_loss
        is_best = bool(kept and losses) and losses[kept - 1] <= min(losses)
        for plot in self.plots:
            mark(plot.best, kept, _("best epoch") if is_best else _("epoch kept"))
        self._hover(self._hovered)

    def _hover(self, epoch: int) -> None:
        """Away from the mouse, the read-outs follow the latest epoch of a live run and the kept one of an ended run."""
        self._hovered = epoch
        history = self._drawn or History()
        resting = history.epochs if history.ending == "running" else history.best_epoch
        for plot in self.plots:
            plot.read_out(epoch or resting, pointed_at=epoch > 0)

    def _set_log_scale(self, on: bool) -> None:
        self.loss.plotItem.setLogMode(y=on)
        self.loss.plotItem.disableAutoRange()
        self._drawn = None
        self.outdate()

    def _train_slower(self) -> None:
        if run := self.document.run:
            slower = with_values(self.document.settings, {"learning_rate": run.recipe.learning_rate / 10})
            self.document.set_settings(slower, _("Lower the learning rate"))
            self.document.training.train()
