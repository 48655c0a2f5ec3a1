"""What a file or a program declares about a column, which then needs no guessing."""

from typing import Literal, NamedTuple

from engine.readers.cells.cell_format import Kind


class Declaration(NamedTuple):
    kind: Kind | None = None
    """NUMBER, DATE or CATEGORY: how the cells are read. The column may still prove to be an identifier or constant."""
    role: Literal["target", "unused"] | None = None
