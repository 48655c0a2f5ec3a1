"""The way to give Numba a function of our own as instructions for its compiler, LLVM."""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin

INTEGER, INDEX = ir.IntType(64), ir.IntType(32)


class Site:
    """One use of an operation in a kernel: its arguments, and the builder that writes its instructions."""

    def __init__(self, context: Any, builder: Any, call: Any, values: Sequence[Any]) -> None:
        self.context, self.builder, self.types, self.values = context, builder, call.args, values
        self.result = call.return_type

    def integer(self, place: int) -> Any:
        return self.context.cast(self.builder, self.values[place], self.types[place], types.int64)

    def array(self, place: int) -> Any:
        return self.context.make_array(self.types[place])(self.context, self.builder, self.values[place])

    def instruction(self, name: str, result: Any, *arguments: Any) -> Any:
        shape = ir.FunctionType(result, [argument.type for argument in arguments])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, shape, name), arguments)


def giving(result: Any) -> Callable[..., Any]:
    return lambda *arguments: result


def teach(
    function: Any,
    result: Callable[..., Any],
    emit: Callable[[Any], Any],
    *patterns: tuple[Any, ...],
    site: type[Site] = Site,
    literal: bool = False,
) -> None:
    """Give `function` a result type (None where it does not apply) and the instructions that compute it.

    `emit` gives a list of registers for a strip, one value for a number, or nothing. With `literal`, `result` sees the
    values of constant arguments.
    """

    @infer_global(function)
    class Typing(AbstractTemplate):
        prefer_literal = literal

        def generic(self, arguments: Any, keywords: Any) -> Any:
            returned = result(*arguments)
            return returned and signature(returned, *arguments)

    def lower(context: Any, builder: Any, call: Any, values: Any) -> Any:
        made = emit(site(context, builder, call, values))
        return cgutils.pack_array(builder, made) if isinstance(made, list) else made or context.get_dummy_value()

    for pattern in patterns or [(types.VarArg(types.Any),)]:
        lower_builtin(function, *pattern)(lower)
