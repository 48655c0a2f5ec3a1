"""Follows a Keras 3 model's description from layer to layer. It is only ever looked at, never run."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import msgspec

from engine.files.keras_layout import layer_order, weight_groups
from engine.importers.assembly import assemble
from engine.importers.keras_layers import LAYERS, KerasLayer
from engine.importers.layers import entrance
from engine.importers.refusals import (
    Unsupported,
    blaming,
    require,
    require_few_steps,
    require_few_values,
    require_one_end,
    unknown_kind,
)
from engine.importers.steps import ImportedLayer, Numbers
from engine.language import _
from engine.model import Model

MAX_DESCRIPTION_BYTES = 16 * 2**20
MODELS = ("Sequential", "Functional")
# Arithmetic on tensors, as in `a + b`, is listed among the layers but is not one.
OPERATIONS_MODULE, OPERATIONS = "keras.src.ops.numpy", ("Add", "Multiply", "Subtract")
# What may take a sequence that an Embedding has masked: these pass the mask on, and those use it up.
# In Keras 3.16 a recurrent layer drops it, and attention takes it off its own input, so neither is relied on.
KEEP_A_MASK = ("Dense", "LayerNormalization", "Dropout", "Activation")
END_A_MASK = ("LSTM", "GRU", "Bidirectional", "GlobalAveragePooling1D")


class LayerPath(NamedTuple):
    """The names of the models that a layer is nested in, then its own; and its HDF5 group in a .keras file."""

    names: tuple[str, ...]
    group: str


ArraysOf = Callable[[LayerPath], list[Numbers]]
"""A layer's arrays, in Keras's order."""


class _Call(msgspec.Struct):
    args: list[Any] = []
    kwargs: dict[str, Any] = {}


class Entry(msgspec.Struct):
    """A layer, or a model whose `config` lists more of them."""

    class_name: str
    config: dict[str, Any]
    module: str | None = None
    inbound_nodes: list[_Call] = []
    shared_object_id: int | None = None

    @property
    def name(self) -> str:
        return str(self.config.get("name", ""))

    @property
    def is_built_in(self) -> bool:
        module = self.module or ""
        is_operation = module == OPERATIONS_MODULE and self.class_name in OPERATIONS
        return is_operation or module in ("keras", "keras.layers") or module.startswith("keras.src.models.")


def model_from(model: Entry, arrays_of: ArraysOf) -> Model:
    with blaming(model.class_name, model.name):
        if model.class_name not in MODELS or not model.is_built_in:
            raise Unsupported(_("Only Sequential and Functional models can be imported."))
    reader = _Reader(arrays_of)
    last = reader.model(model, LayerPath((), ""), None)
    if last in reader.masked:
        raise _mask_is_lost()
    return assemble(last)


class _Reader:
    def __init__(self, arrays_of: ArraysOf) -> None:
        self._arrays_of, self._count, self._handled = arrays_of, 0, 0
        self.masked: set[ImportedLayer] = set()

    def model(self, model: Entry, path: LayerPath, x: ImportedLayer | None) -> ImportedLayer:
        """`x` is what arrives at a model that is a layer of another."""
        entries = msgspec.convert(model.config["layers"], list[Entry])
        self._count += len(entries)
        require_few_steps(self._count)
        _refuse_shared(entries)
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
                require("dtype", inputs[0].config["dtype"], ("float32", "int32", "int64"))
            x = entrance(inputs[0].config["batch_shape"][1:])
        by_name, steps = {entry.name: entry for entry in entries}, {first: x}
        order = [name for name in layer_order(sources, last) if name != first]
        layers = [name for name in order if by_name[name].module != OPERATIONS_MODULE]
        groups = dict(zip(layers, weight_groups(by_name[name].class_name for name in layers), strict=True))
        folder = path.group.removesuffix("vars")
        for name in order:
            own = LayerPath((*path.names, name), folder + groups[name]) if name in groups else None
            steps[name] = self._layer(by_name[name], own, [steps[source] for source in sources[name]])
        return steps[last]

    def _layer(self, entry: Entry, path: LayerPath | None, inputs: list[ImportedLayer]) -> ImportedLayer:
        if entry.class_name in MODELS and entry.is_built_in and path:
            [x] = inputs
            if x in self.masked:
                raise _mask_is_lost()
            if (y := self.model(entry, path, x)) in self.masked:
                raise _mask_is_lost()
            return y
        with blaming(entry.class_name, entry.name):
            if entry.class_name not in LAYERS or not entry.is_built_in:
                raise unknown_kind()
            layer = KerasLayer(entry.config, inputs, self._arrays_of(path) if path else [])
            step = LAYERS[entry.class_name](layer)
            layer.require_all_read()
            self._follow_mask(entry, inputs, step)
        self._handled += step.size
        require_few_values(self._handled)
        return step

    def _follow_mask(self, entry: Entry, inputs: list[ImportedLayer], step: ImportedLayer) -> None:
        """Only where the padded steps cannot reach the answers do we give the same ones as Keras."""
        if self.masked.isdisjoint(inputs):
            self.masked.update([step] if entry.config.get("mask_zero") else [])
        elif entry.class_name in KEEP_A_MASK:
            self.masked.add(step)
        elif entry.class_name not in END_A_MASK or len(step.shape) > 1:
            raise _mask_is_lost()


def _mask_is_lost() -> Unsupported:
    return Unsupported(_("With mask_zero, a sequence must end in one recurrent layer or in GlobalAveragePooling1D."))


def _refuse_shared(entries: list[Entry]) -> None:
    """Keras marks a layer that it has already described in another model, and saves its weights only there."""
    for entry in entries:
        if entry.shared_object_id is not None:
            with blaming(entry.class_name, entry.name):
                raise _used_twice()


def _used_twice() -> Unsupported:
    return Unsupported(_("It is used more than once, and blocks cannot share weights."))


def _ends(listed: Any) -> list[str]:
    """The layers named in one (name, call, output) triple, or in a list or dict of them."""
    if isinstance(listed, dict):
        listed = list(listed.values())
    return [listed[0]] if isinstance(listed[0], str) else [name for each in listed for name in _ends(each)]


def _sources(entry: Entry) -> list[str]:
    if not entry.inbound_nodes:
        return []
    with blaming(entry.class_name, entry.name):
        if len(entry.inbound_nodes) > 1:
            raise _used_twice()
        if not entry.is_built_in or entry.class_name not in (*LAYERS, *MODELS):
            raise unknown_kind()
        [call] = entry.inbound_nodes
        named = {name: value for name, value in call.kwargs.items() if name in ("query", "value", "key") and value}
        for name in call.kwargs.keys() - named.keys():
            require(name, call.kwargs[name], (None, False))
        return list(_tensors([*call.args, *named.values()]))


def _tensors(arguments: list[Any]) -> Iterator[str]:
    for argument in arguments:
        match argument:
            case list():
                yield from _tensors(argument)
            case {"class_name": "__keras_tensor__", "config": {"keras_history": [str(name), *_]}}:
                yield name
            case _:
                raise Unsupported(_("It takes something other than the outputs of layers."))
