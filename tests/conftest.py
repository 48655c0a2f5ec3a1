import os

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if os.name == "nt":  # Without a screen, Qt would find no fonts there.
    os.environ["QT_QPA_FONTDIR"] = os.environ["WINDIR"] + "/Fonts"
os.environ["KERAS_BACKEND"] = "jax"
os.environ["NEUROBLOCKS_LANGUAGE"] = "en"

from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")
