"""Long checks that nothing crashes and no work is lost. Each runs as `python -m tests.stress.<name>`."""

import os

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["KERAS_BACKEND"] = "jax"
os.environ["NEUROBLOCKS_LANGUAGE"] = "en"
