"""The passes of Dense and Output, whose neurons each weigh every value that arrives.

Lanes usually share out the rows, so every weight and its gradient cross between the cores in each step. A layer that
is large beside the batch is split by neuron instead: its weights stay with one core, and the batch crosses.
A layer with sparse features looks its weights up instead; see `lookups`.
"""

from engine.blocks import lookups, neurons
from engine.jit.arena import LINE
from engine.jit.kernel import Floats
from engine.kernels.activations import ActivationName
from engine.kernels.elementwise import add_to, copy, sum_rows
from engine.kernels.layer import Layer
from engine.kernels.single_neuron import outer_product, weigh_columns, weigh_rows
from engine.kernels.views import as_rows, copy_matrix, is_transposed

# What waiting for the other lanes costs, as the number of values that could cross in that time.
WAITING = 4096


def _splits_by_neuron(layer: Layer) -> bool:
    weights, lane = layer.weights["weights"], layer.lane
    inputs, neurons = weights.shape
    # A lane's weights must be adjacent for the optimizer, so the matrix has to lie neuron by neuron.
    can_split = is_transposed(weights) and 1 < lane.count <= neurons // LINE and layer.x.ndim == 2
    # Of each row, the inputs and the sums cross, and the inputs' gradients if they are needed.
    crossing = lane.batch_rows * (neurons + inputs * (2 if layer.follows_learning else 1))
    return can_split and bool(layer.gradients) and not layer.is_part and crossing + WAITING <= weights.size


def _split_forward(layer: Layer, floor: float, y: Floats) -> None:
    """y = max(x · weights + bias, floor)."""
    lane, weights, own = layer.lane, layer.weights["weights"], _own_neurons(layer)
    x, sums = layer.whole_batch("x", weights.shape[0]), layer.whole_batch("y", weights.shape[1])
    layer.add(copy_matrix(layer.x, x[lane.own_rows]))
    lane.barrier()
    lane.multiply(x, weights[:, own], sums[:, own], bias=layer.weights["bias"][own], floor=floor)
    lane.barrier()
    layer.add(copy_matrix(sums[lane.own_rows], y.reshape(lane.rows, -1)))


def _split_backward(layer: Layer) -> None:
    """Fill `layer.dx`, and the gradient of the weights of this lane's neurons."""
    lane, weights, own = layer.lane, layer.weights["weights"], _own_neurons(layer)
    inputs, neurons = weights.shape
    x, dy = layer.whole_batch("x", inputs), layer.whole_batch("dy", neurons)
    layer.add(copy_matrix(layer.dy.reshape(lane.rows, -1), dy[lane.own_rows]))
    lane.barrier()
    lane.multiply_columns(x, dy[:, own], layer.gradients["weights"][:, own])
    lane.owned[layer.position] = range(own.start * inputs, own.stop * inputs)
    if layer.dx is not None:
        parts = layer.shared("dx", x.size).reshape(lane.count, *x.shape)
        lane.multiply(dy[:, own], weights[:, own].T, parts[lane.number])
        lane.barrier()
        first, *others = parts[:, lane.own_rows]
        layer.add(copy(first, layer.dx), *(add_to(layer.dx, part, 1) for part in others))


def _own_neurons(layer: Layer) -> slice:
    return layer.lane.share_of(0, len(layer.weights["bias"]))


def _is_one_neuron(layer: Layer) -> bool:
    return len(layer.weights["bias"]) == 1 and layer.x.ndim == 2 and layer.weights["weights"].flags.c_contiguous


def dense_forward(layer: Layer, activation: ActivationName, y: Floats) -> None:
    if layer.position in layer.lane.lookups:
        table, bias = layer.weights["weights"], layer.weights["bias"]
        lookups.forward(layer, table, bias, neurons.floor_of(activation), y.reshape(len(y), -1))
    elif _splits_by_neuron(layer):
        _split_forward(layer, neurons.floor_of(activation), y)
    elif _is_one_neuron(layer):
        layer.add(weigh_rows(layer.x, layer.weights["weights"], layer.weights["bias"], neurons.floor_of(activation), y))
    else:
        weights, bias = layer.weights["weights"], layer.weights["bias"]
        sums = y.reshape(*layer.x.shape[:-1], -1)
        layer.multiply_steps(layer.x, weights, sums, bias=bias, floor=neurons.floor_of(activation))
    neurons.activate(layer, activation, y)


def dense_backward(layer: Layer) -> None:
    """The backward pass, once `layer.dy` has gone through the activation."""
    weights = layer.weights["weights"]
    dy = layer.dy.reshape(-1, len(layer.weights["bias"]))
    if layer.gradients:
        layer.add(sum_rows(dy, layer.gradients["bias"]))
        if layer.position in layer.lane.lookups:
            lookups.backward(layer, weights, dy)
            return
        if _splits_by_neuron(layer):
            _split_backward(layer)
            return
        if _is_one_neuron(layer):
            layer.add(weigh_columns(layer.x, dy, layer.gradients["weights"]))
        else:
            layer.lane.multiply_columns(as_rows(layer.x), dy, layer.gradients["weights"])
    if layer.dx is not None and _is_one_neuron(layer):
        layer.add(outer_product(dy, weights, layer.dx))
    elif layer.dx is not None:
        layer.multiply_steps(dy.reshape(*layer.x.shape[:-1], -1), weights.T, layer.dx)
