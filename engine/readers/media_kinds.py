"""Which files are pictures or sounds, and the columns of the table that lists them."""

from pathlib import PurePath

from engine.readers.cells.cell_format import Kind

FILE_COLUMN = "file"
CLASS_COLUMN = "class"
PICTURE_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".ppm", ".pgm")
SOUND_SUFFIXES = (".wav", ".wave", ".mp3", ".flac", ".ogg", ".oga", ".opus", ".aif", ".aiff")


def media_kind(path: PurePath) -> Kind | None:
    suffix = path.suffix.lower()
    return Kind.PICTURE if suffix in PICTURE_SUFFIXES else Kind.SOUND if suffix in SOUND_SUFFIXES else None
