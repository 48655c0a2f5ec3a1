"""Icons, samples, lessons and translations."""

from pathlib import Path

FOLDER = Path(__file__).parent
