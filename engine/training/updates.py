"""The end of a training step: each lane moves its share of the weights."""

from engine.compute.layer import Lane
from engine.network.shapes import Network
from engine.training.optimizers import Optimizer


def add_updates(network: Network, optimizer: Optimizer, lane: Lane) -> None:
    layout, keys = optimizer.layout, list(network.nodes)
    every_lane, this_lane = slice(lane.count), slice(lane.number, lane.number + 1)
    split = {layout.extent(keys[position], "weights"): owned for position, owned in lane.owned.items()}
    lane.barrier()
    reached = 0
    for (start, end), owned in sorted(split.items()):
        lane.add(*optimizer.move(lane.share_of(reached, start), every_lane))
        lane.add(*optimizer.move(slice(start + owned.start, start + owned.stop), this_lane))
        reached = end
    lane.add(*optimizer.move(lane.share_of(reached, layout.decayed), every_lane))
    lane.add(*optimizer.move(lane.share_of(layout.decayed, layout.trained), every_lane))
