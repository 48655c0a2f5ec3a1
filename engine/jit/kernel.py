"""Marks the functions that Numba compiles, and types their operands. Nothing here imports Numba."""

from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any, NamedTuple, TypeVar, get_args, get_type_hints

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

# An array of any shape may be given for a one-dimensional operand, which then sees it flat.
Flat = Annotated[Floats, "float32", 1]
Matrix = Annotated[Floats, "float32", 2]
Sums = Annotated[NDArray[np.float64], "float64", 1]
SumTable = Annotated[NDArray[np.float64], "float64", 2]
Integers = Annotated[NDArray[np.int64], "int64", 1]
IntegerTable = Annotated[NDArray[np.int64], "int64", 2]
# Unsigned, so that indexing with them needs no test for negative positions.
Offsets = Annotated[NDArray[np.uint32], "uint32", 1]
Bits = Annotated[NDArray[np.uint64], "uint64", 1]

Operand = NDArray[Any] | int | float

Function = TypeVar("Function", bound=Callable[..., Any])

KERNELS: list["Kernel"] = []
HELPERS: list[tuple[Callable[..., Any], bool]] = []
"""Each with whether it is inlined."""


class OperandType(NamedTuple):
    """The type of one operand. A number has no dimensions."""

    dtype: str
    dimensions: int


class Kernel:
    """A function over preallocated arrays that returns nothing and cannot allocate.

    Calling it runs nothing: it checks the operands and gives a `Call` for a program.
    """

    def __init__(self, body: Callable[..., None], variant: str = "") -> None:
        self.body = body
        self.name = f"{body.__name__}_{variant}" if variant else body.__name__
        KERNELS.append(self)

    @cached_property
    def operand_types(self) -> list[OperandType]:
        numbers = {int: OperandType("int64", 0), float: OperandType("float32", 0)}
        hints = get_type_hints(self.body, include_extras=True)
        return [
            numbers.get(hint) or OperandType(*get_args(hint)[1:]) for name, hint in hints.items() if name != "return"
        ]

    def __call__(self, *operands: Operand) -> "Call":
        return Call(
            self, [self._checked(operand, slot) for operand, slot in zip(operands, self.operand_types, strict=True)]
        )

    def _checked(self, operand: Operand, slot: OperandType) -> Any:
        if slot.dimensions == 0:
            return int(operand) if slot.dtype == "int64" else np.float32(operand)
        if isinstance(operand, np.ndarray) and operand.dtype == slot.dtype and operand.flags.c_contiguous:
            if slot.dimensions == 1:
                return operand.reshape(-1)
            if slot.dimensions == operand.ndim:
                return operand
        raise TypeError(f"{self.name} needs a contiguous array of {slot}, not {operand!r}")


class Call(NamedTuple):
    kernel: Kernel
    operands: list[Any]


def kernel(body: Callable[..., None]) -> Kernel:
    return Kernel(body)


def helper(function: Function) -> Function:
    """Let kernels call this function. It stays an ordinary one for everybody else."""
    HELPERS.append((function, True))
    return function


def subroutine(function: Function) -> Function:
    """A helper that is not inlined, so that a large one is compiled once however often a kernel calls it."""
    HELPERS.append((function, False))
    return function
