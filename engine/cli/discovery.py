"""What train prints for Find odd rows and Find segments, in place of the scores."""

from engine.discovery.segments import Segmenter
from engine.evaluation.discovery_words import segment_table
from engine.evaluation.run import Run
from engine.language import _


def discovery_report(run: Run) -> list[str]:
    if isinstance(finder := run.model.finder, Segmenter):
        table = segment_table(finder.segments)
        return [f"{name:>{len(table[0][0])}}  {share:>{len(table[0][1])}}  {line}" for name, share, line in table]
    return [_("To list each row's oddness and its odd cell, use predict with --reasons 1.")]
