"""The published weights of a graph's pretrained blocks. Every plan and run in a process shares the same arrays."""

import threading
from functools import lru_cache

import numpy as np
import safetensors

from engine.blocks.embedding import Position
from engine.errors import UserError
from engine.graph.shapes import CheckedNode, Network
from engine.jit.kernel import Floats
from engine.language import _
from engine.pretrained.base import WEIGHTS_FILE, Pretrained
from engine.pretrained.catalogue import network_of
from engine.pretrained.store import folder_of, require_intact

_loading = threading.Lock()


class _Loaded:
    def __init__(self, network: Pretrained) -> None:
        require_intact(network, WEIGHTS_FILE)
        with safetensors.safe_open(folder_of(network) / WEIGHTS_FILE, "numpy") as file:
            read = file.get_tensor
            self._arrays = {
                f"{name}.{parameter}": np.ascontiguousarray(
                    read(how) if isinstance(how, str) else how(read), np.float32
                )
                for name, layer in network.layer_by_name.items()
                for parameter, how in layer.weights.items()
            }
        self._shortened: dict[tuple[str, int], Floats] = {}

    def arrays_for(self, layer: str, node: CheckedNode) -> dict[str, Floats] | None:
        """None if the block has been changed so that they no longer fit."""
        found = {}
        for name, parameter in node.parameters.items():
            array, rows = self._arrays.get(f"{layer}.{name}"), parameter.shape[0]
            if array is not None and isinstance(node.block, Position):
                # A shorter sequence has the first places.
                array = self._shortened.setdefault((layer, rows), array[:rows])
            if array is None or array.shape != parameter.shape:
                return None
            found[name] = array
        return found


@lru_cache(maxsize=2)
def _loaded(network: Pretrained) -> _Loaded:
    return _Loaded(network)


def published_weights(network: Network, keys: list[str]) -> dict[str, dict[str, Floats]]:
    """The weights of those of these nodes that come from a pretrained network."""
    weights = {}
    for key in keys:
        node, checked = network.graph.nodes[key], network.nodes[key]
        if not (node.pretrained and checked.parameters):
            continue
        name, _slash, layer = node.pretrained.partition("/")
        if (source := network_of(node)) is None:
            message = _("{block} comes from the pretrained network {name}, which this Neuroblocks does not know.")
            raise UserError(message.format(block=node.block.name, name=name[:60]))
        with _loading:
            arrays = _loaded(source).arrays_for(layer, checked)
        if arrays is None:
            message = _(
                "The weights of {network} do not fit {block} as it is now. Undo the change, or replace the block."
            )
            raise UserError(message.format(network=source.title, block=node.block.name))
        weights[key] = arrays
    return weights
