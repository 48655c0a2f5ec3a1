import math
from collections.abc import Iterator, Sequence
from functools import reduce

from engine.arrays import Shape
from engine.blocks.base import Block, Fix, ShapeFault, shape_text
from engine.blocks.operations import Operations, Value, Weights
from engine.jit.kernel import Flat, Floats, kernel
from engine.jit.simd import WIDTH, load, store
from engine.kernels.elementwise import add_to, copy, fill, multiply_by, rescale
from engine.kernels.layer import Layer
from engine.kernels.padding import add_steps
from engine.kernels.views import as_rows, copy_matrix
from engine.language import N_, _


class Merge(Block, frozen=True):
    family = N_("Merges")
    merges = True

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        if len(set(inputs)) > 1:
            fix = Fix(_("Use Concat"), Concat(), "replace") if _can_be_joined(inputs) else None
            message = _("Its branches need the same shape, but these arrive: {shapes}.")
            raise ShapeFault(message.format(shapes=_listed(inputs)), fix)
        return inputs[0]


class Concat(Merge, frozen=True):
    icon = "mdi6.call-merge"
    help = N_("Joins its branches side by side: the values of vectors, or the channels of pictures.")

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        if not _can_be_joined(inputs):
            message = _("Its branches may differ only in their last size, but these arrive: {shapes}.")
            raise ShapeFault(message.format(shapes=_listed(inputs)))
        return (*inputs[0][:-1], sum(shape[-1] for shape in inputs))

    def forward(self, layer: Layer) -> None:
        for x, columns in zip(layer.inputs, _columns_of_branches(layer, layer.y), strict=True):
            layer.add(copy_matrix(as_rows(x), columns))

    def backward(self, layer: Layer) -> None:
        for dx, columns in zip(layer.input_gradients, _columns_of_branches(layer, layer.dy), strict=True):
            if dx is not None:
                layer.add(copy_matrix(columns, as_rows(dx)))

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        return ops.concatenate(inputs)


class Add(Merge, frozen=True):
    icon = "mdi6.plus-circle-outline"
    help = N_("Adds its branches value by value. With a bare wire as one branch, it makes a skip connection.")

    def share(self, branches: int) -> float:
        return 1.0

    def forward(self, layer: Layer) -> None:
        share = self.share(len(layer.inputs))
        if share == 1 and len(layer.inputs) == 2:
            layer.add(add_steps(*layer.inputs, layer.step_counts, layer.x.shape[-1], layer.y))
            return
        layer.add(rescale(layer.x, share, 0, layer.y), *(add_to(layer.y, x, share) for x in layer.inputs[1:]))

    def backward(self, layer: Layer) -> None:
        share = self.share(len(layer.inputs))
        layer.add(*(rescale(layer.dy, share, 0, dx) for dx in layer.input_gradients if dx is not None))

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        total, share = reduce(ops.add, inputs), self.share(len(inputs))
        return total if share == 1 else ops.rescale(total, share, 0.0)


class Average(Add, frozen=True):
    icon = "mdi6.division"
    help = N_("Takes the average of its branches, value by value.")

    def share(self, branches: int) -> float:
        return 1 / branches


class Multiply(Merge, frozen=True):
    icon = "mdi6.close-circle-outline"
    help = N_("Multiplies its branches value by value, so that one can act as a gate for another.")

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        """A smaller branch is broadcast: it has a value for each channel, for each position, or one for all."""
        whole = max(inputs, key=lambda shape: (math.prod(shape), len(shape)))
        return whole if all(_broadcasts(shape, whole) for shape in inputs) else super().output_shape(inputs)

    def forward(self, layer: Layer) -> None:
        first, *others = sorted(layer.inputs, key=lambda x: -x.size)
        _multiply(layer, first, others, layer.y)

    def backward(self, layer: Layer) -> None:
        for port, dx in enumerate(layer.input_gradients):
            if dx is None:
                continue
            product = dx if dx.size == layer.dy.size else layer.scratch("product", layer.dy.shape)
            _multiply(layer, layer.dy, layer.inputs[:port] + layer.inputs[port + 1 :], product)
            if product is not dx:
                layer.add(fill(dx, 0), sum_to_gate(product, len(dx), product.shape[-1], dx, dx.shape[-1]))

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        whole = self.output_shape([ops.shape(x) for x in inputs])
        factors = sorted(inputs, key=lambda x: ops.shape(x) != whole)
        ones = (1,) * len(whole)
        return reduce(ops.multiply, (ops.reshape(x, (ones + ops.shape(x))[-len(whole) :]) for x in factors))


def _broadcasts(shape: Shape, whole: Shape) -> bool:
    has_one_position = math.prod(shape[:-1]) == 1 and len(shape) <= len(whole)
    return shape[-1] in (1, whole[-1]) and (has_one_position or shape[:-1] == whole[:-1])


def _multiply(layer: Layer, x: Floats, gates: Sequence[Floats], y: Floats) -> None:
    for gate in gates:
        if gate.size == y.size:
            layer.add(*([] if x is y else [copy(x, y)]), multiply_by(y, gate))
        else:
            layer.add(apply_gate(x, len(y), y.shape[-1], gate, gate.shape[-1], y))
        x = y


def _can_be_joined(inputs: Sequence[Shape]) -> bool:
    return len({shape[:-1] for shape in inputs}) == 1


def _listed(inputs: Sequence[Shape]) -> str:
    return "; ".join(map(shape_text, inputs))


def _columns_of_branches(layer: Layer, joined: Floats) -> Iterator[Floats]:
    """Each branch's part of the output, or of its gradient."""
    first = 0
    for x in layer.inputs:
        yield as_rows(joined)[:, first : first + x.shape[-1]]
        first += x.shape[-1]


@kernel
def apply_gate(x: Flat, rows: int, channels: int, gate: Flat, gate_channels: int, y: Flat) -> None:
    """y = x · gate. A sample is [positions, channels], and its gate may have size 1 on either. `y` may be `x`."""
    size, gate_size = len(x) // rows, len(gate) // rows
    for row in range(rows):
        at = row * gate_size
        for start in range(row * size, (row + 1) * size, channels):
            for j in range(0, channels, WIDTH):
                values = load(x, start + j, channels - j)
                gated = values * load(gate, at + j, channels - j) if gate_channels > 1 else values * gate[at]
                store(y, start + j, channels - j, gated)
            at += gate_channels if gate_size > gate_channels else 0


@kernel
def sum_to_gate(x: Flat, rows: int, channels: int, gate: Flat, gate_channels: int) -> None:
    """The reverse of broadcasting: add each value of `x` to the value of `gate` that it meets."""
    size, gate_size = len(x) // rows, len(gate) // rows
    for row in range(rows):
        at = row * gate_size
        for start in range(row * size, (row + 1) * size, channels):
            if gate_channels > 1:
                for j in range(0, channels, WIDTH):
                    total = load(gate, at + j, channels - j) + load(x, start + j, channels - j)
                    store(gate, at + j, channels - j, total)
            else:
                for j in range(channels):
                    gate[at] += x[start + j]
            at += gate_channels if gate_size > gate_channels else 0
