"""A row's picture as the blocks that change it, such as Flip or Noise, give it to the network in training."""

import numpy as np

from engine.blocks.augmentation import Augmentation
from engine.blocks.denoise import Denoise
from engine.blocks.regularisation import Noise
from engine.blocks.tone import Tone
from engine.encoders.expansion import expansions_of
from engine.encoders.previews import Image, slots_preview
from engine.graph.edits import keep_only
from engine.graph.lowering import Predictor
from engine.graph.shapes import Network
from engine.jit.kernel import Floats
from engine.model import Model
from engine.progress import ignore

MOST_SHOWN = 4
_DRAWS = 12
"""Enough for a Flip to fall both ways."""


def changed_pictures(model: Model, values: Floats) -> dict[str, list[Image]]:
    """For each such block that only others of its kind part from an Input: a few different draws for one row."""
    network, keys = model.network, list[str]()
    for key, node in network.nodes.items():
        changes = isinstance(node.block, Augmentation | Noise | Tone | Denoise)
        if changes and (node.sources[0] in network.inputs or node.sources[0] in keys):
            keys.append(key)
    if not keys:
        return {}
    kept = {key: node for key, node in network.nodes.items() if key in network.inputs or key in keys}
    predictor = Predictor(Network(keep_only(network.graph, set(kept)), kept), expansions_of(model.schema), {}, True)
    found = {}
    for key, draws in zip(keys, predictor.outputs(values.repeat(_DRAWS, axis=0), keys, ignore), strict=True):
        different = list({draw.tobytes(): draw for draw in draws}.values())[:MOST_SHOWN]
        pictures = [slots_preview(model.schema, np.nan_to_num(draw).reshape(-1)) for draw in different]
        if shown := [picture for picture in pictures if picture is not None]:
            found[key] = shown
    return found
