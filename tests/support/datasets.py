"""Small seeded tables and folders, and datasets made of them."""

import numpy as np
from PIL import Image
from scipy.io import wavfile

from engine.data.choices import DataSettings, SplitSettings
from engine.data.prepare import prepare_dataset
from engine.data.table import table_from_columns


def customers(rows=200, seed=0):
    """Columns of every kind, with `churn` and `spend` depending on some of them."""
    random = np.random.default_rng(seed)
    tenure = random.integers(0, 72, rows)
    fee = random.uniform(20, 120, rows).round(2)
    plan = random.choice(["basic", "plus", "pro"], rows)
    return {
        "customer_id": [f"C-{1000 + number}" for number in range(rows)],
        "tenure": tenure.tolist(),
        "fee": [None if number % 17 == 3 else value for number, value in enumerate(fee.tolist())],
        "plan": plan.tolist(),
        "joined": [str(np.datetime64("2020-01-01") + day) for day in random.integers(0, 1200, rows)],
        "spend": (fee * 3 + tenure + random.normal(0, 30, rows)).round(1).tolist(),
        "churn": np.where(tenure + 20 * (plan == "pro") + random.normal(0, 12, rows) < 30, "Yes", "No").tolist(),
    }


def dataset_of(columns, split=None, **settings):
    return prepare_dataset(table_from_columns(columns), DataSettings(split=SplitSettings(**(split or {})), **settings))


def rows_of(columns):
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def write_pictures(folder, each=20):
    """Noisy pictures of mixed sizes that are bright on top or on the left."""
    random = np.random.default_rng(0)
    for label in ("top", "left"):
        (folder / label).mkdir(parents=True)
        for number in range(each):
            side = int(random.integers(12, 17))
            levels = random.integers(0, 90, (side, side, 3), dtype=np.uint8)
            (levels if label == "top" else levels.swapaxes(0, 1))[: side // 2] += 160
            Image.fromarray(levels).save(folder / label / f"{number}.{'png' if number % 2 else 'jpg'}")
    return folder


def tone(pitch, rate, seconds=0.25):
    return np.sin(2 * np.pi * pitch * np.arange(round(rate * seconds)) / rate)


def write_sounds(folder, each=20):
    """Low and high tones of mixed rates, lengths and channels."""
    random = np.random.default_rng(0)
    for label, pitch in (("low", 300), ("high", 1800)):
        (folder / label).mkdir(parents=True)
        for number in range(each):
            rate = int(random.choice([8000, 16000, 22050]))
            wave = (tone(pitch * random.uniform(0.9, 1.1), rate, random.uniform(0.1, 0.2)) * 9000).astype(np.int16)
            wavfile.write(folder / label / f"{number}.wav", rate, np.stack([wave, wave], 1) if number % 2 else wave)
    return folder
