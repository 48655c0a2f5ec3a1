"""Answers for a table's rows that take in the whole of each recording, however long."""

from itertools import islice
from pathlib import Path

import numpy as np

from engine.arrays import Rows
from engine.data.choices import Task
from engine.data.table import Table
from engine.encoders.media import SoundEncoder
from engine.jit.kernel import Floats
from engine.model import Model
from engine.progress import ProgressCallback, ignore, part
from engine.readers.folders import file_paths

_CLIPS_AT_ONCE = 64


def answer_whole(
    model: Model, table: Table, rows: Rows | None, values: Floats, report: ProgressCallback = ignore
) -> Floats:
    """`Model.answers` for these encoded rows, but a long recording gets the mean answer of all its clips."""
    sound = model.schema.media
    if not isinstance(sound, SoundEncoder) or model.schema.task is Task.AUTOENCODER:
        return model.answers(values, report)
    answers = model.answers(values, part(report, 0, 0.1))
    for place, path in enumerate(file_paths(table, rows)):
        stage = part(report, 0.1 + 0.9 * place / len(values), 0.1 + 0.9 * (place + 1) / len(values))
        if (mean := _mean_answer(model, sound, path, values[place], stage)) is not None:
            answers[place] = mean
    return answers


def _mean_answer(model: Model, sound: SoundEncoder, path: Path, row: Floats, report: ProgressCallback) -> Floats | None:
    """Each clip counts by the seconds of sound in it. None for a file that is one clip."""
    from engine.readers import sounds

    clips = sounds.load_clips(path, sound.form, sound.shape, sound.rate, sound.seconds)
    total, heard = np.zeros(1), 0.0
    while batch := list(islice(clips, _CLIPS_AT_ONCE)):
        # Reporting is also what lets the user cancel.
        report(0)
        slots = np.tile(row, (len(batch), 1))
        slots[:, model.schema.media_span] = [sound.transform(clip.ravel()) for clip, _seconds in batch]
        seconds = np.array([seconds for _clip, seconds in batch])
        total, heard = total + seconds @ model.answers(slots), heard + seconds.sum()
    return (total / heard).astype(np.float32) if heard else None
