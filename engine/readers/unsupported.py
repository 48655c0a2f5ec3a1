"""Recognising the formats that are not read, so that each is refused by its name and none is taken for text."""

import re
from collections.abc import Collection
from pathlib import PurePath

from engine.errors import UserError
from engine.language import N_, _

_DATA_SIGNS = {
    "SPSS": rb"\$FL[23]@\(#\)|.{0,500}SPSSPORT|.{40}ASCII SPSS PORT FILE",
    "Stata": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\0",
    "SAS": rb"\0{12}\xc2\xea\x81[\x60\x63]|HEADER RECORD\*{7}LIB|\*\*COMPRESSED\*\* ",
    "R": rb"RD[XAB][23]\n|X\n\0\0\0[\x02\x03]",
    "MATLAB": rb"MATLAB \d\.\d MAT-file",
    "NumPy": rb"\x93NUMPY",
    "Python pickle": rb"\x80(?:[\x04\x05]\x95|[\x02\x03][c}\]])",
    "HDF5": rb"\x89HDF\r\n",
    "NetCDF": rb"CDF[\x01\x02\x05]",
    "Arrow (Feather)": rb"ARROW1\0\0|FEA1\0",
    "Avro": rb"Obj\x01",
    "ORC": rb"ORC[\x00-\x08\x11]",
    "SQLite": rb"SQLite format 3\0",
    "DuckDB": rb".{8}DUCK.\0",
    "Access": rb"\0\x01\0\0Standard (?:Jet|ACE) DB",
    "dBase": rb"[\x03\x30\x83].[\x01-\x0c][\x01-\x1f].{3}\0.{4}\0\0",
    "SQL": rb"-- (?:MySQL|MariaDB|phpMyAdmin SQL) [dD]ump|--\r?\n-- PostgreSQL database dump",
}
_DOCUMENT_SIGNS = {"PDF": rb"\s*%PDF-\d", "RTF": rb"\{\\rtf"}
_ARCHIVE_SIGNS = {"7z": rb"7z\xbc\xaf", "RAR": rb"Rar!\x1a", "tar": rb".{257}ustar", "Zstandard": rb"\x28\xb5\x2f\xfd"}
_DOCUMENT_MEMBERS = {"word/document.xml": "Word", "ppt/presentation.xml": "PowerPoint", "Index/Document.iwa": "iWork"}
_DOCUMENT_SUFFIXES = {".doc": "Word", ".ppt": "PowerPoint", ".odt": "OpenDocument Text", ".odp": "OpenDocument"}
_DATA_SUFFIXES = {".npz": "NumPy", ".sql": "SQL", ".ipynb": "Jupyter", ".yaml": "YAML", ".yml": "YAML"}

_DATA = N_("{name} is in the {format} format, which cannot be opened. Export its table as CSV, .xlsx or Parquet.")
_DOCUMENT = N_("{name} is a document in the {format} format. Copy its table into a spreadsheet, and open that.")
_ARCHIVE = N_("{name} is an archive in the {format} format. Unpack it, and open the table itself.")


def refuse_unsupported(name: str, start: bytes) -> None:
    """`start` is the file's first bytes."""
    for signs, message in ((_DATA_SIGNS, _DATA), (_DOCUMENT_SIGNS, _DOCUMENT), (_ARCHIVE_SIGNS, _ARCHIVE)):
        for title, sign in signs.items():
            if re.match(sign, start, re.DOTALL):
                raise UserError(_(message).format(name=name, format=title))
    suffix = PurePath(name).suffix.lower()
    for suffixes, message in ((_DATA_SUFFIXES, _DATA), (_DOCUMENT_SUFFIXES, _DOCUMENT)):
        if suffix in suffixes:
            raise UserError(_(message).format(name=name, format=suffixes[suffix]))


def refuse_document(name: str, members: Collection[str]) -> None:
    """Office documents are zip archives with these `members`."""
    for member, title in _DOCUMENT_MEMBERS.items():
        if member in members:
            raise UserError(_(_DOCUMENT).format(name=name, format=title))
