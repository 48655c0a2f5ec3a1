"""Gives each kernel an entry point in machine code, from the cache on disk if it is there.

Starting Numba takes longer than training on most tables, so cached code is loaded by its back end, llvmlite, alone.
"""

import atexit
import ctypes
import hashlib
import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from engine.jit.kernel import Call, Kernel
from engine.jit.simd import WIDTH

IS_COMPILING = os.environ.get("NUMBA_DISABLE_JIT") != "1"

# Numba's functions take places for a result and an exception first, and give one of these if nothing was raised.
_ENTRY = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
_RETURNED = (0, -2)

_loading = threading.Lock()
_engines: list[Any] = []


def stamp_of(source: str) -> tuple[int, int]:
    """What changes when a file is edited or installed anew."""
    status = Path(source).stat()
    return status.st_mtime_ns, status.st_size


@cache
def cache_folder() -> Path:
    """Its name stands for what all kernels depend on: the helpers in this package, Numba and its settings."""
    settings = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_"))
    compilers = [stamp_of(str(spec.origin)) for name in ("numba", "llvmlite") if (spec := find_spec(name))]
    key = hashlib.sha256(repr((sys.prefix, __file__, WIDTH, compilers, settings)).encode())
    for source in sorted(Path(__file__).parent.glob("*.py")):
        key.update(source.read_bytes())
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("neuroblocks")) / key.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        folder = Path(tempfile.mkdtemp(prefix="neuroblocks-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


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
    from engine.jit.compiler import compile_kernel

    symbol, code = compile_kernel(kernel)
    made = symbol.encode() + b"\n" + code
    with suppress(OSError):
        path.write_bytes(_seal(kernel, processor, made) + b"\n" + made)
    return made


def _seal(kernel: Kernel, processor: str, content: bytes) -> bytes:
    """It differs if a file is damaged or half written, or was made from other source or for another processor."""
    return hashlib.sha256(repr((kernel.source_stamp, processor)).encode() + content).hexdigest().encode()
