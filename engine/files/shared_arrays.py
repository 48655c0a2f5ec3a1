"""Frozen weights are the same in every run, so a project stores them once."""

import secrets
from collections import defaultdict
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np

from engine.arrays import Array
from engine.filesystem import atomic_write

_FIRST_VALUES = 16


class Repeats:
    """Finds arrays that equal an earlier one."""

    def __init__(self) -> None:
        self._seen: defaultdict[tuple[object, bytes], dict[str, Array]] = defaultdict(dict)

    def first_name(self, name: str, array: Array) -> str:
        alike = self._seen[array.shape, array.flat[:_FIRST_VALUES].tobytes()]
        first = next((own for own, seen in alike.items() if seen is array or np.array_equal(seen, array)), name)
        alike.setdefault(first, array)
        return first


class ArrayFolder:
    """Arrays in files of their own, for projects that are written again and again. Each is written once."""

    LEAST_BYTES = 2**16

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._arrays: WeakValueDictionary[str, Array] = WeakValueDictionary()

    def write(self, array: Array) -> str:
        """The name to read it by."""
        name = next((own for own, kept in self._arrays.items() if kept is array), f"{secrets.token_hex(8)}.npy")
        if not (self._folder / name).exists():
            with atomic_write(self._folder / name) as scratch, scratch.open("wb") as file:
                np.save(file, array)
            self._arrays[name] = array
        return name

    def read(self, name: str) -> Array:
        array = self._arrays.get(name)
        if array is None:
            loaded = np.load(self._folder / Path(name).name, mmap_mode="r", allow_pickle=False)
            array = self._arrays[name] = np.array(loaded, np.float32, order="C")
        return array
