"""Where compiled kernels are kept between launches."""

import atexit
import hashlib
import os
import shutil
import sys
import tempfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from platformdirs import user_cache_path

from engine.compute.strips import WIDTH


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
