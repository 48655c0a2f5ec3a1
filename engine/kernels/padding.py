"""Kernels for sequences of differing lengths: the steps of a row from its length on are padding."""

from engine.jit.kernel import Flat, Integers, Matrix, Offsets, kernel


@kernel
def measure_lengths(indices: Matrix, lengths: Integers) -> None:
    """A row ends at its last index above zero. An empty one counts as one step, so that nothing divides by zero."""
    for row in range(len(lengths)):
        length = indices.shape[1]
        while length > 1 and not indices[row, length - 1] >= 1:
            length -= 1
        lengths[row] = length


@kernel
def clear_padding(values: Flat, lengths: Integers, steps: int) -> None:
    width = len(values) // (len(lengths) * steps)
    for row in range(len(lengths)):
        padding = values[(row * steps + lengths[row]) * width : (row + 1) * steps * width]
        for i in range(len(padding)):
            padding[i] = 0


@kernel
def list_real_steps(lengths: Integers, steps: int, width: int, starts: Offsets, count: Integers) -> None:
    """Where each step that is not padding begins in [rows, steps, width], and how many there are."""
    found = 0
    for row in range(len(lengths)):
        for step in range(lengths[row]):
            starts[found + step] = (row * steps + step) * width
        found += lengths[row]
    count[0] = found
