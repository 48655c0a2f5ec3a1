"""Where a Keras 3 file keeps things. This is Keras's internal detail, so the tests check it against Keras itself."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

CONFIG, METADATA, WEIGHTS = "config.json", "metadata.json", "model.weights.h5"
"""The members of the zip archive."""
ATTENTION_PARTS = ("query_dense", "key_dense", "value_dense", "output_dense")
CELLS = {1: ("cell",), 2: ("forward_layer/cell", "backward_layer/cell")}
"""The inner layers that hold a recurrent layer's weights, by its number of directions."""


def layer_order(sources: Mapping[str, Sequence[str]], output: str) -> list[str]:
    """The layers that lead to `output`, as Keras lists them: the farthest first, and ties in depth-first order."""
    met: dict[str, int] = {}
    finished: dict[str, None] = {}
    pending = [output]
    while pending:
        if pending[-1] in met:
            finished.setdefault(pending.pop())
        else:
            met[pending[-1]] = len(met)
            pending += [source for source in reversed(sources[pending[-1]]) if source not in met]
    distance = dict.fromkeys(met, 0)
    for name in reversed(finished):
        for source in sources[name]:
            distance[source] = max(distance[source], distance[name] + 1)
    return sorted(met, key=lambda name: (-distance[name], met[name]))


def weight_groups(classes: Iterable[str]) -> list[str]:
    """The HDF5 group of each layer, given their class names in Keras's order. Its arrays are named 0, 1, …

    Groups are counted by class, whatever the layers are called.
    """
    seen: Counter[str] = Counter()
    groups = []
    for name in map(snake_case, classes):
        groups.append(f"layers/{name}_{seen[name]}/vars" if seen[name] else f"layers/{name}/vars")
        seen[name] += 1
    return groups


def inner_group(group: str, path: str) -> str:
    """The group of a layer inside the one that has `group`."""
    return f"{group.removesuffix('vars')}{path}/vars"


def snake_case(name: str) -> str:
    """As Keras spells it: Conv2D is conv2d, and ReLU is re_lu."""
    return re.sub("(?<=.)(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])", "_", name).lower()
