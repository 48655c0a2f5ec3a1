"""Places the cards: the flow runs from left to right, branches lie side by side, and a long chain wraps."""

from bisect import bisect
from collections import Counter
from itertools import groupby, pairwise
from statistics import fmean

from engine.graph.graph import Graph
from engine.graph.levels import Level, Point, entries, level_of, placed, position_of, shown_as, units_on

CARD_WIDTH = 176.0
CARD_HEIGHT = 84.0
COLUMN = 216.0
ROW = 120.0
_ASPECT = 3.0
"""Width over height of the canvas in a small window."""
_UNWRAPPED_COLUMNS = 5
_WIDEST_LINE = 32
_LINE_GAP = 16


def tidy(graph: Graph) -> Graph:
    """Every level laid out afresh."""
    for level in (None, *graph.groups):
        graph = tidy_level(graph, level)
    return graph


def tidy_level(graph: Graph, level: Level) -> Graph:
    sources = _unit_sources(graph, level)
    columns: dict[str, int] = {}
    for unit, feeds in sources.items():
        columns[unit] = max((columns[feed] + 1 for feed in feeds), default=0)
    if not sources:
        return graph
    spots = {unit: (columns[unit], row) for unit, row in _rows(sources, columns).items()}
    breaks, count = _breaks(sources, columns), max(columns.values()) + 1
    widths = [count, *range(3, min(count, _WIDEST_LINE))] if count > _UNWRAPPED_COLUMNS else [count]
    return placed(graph, min((_wrapped(spots, breaks, width) for width in widths), key=_view_needed))


def kept_tidy(before: Graph, after: Graph, level: Level) -> Graph:
    """A level that was tidy stays so after an edit, unless that would shuffle blocks that are not wired yet."""
    if level is not None and level not in after.groups:
        return after
    loose = sum(not feeds for feeds in _unit_sources(after, level).values()) > 1 and entries(after, after.nodes)
    return after if loose or tidy_level(before, level) != before else tidy_level(after, level)


def make_room(graph: Graph, start: str) -> Graph:
    """Push the cards that follow `start` to the right, where they would crowd the one before."""
    sources = _unit_sources(graph, level_of(graph, start))
    positions = {start: position_of(graph, start)}
    for unit, feeds in sources.items():
        x, y = position_of(graph, unit)
        crowding = [positions[feed] for feed in feeds if feed in positions and abs(positions[feed][1] - y) < ROW]
        needed = max((left + COLUMN for left, _top in crowding), default=x)
        if needed > x and unit != start:
            positions[unit] = (needed, y)
    return placed(graph, positions)


def free_spot(graph: Graph, level: Level, wanted: Point, size: Point = (CARD_WIDTH, CARD_HEIGHT)) -> Point:
    """The wanted corner for an area of that size, moved down until the area covers no card."""
    x, y = wanted
    for left, top in sorted((position_of(graph, unit) for unit in units_on(graph, level)), key=lambda at: at[1]):
        if x - CARD_WIDTH < left < x + size[0] and y - CARD_HEIGHT < top < y + size[1]:
            y = top + ROW
    return x, y


def _unit_sources(graph: Graph, level: Level) -> dict[str, list[str]]:
    """Wires that leave a group and return to it make a loop of cards; the backward ones are left out."""
    units = shown_as(graph, level)
    order = {unit: index for index, unit in enumerate(units_on(graph, level))}
    sources: dict[str, list[str]] = {unit: [] for unit in order}
    for link in graph.links:
        if link.source in units and link.target in units and order[units[link.source]] < order[units[link.target]]:
            sources[units[link.target]].append(units[link.source])
    return sources


def _rows(sources: dict[str, list[str]], columns: dict[str, int]) -> dict[str, float]:
    """Each unit lies level with those that feed it, as far as the others in its column allow."""
    rows: dict[str, float] = {}
    for _column, units in groupby(sorted(sources, key=columns.__getitem__), key=columns.__getitem__):
        rows |= _spread({unit: fmean([rows[feed] for feed in sources[unit]] or [0.0]) for unit in units})
    return rows


def _breaks(sources: dict[str, list[str]], columns: dict[str, int]) -> list[int]:
    """The columns before which a line may end, because a single wire crosses there."""
    spans = (range(columns[feed] + 1, columns[unit] + 1) for unit, feeds in sources.items() for feed in feeds)
    crossings = Counter(column for span in spans for column in span)
    return sorted(column for column, count in crossings.items() if count == 1)


def _spread(wanted: dict[str, float]) -> dict[str, float]:
    """Rows at least one apart, as near to the wanted ones as can be: runs that collide share their mean."""
    runs: list[tuple[float, list[str]]] = []
    for unit in sorted(wanted, key=wanted.__getitem__):
        top, run = wanted[unit], [unit]
        while runs and runs[-1][0] + len(runs[-1][1]) > top:
            above, before = runs.pop()
            top = (above * len(before) + (top - len(before)) * len(run)) / (len(before) + len(run))
            run = before + run
        runs.append((top, run))
    return {unit: top + index for top, run in runs for index, unit in enumerate(run)}


def _wrapped(spots: dict[str, tuple[int, float]], breaks: list[int], width: int) -> dict[str, Point]:
    """The corners for (column, row) spots, on lines of at most `width` columns where the breaks allow it."""
    count = max(column for column, _row in spots.values()) + 1
    starts = [0]
    for column, following in pairwise([*breaks, count]):
        if following - starts[-1] > width:
            starts.append(column)
    lines: list[list[str]] = [[] for _start in starts]
    for unit, (column, _row) in spots.items():
        lines[bisect(starts, column) - 1].append(unit)
    corners, top = {}, 0.0
    for start, units in zip(starts, lines, strict=True):
        highest = min(spots[unit][1] for unit in units)
        for unit in units:
            corners[unit] = ((spots[unit][0] - start) * COLUMN, top + round((spots[unit][1] - highest) * ROW))
        top = max(corners[unit][1] for unit in units) + ROW + _LINE_GAP
    return corners


def _view_needed(corners: dict[str, Point]) -> float:
    """How wide a view shows them all. Height counts a little in any case, so that wrapping has to be worth it."""
    right, bottom = (max(values) for values in zip(*corners.values(), strict=True))
    return max(right + COLUMN, (bottom + CARD_HEIGHT) * _ASPECT) + bottom
