"""One click on short texts against a scikit-learn script with the same n-grams, and the memory of many texts."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from tests.benchmarks.figures import Figure, best_seconds, show
from tests.benchmarks.reading import peak_bytes

FEW, MANY = 10_000, 200_000
TOPICS, VOCABULARY, OWN_WORDS = 20, 30_000, 60
SCRIPT = """
import sys
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline, make_union

training, control = train_test_split(pd.read_csv(sys.argv[1]), test_size=0.2, random_state=0)
words = TfidfVectorizer(ngram_range=(1, 2), min_df=3, sublinear_tf=True)
pieces = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=3, sublinear_tf=True)
model = make_pipeline(make_union(words, pieces), LogisticRegression(C=10, max_iter=1000))
print(model.fit(training.text, training.topic).score(control.text, control.topic))
"""


def write_texts(path, rows):
    """About twelve words each, by Zipf's law. Each topic has words of its own, and a fifth of them go astray."""
    random = np.random.default_rng(0)
    syllables = [first + second for first in "bcdfghklmnprstvw" for second in ("a", "e", "i", "o", "u", "an", "er")]
    words = np.array(["".join(random.choice(syllables, 1 + len(str(rank)) // 2)) for rank in range(VOCABULARY)])
    shares = 1 / np.arange(2, VOCABULARY + 2)
    topics, lengths = random.integers(TOPICS, size=rows), 3 + random.geometric(1 / 9, rows)
    ranks = random.choice(VOCABULARY, lengths.sum(), p=shares / shares.sum())
    about = np.where(random.random(len(ranks)) < 0.2, random.integers(TOPICS, size=len(ranks)), topics.repeat(lengths))
    telling = 1000 + about * OWN_WORDS + (OWN_WORDS * random.random(len(ranks)) ** 2).astype(int)
    chosen = words[np.where(random.random(len(ranks)) < 0.25, telling, ranks)]
    texts = [" ".join(own) for own in np.split(chosen, lengths.cumsum()[:-1])]
    pl.DataFrame({"text": texts, "topic": [f"topic {topic}" for topic in topics]}).write_csv(path)


def seconds_of(*arguments, **variables):
    command, env = [sys.executable, *map(str, arguments)], os.environ | variables
    return best_seconds(lambda: subprocess.run(command, check=True, env=env, stdout=subprocess.DEVNULL), repeats=2)


def measure():
    with tempfile.TemporaryDirectory() as folder:
        data, model = Path(folder, "texts.csv"), Path(folder, "model.nbmodel")
        write_texts(data, FEW)
        ours = seconds_of("-m", "main", "train", data, "-o", model)
        # Its small products are often quicker on one thread, so it gets the better of both.
        theirs = min(seconds_of("-c", SCRIPT, data), seconds_of("-c", SCRIPT, data, OMP_NUM_THREADS="1"))
        detail = f"{ours:.2f} s against {theirs:.2f} s"
        yield Figure(f"One click on {FEW:,} texts, against scikit-learn", theirs / ours, "times", detail, at_least=2)
        write_texts(data, MANY)
        yield Figure(
            f"Memory to train on {MANY:,} texts", peak_bytes("train", data, "-o", model) / 1e9, "GB", at_most=2
        )


if __name__ == "__main__":
    raise SystemExit(show(measure()))
