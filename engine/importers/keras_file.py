"""Reads a .keras archive of Keras 3, with no need of Keras."""

import zipfile
from contextlib import closing
from functools import partial
from pathlib import Path

import msgspec

from engine.files.container import Damaged
from engine.files.embedded_model import model_in_keras
from engine.files.keras_layout import ATTENTION_PARTS, CELLS, CONFIG, METADATA, WEIGHTS, inner_group
from engine.importers.hdf5 import Hdf5File
from engine.importers.keras_model import MAX_DESCRIPTION_BYTES, Entry, LayerPath, model_from
from engine.importers.refusals import MAX_FILE_BYTES, Unsupported, quoted, require
from engine.importers.steps import Numbers
from engine.language import _
from engine.model import Model

# Trained weights hardly compress, so a member that grows this much is no honest one.
MAX_GROWTH = 100


def read_keras(path: Path) -> Model:
    with zipfile.ZipFile(path) as archive:
        if own := model_in_keras(archive):
            return own
        growth = max(path.stat().st_size * MAX_GROWTH, MAX_DESCRIPTION_BYTES)
        version = msgspec.json.decode(_member(archive, METADATA, MAX_DESCRIPTION_BYTES))["keras_version"]
        if not version.startswith("3."):
            raise Unsupported(_("It was saved by Keras {version}, not by Keras 3.").format(version=quoted(version)))
        model = msgspec.json.decode(_member(archive, CONFIG, MAX_DESCRIPTION_BYTES), type=Entry)
        data = _member(archive, WEIGHTS, min(growth, MAX_FILE_BYTES))
    with closing(Hdf5File(data)) as weights:
        return model_from(model, partial(_arrays, weights))


def _arrays(weights: Hdf5File, layer: LayerPath) -> list[Numbers]:
    groups = [layer.group, *(inner_group(layer.group, path) for path in (*CELLS[1], *CELLS[2], *ATTENTION_PARTS))]
    return [weights.array(f"{group}/{number}") for group in groups for number in range(weights.member_count(group))]


def _member(archive: zipfile.ZipFile, name: str, limit: int) -> bytes:
    if name not in archive.namelist():
        raise Damaged(_("It has no {member}.").format(member=name))
    member = archive.getinfo(name)
    # The other methods unpack without a bound, whatever size is asked for.
    require("compression", member.compress_type, (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED))
    if member.file_size > limit:
        message = _("Its {member} unpacks to {size:,} bytes, and the limit is {limit:,}.")
        raise Unsupported(message.format(member=name, size=member.file_size, limit=limit))
    with archive.open(member) as file:
        return file.read(member.file_size)
