"""The starter networks and the recipe of Find odd rows and Find segments."""

import math
from typing import Any

import msgspec

from engine.data.choices import DataSettings, Task
from engine.data.dataset import Dataset
from engine.errors import UserError
from engine.language import _
from engine.settings import with_values
from engine.training.recipe import TrainingSettings

_STEPS = {Task.ANOMALIES: 4000, Task.SEGMENTS: 1500}
_FEWEST_EPOCHS, _MOST_EPOCHS = 4, 150
_FEW_COLUMNS = 24


def with_segments(settings: DataSettings, count: int | str | None) -> DataSettings:
    """A number of segments implies their task."""
    if count is None:
        return settings
    if settings.task not in (None, Task.SEGMENTS):
        raise UserError(_("A number of segments goes with the task segments. Leave it out, or change the task."))
    return with_values(msgspec.structs.replace(settings, task=Task.SEGMENTS), {"segments": count})


def finder_starter(dataset: Dataset) -> list[str] | None:
    """A network that fills hidden cells in needs no bottleneck. That for segments is wide enough to lose only noise."""
    if dataset.settings.task is Task.ANOMALIES:
        hidden = "Dense(64)" if len(dataset.inputs) <= _FEW_COLUMNS else "Dense(128)"
        return ["Input", hidden, hidden, "Output"]
    if dataset.settings.task is Task.SEGMENTS:
        bottleneck = min(max(math.ceil(2 * len(dataset.inputs) / 3), 4), 16)
        return ["Input", "Dense(64)", f"Dense({bottleneck}, linear)", "Dense(64)", "Output"]
    return None


def finder_settings(dataset: Dataset, settings: TrainingSettings) -> TrainingSettings:
    """The settings, with what the automatic recipe does otherwise for these tasks filled in."""
    # The window imports the starters as it opens, and the encoders need polars.
    from engine.discovery.masking import example_count
    from engine.encoders.schema import MOST_MASK_GROUPS

    task, examples = dataset.settings.task, len(dataset.split.training)
    if task not in _STEPS:
        return settings
    # A last fit weighs columns by their effect on a target.
    settings = msgspec.structs.replace(settings, last_fit=False)
    if settings.recipe != "auto":
        return settings
    chosen: dict[str, Any] = {"gap_flags": True}
    if task is Task.ANOMALIES:
        # The fewer the rows, the easier it is to learn an odd one by heart, which would excuse it.
        chosen |= {
            "scaling": "robust",
            "learning_rate": 0.006,
            "weight_decay": round(min(max(500 / examples, 0.3), 1), 2),
        }
        examples = example_count(examples * min(len(dataset.inputs), MOST_MASK_GROUPS))
    batch = settings.batch_size or min(max(examples // 40, 16), 256)
    epochs = settings.epochs or min(max(round(_STEPS[task] * batch / examples), _FEWEST_EPOCHS), _MOST_EPOCHS)
    chosen |= {"batch_size": batch, "epochs": epochs, "patience": max(epochs // 3, 5)}
    return msgspec.structs.replace(
        settings, **{name: value for name, value in chosen.items() if getattr(settings, name) is None}
    )
