"""Reads a Keras 3 file with no need of Keras: its description is only ever looked at, never run."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import h5py
import msgspec
import numpy as np

from engine.files.container import Damaged
from engine.files.embedded_model import model_in_keras
from engine.files.keras_layout import CONFIG, METADATA, WEIGHTS, layer_order, weight_groups
from engine.importers.assembly import assemble
from engine.importers.keras_layers import LAYERS, KerasLayer
from engine.importers.layers import entrance
from engine.importers.refusals import (
    MAX_FILE_BYTES,
    Unsupported,
    blaming,
    quoted,
    require,
    require_few_steps,
    require_few_values,
    require_one_end,
    unknown_kind,
    unknown_setting,
)
from engine.importers.steps import ImportedLayer, Numbers
from engine.language import _
from engine.model import Model

MAX_DESCRIPTION_BYTES = 16 * 2**20
# Trained weights hardly compress, so a member that grows this much is no honest one.
MAX_GROWTH = 100
MODELS = ("Sequential", "Functional")
# Arithmetic on tensors, as in `a + b`, is listed among the layers but is not one.
OPERATIONS_MODULE, OPERATIONS = "keras.src.ops.numpy", ("Add", "Multiply", "Subtract")


class WeightFile:
    def __init__(self, data: bytes) -> None:
        self._file = h5py.File(io.BytesIO(data), "r")
        self._unread = len(data)

    def close(self) -> None:
        self._file.close()

    def arrays(self, path: str) -> list[Numbers]:
        """A layer's arrays in Keras's order."""
        group = self._file
        for name in path.split("/"):
            group = _hdf5_member(group, name, h5py.Group)
            if group is None:
                return []
        return [self._read(_hdf5_member(group, str(number), h5py.Dataset)) for number in range(len(group))]

    def _read(self, dataset: Any) -> Numbers:
        if dataset is None or dataset.is_virtual or dataset.external or dataset.chunks:
            raise Damaged(_("Its weights are not plain arrays inside the file."))
        if dataset.dtype.kind not in "fi":
            raise unknown_setting("dtype", dataset.dtype)
        self._unread -= dataset.nbytes
        if self._unread < 0 or dataset.id.get_storage_size() < dataset.nbytes:
            raise Damaged(_("Its weights claim to be larger than they are."))
        return np.asarray(dataset[()], np.float32)


def _hdf5_member(group: Any, name: str, kind: type) -> Any:
    link = group.get(name, getlink=True)
    if link is None:
        return None
    if not isinstance(link, h5py.HardLink) or not isinstance(group[name], kind):
        raise Damaged(_("Its weights are not plain arrays inside the file."))
    return group[name]


class _Call(msgspec.Struct):
    args: list[Any] = []
    kwargs: dict[str, Any] = {}


class _Entry(msgspec.Struct):
    """A layer, or a model whose `config` lists more of them."""

    class_name: str
    config: dict[str, Any]
    module: str | None = None
    inbound_nodes: list[_Call] = []

    @property
    def name(self) -> str:
        return str(self.config.get("name", ""))

    @property
    def is_built_in(self) -> bool:
        module = self.module or ""
        is_operation = module == OPERATIONS_MODULE and self.class_name in OPERATIONS
        return is_operation or module in ("keras", "keras.layers") or module.startswith("keras.src.models.")


def read_keras(path: Path) -> Model:
    with zipfile.ZipFile(path) as archive:
        if own := model_in_keras(archive):
            return own
        growth = max(path.stat().st_size * MAX_GROWTH, MAX_DESCRIPTION_BYTES)
        version = msgspec.json.decode(_member(archive, METADATA, MAX_DESCRIPTION_BYTES))["keras_version"]
        if not version.startswith("3."):
            raise Unsupported(_("It was saved by Keras {version}, not by Keras 3.").format(version=quoted(version)))
        model = msgspec.json.decode(_member(archive, CONFIG, MAX_DESCRIPTION_BYTES), type=_Entry)
        data = _member(archive, WEIGHTS, min(growth, MAX_FILE_BYTES))
    with blaming(model.class_name, model.name):
        if model.class_name not in MODELS or not model.is_built_in:
            raise Unsupported(_("Only Sequential and Functional models can be imported."))
    with closing(WeightFile(data)) as weights:
        return assemble(_Reader(weights).model(model, "", None))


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


class _Reader:
    def __init__(self, weights: WeightFile) -> None:
        self._weights, self._count, self._handled = weights, 0, 0

    def model(self, model: _Entry, folder: str, x: ImportedLayer | None) -> ImportedLayer:
        """`x` is what arrives at a model that is a layer of another."""
        entries = msgspec.convert(model.config["layers"], list[_Entry])
        self._count += len(entries)
        require_few_steps(self._count)
        inputs = [entry for entry in entries if entry.class_name == "InputLayer"]
        if model.class_name == "Sequential":
            names = ["", *(entry.name for entry in entries if entry not in inputs)]
            sources = {name: names[place - 1 : place] for place, name in enumerate(names)}
            first, last = names[0], names[-1]
        else:
            ends = [_ends(model.config[key]) for key in ("input_layers", "output_layers")]
            require_one_end(*map(len, ends))
            [first], [last] = ends
            sources = {entry.name: _sources(entry) for entry in entries}
        if x is None:
            require_one_end(len(inputs), 1)
            with blaming("InputLayer", inputs[0].name):
                require("dtype", inputs[0].config["dtype"], ("float32",))
            x = entrance(inputs[0].config["batch_shape"][1:])
        by_name, steps = {entry.name: entry for entry in entries}, {first: x}
        order = [name for name in layer_order(sources, last) if name != first]
        layers = [name for name in order if by_name[name].module != OPERATIONS_MODULE]
        groups = dict(zip(layers, weight_groups(by_name[name].class_name for name in layers), strict=True))
        for name in order:
            group = folder + groups[name] if name in groups else None
            steps[name] = self._layer(by_name[name], group, [steps[source] for source in sources[name]])
        return steps[last]

    def _layer(self, entry: _Entry, group: str | None, inputs: list[ImportedLayer]) -> ImportedLayer:
        if entry.class_name in MODELS and entry.is_built_in and group:
            [x] = inputs
            return self.model(entry, group.removesuffix("vars"), x)
        with blaming(entry.class_name, entry.name):
            if entry.class_name not in LAYERS or not entry.is_built_in:
                raise unknown_kind()
            layer = KerasLayer(entry.config, inputs, self._weights.arrays(group) if group else [])
            step = LAYERS[entry.class_name](layer)
            layer.require_all_read()
        self._handled += step.size
        require_few_values(self._handled)
        return step


def _ends(listed: Any) -> list[str]:
    """The layers named in one (name, call, output) triple, or in a list or dict of them."""
    if isinstance(listed, dict):
        listed = list(listed.values())
    return [listed[0]] if isinstance(listed[0], str) else [name for each in listed for name in _ends(each)]


def _sources(entry: _Entry) -> list[str]:
    if not entry.inbound_nodes:
        return []
    with blaming(entry.class_name, entry.name):
        if len(entry.inbound_nodes) > 1:
            raise Unsupported(_("It is used more than once, and blocks cannot share weights."))
        if not entry.is_built_in or entry.class_name not in (*LAYERS, *MODELS):
            raise unknown_kind()
        [call] = entry.inbound_nodes
        for name, value in call.kwargs.items():
            require(name, value, (None, False))
        return list(_tensors(call.args))


def _tensors(arguments: list[Any]) -> Iterator[str]:
    for argument in arguments:
        match argument:
            case list():
                yield from _tensors(argument)
            case {"class_name": "__keras_tensor__", "config": {"keras_history": [str(name), *_]}}:
                yield name
            case _:
                raise Unsupported(_("It takes something other than the outputs of layers."))
