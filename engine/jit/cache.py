"""The machine code of kernels on disk, under a key that covers all that goes into it."""

import atexit
import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType

import numpy as np
from platformdirs import user_cache_path

from engine.jit import system
from engine.jit.kernel import Kernel
from engine.jit.simd import WIDTH

_COMPILERS = ("numba", "llvmlite")


@cache
def cache_folder() -> Path:
    """Named after what all kernels share: the processor, this package, Python, the compilers and their settings."""
    import llvmlite.binding as llvm

    processor = (llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten(), WIDTH)
    settings = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_"))
    key = hashlib.sha256(repr((processor, sys.version, np.__version__, settings)).encode())
    # Importing Numba to ask for its version would take longer than most jobs.
    versions = [Path(spec.origin or "").with_name("_version.py") for spec in map(find_spec, _COMPILERS) if spec]
    for source in (*versions, *sorted(Path(__file__).parent.glob("*.py"))):
        key.update(source.read_bytes())
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("neuroblocks")) / key.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        folder = Path(tempfile.mkdtemp(prefix="neuroblocks-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def cache_path(kernel: Kernel) -> Path:
    """Named after the kernel's operand types, its bytecode, and every helper and constant that it reaches."""
    key = hashlib.sha256(repr([kernel.operand_types, *_ingredients(kernel.body, set())]).encode())
    return cache_folder() / f"{kernel.name}-{key.hexdigest()[:16]}"


def read_cached(path: Path) -> bytes | None:
    """None if the file is missing, damaged or half written."""
    with suppress(OSError):
        checksum, _newline, content = path.read_bytes().partition(b"\n")
        if checksum == _checksum(content):
            return content
    return None


def write_cached(path: Path, content: bytes) -> None:
    with suppress(OSError):
        path.write_bytes(_checksum(content) + b"\n" + content)


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()


def _ingredients(value: object, seen: set[object]) -> Iterator[object]:
    """What Numba would freeze into the machine code of a function that names this value."""
    if isinstance(value, FunctionType):
        # The folder's name covers this package, whose plain Python definitions hold addresses of this process.
        if value not in seen and value.__module__ != system.__name__:
            seen.add(value)
            closure = [cell.cell_contents for cell in value.__closure__ or ()]
            for each in (*closure, *(value.__defaults__ or ())):
                yield from _ingredients(each, seen)
            yield from _code_ingredients(value.__code__, value.__globals__, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype.str, value.shape, value.tobytes()
    elif isinstance(value, type):
        yield value.__name__, getattr(value, "_fields", ())
    else:
        yield value.__name__ if isinstance(value, ModuleType) else value


def _code_ingredients(code: CodeType, scope: dict[str, object], seen: set[object]) -> Iterator[object]:
    yield code.co_code, code.co_names
    for constant in code.co_consts:
        yield from _code_ingredients(constant, scope, seen) if isinstance(constant, CodeType) else [constant]
    named = [scope[name] for name in code.co_names if name in scope]
    modules = [vars(each) for each in named if isinstance(each, ModuleType) and each.__name__ not in ("numpy", "math")]
    for value in (*named, *(module[name] for module in modules for name in code.co_names if name in module)):
        yield from _ingredients(value, seen)
