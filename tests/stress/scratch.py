"""A folder that stands in for the user's own, and goes when the check ends."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def scratch_folder():
    with tempfile.TemporaryDirectory(prefix="neuroblocks-stress-") as name:
        os.environ["NEUROBLOCKS_HOME"] = str(Path(name) / "home")
        yield Path(name)
