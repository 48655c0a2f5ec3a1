"""Tables with neither odd rows nor segments, of shapes in which simple methods find both."""

import numpy as np


def noise_tables(rows, seed=0):
    random = np.random.default_rng(seed)
    numbers = {
        "normal": random.normal(size=(rows, 5)),
        "uniform": random.random((rows, 2)),
        "skewed": random.lognormal(size=(rows, 4)),
        "correlated": random.normal(size=(rows, 5)) @ random.normal(size=(5, 5)),
        "skewed and correlated": np.exp(random.normal(size=(rows, 1)) + 0.4 * random.normal(size=(rows, 4))),
    }
    mixed = {
        "label": random.choice(list("ABC"), rows),
        "tick": random.integers(0, 2, rows),
        "count": random.poisson(1, rows),
        "gappy": np.where(random.random(rows) < 0.1, None, random.exponential(size=rows).round(2)).tolist(),
    }
    tables = {name: {f"x{place}": cells for place, cells in enumerate(x.round(3).T)} for name, x in numbers.items()}
    return tables | {"labels, counts and gaps": mixed}
