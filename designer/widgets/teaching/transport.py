"""The bar that runs, pauses, steps and paces training, and goes back through its epochs."""

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QSlider, QWidget

from designer.document.document import Document
from designer.document.playback import WATCHING_PACE
from designer.look.theme import SMALL, TINY, colours, icon
from designer.widgets.buttons import tool_button
from designer.widgets.labels import Readout, label, named, tooltip
from designer.widgets.layouts import row
from designer.widgets.teaching.drawing import draw_curve, pen
from designer.widgets.teaching.observer import Observer
from engine.arrays import evenly
from engine.language import N_, _, ngettext
from engine.teaching.checks import score_text
from engine.teaching.scene import Scene

PACES = (1, 3, 10, WATCHING_PACE, 200)
SCORE_WORDS = N_("Training: {score}"), N_("Validation: {score}")
CURVE_POINTS = 120
GROOVE_DROP = 12


class EpochSlider(QSlider):
    """The training error is drawn above its groove, to show where there is something to see."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setAccessibleName(_("Epoch"))
        self.setToolTip(tooltip(_("Go back to an earlier epoch. The curve is the training error.")))
        self.setStyleSheet(f"QSlider {{ padding-top: {GROOVE_DROP}px; min-height: 18px; }}")
        self.setMinimumWidth(110)
        self.losses: list[float] = []

    def paintEvent(self, event: QPaintEvent) -> None:
        if len(self.losses) > 1 and self.maximum():
            epochs = evenly(np.arange(len(self.losses)), CURVE_POINTS)
            losses = np.array([self.losses[epoch] for epoch in epochs])
            x = SMALL + (epochs + 1) / self.maximum() * (self.width() - 2 * SMALL)
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                y = 1 + (GROOVE_DROP + TINY) * (1 - losses / (losses.max() or 1))
                draw_curve(painter, x, y, pen(colours().muted))
        super().paintEvent(event)


class Transport(QWidget):
    def __init__(self, document: Document, observer: Observer) -> None:
        super().__init__()
        self._document, self._observer = document, observer
        session = self._session = document.training
        self.play = tool_button("mdi6.play", _("Train"), self._play_or_pause)
        self.play.setProperty("role", "primary")
        self.step = tool_button("mdi6.skip-next", _("Step one epoch"), session.step)
        self.stop = tool_button("mdi6.stop", _("Stop and keep the best"), session.stop)
        self.pace = named(QComboBox(), _("Pace"))
        self.pace.setToolTip(tooltip(_("Slows training down so that you can watch. The result stays the same.")))
        for pace in PACES:
            self.pace.addItem(ngettext("{count} epoch/s", "{count} epochs/s", pace).format(count=pace), pace)
        self.pace.addItem(_("Full speed"), None)
        self.slider = EpochSlider()
        self.moment, self.scores = label(), Readout(_("Scores"), _(SCORE_WORDS[1]).format(score="≈R² −0.88"))
        buttons = row(self.play, self.step, self.stop, gap=0)
        self.setLayout(row(buttons, self.pace, self.slider, self.moment, self.scores, grow=self.slider))
        self.pace.activated.connect(lambda: session.playback.set_pace(self.pace.currentData()))
        self.slider.valueChanged.connect(self._rewind)
        for signal in (session.phase_changed, session.playback.pace_changed):
            signal.connect(self._show_controls)
        observer.seen.connect(self._show_moment)
        self._show_controls()

    def _play_or_pause(self) -> None:
        if self._session.phase in ("idle", "paused"):
            self._session.train()
        else:
            self._session.pause()

    def _rewind(self, epoch: int) -> None:
        progress = self._session.progress
        present = progress.epoch if progress else self.slider.maximum()
        if self._session.phase == "running":
            self._session.pause()
        self._session.playback.rewind(epoch if epoch < present else None)

    def _show_controls(self) -> None:
        phase, pace = self._session.phase, self._session.playback.pace
        resting = phase in ("idle", "paused")
        name = _("Pause") if not resting else _("Resume") if phase == "paused" else _("Train")
        self.play.setIcon(icon("mdi6.play" if resting else "mdi6.pause", "on_primary"))
        self.play.setAccessibleName(name)
        self.play.setToolTip(tooltip(name))
        self.step.setEnabled(resting)
        self.stop.setEnabled(phase != "idle")
        self.pace.setCurrentIndex(PACES.index(pace) if pace in PACES else len(PACES))

    def _show_moment(self) -> None:
        observer, session = self._observer, self._session
        timeline, history, frame = session.playback.timeline, session.history, observer.frame
        has_past = bool(timeline and timeline.frames and observer.scene and not observer.is_untrained)
        epochs = timeline.plan.recipe.epochs if timeline and timeline.plan else 0
        end = epochs if session.active or history is None else history.epochs
        with QSignalBlocker(self.slider):
            self.slider.setRange(0, end if has_past else 0)
            self.slider.setPageStep(max(end // 10, 1))
            # Not every epoch is kept, so a handle that the user has placed stays where it is.
            if not (self.slider.isSliderDown() or session.playback.rewound):
                self.slider.setValue(frame.epoch if frame else end)
        self.slider.setEnabled(has_past)
        self.slider.losses = history.training_loss if history and has_past else []
        self.slider.update()
        self.moment.setText(_epoch_text(frame.epoch, epochs) if frame else self._resting_text())
        # Wide enough for any epoch, so that a live count does not move its neighbours.
        widths = map(self.fontMetrics().horizontalAdvance, (_epoch_text(888, 888), self.moment.text()))
        self.moment.setMinimumWidth(max(widths))
        self.scores.show_lines(_scores_of(observer.scene) if observer.scene else [])

    def _resting_text(self) -> str:
        run = self._document.run
        if self._observer.scene is None:
            return ""
        if self._observer.is_untrained:
            return _("Not trained yet")
        if run and run.history.last_fit_epochs:
            return _("After the last fit")
        if run:
            return _("Kept epoch {epoch}").format(epoch=run.history.best_epoch)
        return _("Set by hand") if self._document.model in self._document.set_by_hand else _("From a file")


def _epoch_text(epoch: int, epochs: int) -> str:
    return _("Epoch {epoch} of {epochs}").format(epoch=epoch, epochs=epochs)


def _scores_of(scene: Scene) -> list[str]:
    sampled = "" if scene.probe_rows and scene.probe_rows.complete else "≈"
    texts = (sampled + score_text(score, scene.model.context.classifies) for score in scene.scores)
    return [_(words).format(score=text) for words, text in zip(SCORE_WORDS, texts, strict=False)]
