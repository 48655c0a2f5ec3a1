"""Made-up histories, as dicts of columns."""

import numpy as np


def dates(first, count, unit="D", every=1):
    return [str(day) for day in np.datetime64(first, unit) + every * np.arange(count)]


def shop_sales(days=120, shops=("north", "south"), future=0, seed=0):
    """Busy weekends, and offers that add a half. The `future` rows have offers, but no sales."""
    random, count = np.random.default_rng(seed), days + future
    columns = {"date": [], "shop": [], "offer": [], "visitors": [], "sales": []}
    for number, shop in enumerate(shops, 1):
        offers = random.random(count) < 0.2
        sales = 100 * number * np.resize([1, 1, 1, 1, 1.2, 1.8, 1.5], count) * (1 + offers / 2)
        sales = (sales * random.lognormal(0, 0.03, count)).round(1).tolist()
        columns["date"] += dates("2024-01-01", count)
        columns["shop"] += [shop] * count
        columns["offer"] += offers.astype(int).tolist()
        columns["visitors"] += [3 * sold for sold in sales[:days]] + [None] * future
        columns["sales"] += sales[:days] + [None] * future
    return columns


def rows_where(columns, keep):
    places = [place for place, date in enumerate(columns["date"]) if keep(date)]
    return {name: [cells[place] for place in places] for name, cells in columns.items()}
