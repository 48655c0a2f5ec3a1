"""What a foreign model may not hold. It is refused by name, since skipping it would change the answers."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from engine.blocks.base import ShapeFault
from engine.errors import UserError
from engine.graph.block_text import encodable
from engine.language import _

MAX_FILE_BYTES = 2**30
MAX_INPUTS = 300_000
MAX_INPUT_BLOCKS = 100
MAX_STEPS = 5_000
# The outputs and weights of all layers together, which bounds the time and memory of reading.
MAX_VALUES_HANDLED = 2**28
_LONGEST_QUOTE = 80
# The readers take a file's description at its word, and these are what a false one leads to.
NONSENSE = (LookupError, TypeError, AttributeError, ArithmeticError)


class Unsupported(Exception):
    """Why a sound file cannot become blocks, in whole sentences."""


class TooLarge(Unsupported):
    """A limit is passed, so reading stops at once."""


def quoted(value: object) -> str:
    return encodable(str(value)[:_LONGEST_QUOTE])


def unknown_kind() -> Unsupported:
    return Unsupported(_("No block does that."))


def unknown_setting(name: str, value: object) -> Unsupported:
    return Unsupported(_("No block has the setting {name} = {value}.").format(name=quoted(name), value=quoted(value)))


def require(name: str, value: object, allowed: Collection[object]) -> None:
    if value not in allowed:
        raise unknown_setting(name, value)


def several_outputs(count: int) -> Unsupported:
    return Unsupported(_("A network has one output, and this model has {count}.").format(count=count))


def require_few_steps(count: int) -> None:
    if count > MAX_STEPS:
        raise TooLarge(_("It has more than {limit:,} layers or operations.").format(limit=MAX_STEPS))


def require_few_values(count: int) -> None:
    if count > MAX_VALUES_HANDLED:
        raise TooLarge(_("Its layers hold more than {limit:,} values.").format(limit=MAX_VALUES_HANDLED))


@contextmanager
def blaming(kind: str, name: str) -> Iterator[None]:
    """Name the layer in whatever refusal comes up."""
    try:
        yield
    except (Unsupported, ShapeFault, UserError) as error:
        raise (TooLarge if isinstance(error, TooLarge) else Unsupported)(blame(kind, name, error)) from error


def blame(kind: str, name: str, reason: object) -> str:
    return _("The cause is {kind} “{name}”. {reason}").format(kind=quoted(kind), name=quoted(name), reason=reason)
