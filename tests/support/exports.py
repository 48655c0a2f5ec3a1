"""Models to export, each with rows to answer, and what the product itself answers."""

import datetime
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np
from msgspec import structs

from engine import api
from engine.data.choices import DataSettings, Encoding, Task
from engine.data.prepare import prepare_dataset
from engine.data.table import ReadOptions, table_from_rows
from engine.decision import DecisionRule
from engine.encoders.fit_schema import fit_schema
from engine.encoders.media import PictureEncoder
from engine.encoders.schema import InputSchema, Schema, Target
from engine.exporters.formats import export_model
from engine.graph.notation import parse_notation
from engine.model import Model
from engine.prediction.predictions import predict_table
from engine.readers.cells.cell_format import CellFormat
from tests.support.datasets import customers
from tests.support.networks import block_examples, random_example, random_model, random_rows
from tests.support.runs import write_csv

AWKWARD_NAME = "=SUM(A1) \"x\" <b>\\ {{ 1 }} ''' имя"
AWKWARD_LABELS = ("=1+1", '<script>alert("x")</script>', 'it\'s """ \n так', "<r>a*</r>")
CITIES = ("Oslo", "São Paulo", "Москва", "a?c", "abc", *AWKWARD_LABELS)
TWO_INPUTS = '[{"Concat": [["Input", "Dense(3)"], [{"Input": ["opened", "predicted"]}, "Dense(2, tanh)"]]}, "Output"]'
BRANCHED = '["Input", {"Concat": [["Dense(7, silu)"], ["Dense(5)", "BatchNorm"]]}, "Dense(6, leaky_relu, 0.1)", "%s"]'
DENSE_BLOCKS = (
    '["Input", "Dense(6, sigmoid)", {"Add": [[], ["Dense(6, softmax)", "Noise"]]},'
    ' {"Multiply": [[], ["Dense(6, sign)"]]},'
    ' {"Average": [["Filter(below, 0.7)"], ["Contrast(0.5, fixed)", "Dropout"]]}, "Dense(4, tanh)", "Output"]'
)


def training_rows(count=240):
    random = np.random.default_rng(0)
    rows = []
    for number in range(count):
        day = datetime.date(1966, 1, 1) + datetime.timedelta(int(random.integers(3000)))
        size, city = random.normal(50, 12), int(random.integers(len(CITIES)))
        rows.append(
            {
                "customer id": f"SECRET-{number:04}",
                "size": "" if number % 9 == 0 else "-999" if number % 31 == 0 else f"{size:.2f}",
                "share": f"{random.uniform(0, 100):.1f}%",
                AWKWARD_NAME: "" if number % 13 == 0 else CITIES[city],
                "predicted": random.choice(["north", "south"]) if number else "only once",
                "opened": "" if number % 17 == 0 else day.strftime("%d.%m.%Y"),
                "seen": f"2024-03-{random.integers(1, 29):02} {random.integers(24):02}:{random.integers(60):02}:00",
                "kind": AWKWARD_LABELS[city % 4],
                "churn": "yes" if size + random.normal(0, 6) > 58 else "no",
                "price": f"{9000 + 40 * size + 100 * city + random.normal(0, 50):.2f}",
                "weight": f"{size / 7 + random.normal():.3f}",
            }
        )
    return rows


def new_rows():
    """Some ordinary rows, then rows with each thing that training did not have."""
    rows = training_rows(12)
    oddities = [
        {AWKWARD_NAME: "Atlantis", "predicted": "west"},
        {AWKWARD_NAME: "OSLO", "size": "5000"},
        {AWKWARD_NAME: "N/A", "predicted": "", "share": "", "seen": ""},
        {"size": "-999", "opened": "29.02.1940"},
        {"size": "broken", "opened": "01.01.2031"},
    ]
    return [*rows, *(rows[1] | odd for odd in oddities)]


def table_dataset(*targets, task=None):
    ignored = tuple({"kind", "churn", "price", "weight"} - set(targets))
    table = replace(table_from_rows(training_rows()), given=ReadOptions(missing=("-999",)))
    return prepare_dataset(table, DataSettings(targets=targets, task=task, ignored=ignored))


@dataclass(frozen=True)
class Case:
    """`rows` are dicts of cell text, or pictures."""

    model: Model
    rows: object

    @cached_property
    def predictions(self):
        return predict_table(self.model, table_from_rows(self.rows))

    @cached_property
    def expected(self):
        """The product's answers by column."""
        schema = self.model.schema
        if not schema.media:
            return {name: self.predictions.frame[name].to_list() for name in self.predictions.added}
        slots = ((self.rows - schema.media.centre) / schema.media.scale).reshape(len(self.rows), -1)
        answers = self.model.answers(slots)
        if schema.task is Task.AUTOENCODER:
            misses = answers.reshape(slots.shape) - slots
            rebuilt = answers * schema.media.scale + schema.media.centre
            return {"predicted": rebuilt, "reconstruction_error": np.sqrt((misses**2).mean(axis=1))}
        labels = {"predicted_class": [schema.classes[index] for index in self.model.labels(answers)]}
        return labels | {f"probability_{name}": answers[:, k] for k, name in enumerate(schema.classes)}

    def export(self, folder, suffix):
        export_model(self.model, folder / f"model{suffix}")
        return folder / f"model{suffix}"

    def check(self, found):
        """`found` has a list for each of the product's columns."""
        assert [name for name in found if name != "notice"] == [name for name in self.expected if name != "notice"]
        if "notice" in found and "notice" not in self.expected:
            assert not any(found.pop("notice"))
        for name, values in found.items():
            expected = self.expected[name]
            if name in ("predicted_opened", "predicted_seen"):
                dates, first = (np.array(each, "datetime64[s]") for each in (values, expected))
                assert_close((dates - first[0]).astype(float), (first - first[0]).astype(float), name)
            elif any(isinstance(value, str) for value in expected):
                assert [value or None for value in values] == expected, name
            else:
                assert_close(values, expected, name)


