"""Settings are struct fields annotated with a range, a title and help. Forms and checks derive from those."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from engine.errors import UserError
from engine.language import N_, _

AnyStruct = TypeVar("AnyStruct", bound=msgspec.Struct)

_CHOICE_TITLES: dict[object, str] = {
    "plain": N_("textbook"),
    "cross_entropy": N_("cross-entropy"),
    "valid": N_("valid (none)"),
    "same": N_("same (zeros)"),
    **{word: word for word in (N_("auto"), N_("none"), N_("cosine"), N_("constant"), N_("best"), N_("last"))},
    **{word: word for word in (N_("robust"), N_("standard"), N_("random"), N_("fixed"), N_("median"), N_("gaussian"))},
    **{word: word for word in (N_("horizontal"), N_("vertical"), N_("both"))},
    **{word: word for word in (N_("above"), N_("below"), N_("after"), N_("before"))},
}


@dataclass(frozen=True)
class Setting:
    """One field. `title` and `help` are untranslated; `optional` means that None stands for automatic."""

    name: str
    title: str
    help: str
    default: Any
    optional: bool
    type: type = str
    choices: tuple[Any, ...] = ()
    low: float | None = None
    high: float | None = None

    def allowed(self) -> str:
        if self.choices:
            return _("one of {choices}").format(choices=", ".join(map(str, self.choices)))
        if self.type is bool:
            return _("true or false")
        if self.type is str:
            return _("text")
        words = _("a whole number from {low} to {high}") if self.type is int else _("a number from {low} to {high}")
        return words.format(low=self.low, high=self.high)


@cache
def settings_of(struct: type[msgspec.Struct]) -> tuple[Setting, ...]:
    """The fields declared as `Annotated[..., Meta(title=..., description=...)]`, in order."""
    info = inspect.type_info(struct)
    assert isinstance(info, inspect.StructType)
    return tuple(setting for field in info.fields if (setting := _describe(field)))


def _describe(field: inspect.Field) -> Setting | None:
    members = field.type.types if isinstance(field.type, inspect.UnionType) else (field.type,)
    titled = next((member for member in members if isinstance(member, inspect.Metadata)), None)
    if titled is None:
        return None
    words = titled.extra_json_schema or {}
    values: dict[str, Any] = {}
    match titled.type:
        case inspect.LiteralType(values=choices):
            values = {"choices": choices}
        case inspect.IntType(ge=low, le=high):
            values = {"type": int, "low": low, "high": high}
        case inspect.FloatType(ge=low, le=high):
            values = {"type": float, "low": low, "high": high}
        case inspect.BoolType():
            values = {"type": bool}
    return Setting(field.name, words["title"], words.get("description", ""), field.default, len(members) > 1, **values)


def with_values(struct: AnyStruct, values: Mapping[str, object]) -> AnyStruct:
    """A copy with some settings changed. Values may be text; a bad one raises `UserError`."""
    settings = {setting.name: setting for setting in settings_of(type(struct))}
    types = {field.name: field.type for field in msgspec.structs.fields(struct)}
    checked = {}
    for name, value in values.items():
        if name not in settings:
            message = _("There is no setting {name}. The settings are: {names}.")
            raise UserError(message.format(name=name, names=", ".join(settings) or _("none")))
        try:
            checked[name] = msgspec.convert(value, types[name], strict=False)
        except msgspec.ValidationError:
            message = _("The setting {name} must be {allowed}, not {value}.")
            raise UserError(message.format(name=name, allowed=settings[name].allowed(), value=value)) from None
    return msgspec.structs.replace(struct, **checked)


def choice_text(value: object) -> str:
    """Choices that are ordinary words are translated. Names, such as relu and adam, are not."""
    return _(_CHOICE_TITLES[value]) if value in _CHOICE_TITLES else value_text(value)


def value_text(value: object) -> str:
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    return "" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
