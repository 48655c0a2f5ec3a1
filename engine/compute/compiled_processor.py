"""Teaches Numba the operations of `processor`."""

import sys
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from engine.compute import processor
from engine.compute.instructions import INDEX, Site, giving, teach

WORDS = types.CPointer(types.int64)
"""What a kernel's entry point takes."""


def emit_acquire(site: Site) -> None:
    site.instruction("PyThread_acquire_lock", INDEX, site.integer(0), site.builder.trunc(site.integer(1), INDEX))


def emit_release(site: Site) -> None:
    site.instruction("PyThread_release_lock", ir.VoidType(), site.integer(0))


def emit_give_way(site: Site) -> None:
    site.instruction("SwitchToThread" if sys.platform == "win32" else "sched_yield", INDEX)


def emit_peek(site: Site) -> Any:
    # The fence paces a loop that waits for the word, and leaves more of the core to a thread that shares it.
    site.builder.fence("seq_cst")
    return site.builder.load_atomic(site.array(0).data, "acquire", 8)


def emit_exchange(site: Site) -> Any:
    outcome = site.builder.cmpxchg(site.array(0).data, site.integer(1), site.integer(2), "seq_cst")
    return site.builder.extract_value(outcome, 1)


def emit_swap_flushing(site: Site) -> Any:
    builder, wanted = site.builder, site.builder.trunc(site.integer(0), INDEX)
    if not processor.IS_X86:
        return wanted
    cell = cgutils.alloca_once(builder, INDEX)
    site.instruction("llvm.x86.sse.stmxcsr", ir.VoidType(), cell)
    before = builder.load(cell)
    builder.store(builder.or_(builder.and_(before, INDEX(~processor.FLUSHING)), wanted), cell)
    site.instruction("llvm.x86.sse.ldmxcsr", ir.VoidType(), cell)
    return builder.and_(before, INDEX(processor.FLUSHING))


def emit_call(site: Site) -> Any:
    builder, convention = site.builder, site.context.call_conv
    words = builder.inttoptr(site.integer(0), site.context.get_value_type(WORDS))
    entry = builder.inttoptr(builder.load(words), convention.get_function_type(types.none, [WORDS]).as_pointer())
    status, _ = convention.call_function(builder, entry, types.none, [WORDS], [cgutils.gep(builder, words, 1)])
    return status.is_error


teach(processor.acquire, giving(types.none), emit_acquire)
teach(processor.release, giving(types.none), emit_release)
teach(processor.give_way, giving(types.none), emit_give_way)
teach(processor.peek, giving(types.int64), emit_peek)
teach(processor.exchange, giving(types.boolean), emit_exchange)
teach(processor.swap_flushing, giving(types.int32), emit_swap_flushing)
teach(processor.call_fails, giving(types.boolean), emit_call)
