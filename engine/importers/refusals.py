"""What a foreign model may not hold. It is refused by name, since skipping it would change the answers."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from engine.blocks.base import ShapeFault
from engine.errors import UserError
from engine.language import _

MAX_FILE_BYTES = 2**30
MAX_INPUTS = 300_000
MAX_STEPS = 5_000
# The outputs and weights of all layers together, which bounds the time and memory of reading.
MAX_VALUES_HANDLED = 2**28
_LONGEST_QUOTE = 80


class Unsupported(Exception):
    """Why a sound file cannot become blocks, in whole sentences."""


def quoted(value: object) -> str:
    return str(value)[:_LONGEST_QUOTE]


def unknown_kind() -> Unsupported:
    return Unsupported(_("No block does that."))


def unknown_setting(name: str, value: object) -> Unsupported:
    return Unsupported(_("No block has the setting {name} = {value}.").format(name=quoted(name), value=quoted(value)))


def require(name: str, value: object, allowed: Collection[object]) -> None:
    if value not in allowed:
        raise unknown_setting(name, value)


def require_one_end(inputs: int, outputs: int) -> None:
    if (inputs, outputs) != (1, 1):
        message = _("A network has one input and one output, and this model has {inputs} and {outputs}.")
        raise Unsupported(message.format(inputs=inputs, outputs=outputs))


def require_few_steps(count: int) -> None:
    if count > MAX_STEPS:
        raise Unsupported(_("It has more than {limit:,} layers or operations.").format(limit=MAX_STEPS))


def require_few_values(count: int) -> None:
    if count > MAX_VALUES_HANDLED:
        raise Unsupported(_("Its layers hold more than {limit:,} values.").format(limit=MAX_VALUES_HANDLED))


@contextmanager
def blaming(kind: str, name: str) -> Iterator[None]:
    """Name the layer in whatever refusal comes up."""
    try:
        yield
    except (Unsupported, ShapeFault, UserError) as error:
        message = _("The cause is {kind} “{name}”. {reason}")
        raise Unsupported(message.format(kind=quoted(kind), name=quoted(name), reason=error)) from error
