"""Starting from a trained model: to train it further, or to use its blocks in another network."""

import msgspec
import numpy as np

from engine.blocks.output import Output
from engine.blocks.standardise import Standardise
from engine.data.choices import DataSettings, Task
from engine.data.dataset import Dataset
from engine.data.prepare import prepare_dataset
from engine.data.split_order import Split
from engine.data.table import Table
from engine.encoders.schema import Schema
from engine.errors import UserError
from engine.graph.graph import Graph
from engine.graph.shapes import CheckedNode, Network
from engine.jit.kernel import Floats
from engine.language import _
from engine.model import Model, Origin
from engine.pretrained.weights import published_weights
from engine.readers.cells.runtime import match_names


def with_task_of(start: Model, settings: DataSettings, table: Table) -> DataSettings:
    """The settings, with the task and targets of a model that is trained further in place of a new guess."""
    schema, task = start.schema, start.named_task
    if settings.task not in (None, task) or schema.by_position or task is Task.AUTOENCODER:
        return settings
    if start.finder:
        found = start.scorecard.assessment.discovery if start.scorecard else None
        segments = settings.segments or (found.asked if found else None)
        return (
            settings
            if settings.targets and not settings.task
            else msgspec.structs.replace(settings, task=task, segments=segments)
        )
    form = schema.history.format if schema.history else None
    names = (form.target.name,) if form else schema.target_names
    targets = tuple(match_names(names, table.names).values())
    if len(targets) < len(names) or settings.targets not in (None, targets):
        return settings
    forecast = settings.forecast
    if form:
        columns = {role: tuple(column.name for column in getattr(form, role)) for role in ("time", "series", "known")}
        saved = {**columns, "horizon": form.horizon, "combine": form.combine, "gaps": form.gaps}
        forecast = msgspec.structs.replace(
            forecast, **{name: value for name, value in saved.items() if getattr(forecast, name) is None}
        )
    return msgspec.structs.replace(settings, task=task, targets=targets, forecast=forecast)


def is_measured(node: CheckedNode) -> bool:
    """Whether its arrays are measured before training, and not learned."""
    return isinstance(node.block, Standardise)


def lends_weights(start: Model | None, graph: Graph) -> bool:
    return start is not None and any(key in graph.nodes for key in start.reusable_weights)


def reusable_weights(network: Network, schema: Schema, start: Model | None) -> dict[str, dict[str, Floats]]:
    """The weights that do not start random: those of `start`, and then those of pretrained networks."""
    reused = reused_blocks(network, schema, start)
    weights = published_weights(network, [key for key in network.nodes if key not in reused])
    if start is None:
        return weights
    for key in reused:
        weights[key] = dict(start.reusable_weights[key])
        if isinstance(network.nodes[key].block, Output) and schema.task is Task.REGRESSION:
            weights[key] = _in_new_units(weights[key], start.schema, schema, start.output.activation == "linear")
    return weights


def reused_blocks(network: Network, schema: Schema, start: Model | None) -> list[str]:
    """The nodes that `start` has weights of the right shape for. An Output must also answer the same question."""
    if start is None:
        return []
    before, now = ((each.task, each.classes, each.has_amounts) for each in (start.schema, schema))
    same_answers = start.schema.by_position or before == now
    return [
        key
        for key, node in network.nodes.items()
        if key in start.reusable_weights
        and {name: array.shape for name, array in start.reusable_weights[key].items()}
        == {name: parameter.shape for name, parameter in node.parameters.items()}
        and (same_answers or not isinstance(node.block, Output))
    ]


def goes_on_from_last_fit(graph: Graph, origin: Origin, start: Model | None) -> bool:
    """Weights that know the validation rows would only ever do worse on them, so those cannot choose the epoch."""
    return (
        start is not None
        and origin.saw_validation
        and any(key in start.reusable_weights for key in graph.with_role("output"))
    )


def reuse_notices(network: Network, schema: Schema, origin: Origin, start: Model | None) -> list[str]:
    reused = reused_blocks(network, schema, start)
    notices = []
    if origin.saw_validation:
        notices.append(_("The reused weights have learned from the validation rows, so go by the control score."))
    for key, node in network.nodes.items():
        if node.parameters and key not in reused and not (network.graph.nodes[key].pretrained or is_measured(node)):
            if start and key in start.reusable_weights:
                notices.append(
                    _("{block} has changed, so it starts from random weights.").format(block=node.block.name)
                )
            elif network.graph.nodes[key].frozen:
                notices.append(
                    _("{block} is frozen but was never trained, so its weights stay random.").format(
                        block=node.block.name
                    )
                )
    return notices


def refuse_frozen_misfits(network: Network, schema: Schema, start: Model | None) -> None:
    reused = reused_blocks(network, schema, start)
    for key in start.reusable_weights if start else ():
        if key in network.nodes and network.graph.nodes[key].frozen and key not in reused:
            message = _("{block} is frozen, but its trained weights do not fit here. Unfreeze it, or undo the change.")
            raise UserError(message.format(block=network.nodes[key].block.name))


def with_earlier_split(dataset: Dataset, origin: Origin | None) -> Dataset:
    """On the same data, rows keep the side that they had, or rows that the weights have seen would be scored."""
    if origin is None or origin.digest != dataset.table.digest or Task.FORECAST in (origin.task, dataset.task):
        return dataset
    earlier, asked = origin.split, dataset.resolved_split
    if asked.control_file:
        earlier = msgspec.structs.replace(earlier, control_file=asked.control_file, control=asked.control)
    if (origin.task, origin.targets, earlier) == (dataset.named_task, dataset.targets, asked):
        return dataset
    settings = msgspec.structs.replace(dataset.settings, split=earlier)
    as_before = msgspec.structs.replace(
        settings, task=origin.task, targets=origin.targets or None, ignored=(), labels={}
    )
    before, unlabelled = prepare_dataset(dataset.table, as_before).split, dataset.split.unlabelled
    sides = (np.concatenate([before.training, before.unlabelled]), before.validation, before.control)
    training, validation, control = (np.setdiff1d(rows, unlabelled) for rows in sides)
    return prepare_dataset(dataset.table, settings, split=Split(training, validation, control, unlabelled))


def origin_of(dataset: Dataset, start: Model | None) -> Origin:
    split = dataset.resolved_split
    # The weights of a forecast have learned from the whole history, control period and all.
    keeps_origin = not (split.control_file or dataset.periods)
    if start and start.origin and start.origin.digest == dataset.table.digest and keeps_origin:
        return start.origin
    if split.control_file:
        # Every row of the data itself was then free to train, and a model holds no paths.
        split = msgspec.structs.replace(split, control_file=None, control=0.0)
    return Origin(dataset.table.digest, dataset.named_task, dataset.targets, split, saw_other_data=start is not None)


def _in_new_units(weights: dict[str, Floats], old: Schema, new: Schema, linear: bool) -> dict[str, Floats]:
    """An Output's weights that give the same answers although the targets are now scaled differently."""
    if (
        not linear
        or len(old.targets) != len(new.targets)
        or not (old.by_position or old.target_names == new.target_names)
    ):
        return weights
    pairs = list(zip(old.targets, new.targets, strict=True))
    gain = np.array([before.scale / now.scale for before, now in pairs], np.float32)
    shift = np.array([(before.centre - now.centre) / now.scale for before, now in pairs], np.float32)
    return {"weights": weights["weights"] * gain, "bias": weights["bias"] * gain + shift}
