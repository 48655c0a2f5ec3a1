"""Processor instructions that the runner needs and Numba lacks. They exist only in compiled code."""

import platform
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

IS_X86 = platform.machine().lower() in ("x86_64", "amd64")
# The bits of x86's MXCSR register that turn results and operands under 1e-38 into zero.
FLUSHING = 0x8040


@intrinsic  # type: ignore[untyped-decorator]
def swap_flushing(typing: Any, wanted: Any) -> Any:
    """Set this thread's FLUSHING bits, and give those that it had. Other processors are left as they are."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if not IS_X86:
            return arguments[0]
        word = ir.IntType(32)
        cell, shape = cgutils.alloca_once(builder, word), ir.FunctionType(ir.VoidType(), [word.as_pointer()])
        builder.call(cgutils.get_or_insert_function(builder.module, shape, "llvm.x86.sse.stmxcsr"), [cell])
        before = builder.load(cell)
        builder.store(builder.or_(builder.and_(before, word(~FLUSHING)), arguments[0]), cell)
        builder.call(cgutils.get_or_insert_function(builder.module, shape, "llvm.x86.sse.ldmxcsr"), [cell])
        return builder.and_(before, word(FLUSHING))

    return types.int32(types.int32), emit


@intrinsic  # type: ignore[untyped-decorator]
def peek(typing: Any, words: Any) -> Any:
    """The first word of an array that another thread writes. The fence paces a loop that waits for it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.fence("seq_cst")
        return builder.load_atomic(context.make_array(words)(context, builder, arguments[0]).data, "acquire", 8)

    return types.int64(words), emit


@intrinsic  # type: ignore[untyped-decorator]
def exchange(typing: Any, words: Any, expected: Any, wanted: Any) -> Any:
    """If the first word is `expected`, make it `wanted` in one indivisible step. True if it was."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = context.make_array(words)(context, builder, arguments[0]).data
        return builder.extract_value(builder.cmpxchg(first, *arguments[1:], "seq_cst"), 1)

    return types.boolean(words, types.int64, types.int64), emit
