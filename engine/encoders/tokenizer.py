"""The encoder that gives a text to a pretrained network, as the indices of that network's own tokens."""

import zlib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Array, Rows
from engine.data.table import Table
from engine.encoders.base import Encoder, NamedFeature, Problems
from engine.encoders.features import Feature, Rule
from engine.encoders.flags import Problem
from engine.errors import UserError
from engine.language import _
from engine.progress import ProgressCallback
from engine.readers.cells.cell_format import CellFormat, Kind
from engine.readers.cells.runtime import cell_text

if TYPE_CHECKING:
    from tokenizers import CompiledTokenizer

_MOST_STEPS, _MOST_BYTES = 8192, 64 * 2**20
# No token is this long on average, so the rest of a text would be cut off anyway.
_CHARACTERS_PER_STEP = 32
_TEXTS_AT_ONCE = 1024


class TokenEncoder(Encoder, frozen=True, tag="tokens"):
    """Its values are the indices of a text's first `steps` tokens. Its vocabulary is published, and not the user's.

    `tokenizer` is a compressed tokenizer.json. Since 0 pads in an Embedding, 0 and `padding` change places.
    """

    kind = Kind.TEXT

    tokenizer: bytes
    steps: int
    padding: int

    def __repr__(self) -> str:
        return f"TokenEncoder({self.name!r}, steps={self.steps})"

    def is_valid(self) -> bool:
        return bool(self.tokenizer) and 0 < self.steps <= _MOST_STEPS and 0 <= self.padding < 2**24

    def summary(self) -> str:
        return _("up to {steps:,} tokens of the pretrained network's own vocabulary").format(steps=self.steps)

    @property
    def value_count(self) -> int:
        return self.steps

    def read_column(
        self, table: Table, name: str, rows: Rows | None, cell_format: CellFormat, report: ProgressCallback
    ) -> tuple[Array, Problems]:
        cells = table.column(name, rows).fill_null("")
        values = np.empty((len(cells), self.steps), np.float32)
        for start in range(0, len(cells), _TEXTS_AT_ONCE):
            report(start / len(cells))
            values[start : start + _TEXTS_AT_ONCE] = self.indices(cells.slice(start, _TEXTS_AT_ONCE).to_list())
        return values, {}

    def read_cell(self, cell: object, cell_format: CellFormat) -> tuple[Sequence[float], Sequence[Problem]]:
        return self.indices([cell_text(cell)])[0].tolist(), []

    def indices(self, texts: Sequence[str]) -> Array:
        from tokenizers import Truncation

        texts = [text.strip()[: self.steps * _CHARACTERS_PER_STEP] for text in texts]
        encodings = _compiled(self.tokenizer).encode_batch(texts, padding=None, truncation=Truncation(self.steps))
        found = np.full((len(texts), self.steps), self.padding, np.float32)
        for row, encoding in zip(found, encodings, strict=True):
            own = encoding.ids[: self.steps]
            row[: len(own)] = own
        return np.where(found == self.padding, 0, np.where(found == 0, self.padding, found))

    def tokens(self, indices: Sequence[float]) -> list[str]:
        """The token for each index that does not pad."""
        tokenizer = _compiled(self.tokenizer)
        return [tokenizer.id_to_token(0 if at == self.padding else int(at)) or "" for at in indices if at]

    def transform(self, values: Array) -> Array:
        return values

    def typical(self) -> Sequence[float]:
        return self.indices([""])[0].tolist()

    def features(self, first: int) -> Iterator[NamedFeature]:
        for step in range(self.steps):
            name = _("{name}: token {number}").format(name=self.name, number=step + 1)
            yield name, Feature(first + step, Rule.VALUE)


@lru_cache(maxsize=2)
def packed(tokenizer_json: bytes) -> bytes:
    return zlib.compress(tokenizer_json, 1)


@lru_cache(maxsize=2)
def _compiled(tokenizer: bytes) -> "CompiledTokenizer":
    from tokenizers import Tokenizer

    try:
        return Tokenizer.from_str(zlib.decompressobj().decompress(tokenizer, _MOST_BYTES).decode()).compile()
    except (ValueError, zlib.error) as error:
        raise UserError(_("The model's tokenizer is damaged. Use another copy of the model.")) from error
