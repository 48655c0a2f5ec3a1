"""Model files, changed and then given a checksum that fits."""

from functools import cache

import numpy as np

import engine
from engine.blocks.registry import BLOCKS
from engine.data.table import table_from_rows
from engine.files.model_file import load_model, save_model
from tests.engine.files.test_own_files import pack, unpack
from tests.stress.fuzzers.mutation import mutate_bytes, mutate_json
from tests.stress.fuzzers.using import use_model
from tests.support import datasets
from tests.support.exports import CASES, TABLE_CASES, case_named, new_rows

WORDS = (*BLOCKS, "classification", "regression", "autoencoder", "date", "number", "category", "softmax", "same")


def sow(folder):
    for name in CASES:
        for copy in range(6 if name in TABLE_CASES else 1):
            save_model(case_named(name).model, folder / f"{name} {copy}.nbmodel")
    for write in (datasets.write_pictures, datasets.write_sounds):
        run = engine.train(write(folder / "data" / write.__name__, each=6), epochs=1)
        for copy in range(5):
            save_model(run.model, folder / f"{write.__name__} {copy}.nbmodel")


def case(chance, originals, folder):
    path = changed_copy(chance, chance.choice(sorted(originals.glob("*.nbmodel"))), folder)
    use_model(chance, load_model(path), folder, _tables(originals))


def changed_copy(chance, original, folder):
    path, draw = (folder / "case").with_suffix(original.suffix), chance.random()
    if draw < 0.05:
        path.write_bytes(mutate_bytes(chance, original.read_bytes(), keep_length=draw < 0.03))
        return path
    envelope, arrays = unpack(original)
    if draw < 0.15 and arrays:
        array = arrays.pop(name := chance.choice(sorted(arrays)))
        odd = (
            array.T,
            array[:0],
            array.ravel(),
            array[None],
            array.astype(np.float16),
            -array,
            array * 0,
            array + 3e38,
        )
        arrays[chance.choice((name, name, name, "x"))] = np.ascontiguousarray(chance.choice(odd))
    else:
        mutate_json(chance, envelope["content"], WORDS)
    return pack(path, envelope, arrays)


@cache
def _tables(originals):
    return [table_from_rows(new_rows()), *map(engine.read, sorted((originals / "data").iterdir()))]
