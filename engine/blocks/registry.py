"""Every kind of block, in the order of the palette."""

from typing import get_args

from engine.blocks.base import Block
from engine.blocks.dense import Dense
from engine.blocks.dropout import Dropout
from engine.blocks.flatten import Flatten
from engine.blocks.input import Input
from engine.blocks.output import Output

AnyBlock = Input | Dense | Output | Flatten | Dropout

BLOCKS: dict[str, type[Block]] = {kind.__name__: kind for kind in get_args(AnyBlock)}
