"""Reads the weights that an ONNX file keeps in another file, as PyTorch does by default. That must lie beside it."""

import math
from pathlib import Path

import onnx

from engine.errors import UserError
from engine.files.container import Damaged
from engine.importers.refusals import MAX_FILE_BYTES, TooLarge, Unsupported, quoted
from engine.language import _


def load_external_data(graph: onnx.GraphProto, path: Path) -> None:
    """Put the bytes into the graph's own tensors. All sizes are checked before any is read."""
    settings = (attribute.t for node in graph.node for attribute in node.attribute if attribute.HasField("t"))
    tensors = [each for each in (*graph.initializer, *settings) if each.data_location == onnx.TensorProto.EXTERNAL]
    parts = [_part(tensor, path) for tensor in tensors]
    total = sum(length for _file, _offset, length in parts)
    if path.stat().st_size + total > MAX_FILE_BYTES:
        raise TooLarge(_("It is larger than {limit:,} bytes.").format(limit=MAX_FILE_BYTES))
    # Many tensors can name the same bytes.
    if total > sum(file.stat().st_size for file in {file for file, _offset, _length in parts}):
        raise Damaged(_("Its weights claim to be larger than they are."))
    for tensor, (file, offset, length) in zip(tensors, parts, strict=True):
        with file.open("rb") as data:
            data.seek(offset)
            tensor.raw_data = data.read(length)
        tensor.data_location = onnx.TensorProto.DEFAULT
        del tensor.external_data[:]


def _part(tensor: onnx.TensorProto, model: Path) -> tuple[Path, int, int]:
    """The file, the offset and the length."""
    entries = {entry.key: entry.value for entry in tensor.external_data}
    file = _beside(model, entries["location"])
    needed = math.prod(tensor.dims) * onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type).itemsize
    offset, length = int(entries.get("offset", 0)), int(entries.get("length", needed))
    if min(offset, length) < 0 or length != needed or offset + length > file.stat().st_size:
        raise Damaged(_("Its weights in {name} are cut short, or belong to another model.").format(name=file.name))
    return file, offset, length


def _beside(model: Path, name: str) -> Path:
    file = model.parent / name
    if name in ("", ".", "..") or set(name) & set("/\\:") or file.is_symlink():
        message = _("Its weights are said to be in {name}, but only a plain file in its own folder is opened.")
        raise Unsupported(message.format(name=quoted(name)))
    if not file.is_file():
        message = _("{model} keeps its weights in {name}, which is missing. Put that file in the same folder.")
        raise UserError(message.format(model=model.name, name=quoted(name)))
    return file
