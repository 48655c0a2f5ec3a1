"""Training on a pretrained network: the choice of one, its starter, its input and the recipe of its head."""

import json
import math
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from engine.data.choices import Task
from engine.data.dataset import Dataset
from engine.errors import UserError
from engine.graph.graph import Graph, Link
from engine.graph.layout import tidy
from engine.graph.notation import parse_notation
from engine.graph.subgraphs import Site, put
from engine.language import _
from engine.pretrained import store
from engine.pretrained.base import WEIGHTS_FILE, Pretrained
from engine.pretrained.catalogue import (
    NETWORKS,
    automatic_network,
    columns_for,
    network_fed_by,
    network_of,
    networks_in,
)
from engine.progress import ProgressCallback, ignore
from engine.readers.cells.cell_format import Kind
from engine.training.recipe import TrainingSettings
from engine.training.starters import starter_network

if TYPE_CHECKING:
    from engine.encoders.base import Encoder, TrainingColumn
    from engine.encoders.fit_schema import SequenceFitter
    from engine.encoders.schema import Schema
    from engine.model import Model

AUTO, NONE = "auto", "none"
HEAD_EPOCHS, HEAD_STEPS = 8, 400
FINE_TUNING = {"batch_size": 16, "learning_rate": 3e-5, "weight_decay": 0.01, "epochs": 4, "last_fit": False}


def default_network(dataset: Dataset) -> Pretrained | None:
    """The one that is used without being asked for. Photos need one, and texts do well without."""
    return automatic_network(dataset) if dataset.media is Kind.PICTURE else None


def default_starter(dataset: Dataset) -> Graph:
    network = default_network(dataset)
    return pretrained_starter(dataset, network) if network else starter_network(dataset)


def pretrained_starter(dataset: Dataset | None, network: Pretrained) -> Graph:
    """Input, the network as a frozen group, and a head. Other columns get an Input of their own."""
    if dataset is None or not dataset.targets or not (columns := columns_for(network, dataset)):
        raise UserError(_wrong_data(network))
    sized = f"Input({', '.join(map(str, network.input_shape))})"
    # With a small spread, hundreds of features are not learned by heart before the columns beside them.
    features = [{sized: columns}, "Standardise(0.05)", "Dropout(0.3)", "Dense"]
    blocks: list[Any] = [sized, "Standardise(0.1)", "Dropout(0.5)"]
    if network.kind is Kind.TEXT:
        # The bag of words knows this table's own terms, which the network may never have met.
        rest = {"Input": dataset.inputs[1:] if dataset.media else dataset.inputs}
        blocks = [{"Concat": [features, [rest, "Dense(64)"]]}]
    elif len(dataset.inputs) > len(columns):
        blocks = [{"Concat": [features, ["Input", "Dense"]]}, "Dense"]
    graph = parse_notation(json.dumps([*blocks, "Output"]))
    entry = graph.inputs()[0]
    wire = Link(entry, graph.targets(entry)[0])
    return tidy(put(graph, network.group(), Site(None, (0.0, 0.0), (wire,))))


def _wrong_data(network: Pretrained) -> str:
    if network.kind is Kind.TEXT:
        return _("{network} needs a column of free text, and a target.").format(network=network.title)
    return _("{network} needs pictures, and a target.").format(network=network.title)


def frozen_from_trained_model(graph: Graph) -> set[str]:
    """The frozen nodes that take their weights from a trained model: all but those of a downloaded network."""
    stored = [network for network in networks_in(graph) if store.is_stored(network)]
    return {key for key, node in graph.nodes.items() if node.frozen and network_of(node) not in stored}


def missing_networks(graph: Graph, start: "Model | None") -> list[Pretrained]:
    """Those that must be fetched before this graph can train, since `start` does not have their weights."""
    reused = {*start.reusable_weights, *start.graph.nodes} if start else set()
    # The parts of an opened block have its id before their dot, and some of them have no weights.
    nodes = [node for key, node in graph.nodes.items() if reused.isdisjoint((key, key.partition(".")[0]))]
    return [network for network in dict.fromkeys(map(network_of, nodes)) if network and not store.is_stored(network)]


def scratch_notice(network: Pretrained) -> str:
    """What it costs to go without."""
    if network.kind is Kind.TEXT:
        return _("Training starts from scratch, so it knows only the words in this table and needs more examples.")
    return _(
        "Training starts from scratch. That takes thousands of photos of each class to do what a pretrained network "
        "does with a few dozen, so expect many more mistakes."
    )


