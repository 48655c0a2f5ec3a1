"""Runs a frozen start over rows on all cores, and keeps its outputs in memory for as long as its weights are in use."""

import hashlib
import math
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np

from engine.arrays import Rows
from engine.data.choices import Task
from engine.data.table import Table
from engine.encoders.expansion import expansions_of
from engine.encoders.media import MediaEncoder, refuse_too_many
from engine.encoders.schema import InputSchema, Schema
from engine.graph.edits import keep_only
from engine.graph.lowering import Predictor
from engine.graph.shapes import Network
from engine.graph.weights import NetworkWeights
from engine.jit.kernel import Floats
from engine.jit.system import core_count
from engine.progress import ProgressCallback
from engine.readers.folders import file_paths

MOST_BYTES = 768 * 2**20
"""Of the outputs of all frozen starts together. Past it, the oldest are forgotten."""
_BYTES_FOR_A_KEY = 300
# A task is short enough for a prompt cancel, and its inputs take a few megabytes.
_WORK_OF_A_TASK, _SLOTS_OF_A_TASK, _FEWEST_IN_A_TASK = 4e9, 2**21, 4


class _Cache:
    """Outputs by the token of a frozen start and the key of a row."""

    def __init__(self) -> None:
        self.outputs: OrderedDict[tuple[object, Hashable], Floats] = OrderedDict()
        self._tokens: dict[Hashable, object] = {}
        self._bytes, self._lock = 0, threading.Lock()

    def token(self, design: Hashable, arrays: Sequence[Floats]) -> object:
        """Weights never change in place, so arrays are known by their ids until one of them is freed."""
        key = design, tuple(map(id, arrays))
        with self._lock:
            if key not in self._tokens:
                alive = set(self._tokens.copy().values())
                for stale in [entry for entry in self.outputs if entry[0] not in alive]:
                    self._forget(stale)
                self._tokens[key] = object()
                for array in arrays:
                    weakref.finalize(array, self._tokens.pop, key, None)
            return self._tokens[key]

    def keep(self, token: object, keys: Sequence[Hashable], outputs: Floats) -> None:
        with self._lock:
            for key, row in zip(keys, outputs, strict=True):
                if self.outputs.setdefault((token, key), row) is row:
                    self._bytes += row.nbytes + _BYTES_FOR_A_KEY
            while self._bytes > MOST_BYTES:
                self._forget(next(iter(self.outputs)))

    def _forget(self, entry: tuple[object, Hashable]) -> None:
        self._bytes -= self.outputs.pop(entry).nbytes + _BYTES_FOR_A_KEY


_cache = _Cache()


class FeatureExtractor:
    """`keys` are an Input and its frozen start, in order. It is safe to share between threads."""

    def __init__(self, network: Network, keys: Sequence[str], block: InputSchema, weights: NetworkWeights) -> None:
        self._network = Network(keep_only(network.graph, set(keys)), {key: network.nodes[key] for key in keys})
        self._keys, self._block, self._weights = keys, block, {key: weights[key] for key in keys if key in weights}
        self.shape = network.nodes[keys[-1]].shape or ()

    def of_slots(self, slots: Floats, report: ProgressCallback) -> Floats:
        """The outputs, as a flat row for each row of its Input's slots."""
        keys = [hashlib.sha256(row.tobytes()).digest() for row in slots]
        return self._outputs(keys, lambda places: slots[places], report)

    def of_files(self, table: Table, rows: Rows | None, report: ProgressCallback) -> Floats:
        """The same for the rows' files, of which only a few are in memory at a time."""
        [encoder] = self._block.encoders
        assert isinstance(encoder, MediaEncoder)
        encoder.column_in(table)
        paths = file_paths(table, rows)
        refuse_too_many(len(paths), math.prod(self.shape))
        keys = list(map(_file_key, paths))
        return self._outputs(keys, lambda places: encoder.slots_of([paths[place] for place in places]), report)

    def _outputs(
        self, keys: Sequence[Hashable], slots_of: Callable[[list[int]], Floats], report: ProgressCallback
    ) -> Floats:
        outputs, token = np.empty((len(keys), math.prod(self.shape)), np.float32), self._token
        missing: dict[Hashable, list[int]] = {}
        for place, key in enumerate(keys):
            if (known := _cache.outputs.get((token, key))) is None:
                missing.setdefault(key, []).append(place)
            else:
                outputs[place] = known
        if not missing:
            return outputs
        predictor, wanted = self._predictor, list(missing)

        def run(task: list[Hashable]) -> None:
            found = predictor.outputs_here(slots_of([missing[key][0] for key in task]), self._keys[-1])
            for key, row in zip(task, found.reshape(len(task), -1), strict=True):
                outputs[missing[key]] = row
            # A program that answers row after row would only fill the memory.
            if len(keys) > 1:
                _cache.keep(token, task, found.reshape(len(task), -1))

        size = self._task_size
        _run_tasks(run, [wanted[start : start + size] for start in range(0, len(wanted), size)], report)
        return outputs

    @cached_property
    def _token(self) -> object:
        place = {key: index for index, key in enumerate(self._keys)}
        nodes = self._network.nodes.values()
        wiring = tuple((node.block, node.shape, *map(place.get, node.sources)) for node in nodes)
        arrays = [array for own in self._weights.values() for _name, array in sorted(own.items())]
        return _cache.token((self._block, wiring), arrays)

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(
            self._network, expansions_of(Schema(Task.REGRESSION, (self._block,))), self._weights, last_only=True
        )

    @property
    def _task_size(self) -> int:
        rows = min(_WORK_OF_A_TASK / self._network.work_per_row, _SLOTS_OF_A_TASK / self._block.slot_count)
        chunk = self._predictor.chunk
        return math.ceil(max(rows, _FEWEST_IN_A_TASK) / chunk) * chunk


def _run_tasks(run: Callable[[list[Hashable]], None], tasks: list[list[Hashable]], report: ProgressCallback) -> None:
    if len(tasks) == 1:
        run(tasks[0])
        return
    with ThreadPoolExecutor(core_count()) as pool:
        try:
            for done, _nothing in enumerate(pool.map(run, tasks), 1):
                report(done / len(tasks))
        finally:
            pool.shutdown(cancel_futures=True)


def _file_key(path: Path) -> Hashable:
    """A file that has gone gets its error when it is read."""
    with suppress(OSError):
        status = path.stat()
        return str(path), status.st_ino, status.st_size, status.st_mtime_ns
    return object()
