"""Gives each kernel an entry point in machine code, from the cache on disk if it is there.

Starting Numba takes longer than training on most tables, so cached code is loaded by its back end, llvmlite, alone.
"""

import ctypes
import os
import threading
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from engine.errors import UserError
from engine.interrupts import deferring_interrupts
from engine.jit.cache import cache_path, read_cached, write_cached
from engine.jit.kernel import Call, Kernel
from engine.language import _

IS_COMPILING = os.environ.get("NUMBA_DISABLE_JIT") != "1"

# Numba's functions take places for a result and an exception first, and give one of these if nothing was raised.
_ENTRY = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
_RETURNED = (0, -2)

_loading = threading.Lock()
_engines: list[Any] = []


def words_of(call: Call) -> list[int]:
    """A call as machine code reads it: the entry point, then each number's bits or each array's address and shape."""
    words = [entry_point(call.kernel)]
    for operand in call.operands:
        if isinstance(operand, np.ndarray):
            words += [operand.ctypes.data, *operand.shape]
        else:
            words.append(operand if isinstance(operand, int) else int(operand.view(np.int32)))
    return words


def as_function(call: Call) -> Callable[[], None]:
    """A function that makes the call without the GIL. It keeps the operands alive."""
    if not IS_COMPILING:
        return partial(call.kernel.body, *call.operands)
    entry, *operands = words_of(call)
    function, words, place = _ENTRY(entry), (ctypes.c_int64 * len(operands))(*operands), (ctypes.c_int64 * 1)()

    def make(kept: Call = call) -> None:
        if function(place, place, words) not in _RETURNED:
            raise RuntimeError("A kernel raised an exception. NUMBA_DISABLE_JIT=1 shows where.")

    return make


@cache
def entry_point(kernel: Kernel) -> int:
    import llvmlite.binding as llvm

    with _loading:
        header, _newline, code = _machine_code(kernel).partition(b"\n")
        entry, *imported = header.decode().split()
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        # Kernels that different processes compiled may share names, so each gets an engine of its own.
        machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
        # LLVM would abort the process at a missing symbol, or leave a jump to nowhere.
        if missing := [symbol for symbol in imported if not llvm.address_of_symbol(symbol)]:
            raise _not_loaded(kernel, missing[0])
        engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        engine.finalize_object()
        _engines.append((engine, code))
        if not (address := int(engine.get_function_address(entry))):
            raise _not_loaded(kernel, entry)
        return address


def _machine_code(kernel: Kernel) -> bytes:
    """A line with the name of the entry point and those of the symbols that it imports, and then an object file."""
    path = cache_path(kernel)
    if content := read_cached(path):
        return content
    # The compiler is full of callbacks and finalizers, and an interrupt inside it can leave it broken.
    with deferring_interrupts():
        from engine.jit.compiler import compile_kernel

        symbols, code = compile_kernel(kernel)
        write_cached(path, content := " ".join(symbols).encode() + b"\n" + code)
    return content


def _not_loaded(kernel: Kernel, symbol: str) -> UserError:
    message = _("The compiled code of {kernel} cannot be loaded, because {symbol} is missing. Reinstall Neuroblocks.")
    return UserError(message.format(kernel=kernel.name, symbol=symbol))
