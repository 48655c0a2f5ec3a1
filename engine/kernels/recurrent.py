"""LSTM and GRU cells run over a batch of sequences, in one direction.

Each step multiplies `joined` = [state, input, 1] by one matrix into four sums for each unit. An LSTM's are its input
gate, forget gate, candidate and output gate. A GRU's are its update gate, reset gate, and the two parts of its
candidate that come from the input and from the state. Units are rounded up to whole vectors, and the spare ones stay 0.

Rows are taken longest first, so those that have not yet ended are always the first few. What training keeps of them is
packed step after step, with no padding.
"""

from engine.jit.kernel import Flat, Integers, helper, kernel
from engine.jit.simd import WIDTH, Vector, load, store, zeros
from engine.kernels.activations import ONE, TWO, vector_exp
from engine.kernels.small_matmul import small_matmul

# The places in a kernel's `sizes`. WHOLE is the rounded units, and the last four are the strides of those arrays.
STEPS, CHANNELS, UNITS, WHOLE, JOINED, GATES, MATRIX, OUTPUT = range(8)
# The places in its `modes`.
IS_GRU, BACKWARDS, EVERY_STEP, KEEPS = range(4)
GATE_PARTS = 6
"""The four gates, then an LSTM's memory before the step and the tanh of its memory after it."""
# The weights' gradient is summed over so many packed steps at a time, which stay in the fastest cache.
DEPTH = 96


@kernel
def sort_longest_first(lengths: Integers, order: Integers) -> None:
    for row in range(len(lengths)):
        place = row
        while place > 0 and lengths[order[place - 1]] < lengths[row]:
            order[place] = order[place - 1]
            place -= 1
        order[place] = row


@kernel
def recur(
    sizes: Integers,
    modes: Integers,
    lengths: Integers,
    order: Integers,
    joined: Flat,
    gates: Flat,
    matrix: Flat,
    states: Flat,
    x: Flat,
    y: Flat,
) -> None:
    """`states` has each row's state and memory, and must start as zeros."""
    channels, units, whole = sizes[CHANNELS], sizes[UNITS], sizes[WHOLE]
    active, first = len(order), 0
    for step in range(lengths[order[0]]):
        while lengths[order[active - 1]] <= step:
            active -= 1
        inputs, sums = joined[first * sizes[JOINED] :], gates[first * sizes[GATES] :]
        for i in range(active):
            at = i * sizes[JOINED]
            _copy(states, i * 2 * whole, inputs, at, whole)
            _copy(x, _place(sizes, modes, lengths, order[i], step) * channels, inputs, at + whole, channels)
            inputs[at + whole + channels] = 1
        left, depth = (inputs, sizes[JOINED], 1), whole + channels + 1
        small_matmul(left, (matrix, sizes[MATRIX]), (sums, sizes[GATES]), active, depth, 4 * whole, 0)
        for i in range(active):
            for j in range(0, whole, WIDTH):
                if modes[IS_GRU]:
                    _gru(sums, i * sizes[GATES] + j, states, i * 2 * whole + j, whole)
                else:
                    _lstm(sums, i * sizes[GATES] + j, states, i * 2 * whole + j, whole)
            if modes[EVERY_STEP] or step + 1 == lengths[order[i]]:
                place = _place(sizes, modes, lengths, order[i], step) if modes[EVERY_STEP] else order[i]
                _copy(states, i * 2 * whole, y, place * sizes[OUTPUT], units)
        first += active * modes[KEEPS]


@kernel
def recur_gradient(
    sizes: Integers,
    modes: Integers,
    lengths: Integers,
    order: Integers,
    joined: Flat,
    gates: Flat,
    turned: Flat,
    d_joined: Flat,
    d_memory: Flat,
    dy: Flat,
    dx: Flat,
    d_matrix: Flat,
) -> None:
    """`turned` is the matrix's transpose. Gradients must start as zeros, and `dx` and `d_matrix` may be empty."""
    channels, units, whole, stride = sizes[CHANNELS], sizes[UNITS], sizes[WHOLE], sizes[JOINED]
    active, packed = 0, 0
    for length in lengths:
        packed += length
    first = packed
    for step in range(lengths[order[0]] - 1, -1, -1):
        while active < len(order) and lengths[order[active]] > step:
            active += 1
        first -= active
        inputs, sums = joined[first * stride :], gates[first * sizes[GATES] :]
        for i in range(active):
            if modes[EVERY_STEP] or step + 1 == lengths[order[i]]:
                place = _place(sizes, modes, lengths, order[i], step) if modes[EVERY_STEP] else order[i]
                _add(dy, place * sizes[OUTPUT], d_joined, i * stride, units)
            for j in range(0, whole, WIDTH):
                d_state, carried = load(d_joined, i * stride + j, WIDTH), load(d_memory, i * whole + j, WIDTH)
                if modes[IS_GRU]:
                    before = load(inputs, i * stride + j, WIDTH)
                    carried = _gru_gradient(sums, i * sizes[GATES] + j, whole, d_state + carried, before)
                else:
                    carried = _lstm_gradient(sums, i * sizes[GATES] + j, whole, d_state, carried)
                store(d_memory, i * whole + j, WIDTH, carried)
        width = whole + channels if len(dx) else whole
        small_matmul((sums, sizes[GATES], 1), (turned, stride), (d_joined, stride), active, 4 * whole, width, 0)
        for i in range(active if len(dx) else 0):
            _add(d_joined, i * stride + whole, dx, _place(sizes, modes, lengths, order[i], step) * channels, channels)
    for first in range(0, packed if len(d_matrix) else 0, DEPTH):
        left, right = (joined[first * stride :], 1, stride), (gates[first * sizes[GATES] :], sizes[GATES])
        depth = min(DEPTH, packed - first)
        small_matmul(left, right, (d_matrix, sizes[MATRIX]), whole + channels + 1, depth, 4 * whole, first)


