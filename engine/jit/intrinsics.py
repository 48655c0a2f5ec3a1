"""Registers functions of our own with Numba as LLVM instructions, and does so for those of `system`."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin

from engine.jit import system

INTEGER, INDEX = ir.IntType(64), ir.IntType(32)

WORDS = types.CPointer(types.int64)
"""What a kernel's entry point takes."""


class CallSite:
    """One use of an operation in a kernel: its arguments, and the builder that writes its instructions."""

    def __init__(self, context: Any, builder: Any, call: Any, values: Sequence[Any]) -> None:
        self.context, self.builder, self.types, self.values = context, builder, call.args, values
        self.result = call.return_type

    def integer(self, place: int) -> Any:
        return self.context.cast(self.builder, self.values[place], self.types[place], types.int64)

    def array(self, place: int) -> Any:
        return self.context.make_array(self.types[place])(self.context, self.builder, self.values[place])

    def instruction(self, name: str, result: Any, *arguments: Any) -> Any:
        shape = ir.FunctionType(result, [argument.type for argument in arguments])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, shape, name), arguments)


def giving(result: Any) -> Callable[..., Any]:
    return lambda *arguments: result


def register_intrinsic(
    function: Any,
    result: Callable[..., Any],
    emit: Callable[[Any], Any],
    *patterns: tuple[Any, ...],
    site: type[CallSite] = CallSite,
    literal: bool = False,
) -> None:
    """Give `function` a result type (None where it does not apply) and the instructions that compute it.

    `emit` gives a list of registers for a vector, one value for a number, or nothing. With `literal`, `result` sees the
    values of constant arguments.
    """

    @infer_global(function)
    class Typing(AbstractTemplate):
        prefer_literal = literal

        def generic(self, arguments: Any, keywords: Any) -> Any:
            returned = result(*arguments)
            return returned and signature(returned, *arguments)

    def lower(context: Any, builder: Any, call: Any, values: Any) -> Any:
        made = emit(site(context, builder, call, values))
        return cgutils.pack_array(builder, made) if isinstance(made, list) else made or context.get_dummy_value()

    for pattern in patterns or [(types.VarArg(types.Any),)]:
        lower_builtin(function, *pattern)(lower)


def emit_acquire(site: CallSite) -> None:
    site.instruction("PyThread_acquire_lock", INDEX, site.integer(0), site.builder.trunc(site.integer(1), INDEX))


def emit_release(site: CallSite) -> None:
    site.instruction("PyThread_release_lock", ir.VoidType(), site.integer(0))


def emit_give_way(site: CallSite) -> None:
    site.instruction("SwitchToThread" if sys.platform == "win32" else "sched_yield", INDEX)


def emit_peek(site: CallSite) -> Any:
    # The fence paces a loop that waits for the word, and leaves more of the core to a thread that shares it.
    site.builder.fence("seq_cst")
    return site.builder.load_atomic(site.array(0).data, "acquire", 8)


def emit_exchange(site: CallSite) -> Any:
    outcome = site.builder.cmpxchg(site.array(0).data, site.integer(1), site.integer(2), "seq_cst")
    return site.builder.extract_value(outcome, 1)


def emit_swap_flushing(site: CallSite) -> Any:
    builder, wanted = site.builder, site.builder.trunc(site.integer(0), INDEX)
    if not system.IS_X86:
        return wanted
    cell = cgutils.alloca_once(builder, INDEX)
    site.instruction("llvm.x86.sse.stmxcsr", ir.VoidType(), cell)
    before = builder.load(cell)
    builder.store(builder.or_(builder.and_(before, INDEX(~system.FLUSHING)), wanted), cell)
    site.instruction("llvm.x86.sse.ldmxcsr", ir.VoidType(), cell)
    return builder.and_(before, INDEX(system.FLUSHING))


def emit_call(site: CallSite) -> Any:
    builder, convention = site.builder, site.context.call_conv
    words = builder.inttoptr(site.integer(0), site.context.get_value_type(WORDS))
    entry = builder.inttoptr(builder.load(words), convention.get_function_type(types.none, [WORDS]).as_pointer())
    status, _ = convention.call_function(builder, entry, types.none, [WORDS], [cgutils.gep(builder, words, 1)])
    return status.is_error


register_intrinsic(system.acquire, giving(types.none), emit_acquire)
register_intrinsic(system.release, giving(types.none), emit_release)
register_intrinsic(system.yield_thread, giving(types.none), emit_give_way)
register_intrinsic(system.atomic_load, giving(types.int64), emit_peek)
register_intrinsic(system.compare_and_swap, giving(types.boolean), emit_exchange)
register_intrinsic(system.swap_flushing, giving(types.int32), emit_swap_flushing)
register_intrinsic(system.call_fails, giving(types.boolean), emit_call)