def assert_close(found, expected, name=""):
    """Within 1e-5, of the largest answer if that is above 1."""
    expected = np.asarray(expected, float)
    assert np.shape(found) == expected.shape, name
    np.testing.assert_allclose(
        np.asarray(found, float), expected, 0, 1e-5 * max(1, np.abs(expected).max()), err_msg=name
    )


def write_rows(path, rows, separator=","):
    return write_csv(path, {name: [row[name] for row in rows] for name in rows[0]}, delimiter=separator)


def _positional(example):
    model = random_model(*example)
    return Case(model, [{str(k + 1): repr(x) for k, x in enumerate(row)} for row in random_rows(model, 5).tolist()])


def _channels_first():
    """Like a model imported from PyTorch, it takes its columns in another order than the table's."""
    case = _positional(('["Input", "Flatten", "Output"]', (2, 3)))
    schema = case.model.schema
    inputs = tuple(schema.inputs[place] for place in (0, 2, 4, 1, 3, 5))
    return Case(
        replace(case.model, schema=structs.replace(schema, input_blocks=(InputSchema(inputs, schema.shape),))),
        case.rows,
    )


def _on_table(notation, *targets, task=None, encoding=Encoding("robust", 5, gap_flags=True)):  # noqa: B008
    graph = parse_notation(notation)
    schema = fit_schema(
        table_dataset(*targets, task=task), encoding, [graph.nodes[key].block for key in graph.inputs()]
    )
    return Case(random_model(notation, schema=schema), new_rows())


def _two_classes():
    """A threshold that changes some answers, and lies well between two probabilities."""
    case = _on_table(BRANCHED % "Output", "churn")
    ordered = np.sort(case.expected["probability_yes"])
    cuts = (ordered[1:] + ordered[:-1])[np.diff(ordered) > 1e-3] / 2
    threshold = float(cuts[np.abs(cuts - 0.5).argmax()])
    return Case(replace(case.model, rule=DecisionRule((threshold, 1 - threshold))), case.rows)


def _weighted_classes():
    """Weights that change some answers."""
    plain = _on_table('["Input", "Output"]', "kind")
    means = np.array([np.mean(plain.expected[f"probability_{name}"]) for name in plain.model.schema.classes])
    case = Case(replace(plain.model, rule=DecisionRule().with_weights(means**-2)), plain.rows)
    assert list(case.expected["predicted_kind"]) != list(plain.expected["predicted_kind"])
    return case


def _amounts():
    """With a trend in a column that one row takes far past its limit."""
    case = _on_table('["Input", "Output(softplus)"]', "price", encoding=Encoding("robust", 5, amounts=True))
    assert case.model.schema.trends
    return case


def _on_pictures(notation, task):
    schema = Schema(task, (InputSchema((PictureEncoder("file", (6, 8, 3), 120.0, 60.0),), (6, 8, 3)),))
    if task is Task.CLASSIFICATION:
        schema = structs.replace(schema, targets=(Target("class", CellFormat()),), classes=("cat", "dog", "owl"))
    levels = np.random.default_rng(0).integers(256, size=(4, 6, 8, 3)).astype(np.float32)
    return Case(random_model(notation, schema=schema), levels)


TABLE_CASES = {
    "classes": partial(_on_table, BRANCHED % "Output", "kind"),
    "two-inputs": partial(_on_table, TWO_INPUTS, "kind"),
    "two-classes": _two_classes,
    "weighted-classes": _weighted_classes,
    "classes-by-tanh": partial(_on_table, '["Input", "Output(tanh)"]', "kind", encoding=Encoding()),
    "two-classes-by-linear": partial(_on_table, '["Input", "Output(linear)"]', "churn", encoding=Encoding()),
    "numbers": partial(_on_table, DENSE_BLOCKS, "price", "weight"),
    "amounts": _amounts,
    "channels-first": _channels_first,
    "table-autoencoder": partial(
        _on_table, '["Input", "Dense(3, tanh)", "Output"]', task=Task.AUTOENCODER, encoding=Encoding("robust")
    ),
}
_CASES = {
    **TABLE_CASES,
    "pictures": partial(_on_pictures, '["Input", "Conv2D(4)", "MaxPool", "Flatten", "Output"]', Task.CLASSIFICATION),
    "picture-autoencoder": partial(
        _on_pictures, '["Input", "Conv2D(4, 3, relu, 1, same)", "AvgPool", "Upsample", "Output"]', Task.AUTOENCODER
    ),
    **{name: partial(_positional, example) for name, example in block_examples().items()},
    **{f"random-{seed}": lambda seed=seed: _positional(random_example(seed)) for seed in range(8)},
}
CASES = list(_CASES)


@cache
def case_named(name):
    return _CASES[name]()


@cache
def ranged_model():
    """Its noise goes with a label and with gaps, so that its ranges need every kind of feature."""
    columns = customers(900)
    noise = np.where(np.array(columns["plan"]) == "pro", 60, 10) * np.where(np.equal(columns["fee"], None), 8, 1)
    spend = 300 + 5 * np.array(columns["tenure"]) + np.random.default_rng(1).normal(0, noise)
    columns |= {"spend": spend.round(1).tolist()}
    return api.train(columns, "spend", ignore="churn", net=["Input", "Output"], epochs=60, bins=0).model
