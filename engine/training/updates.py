"""The end of a training step: each lane moves its share of the weights."""

from engine.compute.layer import Lane
from engine.network.shapes import Network
from engine.training.optimizers import Optimizer


def add_updates(network: Network, optimizer: Optimizer, lane: Lane) -> None:
    layout, keys = optimizer.layout, list(network.nodes)
    lane.barrier()
    edges = [0]
    for position, owned in sorted(lane.owned.items()):
        start, end = layout.extent(keys[position], "weights")
        edges += [start, end]
        lane.add(*optimizer.move(slice(start + owned.start, start + owned.stop), slice(lane.number, lane.number + 1)))
    # The weights in between have a gradient from every lane. Those that decay are moved apart from those that do not.
    edges += [layout.decayed, layout.decayed, layout.trained]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        lane.add(*optimizer.move(lane.share_of(start, end), slice(lane.count)))
