"""What the Training panel says about a run."""

from engine.language import N_, _, ngettext
from engine.training.history import History, Progress

MEASURES = {
    "cross_entropy": N_("Loss (cross-entropy)"),
    "mse": N_("Loss (squared error)"),
    "mae": N_("Loss (absolute error)"),
    "accuracy": N_("Accuracy"),
    "r2": N_("R²"),
}
STEADY_SECONDS = 0.5
"""Before this, the pace is too uncertain to tell the time left."""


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
