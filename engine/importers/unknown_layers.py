"""Reads on past a layer that no block can run, so that the model can still be drawn."""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

from engine.blocks.base import ShapeFault
from engine.blocks.unknown import Unknown
from engine.errors import UserError
from engine.files.container import Damaged
from engine.graph.block_text import encodable
from engine.graph.rules import validate_graph
from engine.graph.shapes import MAX_VALUES
from engine.importers.assembly import NotRunnable, sketch
from engine.importers.refusals import NONSENSE, TooLarge, Unsupported, blame, quoted
from engine.importers.steps import ImportedLayer
from engine.language import _

Result = TypeVar("Result")

MAX_UNKNOWN = 200
_MISFITS = (Damaged, ValueError, *NONSENSE)


class UnknownLayers:
    """Those of one file. After the first, shapes are partly guessed, so a misfit no longer means that it is damaged."""

    def __init__(self) -> None:
        self._causes: list[str] = []

    def __len__(self) -> int:
        return len(self._causes)

    def attempt(self, kind: str, name: str, read: Callable[[], Result]) -> Result | Unknown:
        """What `read` gives, or the block that marks its refusal."""
        try:
            return read()
        except TooLarge as error:
            raise TooLarge(blame(kind, name, error)) from error
        except (Unsupported, ShapeFault, UserError) as error:
            return self.mark(kind, name, error)
        except _MISFITS:
            if not self._causes:
                raise
            return self.mark(kind, name, _("It cannot be read without the unknown layer before it."))

    def mark(self, kind: str, name: str, reason: object) -> Unknown:
        self._causes.append(blame(kind, name, reason))
        if len(self._causes) > MAX_UNKNOWN:
            raise TooLarge(self._causes[0])
        return Unknown(quoted(kind), encodable(str(reason)))

    def require_none(self, read: Callable[[], ImportedLayer]) -> ImportedLayer:
        """The last step, which `read` gives. A refusal names the first unknown layer, whatever went wrong later."""
        try:
            last = read()
            if not self._causes:
                return last
            validate_graph(graph := sketch(last))
        except (Unsupported, ShapeFault, UserError, *_MISFITS) as error:
            if not self._causes:
                raise
            raise Unsupported(self._causes[0]) from error
        is_marked = any(isinstance(node.block, Unknown) for node in graph.nodes.values())
        raise NotRunnable(self._causes[0], graph) if is_marked else Unsupported(self._causes[0])


def stand_in(block: Unknown, sources: Sequence[ImportedLayer], sizes: Sequence[object] = ()) -> ImportedLayer:
    """`sizes` are those that the file gives for the layer's output. Without them, it is taken to keep its input's."""
    shape = tuple(size for size in sizes if type(size) is int and size > 0)
    is_given = len(shape) == len(sizes) and 1 <= len(shape) <= 3 and math.prod(shape) <= MAX_VALUES
    return ImportedLayer(block, tuple(dict.fromkeys(sources)), shape if is_given else sources[0].shape)
