"""Which files are tables, pictures or sounds by name. A table is then read by its content, whatever its name."""

from pathlib import PurePath

from engine.readers.cells.cell_format import Kind

FILE_COLUMN = "file"
CLASS_COLUMN = "class"
PICTURE_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".ppm", ".pgm")
SOUND_SUFFIXES = (".wav", ".wave", ".mp3", ".flac", ".ogg", ".oga", ".opus", ".aif", ".aiff")
NOTE_SUFFIXES = (".txt", ".json")
"""Beside other tables, these are more often a description."""
TABLE_SUFFIXES = (
    *(".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".arff", ".xlsx", ".xlsm", ".xls", ".ods"),
    *(".parquet", ".pq", ".json", ".jsonl", ".ndjson", ".zip", ".gz", ".bz2", ".xz"),
)


def media_kind(path: PurePath) -> Kind | None:
    suffix = path.suffix.lower()
    return Kind.PICTURE if suffix in PICTURE_SUFFIXES else Kind.SOUND if suffix in SOUND_SUFFIXES else None
