"""Compiles kernels so that one loop can call any of them: each gets an entry point that takes a list of words."""

import pickle
import shutil
import threading
from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable
from numba.np.arrayobj import populate_array

from engine.compute import compiled_strips  # noqa: F401 - importing it teaches Numba the strips
from engine.compute.cache import cache_folder
from engine.compute.kernels import HELPERS, Call, Kernel, Slot

IS_COMPILING = not numba.config.DISABLE_JIT

# Full fastmath would assume that there is no NaN, which marks gaps and divergence. Without the runtime (_nrt)
# arrays are not reference-counted, and a kernel that allocates does not compile.
OPTIONS = {"fastmath": {"contract"}, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
WORDS = types.CPointer(types.int64)

_compiling = threading.RLock()


def compiled(function: Callable[..., Any], signature: Any, **options: Any) -> Any:
    """`function` as machine code that releases the GIL, from the cache if it is there."""
    with _compiling:
        while HELPERS:
            register_jitable(forceinline=True, **OPTIONS)(HELPERS.pop())
        numba.config.CACHE_DIR = str(cache_folder())
        compile_cached = numba.njit(signature, cache=True, nogil=True, **OPTIONS, **options)
        try:
            return compile_cached(function)
        except (EOFError, pickle.UnpicklingError):
            # A file that was cut short would otherwise fail on every launch.
            shutil.rmtree(cache_folder(), ignore_errors=True)
            return compile_cached(function)


def words_of(call: Call) -> list[int]:
    """A call as the runner reads it: the entry point, then each number's bits or each array's address and shape."""
    words = [entry_point(call.kernel)]
    for operand in call.operands:
        if isinstance(operand, np.ndarray):
            words += [operand.ctypes.data, *operand.shape]
        else:
            words.append(operand if isinstance(operand, int) else int(operand.view(np.int32)))
    return words


@cache
def entry_point(kernel: Kernel) -> int:
    # Numba caches a function by its file and name but never caches a closure, so each kernel gets a renamed copy
    # of one template, with globals of its own.
    code = _entry.__code__.replace(co_filename=kernel.body.__code__.co_filename, co_qualname=kernel.name)
    names = {
        "__name__": kernel.body.__module__,
        "body": numba.njit(kernel.body, no_cpython_wrapper=True, forceinline=True, **OPTIONS),
        "unpack": _unpacker(kernel.slots),
    }
    result = compiled(FunctionType(code, names), types.none(WORDS), no_cpython_wrapper=True).overloads[(WORDS,)]
    _kept_alive.append(result)
    return result.library.get_pointer_to_function(result.fndesc.llvm_func_name)


_kept_alive: list[Any] = []
body: Any
unpack: Any


def _entry(words: Any) -> None:
    body(*unpack(words))  # noqa: F821 - supplied by entry_point


def _unpacker(slots: list[Slot]) -> Any:
    """The reverse of `words_of`, inside compiled code."""
    kinds = [getattr(types, slot.dtype) for slot in slots]
    kinds = [types.Array(kind, n, "C") if n else kind for kind, (_, n) in zip(kinds, slots, strict=True)]
    result = types.Tuple(kinds)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        count = sum(1 + slot.dimensions for slot in slots)
        words = (builder.load(cgutils.gep(builder, arguments[0], place)) for place in range(count))
        return context.make_tuple(builder, result, [_operand(context, builder, kind, words) for kind in kinds])

    return intrinsic(lambda typing, words: (result(WORDS), emit))


def _operand(context: Any, builder: Any, kind: Any, words: Any) -> Any:
    word = next(words)
    if kind == types.int64:
        return word
    if kind == types.float32:
        return builder.bitcast(builder.trunc(word, ir.IntType(32)), ir.FloatType())
    shape = [next(words) for _ in range(kind.ndim)]
    strides = [word.type(kind.dtype.bitwidth // 8)]
    for size in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], size))
    array = context.make_array(kind)(context, builder)
    populate_array(array, builder.inttoptr(word, array.data.type), shape, strides, strides[-1], meminfo=None)
    return array._getvalue()


@intrinsic  # type: ignore[untyped-decorator]
def call_fails(typing: Any, address: Any) -> Any:
    """Make the call whose words begin at `address`. True if the kernel raised."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words = builder.inttoptr(arguments[0], context.get_value_type(WORDS))
        entry = builder.inttoptr(
            builder.load(words), context.call_conv.get_function_type(types.none, [WORDS]).as_pointer()
        )
        status, _ = context.call_conv.call_function(
            builder, entry, types.none, [WORDS], [cgutils.gep(builder, words, 1)]
        )
        return status.is_error

    return types.boolean(types.int64), emit