def choose_graph(
    dataset: Dataset, choice: str | None, graph: Graph | None, start: "Model | None", report: ProgressCallback = ignore
) -> tuple[Graph, tuple[str, ...]]:
    """The graph to train, and notices, for `--pretrained`. Each download is announced on standard error."""
    network = _chosen_network(dataset, choice, report) if graph is None or choice not in (None, AUTO) else None
    if graph is None:
        graph = pretrained_starter(dataset, network) if network else starter_network(dataset)
    elif network and network not in map(network_of, graph.nodes.values()):
        message = _("The network that is given does not use {network}. Leave out one of the two.")
        raise UserError(message.format(network=network.title))
    for missing in missing_networks(graph, start):
        try:
            if choice == NONE:
                raise UserError(_("{network} has not been downloaded yet.").format(network=missing.title))
            _download(missing, report)
        except store.Unavailable as error:
            if network is None or choice not in (None, AUTO):
                raise UserError(f"{error} " + _("A folder with its files serves as well.")) from error
            return starter_network(dataset), (f"{error} {scratch_notice(network)}",)
    if choice == AUTO and not any(node.pretrained for node in graph.nodes.values()):
        return graph, (_("No pretrained network suits this data and network, so none is used."),)
    return graph, ()


def _chosen_network(dataset: Dataset, choice: str | None, report: ProgressCallback) -> Pretrained | None:
    if choice is None:
        return default_network(dataset)
    if choice in (AUTO, NONE):
        return automatic_network(dataset) if choice == AUTO else None
    if named := next((each for each in NETWORKS.values() if choice.lower() in (each.name, each.repo.lower())), None):
        return named
    if not Path(choice).is_dir():
        message = _("There is no pretrained network or folder {name}. Choose one of: {names}.")
        raise UserError(message.format(name=choice[:200], names=", ".join([AUTO, NONE, *NETWORKS])))
    network = store.network_in(Path(choice))
    if not store.is_stored(network):
        store.copy_from(Path(choice), network, report)
    return network


def _download(network: Pretrained, report: ProgressCallback) -> None:
    message = _(
        "Downloading {network} ({size}, licence: {licence}) from {hub}, once. None of your data is sent. "
        "--pretrained none avoids this."
    )
    words = {"network": network.title, "size": network.size_text, "licence": network.licence, "hub": store.HUB}
    print(message.format(**words), file=sys.stderr, flush=True)
    store.download(network, report)


def pretrained_fitter(graph: Graph, input_key: str) -> "SequenceFitter | None":
    """What prepares the columns of an Input that feeds a pretrained network."""
    network = network_fed_by(graph, input_key)
    return partial(_encoders, network) if network else None


def refuse_other_inputs(graph: Graph, schema: "Schema") -> None:
    for key, block in zip(graph.inputs(), schema.input_blocks, strict=False):
        if (network := network_fed_by(graph, key)) and block.encoders[0].kind is not network.kind:
            raise UserError(_wrong_data(network))


def _encoders(network: Pretrained, columns: "Sequence[TrainingColumn]") -> "tuple[Encoder, ...]":
    if any(each.column.kind is not network.kind for each in columns):
        raise UserError(_wrong_data(network))
    for file in (each for each in network.files if each.name != WEIGHTS_FILE):
        store.require_intact(network, file.name)
    return network.encoders(columns, store.folder_of(network))


def with_transfer_recipe(graph: Graph, dataset: Dataset, settings: TrainingSettings) -> TrainingSettings:
    """The settings, with what the automatic recipe does otherwise on a pretrained network filled in."""
    if settings.recipe != "auto" or not any(node.pretrained for node in graph.nodes.values()):
        return settings
    chosen = FINE_TUNING if fine_tunes(graph) else head_recipe(graph, dataset, settings.batch_size)
    return msgspec.structs.replace(
        settings, **{name: value for name, value in chosen.items() if getattr(settings, name) is None}
    )


def fine_tunes(graph: Graph) -> bool:
    return any(node.pretrained and not node.frozen for node in graph.nodes.values())


def head_recipe(graph: Graph, dataset: Dataset, batch_size: int | None = None) -> dict[str, Any]:
    """The features are good already, so a short schedule does."""
    rows = len(dataset.split.training)
    batch_size = min(batch_size or min(max(rows // 50, 16), 128), rows)
    epochs = max(HEAD_EPOCHS, math.ceil(HEAD_STEPS / math.ceil(rows / batch_size)))
    chosen = {"batch_size": batch_size, "epochs": epochs, "last_fit": True}
    own = (node.block for node in graph.nodes.values() if not node.pretrained)
    if not any(block.role == "hidden" and block.has_neurons for block in own):
        return chosen | {"learning_rate": 0.02, "weight_decay": 0.3}
    # Many classes need larger logits.
    classes = dataset.column(dataset.targets[0]).distinct if dataset.task is Task.CLASSIFICATION else 1
    return chosen | {"learning_rate": round(0.004 * math.sqrt(min(max(classes / 8, 1), 25)), 4), "weight_decay": 0.1}
