"""A network as the few lines of Keras that one would write by hand. It holds the design, and no weights."""

from collections.abc import Iterator
from typing import Any

from engine.errors import UserError
from engine.exporters.keras_file import LAYERS, KerasCall, KerasWriter, calls_leading_to, feature_tensors
from engine.exporters.trace import trace_network
from engine.language import _
from engine.model import Model
from engine.training.recipe import Recipe

LONGEST_LAYER = 120
OPTIMIZERS = {"adam": "Adam", "sgd": "SGD", "rmsprop": "RMSprop"}
# Keras's own defaults, which nobody writes out.
DEFAULTS: dict[str, Any] = {
    "trainable": True,
    "data_format": "channels_last",
    "groups": 1,
    "padding": "valid",
    "activation": "linear",
    "return_sequences": False,
    "reset_after": True,
}
POSITIONAL = ("units", "filters", "kernel_size", "pool_size", "rate")


def keras_code(model: Model, recipe: Recipe) -> str:
    """A chain is a Sequential model, and any other network a functional one."""
    calls = layer_calls(model)
    layers = [call for call in calls if call.arguments]
    is_chain = len(layers) == len(calls) - 1 and all(len(call.sources) == 1 for call in layers)
    network = _sequential(calls) if is_chain else _functional(calls)
    lines = ["import keras", "from keras import layers", "", *network, *_training(model, recipe)]
    return "\n".join(lines) + "\n"


def layer_calls(model: Model) -> list[KerasCall]:
    """Each comes after those that feed it. A block that is more than a few plain layers is refused."""
    writer = KerasWriter()
    calls = calls_leading_to(trace_network(writer, model, feature_tensors(writer, model.schema)).form)
    awkward = [call.name for call in calls if call.module != LAYERS or len(_layer(call)) > LONGEST_LAYER]
    refused = [
        node.block.name
        for key, node in model.network.nodes.items()
        if model.graph.nodes[key].pretrained or any(name.startswith(f"{node.block.name.lower()}_") for name in awkward)
    ]
    if refused:
        message = _("These blocks have no short form in Keras: {blocks}. Export the model as a .keras file instead.")
        raise UserError(message.format(blocks=", ".join(dict.fromkeys(refused))))
    return calls


def _sequential(calls: list[KerasCall]) -> list[str]:
    return ["model = keras.Sequential([", *(f"    {_layer(call)}," for call in calls), "])"]


def _functional(calls: list[KerasCall]) -> Iterator[str]:
    for call in calls:
        arguments = ", ".join(map(_argument, call.arguments))
        yield f"{call.name} = {_layer(call)}" + (f"({arguments})" if arguments else "")
    entries = sorted((call.name for call in calls if not call.arguments), key=lambda name: (len(name), name))
    inputs = entries[0] if len(entries) == 1 else f"[{', '.join(entries)}]"
    yield f"model = keras.Model({inputs}, {calls[-1].name})"


def _argument(value: Any) -> str:
    return f"[{', '.join(map(_argument, value))}]" if isinstance(value, list) else value.form.name


def _layer(call: KerasCall) -> str:
    if not call.arguments:
        return f"keras.Input(shape={tuple(call.config['batch_shape'][1:])})"
    return _constructor(call.kind, call.config)


def _constructor(kind: str, config: dict[str, Any]) -> str:
    usual = DEFAULTS | {"strides": config.get("pool_size", (1, 1))}
    words = [_value(config[name]) for name in POSITIONAL if name in config]
    others = ((name, value) for name, value in config.items() if name not in POSITIONAL)
    words += [f"{name}={_value(value)}" for name, value in others if value != usual.get(name)]
    return f"layers.{kind}({', '.join(words)})"


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return _constructor(value["class_name"], value["config"])
    return f'"{value}"' if isinstance(value, str) else repr(value)


def _training(model: Model, recipe: Recipe) -> Iterator[str]:
    if recipe.loss == "tweedie":
        yield "# " + _("Keras has no Tweedie loss. Choose another one in model.compile.")
        return
    loss: str = recipe.loss
    if loss == "cross_entropy":
        loss = "categorical_crossentropy" if model.output.activation == "softmax" else "binary_crossentropy"
    options = f"learning_rate={recipe.learning_rate:g}"
    options += ", momentum=0.9" if recipe.optimizer == "sgd" else ""
    options += f", weight_decay={recipe.weight_decay:g}" if recipe.weight_decay else ""
    yield f'model.compile(keras.optimizers.{OPTIMIZERS[recipe.optimizer]}({options}), loss="{loss}")'
    yield ""
    yield "# " + _("x holds what Input gives, and y a column for each output neuron.")
    yield f"# model.fit(x, y, epochs={recipe.epochs}, batch_size={recipe.batch_size})"
