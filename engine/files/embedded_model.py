"""The design that travels inside our ONNX and Keras exports, so that they import back whole."""

from __future__ import annotations

import dataclasses
import hashlib
import zipfile
from collections.abc import Mapping
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from engine.arrays import Shape
from engine.errors import UserError
from engine.files.container import VERSION, Damaged, decode_content
from engine.files.keras_layout import CONFIG, WEIGHTS
from engine.files.model_file import StoredModel, restore_model, store_model
from engine.language import _
from engine.model import Model

if TYPE_CHECKING:
    import onnx

ONNX_ENTRY = "neuroblocks"
KERAS_MEMBER = "neuroblocks.json"


class _Array(msgspec.Struct, omit_defaults=True):
    """Float32 values: those of the file's tensor of that name, or else `data`."""

    shape: Shape
    tensor: str = ""
    data: bytes = b""


class _Design(msgspec.Struct):
    model: StoredModel
    arrays: dict[str, _Array]


class _Envelope(msgspec.Struct):
    """The checksum covers the rest of the file too: the design must not speak for a network that was changed."""

    version: int
    checksum: str
    design: msgspec.Raw

    def is_whole(self, *others: bytes) -> bool:
        return self.checksum == _checksum(bytes(self.design), *others)


def add_design_to_onnx(proto: onnx.ModelProto, model: Model) -> None:
    text = _pack(model, _tensors(proto), proto.graph.SerializeToString(deterministic=True))
    proto.metadata_props.add(key=ONNX_ENTRY, value=text.decode())


def design_for_keras(model: Model, config: bytes, weights: bytes) -> bytes:
    return _pack(model, {}, config, weights)


def model_in_onnx(proto: onnx.ModelProto) -> Model | None:
    """None for a file made elsewhere. Call it inside `container.reading`, which words the errors."""
    text = next((entry.value for entry in proto.metadata_props if entry.key == ONNX_ENTRY), None)
    if text is None:
        return None
    envelope = _open(text)
    if not envelope.is_whole(proto.graph.SerializeToString(deterministic=True)):
        raise Damaged(_("It was changed after it was exported."))
    return _unpack(envelope, _tensors(proto))


def model_in_keras(archive: zipfile.ZipFile) -> Model | None:
    """None for a file made or changed elsewhere. Call it inside `container.reading`."""
    # We compress nothing, so no member that is read here can be larger than the file.
    stored = {member.filename: member for member in archive.infolist() if member.compress_type == zipfile.ZIP_STORED}
    if not {KERAS_MEMBER, CONFIG, WEIGHTS} <= stored.keys():
        return None
    envelope = _open(archive.read(stored[KERAS_MEMBER]))
    is_whole = envelope.is_whole(archive.read(stored[CONFIG]), archive.read(stored[WEIGHTS]))
    return _unpack(envelope, {}) if is_whole else None


def _tensors(proto: onnx.ModelProto) -> dict[str, bytes]:
    return {tensor.name: tensor.raw_data for tensor in proto.graph.initializer}


def _pack(model: Model, tensors: Mapping[str, bytes], *others: bytes) -> bytes:
    stored, weights = store_model(model)
    holders = {data: name for name, data in tensors.items()}
    arrays = {}
    for name, array in weights.items():
        data = array.astype("<f4").tobytes()
        arrays[name] = _Array(array.shape, holders[data]) if data in holders else _Array(array.shape, data=data)
    design = msgspec.json.encode(_Design(stored, arrays))
    return msgspec.json.encode(_Envelope(VERSION, _checksum(design, *others), msgspec.Raw(design)))


def _open(text: str | bytes) -> _Envelope:
    envelope = msgspec.json.decode(text, type=_Envelope)
    if envelope.version > VERSION:
        raise UserError(_("This file was exported by a newer Neuroblocks. Update Neuroblocks to import it."))
    return envelope


def _unpack(envelope: _Envelope, tensors: Mapping[str, bytes]) -> Model:
    design = decode_content(envelope.design, envelope.version, _Design)
    views = {
        name: np.frombuffer(tensors.get(array.tensor, b"") if array.tensor else array.data, "<f4").reshape(array.shape)
        for name, array in design.arrays.items()
    }
    # The views are read-only, and are copied only once their sizes have been checked.
    model = restore_model(design.model, views)
    weights = {key: {name: view.copy() for name, view in own.items()} for key, own in model.weights.items()}
    return dataclasses.replace(model, weights=weights)


def _checksum(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()
