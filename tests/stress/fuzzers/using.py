"""What users do with a model that has loaded. Each step may be refused, but only with a message."""

from contextlib import suppress

import numpy as np

import engine
from engine.data.table import table_from_rows
from engine.errors import UserError
from engine.exporters.formats import EXPORTS
from engine.prediction.predictions import RowPredictor
from tests.support.exports import new_rows

SMALL = 3000


def use_model(chance, model, folder, tables=()):
    """`tables` is data that the model may have been trained on, before its file was changed."""
    schema = model.schema
    with suppress(UserError):
        assert len(model.answers(np.ones((2, schema.slot_count), np.float32))) == 2
    if schema.slot_count > SMALL or model.network.parameter_count > 30 * SMALL:
        return
    row = dict.fromkeys(schema.input_names, chance.choice(("1", "", "x", "2024-01-31"))) | chance.choice(new_rows())
    if schema.by_position:
        row = dict.fromkeys(schema.input_names, "0.5")
    named = [table for table in tables if set(schema.input_names[:1]) <= set(table.names)]
    table = chance.choice(named) if named else table_from_rows([row, row])
    uses = (
        lambda: engine.evaluate(model, table),
        lambda: engine.features(model, table),
        lambda: RowPredictor(model)(row),
        lambda: engine.export(model, folder / f"export{chance.choice(list(EXPORTS))}"),
    )
    for use in (lambda: engine.predict(model, table), chance.choice(uses)):
        with suppress(UserError):
            use()
