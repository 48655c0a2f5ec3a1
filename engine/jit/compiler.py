"""Compiles kernels so that one loop can call any of them: each gets an entry point that takes a list of words."""

from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable
from numba.np.arrayobj import populate_array

from engine.jit import simd_intrinsics  # noqa: F401 - importing it gives Numba the vectors
from engine.jit.intrinsics import WORDS
from engine.jit.kernel import HELPERS, Kernel, OperandType

# Full fastmath would assume that there is no NaN, which marks gaps and divergence. Without the runtime (_nrt)
# arrays are not reference-counted, a kernel that allocates does not compile, and the code runs without Numba.
OPTIONS = {"fastmath": {"contract"}, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def compile_kernel(kernel: Kernel) -> tuple[list[str], bytes]:
    """The names of the kernel's entry point and of the functions that it imports, and an object file that holds it."""
    while HELPERS:
        function, is_inlined = HELPERS.pop()
        register_jitable(forceinline=is_inlined, **OPTIONS)(function)
    body = numba.njit(kernel.body, no_cpython_wrapper=True, forceinline=True, **OPTIONS)
    unpack = _unpacker(kernel.operand_types)

    def entry(words: Any) -> None:
        body(*unpack(words))

    result = numba.njit(types.none(WORDS), no_cpython_wrapper=True, **OPTIONS)(entry).overloads[(WORDS,)]
    _name, _kind, (code, _bitcode) = result.library.serialize_using_object_code()
    declared = [function.name for function in result.library._final_module.functions if function.is_declaration]
    return [result.fndesc.llvm_func_name, *(name for name in declared if not name.startswith("llvm."))], code


def _unpacker(slots: list[OperandType]) -> Any:
    """The reverse of `loader.words_of`, inside compiled code."""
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
