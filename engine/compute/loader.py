"""Gives each kernel an entry point in machine code, from the cache if it is there.

Starting Numba takes longer than training on most tables, so cached code is loaded by its back end, llvmlite, alone.
"""

import ctypes
import hashlib
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

import numpy as np

from engine.compute.cache import cache_folder
from engine.compute.kernels import Call, Kernel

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
        processor = llvm.get_host_cpu_name() + llvm.get_host_cpu_features().flatten()
        symbol, _, code = _machine_code(kernel, processor).partition(b"\n")
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        # Kernels that different processes compiled may share names, so each gets an engine of its own.
        machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
        engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        engine.finalize_object()
        _engines.append((engine, code))
        return int(engine.get_function_address(symbol.decode()))


def _machine_code(kernel: Kernel, processor: str) -> bytes:
    """The entry point's name on a line, and then an object file."""
    path = cache_folder() / f"{kernel.body.__module__}.{kernel.name}"
    with suppress(OSError):
        seal, _, saved = path.read_bytes().partition(b"\n")
        if seal == _seal(kernel, processor, saved):
            return saved
    from engine.compute.compiler import compile_kernel

    symbol, code = compile_kernel(kernel)
    made = symbol.encode() + b"\n" + code
    with suppress(OSError):
        path.write_bytes(_seal(kernel, processor, made) + b"\n" + made)
    return made


def _seal(kernel: Kernel, processor: str, content: bytes) -> bytes:
    """It differs if a file is damaged or half written, or was made from other source or for another processor."""
    return hashlib.sha256(repr((kernel.source_stamp, processor)).encode() + content).hexdigest().encode()
