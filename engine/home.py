"""Where the program keeps its resources, and what it remembers between launches."""

import os
from pathlib import Path

import platformdirs

# Found by its path and never imported, since a script may lie beside a resources.py of its own.
RESOURCES = Path(__file__).parents[1] / "resources"
"""Icons, samples, lessons, templates and translations."""


def home() -> Path:
    """The folder of the preferences, the log and the recovery files. NEUROBLOCKS_HOME moves it."""
    return Path(os.environ.get("NEUROBLOCKS_HOME") or platformdirs.user_state_dir("Neuroblocks", appauthor=False))
