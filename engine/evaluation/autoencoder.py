"""What an autoencoder has learned: its bottleneck, a map of it, and its reconstructions."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from engine.arrays import Array, Rows
from engine.data.dataset import Dataset
from engine.data.table import Table, unique_names
from engine.discovery.segments import FARTHEST, Segmenter
from engine.encoders.transform import encode_inputs, rows_without_input
from engine.errors import UserError
from engine.evaluation.linear import fit_components
from engine.language import _
from engine.model import Model
from engine.progress import ProgressCallback, ignore, part
from engine.readers.cells.values import read_labels
from engine.readers.folders import no_file_notice, with_blank_rows

_MOST_GROUPS = 12


@dataclass(frozen=True, eq=False)
class Reconstructions:
    """Arrays of [rows, *input shape]. With a noise block, `rebuilt` is made from `noisy`."""

    inputs: Array
    noisy: Array | None
    rebuilt: Array


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """`frame` has the columns of `table`, then feature_1, feature_2, …"""

    frame: pl.DataFrame
    table: Table
    notices: tuple[str, ...]


def bottleneck(model: Model) -> str | None:
    """The hidden node that puts out the fewest values. Among equals, the first that has learned something."""
    hidden = {key: node for key, node in model.network.nodes.items() if node.block.role == "hidden"}
    return min(hidden, key=lambda key: (_size(model, key), not hidden[key].parameters), default=None)


def bottleneck_size(model: Model) -> int:
    return _size(model, bottleneck(model) or model.graph.with_role("input")[0])


def learned_features(model: Model, values: Array, report: ProgressCallback = ignore) -> Array:
    """The bottleneck's values [rows, size] for encoded rows."""
    key = bottleneck(model)
    if key is None:
        raise UserError(_("This network has no hidden layer, so it has no learned features. Add one and train again."))
    return model.activations(values, [key], report=report)[key].reshape(len(values), _size(model, key))


def feature_table(model: Model, table: Table, report: ProgressCallback = ignore) -> FeatureTable:

    lost = rows_without_input(model.schema, table)
    encoded = encode_inputs(model.schema, table, np.flatnonzero(~lost) if lost.any() else None, part(report, 0, 0.5))
    features = learned_features(model, encoded.values, part(report, 0.5, 1))
    names = unique_names([*table.names, *(f"feature_{number + 1}" for number in range(features.shape[1]))])
    added = pl.DataFrame(features, schema=names[len(table.names) :], orient="row")
    frame, _rows = table.with_overlong(table.cells.hstack(with_blank_rows(added, lost)))
    unread = [no_file_notice(table, np.flatnonzero(lost))] if lost.any() else []
    return FeatureTable(frame, table, (*table.notices, *encoded.notices, *unread))


def feature_map(features: Array) -> Array:
    """Points [rows, 2]: the features themselves if there are two, and else their two main directions."""
    if features.shape[1] > 2:
        mean, directions = fit_components(features, 2)
        features = (features - mean) @ directions.T
    return np.pad(features, ((0, 0), (0, 2 - features.shape[1])))


def segment_map(model: Model, table: Table, rows: Rows, report: ProgressCallback = ignore) -> tuple[Array, Array]:
    """Points [rows, 2] and their segments, seen from the side that spreads the segments' centres most."""
    assert isinstance(model.finder, Segmenter)
    rebuilt = model.answers(encode_inputs(model.schema, table, rows).values, report).clip(-FARTHEST, FARTHEST)
    labels = model.finder.assign(rebuilt)
    if rebuilt.shape[1] <= 2:
        return feature_map(rebuilt), labels
    _mean, directions = fit_components(np.array(model.finder.centres, np.float32)[labels] + 0.1 * rebuilt, 2)
    return rebuilt @ directions.T, labels


def grouping_columns(dataset: Dataset) -> list[str]:
    """The columns with few enough values to mark on a map. Those that the network never saw come first."""
    few = [column.name for column in dataset.columns if 2 <= column.distinct <= _MOST_GROUPS]
    seen = set(dataset.inputs)
    unseen = [name for name in few if name not in seen]
    return unseen if dataset.proposed_shape else unseen + [name for name in few if name in seen]


def groups_of(dataset: Dataset, column: str, rows: Array) -> dict[str, Array]:
    """The places among `rows` of each of the column's labels."""

    labels = read_labels(dataset.table.cells[column].gather(rows), dataset.column(column).cell_format)
    names = dict(enumerate(labels.names)) | {-1: _("(gap)")}
    return {name: places for code, name in names.items() if len(places := np.flatnonzero(labels.codes == code))}


def reconstruct(model: Model, values: Array) -> Reconstructions:
    inputs = model.features(values)
    front = _front_nodes(model)
    output = model.graph.with_role("output")[0]
    calm, training_mode = (
        model.activations(values, [*front, output], training_mode) for training_mode in (False, True)
    )
    if not front or np.array_equal(calm[front[-1]], training_mode[front[-1]]):
        return Reconstructions(inputs, None, calm[output].reshape(inputs.shape))
    noisy = inputs + training_mode[front[-1]] - calm[front[-1]]
    # Shaped rows are their own features, so the noisy ones can go through again with dropout off.
    rebuilt = model.answers(noisy.reshape(values.shape)) if model.schema.shape else training_mode[output]
    return Reconstructions(inputs, noisy, rebuilt.reshape(inputs.shape))


def _front_nodes(model: Model) -> list[str]:
    """The chain after Input of blocks that change the values but neither their shape nor any weights."""
    network, chain = model.network, model.graph.with_role("input")
    while len(following := model.graph.targets(chain[-1])) == 1:
        node = network.nodes[following[0]]
        if node.parameters or node.shape != network.input.shape:
            break
        chain += following
    return chain[1:]


def _size(model: Model, key: str) -> int:
    return math.prod(model.network.nodes[key].shape or ())