@helper
def _place(sizes: Integers, modes: Integers, lengths: Integers, row: int, step: int) -> int:
    return row * sizes[STEPS] + (lengths[row] - 1 - step if modes[BACKWARDS] else step)


@helper
def _copy(source: Flat, start: int, target: Flat, at: int, count: int) -> None:
    for j in range(0, count, WIDTH):
        store(target, at + j, count - j, load(source, start + j, count - j))


@helper
def _add(source: Flat, start: int, target: Flat, at: int, count: int) -> None:
    for j in range(0, count, WIDTH):
        store(target, at + j, count - j, load(target, at + j, count - j) + load(source, start + j, count - j))


@helper
def _sigmoid(z: Vector) -> Vector:
    return ONE / (ONE + vector_exp(zeros(1) - z))


@helper
def _tanh(z: Vector) -> Vector:
    return ONE - TWO / (ONE + vector_exp(TWO * z))


@helper
def _load_four(gates: Flat, at: int, whole: int) -> tuple[Vector, Vector, Vector, Vector]:
    first, second = load(gates, at, WIDTH), load(gates, at + whole, WIDTH)
    return first, second, load(gates, at + 2 * whole, WIDTH), load(gates, at + 3 * whole, WIDTH)


@helper
def _store_four(gates: Flat, at: int, whole: int, values: tuple[Vector, Vector, Vector, Vector]) -> None:
    for part in range(4):
        store(gates, at + part * whole, WIDTH, values[part])


@helper
def _lstm(gates: Flat, at: int, states: Flat, own: int, whole: int) -> None:
    sums, before = _load_four(gates, at, whole), load(states, own + whole, WIDTH)
    enter, keep, candidate, show = _sigmoid(sums[0]), _sigmoid(sums[1]), _tanh(sums[2]), _sigmoid(sums[3])
    memory = keep * before + enter * candidate
    squashed = _tanh(memory)
    _store_four(gates, at, whole, (enter, keep, candidate, show))
    store(gates, at + 4 * whole, WIDTH, before)
    store(gates, at + 5 * whole, WIDTH, squashed)
    store(states, own, WIDTH, show * squashed)
    store(states, own + whole, WIDTH, memory)


@helper
def _lstm_gradient(gates: Flat, at: int, whole: int, d_state: Vector, d_memory: Vector) -> Vector:
    """Turn the gates into the gradients of their sums, and give that of the memory before the step."""
    enter, keep, candidate, show = _load_four(gates, at, whole)
    before, squashed = load(gates, at + 4 * whole, WIDTH), load(gates, at + 5 * whole, WIDTH)
    d_memory = d_memory + d_state * show * (ONE - squashed * squashed)
    d_enter, d_keep = d_memory * candidate * enter * (ONE - enter), d_memory * before * keep * (ONE - keep)
    d_candidate, d_show = d_memory * enter * (ONE - candidate * candidate), d_state * squashed * show * (ONE - show)
    _store_four(gates, at, whole, (d_enter, d_keep, d_candidate, d_show))
    return d_memory * keep


@helper
def _gru(gates: Flat, at: int, states: Flat, own: int, whole: int) -> None:
    sums = _load_four(gates, at, whole)
    keep, reset = _sigmoid(sums[0]), _sigmoid(sums[1])
    candidate = _tanh(sums[2] + reset * sums[3])
    _store_four(gates, at, whole, (keep, reset, candidate, sums[3]))
    store(states, own, WIDTH, candidate + keep * (load(states, own, WIDTH) - candidate))


@helper
def _gru_gradient(gates: Flat, at: int, whole: int, d_state: Vector, before: Vector) -> Vector:
    """Turn the gates into the gradients of their sums, and give the part of the earlier state's that passes them."""
    keep, reset, candidate, from_state = _load_four(gates, at, whole)
    d_candidate = d_state * (ONE - keep) * (ONE - candidate * candidate)
    d_keep, d_reset = d_state * (before - candidate) * keep * (ONE - keep), from_state * reset * (ONE - reset)
    _store_four(gates, at, whole, (d_keep, d_candidate * d_reset, d_candidate, d_candidate * reset))
    return d_state * keep
