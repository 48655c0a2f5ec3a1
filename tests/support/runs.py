"""Small tables with a known answer, and runs trained on them. Cached runs are shared: do not change them."""

import csv
from functools import cache

import numpy as np

import engine

SMALL_NET = ["Input", "Dense(16)", "Output"]


def customers(rows=600, seed=0):
    """`left` follows `months` and `plan`; `spend` follows `months`; `noise` matters to neither."""
    random = np.random.default_rng(seed)
    months, plan = random.uniform(0, 60, rows).round(1), random.choice(["basic", "семейный", "gold"], rows)
    risk = 1 - months / 12 + 2 * (plan == "basic") + random.logistic(size=rows) / 2
    return {
        "customer_id": [f"SECRET-{number:05}" for number in range(rows)],
        "months": months,
        "plan": plan,
        "noise": random.normal(size=rows).round(3),
        "spend": (1000 + (months - 30) ** 2 + random.normal(0, 30, rows)).round(2),
        "left": np.where(risk > 0, "yes", "no"),
    }


def claims(rare=("fraud",), rows=3000):
    """Each `rare` outcome has about 6% of the rows, and is never likely. The first follows `risk`, the second `age`."""
    random = np.random.default_rng(0)
    risk, age = random.random((2, rows)).round(3)
    outcome = np.full(rows, "fine", object)
    for name, cause in zip(rare, (risk, age), strict=False):
        outcome[random.random(rows) < 0.3 * cause**4] = name
    return {"risk": risk, "age": age, "outcome": list(outcome)}


def write_csv(path, columns, encoding="utf-8", header=True, **dialect):
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows([*[list(columns)] * header, *zip(*columns.values(), strict=True)])
    return path


@cache
def trained(task="classification"):
    target, ignore = {"classification": ("left", "spend"), "regression": ("spend", "left")}.get(task, (None, ()))
    net = ["Input", "Dense(2, linear)", "Output"] if task == "autoencoder" else SMALL_NET
    return engine.train(customers(), target, ignore=ignore, task=task, net=net, epochs=30)
