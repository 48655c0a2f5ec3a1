"""Networks like the user's: wider, deeper, or with other activations. What is locked or trained already stays."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from engine.blocks.dense import Dense
from engine.network.edits import remove, set_block, splice
from engine.network.graph import Graph, Link, Node, new_id
from engine.network.shapes import Network

WIDTHS = ("units", "filters")
MOST_NEURONS = 2048
# Other activations are there for a purpose, such as a linear bottleneck or a sigmoid gate.
ACTIVATIONS = ("relu", "silu", "leaky_relu", "tanh")


@dataclass(frozen=True)
class Variants:
    """`kept` are the nodes that must not change at all."""

    network: Network
    kept: Collection[str]

    def values(self, *names: str) -> dict[tuple[str, str], Any]:
        """The present value of each such setting that is free, by (node, setting)."""
        nodes = self.network.graph.nodes
        return {
            (key, name): getattr(node.block, name)
            for key, node in self.network.nodes.items()
            if node.block.role == "hidden" and node.block.has_neurons and key not in self.kept
            for name in names
            if hasattr(node.block, name) and name not in nodes[key].locked
            if name != "activation" or getattr(node.block, name) in ACTIVATIONS
        }

    @cached_property
    def depths(self) -> tuple[int, int]:
        """The fewest and the most layers that may be added. Any lock on the last layer keeps the depth too."""
        network, last = self.network, self._last
        [output] = network.graph.with_role("output")
        if output in self.kept or len(network.nodes[last].shape or ()) != 1 or network.graph.nodes[last].locked:
            return 0, 0
        layers = [key for key, node in network.nodes.items() if node.block.role == "hidden" and node.parameters]
        removable = isinstance(network.nodes[last].block, Dense) and last not in self.kept and len(layers) > 1
        return -removable, 2

    def vary(self, point: Mapping[str, Any]) -> Graph:
        """`width` is a factor, `depth` a number of layers to add, and `activation` and `dropout` go to every layer."""
        graph = self.network.graph
        changes: dict[tuple[str, str], Any]
        changes = {place: _scaled(value, point.get("width", 1)) for place, value in self.values(*WIDTHS).items()}
        for name in ("activation", "dropout"):
            changes |= dict.fromkeys(self.values(name) if name in point else (), point.get(name))
        for (key, name), value in changes.items():
            graph = set_block(graph, key, replace(graph.nodes[key].block, **{name: value}))
        last, [output] = self._last, graph.with_role("output")
        if point.get("depth", 0) < 0:
            return remove(graph, [last])
        like = graph.nodes[last].block
        block = like if isinstance(like, Dense) and last not in self.kept else Dense()
        for _layer in range(point.get("depth", 0)):
            added = new_id()
            graph = replace(graph, nodes=graph.nodes | {added: Node(block)})
            graph, last = splice(graph, [Link(last, output)], [added]), added
        return graph

    @property
    def _last(self) -> str:
        return self.network.output.sources[0]


def _scaled(count: int, factor: float) -> int:
    """Multiples of 16 fill the processor's vectors."""
    wanted = min(count * factor, max(count, MOST_NEURONS))
    return count if factor == 1 else round(wanted / 16) * 16 if wanted >= 16 else max(round(wanted), 2)
