"""Reads the arrays of a Keras file. HDF5 can point at other files and load plug-ins, so only plain arrays are read."""

import io
from typing import Any

import h5py
import numpy as np

from engine.formats.container import Damaged
from engine.formats.importers.refusals import unknown_setting
from engine.formats.importers.steps import Numbers
from engine.language import _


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
            group = _member(group, name, h5py.Group)
            if group is None:
                return []
        return [self._read(_member(group, str(number), h5py.Dataset)) for number in range(len(group))]

    def _read(self, dataset: Any) -> Numbers:
        if dataset is None or dataset.is_virtual or dataset.external or dataset.chunks:
            raise Damaged(_("Its weights are not plain arrays inside the file."))
        if dataset.dtype.kind not in "fi":
            raise unknown_setting("dtype", dataset.dtype)
        self._unread -= dataset.nbytes
        if self._unread < 0 or dataset.id.get_storage_size() < dataset.nbytes:
            raise Damaged(_("Its weights claim to be larger than they are."))
        return np.asarray(dataset[()], np.float32)


def _member(group: Any, name: str, kind: type) -> Any:
    link = group.get(name, getlink=True)
    if link is None:
        return None
    if not isinstance(link, h5py.HardLink) or not isinstance(group[name], kind):
        raise Damaged(_("Its weights are not plain arrays inside the file."))
    return group[name]
