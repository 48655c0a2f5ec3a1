"""The kinds of array that kernels take. A kernel's annotations are checked when a program is built."""

from typing import Annotated, Any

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
