"""Turns a checked network into the kernel calls of one lane."""

from collections import defaultdict

from engine.compute.arrays import Floats
from engine.compute.elementary import add_to
from engine.compute.layer import Lane, Layer
from engine.network.shapes import Network
from engine.network.weights import NetworkWeights

Layers = dict[str, Layer]


def lower_forward(
    network: Network, lane: Lane, features: Floats, weights: NetworkWeights, gradients: NetworkWeights | None = None
) -> Layers:
    """Add every block's forward pass. Only the blocks named in `gradients` learn."""
    layers: Layers = {}
    for position, (key, node) in enumerate(network.nodes.items()):
        assert node.shape, "only a whole network can be lowered"
        own = weights.get(key, {})
        if {name: array.shape for name, array in own.items()} != {n: p.shape for n, p in node.parameters.items()}:
            raise ValueError(f"The weights of {node.block.name} do not fit its shape.")
        inputs = [layers[source].y for source in node.sources] or [features.reshape(lane.rows, *node.inputs[0])]
        y = lane.take((position, "y"), (lane.rows, *node.shape))
        follows_learning = any(layers[source].needs_dy for source in node.sources)
        layers[key] = Layer(lane, position, inputs, y, own, (gradients or {}).get(key, {}), follows_learning)
        node.block.forward(layers[key])
    return layers


def lower_backward(network: Network, layers: Layers, output_gradient: Floats) -> None:
    """Add the backward pass of each block that learns or that follows one which does."""
    arriving: dict[str, list[Floats]] = defaultdict(list, {next(reversed(layers)): [output_gradient]})
    for key in (key for key in reversed(layers) if layers[key].needs_dy):
        node, layer = network.nodes[key], layers[key]
        layer.dy, *from_other_branches = arriving[key]
        layer.add(*(add_to(layer.dy, gradient, 1) for gradient in from_other_branches))
        layer.input_gradients = [
            layer.scratch(f"dx{port}", x.shape) if layers[source].needs_dy else None
            for port, (source, x) in enumerate(zip(node.sources, layer.inputs, strict=True))
        ]
        node.block.backward(layer)
        for source, gradient in zip(node.sources, layer.input_gradients, strict=True):
            if gradient is not None:
                arriving[source].append(gradient)
