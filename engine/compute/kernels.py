"""Marks the functions that Numba compiles. Nothing here imports Numba, which only a first launch needs."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, get_args, get_type_hints

import numpy as np

from engine.compute.arrays import Operand
from engine.compute.cache import stamp_of

Function = TypeVar("Function", bound=Callable[..., Any])

KERNELS: list["Kernel"] = []
HELPERS: list[Callable[..., Any]] = []


class Slot(NamedTuple):
    """The type of one operand. A number has no dimensions."""

    dtype: str
    dimensions: int


class Kernel:
    """A function over preallocated arrays that returns nothing and cannot allocate.

    Calling it runs nothing: it checks the operands and gives a `Call` for a program. Compiled code is cached until
    the kernel's own file or this package changes, so helpers that several files share belong in this package.
    """

    def __init__(self, body: Callable[..., None], variant: str = "") -> None:
        self.body = body
        self.name = f"{body.__name__}_{variant}" if variant else body.__name__
        self.source_stamp = stamp_of(body.__code__.co_filename)
        KERNELS.append(self)

    @cached_property
    def slots(self) -> list[Slot]:
        numbers = {int: Slot("int64", 0), float: Slot("float32", 0)}
        hints = get_type_hints(self.body, include_extras=True)
        return [numbers.get(hint) or Slot(*get_args(hint)[1:]) for name, hint in hints.items() if name != "return"]

    def __call__(self, *operands: Operand) -> "Call":
        return Call(self, [self._checked(operand, slot) for operand, slot in zip(operands, self.slots, strict=True)])

    def _checked(self, operand: Operand, slot: Slot) -> Any:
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
    HELPERS.append(function)
    return function
