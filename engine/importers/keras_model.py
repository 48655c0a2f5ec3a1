"""Follows a Keras 3 model's description from layer to layer. It is only ever looked at, never run."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import msgspec

from engine.blocks.unknown import Unknown
from engine.files.keras_layout import layer_order, weight_groups
from engine.importers.assembly import assemble
from engine.importers.keras_layers import LAYERS, KerasLayer, with_number
from engine.importers.layers import entrances
from engine.importers.refusals import (
    Unsupported,
    blaming,
    require,
    require_few_steps,
    require_few_values,
    several_outputs,
    unknown_kind,
)
from engine.importers.steps import ImportedLayer, Numbers
from engine.importers.unknown_layers import UnknownLayers, stand_in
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
    build_config: dict[str, Any] | None = None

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
    last = reader.unknown.require_none(lambda: reader.model(model, LayerPath((), ""), None))
    if last in reader.masked:
        raise _mask_is_lost()
    return assemble(last, [None] * reader.input_count)


class _Reader:
    def __init__(self, arrays_of: ArraysOf) -> None:
        self._arrays_of, self._count, self._handled = arrays_of, 0, 0
        self.masked: set[ImportedLayer] = set()
        self.unknown, self.input_count = UnknownLayers(), 0

    def model(self, model: Entry, path: LayerPath, arriving: list[ImportedLayer] | None) -> ImportedLayer:
        """`arriving` is what a model that is a layer of another is called with."""
        entries = msgspec.convert(model.config["layers"], list[Entry])
        self._count += len(entries)
        require_few_steps(self._count)
        by_name = {entry.name: entry for entry in entries}
        if model.class_name == "Sequential":
            inputs = [entry for entry in entries if entry.class_name == "InputLayer"]
            names = ["", *(entry.name for entry in entries if entry not in inputs)]
            sources = {name: names[place - 1 : place] for place, name in enumerate(names)}
            firsts, lasts = names[:1], names[-1:]
        else:
            firsts, lasts = (_ends(model.config[key]) for key in ("input_layers", "output_layers"))
            inputs = [by_name[name] for name in firsts]
            sources = {entry.name: [name for name, _shape in _tensors(entry)] for entry in entries}
        steps = dict(zip(firsts, arriving or self._entrances(inputs), strict=True))
        # No layer can be named "/", so that stands for all the outputs together.
        order = [name for name in layer_order(sources | {"/": lasts}, "/")[:-1] if name not in steps]
        layers = [name for name in order if by_name[name].module != OPERATIONS_MODULE]
        groups = dict(zip(layers, weight_groups(by_name[name].class_name for name in layers), strict=True))
        folder, shapes = path.group.removesuffix("vars"), dict(pair for entry in entries for pair in _tensors(entry))
        for entry, following in pairwise(entries) if model.class_name == "Sequential" else ():
            shapes[entry.name] = following.build_config and following.build_config.get("input_shape")
        for name in order:
            entry, given = by_name[name], [steps[source] for source in sources[name]]
            own = LayerPath((*path.names, name), folder + groups[name]) if name in groups else None
            step = self.unknown.attempt(entry.class_name, name, partial(self._layer, entry, own, given))
            steps[name] = stand_in(step, given, (shapes.get(name) or ())[1:]) if isinstance(step, Unknown) else step
        if len(lasts) > 1:
            ends = [steps[name] for name in lasts]
            return stand_in(self.unknown.mark(model.class_name, model.name, several_outputs(len(ends))), ends)
        return steps[lasts[0]]

    def _entrances(self, inputs: list[Entry]) -> list[ImportedLayer]:
        for entry in inputs:
            with blaming("InputLayer", entry.name):
                require("dtype", entry.config["dtype"], ("float32", "int32", "int64"))
        self.input_count = len(inputs)
        return entrances([entry.config["batch_shape"][1:] for entry in inputs])

    def _layer(self, entry: Entry, path: LayerPath | None, inputs: list[ImportedLayer]) -> ImportedLayer:
        if not entry.is_built_in or entry.class_name not in (*LAYERS, *MODELS):
            raise unknown_kind()
        # Keras marks a layer that it has already described in another model, and saves its weights only there.
        if len(entry.inbound_nodes) > 1 or entry.shared_object_id is not None:
            raise Unsupported(_("It is used more than once, and blocks cannot share weights."))
        number = _number_in(entry)
        if entry.class_name in MODELS and path:
            if not self.masked.isdisjoint(inputs) or (y := self.model(entry, path, inputs)) in self.masked:
                raise _mask_is_lost()
            return y
        layer = KerasLayer(entry.config, inputs, self._arrays_of(path) if path else [])
        step = with_number(entry.class_name, layer.x, *number) if number else LAYERS[entry.class_name](layer)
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


def _ends(listed: Any) -> list[str]:
    """The layers named in one (name, call, output) triple, or in a list or dict of them."""
    if isinstance(listed, dict):
        listed = list(listed.values())
    return [listed[0]] if isinstance(listed[0], str) else [name for each in listed for name in _ends(each)]


def _tensors(entry: Entry) -> Iterator[tuple[str, Any]]:
    """The name and the output's shape of each layer that the entry's first call takes."""
    pending: list[Any] = [[call.args, list(call.kwargs.values())] for call in entry.inbound_nodes[:1]]
    while pending:
        match pending.pop():
            case {"class_name": "__keras_tensor__", "config": {"keras_history": [str(name), *_]} as config}:
                yield name, config.get("shape")
            case list(several):
                pending += reversed(several)
            case dict(named):
                pending += [named[key] for key in sorted(named, reverse=True)]


def _number_in(entry: Entry) -> tuple[float, bool] | None:
    """The plain number that an operation takes, and whether it comes first. Other odd arguments are refused."""
    call = entry.inbound_nodes[0] if entry.inbound_nodes else _Call()
    named = {name: value for name, value in call.kwargs.items() if name in ("query", "value", "key") and value}
    for name in call.kwargs.keys() - named.keys():
        require(name, call.kwargs[name], (None, False, [None] * len(list(_tensors(entry)))))
    numbers = [(each, place == 0) for place, each in enumerate(call.args) if isinstance(each, int | float)]
    if entry.module == OPERATIONS_MODULE and len(call.args) == 2 and len(numbers) == 1:
        return numbers[0]
    if not _are_tensors([*call.args, *named.values()]):
        raise Unsupported(_("It takes something other than the outputs of layers."))
    return None


def _are_tensors(argument: Any) -> bool:
    if isinstance(argument, list):
        return all(map(_are_tensors, argument))
    return isinstance(argument, dict) and argument.get("class_name") == "__keras_tensor__"
