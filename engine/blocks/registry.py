"""Every kind of block, in the order of the palette."""

from typing import get_args

from engine.blocks.base import Block
from engine.blocks.batch_norm import BatchNorm
from engine.blocks.convolution import Conv1D, Conv2D
from engine.blocks.denoise import Denoise
from engine.blocks.dense import Dense
from engine.blocks.filter import Filter
from engine.blocks.input import Input
from engine.blocks.merges import Add, Average, Concat, Multiply
from engine.blocks.output import Output
from engine.blocks.pooling import AvgPool, Max, MaxPool, Min, Upsample
from engine.blocks.regularisation import Dropout, Noise
from engine.blocks.reshape import Flatten, Reshape
from engine.blocks.tone import Brightness, Contrast

AnyBlock = (
    (Input | Dense | Output)
    | (Conv2D | Conv1D | MaxPool | AvgPool)
    | (Flatten | Reshape | Upsample)
    | (Dropout | BatchNorm | Noise)
    | (Max | Min | Filter | Brightness | Contrast | Denoise)
    | (Concat | Add | Multiply | Average)
)

BLOCKS: dict[str, type[Block]] = {kind.__name__: kind for kind in get_args(AnyBlock)}
