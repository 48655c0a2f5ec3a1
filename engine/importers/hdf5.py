"""Reads plain arrays and texts from an untrusted HDF5 file. No link is followed and no plug-in is loaded."""

import io
import re
import struct
from itertools import count, takewhile
from typing import Any

import h5py
import numpy as np

from engine.files.container import Damaged
from engine.importers.refusals import unknown_setting
from engine.importers.steps import Numbers
from engine.language import _

# A heap's signature, version and size; and an object's index and size.
_HEAP, _HEAP_OBJECT = re.compile(rb"GCOL\x01(?=...(.{8}))", re.DOTALL), struct.Struct("<H6xQ")


class Hdf5File:
    """Paths are names joined by slashes, and the root's is empty."""

    def __init__(self, data: bytes) -> None:
        self._file = h5py.File(io.BytesIO(data), "r")
        self._unread = len(data)
        if self._file.id.get_create_plist().get_sizes() != (8, 8) or not _heaps_are_sound(data):
            self.close()
            raise Damaged(_("It is cut short or was changed."))

    def close(self) -> None:
        self._file.close()

    def member_count(self, path: str) -> int:
        """0 for a group that is not there."""
        group = self._find(path, h5py.Group)
        return 0 if group is None else len(group)

    def array(self, path: str) -> Numbers:
        dataset = self._find(path, h5py.Dataset)
        if dataset is None or dataset.is_virtual or dataset.external or dataset.chunks:
            raise _not_plain()
        if dataset.dtype.kind not in "fi":
            raise unknown_setting("dtype", dataset.dtype)
        self._count(dataset.nbytes, dataset.id.get_storage_size())
        return np.asarray(dataset[()], np.float32)

    def texts(self, path: str, name: str) -> list[str]:
        """A group's attribute, if it has it. Keras splits a long list into `name`0, `name`1 and so on."""
        group = self._find(path, h5py.Group)
        attributes = {} if group is None else group.attrs
        pieces = [name] if name in attributes else takewhile(attributes.__contains__, (f"{name}{n}" for n in count()))
        return [text for piece in pieces for text in self._texts(attributes, piece)]

    def _texts(self, attributes: Any, name: str) -> list[str]:
        stored = attributes.get_id(name)
        if 0 in stored.shape:
            return []
        if not h5py.check_string_dtype(stored.dtype):
            raise ValueError(f"{name} is not text")
        texts = [each.decode() if isinstance(each, bytes) else each for each in np.ravel(attributes[name]).tolist()]
        self._count(size := sum(map(len, texts)), size)
        return texts

    def _count(self, claimed: int, stored: int) -> None:
        """Many names can lead to the same bytes, so all that is read together must fit in the file."""
        self._unread -= claimed
        if self._unread < 0 or stored < claimed:
            raise Damaged(_("Its weights claim to be larger than they are."))

    def _find(self, path: str, kind: type) -> Any:
        found = self._file
        for name in filter(None, path.split("/")):
            if not isinstance(found, h5py.Group):
                raise _not_plain()
            link = found.get(name, getlink=True)
            if link is None:
                return None
            if not isinstance(link, h5py.HardLink):
                raise _not_plain()
            found = found[name]
        if not isinstance(found, kind):
            raise _not_plain()
        return found


def _heaps_are_sound(data: bytes) -> bool:
    """Texts lie in global heaps, and the HDF5 library loops for ever on one with an object that takes no room."""
    unwalked = len(data)
    for heap in _HEAP.finditer(data):
        place, end = heap.start() + _HEAP_OBJECT.size, heap.start() + int.from_bytes(heap[1], "little")
        while place + _HEAP_OBJECT.size <= end <= len(data):
            index, size = _HEAP_OBJECT.unpack_from(data, place)
            # Object 0 is the free space, whose size includes its header. The others are padded to 8 bytes.
            room = _HEAP_OBJECT.size + size + -size % 8 if index else size
            place, unwalked = place + room, unwalked - room
            if room < _HEAP_OBJECT.size or place > end or unwalked < 0:
                return False
    return True


def _not_plain() -> Damaged:
    return Damaged(_("Its weights are not plain arrays inside the file."))
