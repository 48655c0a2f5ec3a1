"""Predicting one row, a million rows from file to file, and opening ten thousand pictures."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from sklearn.compose import make_column_transformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from engine import api
from engine.data.prepare import prepare_dataset
from engine.encoders.fit_schema import fit_schema
from engine.encoders.transform import encode_inputs
from engine.prediction.predictions import RowPredictor
from engine.readers.media_tables import open_data
from tests.benchmarks.figures import Figure, best_seconds, show
from tests.benchmarks.reading import ROWS, write_sample
from tests.benchmarks.saving import growth_figures

PICTURES = 1000


def peer_model(path):
    """The same two hidden layers as the starter network, though on fewer features, since it has no bins."""
    table = pd.read_csv(path)
    encode = make_column_transformer((OneHotEncoder(), ["region", "plan"]), remainder=StandardScaler())
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return make_pipeline(encode, MLPClassifier((128, 128), max_iter=2)).fit(table.iloc[:, :-1], table["label"])


def peer_predicts(peer, source, result):
    table = pd.read_csv(source)
    chances = peer.predict_proba(table.iloc[:, :-1])
    table["predicted_label"] = peer.classes_[chances.argmax(axis=1)]
    table[[f"probability_{label}" for label in peer.classes_]] = chances
    table.to_csv(result, index=False)


def table_figures(folder):
    small, big, result = (folder / name for name in ("small.csv", "big.csv", "result.csv"))
    write_sample(small, 20_000)
    write_sample(big, ROWS)
    model, peer = (
        api.train(small, net=["Input", "Dense(128)", "Dense(128)", "Output"], epochs=2).model,
        peer_model(small),
    )
    rows, predict_row = api.read(small).cells.head(1000).to_dicts(), RowPredictor(model)
    milliseconds = best_seconds(lambda: [predict_row(row) for row in rows]) * 1000 / len(rows)
    ours = best_seconds(lambda: api.save(api.predict(model, big), result), repeats=2)
    theirs = best_seconds(lambda: peer_predicts(peer, big, result), repeats=1)
    detail = f"{ours:.1f} s against {theirs:.1f} s"
    return [
        Figure("Predict one row given as a dict", milliseconds, "ms", at_most=1),
        Figure("Predict 1,000,000 rows, against scikit-learn", theirs / ours, "× speed", detail, at_least=2),
    ]


def jobs_on_pictures(parent, times):
    random, folder = np.random.default_rng(0), parent / f"pictures {times}"
    for number in range(PICTURES * times):
        path = folder / str(number % 10) / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(random.integers(0, 256, (12, 16, 3), dtype=np.uint8)).resize((320, 240)).save(path)

    def load():
        dataset = prepare_dataset(open_data(folder))
        encode_inputs(fit_schema(dataset), dataset.table)

    return {f"Open and encode {PICTURES:,} pictures": load}


def measure():
    with tempfile.TemporaryDirectory() as name:
        return [*table_figures(Path(name)), *growth_figures(jobs_on_pictures, Path(name), "files")]


if __name__ == "__main__":
    raise SystemExit(show(measure()))
