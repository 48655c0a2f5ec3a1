"""Using an imported model as a user would."""

import numpy as np

from engine.data.table import table_from_columns
from engine.errors import UserError
from engine.importers.load import import_model
from engine.prediction.predictions import predict_table


def assert_predicts(model, samples, expected):
    """Each sample is a row of a table, with its values in the order in which its own library keeps them."""
    rows, expected = np.reshape(samples, (len(samples), -1)), np.reshape(expected, (len(samples), -1))
    frame = predict_table(
        model, table_from_columns({f"c{n}": column.tolist() for n, column in enumerate(rows.T)})
    ).frame
    found = frame.select(f"predicted_{number + 1}" for number in range(expected.shape[1])).cast(float).to_numpy()
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-5)


def block_names(model):
    return [node.block.name for node in model.network.nodes.values()]


def import_or_none(path):
    """Whatever the file holds, it is refused with a message or gives a model that can answer."""
    try:
        model = import_model(path)
    except UserError as error:
        assert path.name in str(error)
        return None
    assert model.answers(np.ones((2, model.schema.slot_count), np.float32)).shape[0] == 2
    return model


def damaged_copies(data, count, seed=0):
    """Copies that are cut short, or have a few bytes changed."""
    generator = np.random.default_rng(seed)
    for number in range(count):
        copy = np.frombuffer(data, np.uint8).copy()
        copy[generator.integers(len(copy), size=2)] = generator.integers(256, size=2)
        yield copy.tobytes() if number % 8 else data[: generator.integers(len(data))]
