"""One block in the notation: `label: frozen Dense(64, relu) locked(units) from a, b`. Only the kind is needed."""

import contextlib
import difflib
import re
from dataclasses import dataclass

from engine.blocks.base import Block
from engine.blocks.registry import BLOCKS
from engine.errors import UserError
from engine.graph.graph import Node
from engine.language import _
from engine.settings import settings_of, with_values

NO_SOURCE = "nothing"
_AUTOMATIC = "auto"
_MOST_POSITIONAL = 3
_PATTERN = re.compile(
    r"(?:(?P<label>\w++) ?: ?)?(?P<frozen>frozen )?(?P<kind>\w++) ?(?:\((?P<settings>[^()]*+)\))?"
    r" ?(?:pretrained ?\((?P<pretrained>[\w./-]++)\))?"
    r" ?(?:locked ?\((?P<locked>[^()]*+)\))? ?(?:from (?P<sources>[\w, ]++))?"
)


@dataclass(frozen=True)
class BlockText:
    """`sources` are labels; None means that the block follows the one before it."""

    node: Node
    label: str | None = None
    sources: tuple[str, ...] | None = None


def read_block(text: str) -> BlockText:
    text = " ".join(encodable(text).split())
    match = _PATTERN.fullmatch(text)
    if match is None:
        message = _("“{text}” is not a block. Write its kind and then any settings in brackets, as in Dense(64, relu).")
        raise UserError(message.format(text=text[:60]))
    kind = _kind(match["kind"])
    locked = tuple(dict.fromkeys(_words(match["locked"])))
    try:
        block = with_values(kind(), _values(kind, _words(match["settings"])))
        with_values(block, {name: getattr(block, name, None) for name in locked})
    except UserError as error:
        raise UserError(f"{match[0][:60]}: {error}") from None
    sources = tuple(word for word in _words(match["sources"]) if word != NO_SOURCE) if match["sources"] else None
    node = Node(block, frozen=bool(match["frozen"]), locked=locked, pretrained=match["pretrained"] or "")
    return BlockText(node, match["label"], sources)


def encodable(text: str) -> str:
    """JSON can spell half of a surrogate pair, which no file or terminal can take."""
    return text.encode(errors="replace").decode()


def write_block(text: BlockText) -> str:
    words = [f"{text.label}:"] if text.label else []
    words += ["frozen"] if text.node.frozen else []
    words.append(_with_settings(text.node.block))
    if text.node.pretrained:
        words.append(f"pretrained({text.node.pretrained})")
    if text.node.locked:
        words.append(f"locked({', '.join(text.node.locked)})")
    if text.sources is not None:
        words.append(f"from {', '.join(text.sources) or NO_SOURCE}")
    return " ".join(words)


def _words(text: str | None) -> list[str]:
    return [word.strip() for word in text.split(",")] if text and text.strip() else []


def _kind(name: str) -> type[Block]:
    kinds = {known.lower(): kind for known, kind in BLOCKS.items()}
    if name.lower() in kinds:
        return kinds[name.lower()]
    if near := difflib.get_close_matches(name[:60].lower(), kinds, n=1):
        message = _("There is no block {name}. Did you mean {near}?")
        raise UserError(message.format(name=name[:60], near=kinds[near[0]].__name__))
    message = _("There is no block {name}. The blocks are: {names}.")
    raise UserError(message.format(name=name[:60], names=", ".join(BLOCKS)))


def _values(kind: type[Block], words: list[str]) -> dict[str, object]:
    names = [setting.name for setting in settings_of(kind)]
    if len(words) > len(names):
        message = _("There are too many settings. The settings are: {names}.")
        raise UserError(message.format(names=", ".join(names) or _("none")))
    values: dict[str, object] = {}
    for position, word in enumerate(words):
        name, named, value = (part.strip() for part in word.rpartition("="))
        if not named and list(values) != names[:position]:
            raise UserError(_("{value} comes after a named setting, so it needs a name too.").format(value=value))
        name = name if named else names[position]
        if name in values:
            raise UserError(_("The setting {name} is given twice. Remove one.").format(name=name))
        values[name] = _value(value.strip("'\"").lower())
    return values


def _value(word: str) -> object:
    for number in (int, float):
        with contextlib.suppress(ValueError):
            return number(word)
    return {_AUTOMATIC: None, "true": True, "false": False}.get(word, word)


def _with_settings(block: Block) -> str:
    """The first few settings by position, as people write them, and the other changed ones by name."""
    settings = settings_of(type(block))
    values = [getattr(block, setting.name) for setting in settings]
    changed = [index for index, setting in enumerate(settings) if values[index] != setting.default]
    plain = next((index for index, value in enumerate(values) if value is None or isinstance(value, bool)), len(values))
    positional = max((index + 1 for index in changed if index < min(plain, _MOST_POSITIONAL)), default=0)
    words = [_word(value) for value in values[:positional]]
    words += [f"{settings[index].name}={_word(values[index])}" for index in changed if index >= positional]
    return f"{block.name}({', '.join(words)})" if words else block.name


def _word(value: object) -> str:
    return _AUTOMATIC if value is None else str(value).lower()
