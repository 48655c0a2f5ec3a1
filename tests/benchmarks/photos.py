"""The picture networks' features on all cores, against the same layers and weights in PyTorch and onnxruntime.

The peers get every advantage that we have: folded batch norms, their best batch size, and for PyTorch channels last.
"""

import io
import warnings
from importlib.util import find_spec

import numpy as np

from engine.blocks.base import Context
from engine.blocks.input import Input
from engine.encoders.expansion import expansions_of
from engine.encoders.schema import positional_schema
from engine.graph.graph import Graph, Link, Node
from engine.graph.lowering import Predictor
from engine.graph.shapes import check_network
from engine.jit.system import core_count
from engine.pretrained import store
from engine.pretrained.photos import ACCURATE, QUICK
from engine.pretrained.weights import published_weights
from engine.progress import ignore
from tests.benchmarks.figures import Figure, best_seconds, show

PHOTOS = {QUICK: 48, ACCURATE: 8}
BATCHES = (1, 8)


def checked(pretrained):
    group = pretrained.group()
    nodes = {"input": Node(Input(*pretrained.input_shape)), **group.nodes}
    graph = Graph(nodes, (Link("input", next(iter(group.nodes))), *group.links), group.groups)
    return check_network(graph, Context((pretrained.input_shape,), (1,)))


def in_pytorch(network, weights):
    import torch
    from torch import nn
    from torch.nn import functional

    activations = {"relu": nn.ReLU, "hard_swish": nn.Hardswish, "hard_sigmoid": nn.Hardsigmoid, "linear": nn.Identity}
    arrays = {key: {name: torch.tensor(array) for name, array in own.items()} for key, own in weights.items()}

    def with_weights(layer, matrix, bias, activation="linear"):
        layer.weight.data, layer.bias.data = matrix.contiguous(), bias
        return nn.Sequential(layer, activations[activation](inplace=True))

    def convolution(block, own):
        filters, depth = own["weights"].shape[:1:-1]
        groups = filters if block.name == "DepthwiseConv2D" else 1
        layer = nn.Conv2d(depth * groups, filters, block.size, block.stride, block.margin, groups=groups)
        return with_weights(layer, own["weights"].permute(3, 2, 0, 1), own["bias"], block.activation)

    def transformer(block, own, x):
        def linear(x, name):
            return x @ own[f"{name}weights"] + own[f"{name}bias"]

        def norm(x, name):
            return functional.layer_norm(x, channels, own[f"{name}.scale"], own[f"{name}.shift"], block.epsilon)

        channels = own["dense.bias"].shape
        parts = linear(norm(x, "attention_norm"), "attention.").unflatten(2, (3, block.heads, -1))
        mixed = functional.scaled_dot_product_attention(*parts.permute(2, 0, 3, 1, 4))
        x = x + linear(mixed.transpose(1, 2).flatten(2), "attention.output_")
        return x + linear(functional.gelu(linear(norm(x, "dense_norm"), "hidden.")), "dense.")

    # A Dense is a convolution over one pixel, as in timm, so that a gate needs no reshaping.
    layers = {
        "Conv2D": convolution,
        "DepthwiseConv2D": convolution,
        "Dense": lambda block, own: with_weights(
            nn.Conv2d(*own["weights"].shape, 1), own["weights"].T[..., None, None], own["bias"], block.activation
        ),
    }
    functions = {
        "Add": lambda block, own, x, other: x + other,
        "Multiply": lambda block, own, x, gate: x * gate,
        "GlobalAvgPool": lambda block, own, x: functional.adaptive_avg_pool2d(x, 1) if x.ndim == 4 else x.mean(1),
        "Reshape": lambda block, own, x: x.flatten(2).transpose(1, 2),
        "Pad": lambda block, own, x: functional.pad(x, (0, 0, block.left, block.right)),
        "Crop": lambda block, own, x: x[:, block.left : -block.right or None],
        "Position": lambda block, own, x: x + own["table"],
        "Transformer": transformer,
        "LayerNorm": lambda block, own, x: functional.layer_norm(
            x, own["scale"].shape, own["scale"], own["shift"], block.epsilon
        ),
        "Flatten": lambda block, own, x: x.flatten(1),
        "Concat": lambda block, own, *xs: torch.cat(xs, -1),
    }

    class Peer(nn.ModuleDict):
        def forward(self, x):
            values = {"input": x}
            for key, node in list(network.nodes.items())[1:]:
                xs = [values[each] if last_user[each] != key else values.pop(each) for each in node.sources]
                is_layer = key in self
                values[key] = (
                    self[key](*xs) if is_layer else functions[node.block.name](node.block, arrays.get(key), *xs)
                )
            return values[key].flatten(1)

    last_user = {source: key for key, node in network.nodes.items() for source in node.sources}
    blocks = {key: node.block for key, node in network.nodes.items() if node.block.name in layers}
    return Peer({key: layers[block.name](block, arrays[key]) for key, block in blocks.items()}).requires_grad_(False)


def peers(network, weights, photos):
    """For each library, a function from a batch size to the photos' features."""
    import onnxruntime
    import torch

    torch.set_num_threads(core_count())
    module, x, file = in_pytorch(network, weights), torch.from_numpy(photos).permute(0, 3, 1, 2), io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(module, (x[:1],), file, input_names=["x"], dynamic_axes={"x": [0]}, dynamo=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = core_count()
    session, planes = onnxruntime.InferenceSession(file.getvalue(), options), x.contiguous()
    module.to(memory_format=torch.channels_last)
    return {
        "PyTorch": lambda size: np.vstack([module(batch) for batch in x.split(size)]),
        "onnxruntime": lambda size: np.vstack([session.run(None, {"x": own.numpy()})[0] for own in planes.split(size)]),
    }


def figures_of(pretrained, count):
    store.is_stored(pretrained) or store.download(pretrained)
    network, shape = checked(pretrained), pretrained.input_shape
    weights = published_weights(network, list(network.nodes))
    predictor = Predictor(network, expansions_of(positional_schema([shape], 1)), weights, last_only=True)
    photos = np.random.default_rng(0).standard_normal((count, *shape), np.float32)

    def ours():
        return predictor.outputs(photos.reshape(count, -1), list(network.nodes)[-1:], ignore)[0]

    seconds = best_seconds(ours, 4)
    yield Figure(f"{pretrained.title}: one photo", seconds / count * 1e3, "ms")
    if not find_spec("torch"):
        return
    for name, run in peers(network, weights, photos).items():
        np.testing.assert_allclose(run(BATCHES[-1]), ours(), atol=1e-3)
        theirs = min(best_seconds(lambda: run(size), 2) for size in BATCHES)  # noqa: B023 - it is called at once
        goal = 2 if (pretrained, name) == (QUICK, "PyTorch") else 1
        detail = f"{theirs / count * 1e3:.1f} ms"
        yield Figure(f"{pretrained.title} against {name}", theirs / seconds, "× as fast", detail, at_least=goal)


if __name__ == "__main__":
    raise SystemExit(show(figure for item in PHOTOS.items() for figure in figures_of(*item)))
