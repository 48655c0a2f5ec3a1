"""Products that broadcast. A sample is [positions, channels], and its gate may have size 1 on either axis."""

from engine.jit.kernel import Flat, kernel
from engine.jit.simd import WIDTH, load, store


@kernel
def apply_gate(x: Flat, rows: int, channels: int, gate: Flat, gate_channels: int, y: Flat) -> None:
    """y = x · gate. `y` may be `x`."""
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
