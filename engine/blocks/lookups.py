"""The passes of a layer that looks its weights up by a bag: Dense or Output after a sparse Input, and Embedding.

While it trains, its table lies as panels of columns, and each stays with one core. That core looks up the whole batch,
and later moves the panel, so that only the sums and their gradients cross between the cores.
"""

import numpy as np

from engine.jit.arena import whole_lines
from engine.jit.kernel import Floats
from engine.kernels.layer import Layer
from engine.kernels.lookup import add_bias, look_up
from engine.kernels.views import copy_matrix, span_of


def forward(layer: Layer, table: Floats, bias: Floats, floor: float, y: Floats) -> None:
    """y = max(bag · table + bias, floor), where y has this lane's share of the bag's rows."""
    lane, lookup, panels = layer.lane, layer.lane.lookups[layer.position], _panels(table)
    width, sums = panels.shape[2], _by_panel(layer, "sums", panels)
    lookup.place = len(lane.phases) - 1, len(lane.phases[-1])
    scratch = layer.scratch("running sums", (lookup.bag.scratch_size,))
    for panel in lane.own_panels(len(panels)):
        lane.add(look_up(*lookup.bag, np.ascontiguousarray(panels[panel]), width, scratch, sums[panel]))
    lane.barrier()
    for panel, part in enumerate(sums):
        columns = slice(panel * width, (panel + 1) * width)
        lane.add(add_bias(part[own_share(layer, len(y))], part.shape[1], bias[columns], floor, *span_of(y[:, columns])))


def backward(layer: Layer, table: Floats, dy: Floats) -> None:
    """Hand each panel its columns of dy. Its optimizer works out the gradient, for the rows that were touched."""
    lookup, panels = layer.lane.lookups[layer.position], _panels(table)
    lookup.dy, width = _by_panel(layer, "dy", panels), panels.shape[2]
    for panel, part in enumerate(lookup.dy):
        columns = dy[:, panel * width : (panel + 1) * width]
        layer.add(copy_matrix(columns, part[own_share(layer, len(dy)), : columns.shape[1]]))


def own_share(layer: Layer, count: int) -> slice:
    """Where this lane's `count` rows lie in the bag, which has one for each example, or for each of its steps."""
    first = layer.lane.first_row * count // layer.lane.rows
    return slice(first, first + count)


def _panels(table: Floats) -> Floats:
    return table if table.ndim == 3 else table[np.newaxis]


def _by_panel(layer: Layer, name: str, panels: Floats) -> list[Floats]:
    shape = (len(layer.lane.lookups[layer.position].bag.counts), whole_lines(panels.shape[2]))
    return [layer.lane.arena.take((layer.position, name, panel), shape) for panel in range(len(panels))]
