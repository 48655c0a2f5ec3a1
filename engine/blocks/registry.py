"""Every kind of block, in the order of the palette."""

from typing import get_args

from engine.blocks.activation import Activation
from engine.blocks.attention import Attention
from engine.blocks.augmentation import Flip, Rotate, Shift, Zoom
from engine.blocks.base import Block
from engine.blocks.batch_norm import BatchNorm
from engine.blocks.borders import Crop, Pad
from engine.blocks.convolution import Conv1D, Conv2D
from engine.blocks.denoise import Denoise
from engine.blocks.dense import Dense
from engine.blocks.depthwise import DepthwiseConv2D
from engine.blocks.embedding import Embedding, Position
from engine.blocks.filter import Filter
from engine.blocks.input import Input
from engine.blocks.layer_norm import LayerNorm
from engine.blocks.merges import Add, Average, Concat, Multiply
from engine.blocks.output import Output
from engine.blocks.pooling import AvgPool, GlobalAvgPool, Max, MaxPool, Min, Upsample
from engine.blocks.recurrent import GRU, LSTM
from engine.blocks.regularisation import Dropout, Noise
from engine.blocks.reshape import Flatten, Reshape
from engine.blocks.standardise import Standardise
from engine.blocks.tone import Brightness, Contrast
from engine.blocks.transformer import Transformer

AnyBlock = (
    (Input | Dense | Output | Activation)
    | (Conv2D | Conv1D | DepthwiseConv2D | MaxPool | AvgPool | GlobalAvgPool)
    | (Embedding | LSTM | GRU | Attention | Position | Transformer)
    | (Flatten | Reshape | Upsample | Pad | Crop)
    | (Dropout | BatchNorm | LayerNorm | Standardise | Noise | Flip | Shift | Rotate | Zoom)
    | (Max | Min | Filter | Brightness | Contrast | Denoise)
    | (Concat | Add | Multiply | Average)
)

BLOCKS: dict[str, type[Block]] = {kind.__name__: kind for kind in get_args(AnyBlock)}
