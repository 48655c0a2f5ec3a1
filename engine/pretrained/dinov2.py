"""DINOv2-small (Oquab et al., 2023) as our blocks: a vision transformer over the patches of a picture."""

import numpy as np

from engine.arrays import Array
from engine.blocks.borders import Crop, Pad
from engine.blocks.convolution import Conv2D
from engine.blocks.embedding import Position
from engine.blocks.layer_norm import LayerNorm
from engine.blocks.merges import Concat
from engine.blocks.pooling import GlobalAvgPool
from engine.blocks.reshape import Flatten, Reshape
from engine.blocks.transformer import Transformer
from engine.language import _
from engine.pretrained.base import Layer, Tensors, WeightSource, side_by_side

_CHANNELS, _HEADS, _HIDDEN, _EPSILON = 384, 6, 1536, 1e-6
_PATCH, _GRID, _TRAINED_GRID = 14, 16, 37
_DEPTH, _LAYERS_IN_A_STAGE = 12, 3
_PROJECTION = "embeddings.patch_embeddings.projection"


def dinov2_layers() -> dict[str, Layer]:
    """The features are the class token, and the mean of the patches."""
    patches, features = (_("Patches"),), (_("Features"),)
    filters: dict[str, WeightSource] = {
        "weights": lambda tensors: tensors(f"{_PROJECTION}.weight").transpose(2, 3, 1, 0),
        "bias": f"{_PROJECTION}.bias",
    }
    layers = {
        "patches": Layer(Conv2D(_CHANNELS, _PATCH, "linear", _PATCH), filters, group=patches),
        "sequence": Layer(Reshape(_GRID**2, _CHANNELS), group=patches),
        "class_step": Layer(Pad(0, 0, 1, 0), group=patches),
        "places": Layer(Position(), {"table": _position_table}, group=patches),
    }
    block = Transformer(_HEADS, _HIDDEN, "before", epsilon=_EPSILON)
    for depth in range(_DEPTH):
        stage = _("Stage {number}").format(number=depth // _LAYERS_IN_A_STAGE + 1)
        layers[f"layer{depth + 1}"] = Layer(block, _transformer_weights(f"encoder.layer.{depth}"), group=(stage,))
    return layers | {
        "norm": Layer(LayerNorm(_EPSILON), {"scale": "layernorm.weight", "shift": "layernorm.bias"}, group=features),
        "first_step": Layer(Crop(0, 0, 0, _GRID**2), group=features),
        "class_token": Layer(Flatten(), group=features),
        "other_steps": Layer(Crop(0, 0, 1, 0), sources=("norm",), group=features),
        "mean": Layer(GlobalAvgPool(), group=features),
        "features": Layer(Concat(), sources=("class_token", "mean"), group=features),
    }


def _position_table(tensors: Tensors) -> Array:
    """The trained grid of positions, resized to ours. The class token is added to the step of zeros before them."""
    table, shares = tensors("embeddings.position_embeddings")[0], _bicubic(_TRAINED_GRID, _GRID)
    grid = shares @ (shares @ table[1:].reshape(_TRAINED_GRID, -1)).reshape(_GRID, _TRAINED_GRID, _CHANNELS)
    return np.vstack([table[0] + tensors("embeddings.cls_token")[0], grid.reshape(-1, _CHANNELS)])


def _bicubic(old: int, new: int) -> Array:
    """[new, old]: Keys's cubic convolution with a = -0.75 and no smoothing, as in PyTorch's `interpolate`."""
    a, places = -0.75, np.arange(-2, old + 2)
    d = abs((np.arange(new)[:, None] + 0.5) * old / new - 0.5 - places)
    shares = np.select([d <= 1, d < 2], [((a + 2) * d - (a + 3)) * d**2 + 1, a * (((d - 5) * d + 8) * d - 4)])
    return shares @ np.eye(old)[places.clip(0, old - 1)]


def _transformer_weights(layer: str) -> dict[str, WeightSource]:
    def linear(ours: str, theirs: str, layer_scale: str = "") -> dict[str, WeightSource]:
        """A LayerScale after it is folded in."""

        def scaled(suffix: str) -> WeightSource:
            name, gain = f"{layer}.{theirs}.{suffix}", f"{layer}.{layer_scale}.lambda1"
            return lambda tensors: tensors(name).T * (tensors(gain) if layer_scale else 1)

        return {f"{ours}weights": scaled("weight"), f"{ours}bias": scaled("bias")}

    return {
        "attention_norm.scale": f"{layer}.norm1.weight",
        "attention_norm.shift": f"{layer}.norm1.bias",
        "attention.weights": side_by_side(f"{layer}.attention.attention", "weight"),
        "attention.bias": side_by_side(f"{layer}.attention.attention", "bias"),
        **linear("attention.output_", "attention.output.dense", "layer_scale1"),
        "dense_norm.scale": f"{layer}.norm2.weight",
        "dense_norm.shift": f"{layer}.norm2.bias",
        **linear("hidden.", "mlp.fc1"),
        **linear("dense.", "mlp.fc2", "layer_scale2"),
    }
