"""Where the program keeps what it remembers between launches."""

import os
from pathlib import Path

import platformdirs


def home() -> Path:
    """The folder of the preferences, the log and the recovery files. NEUROBLOCKS_HOME moves it."""
    return Path(os.environ.get("NEUROBLOCKS_HOME") or platformdirs.user_state_dir("Neuroblocks", appauthor=False))
