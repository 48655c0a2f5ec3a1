"""Every kind of encoder."""

from typing import get_args

from engine.data.profile import Column
from engine.encoders.base import Encoder
from engine.encoders.category import CategoryEncoder
from engine.encoders.choices import ChoicesEncoder
from engine.encoders.date import DateEncoder
from engine.encoders.media import PictureEncoder, SoundEncoder
from engine.encoders.number import NumberEncoder
from engine.encoders.text import WordBagEncoder, WordSequenceEncoder
from engine.encoders.tokenizer import TokenEncoder
from engine.forecast.encoder import HistoryEncoder
from engine.readers.cells.cell_format import Kind

UsualEncoder = (
    NumberEncoder | DateEncoder | CategoryEncoder | ChoicesEncoder | WordBagEncoder | PictureEncoder | SoundEncoder
)
"""One for each kind of column."""
AnyEncoder = UsualEncoder | HistoryEncoder | WordSequenceEncoder | TokenEncoder
ENCODERS: dict[Kind, type[Encoder]] = {encoder.kind: encoder for encoder in get_args(UsualEncoder)}


def encoder_for(column: Column) -> type[Encoder]:
    """A column whose kind has none, such as an identifier that the user includes, is taken for what it reads as."""
    return ENCODERS.get(column.kind) or ENCODERS[column.reads_as]
