"""A network as text: a JSON list of blocks, in which a list is a group and `{"Add": [[...], [...]]}` is branches."""

import json
import re
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from engine.blocks.input import Input
from engine.errors import UserError
from engine.graph.block_text import NO_SOURCE, BlockText, encodable, read_block, write_block
from engine.graph.graph import Graph, Group, Link, Node, new_id
from engine.graph.layout import tidy
from engine.graph.levels import Level, units_on
from engine.graph.rules import MAX_NESTING, require_block_count, require_nesting, validate_graph
from engine.language import _

MAX_LENGTH = 200_000
_NAME = re.compile(r"\A[\w\s-]*+=")
_OTHER_QUOTES = str.maketrans(dict.fromkeys("'‘’“”„«»", '"'))


@dataclass(frozen=True)
class ChainItem:
    """A block, a merge with its branches, or a group with its one chain."""

    unit: str
    feed: str | None
    """The node that leads into the step, if just one does."""
    last: str
    chains: tuple[list["ChainItem"], ...] = ()
    branch_depth: int = 0


def outline(graph: Graph, level: Level = None) -> list[ChainItem]:
    """The graph as nested chains. Wires that these do not imply are spelled out, so any graph can be written."""
    steps: dict[str, ChainItem] = {}
    for unit in units_on(graph, level):
        if unit in graph.groups:
            chain = outline(graph, unit)
            step = ChainItem(unit, chain[0].feed, chain[-1].last, (chain,), max(inner.branch_depth for inner in chain))
        elif len(sources := graph.sources(unit)) > 1:
            step = _take_branches(unit, sources, steps)
        else:
            step = ChainItem(unit, sources[0] if sources else None, unit)
        steps[step.last] = step
    return list(steps.values())


def _take_branches(merge: str, sources: list[str], steps: dict[str, ChainItem]) -> ChainItem:
    """Move the merge's branches out of `steps` and into it, if they share nothing after the block where they part."""
    trails = [_trail(source, steps) for source in sources]
    shared = set(trails[0]).intersection(*trails)
    fork = next((node for node in trails[0] if node in shared), None)
    if fork is None and not all(trail[-1] in steps for trail in trails):
        return ChainItem(merge, None, merge)
    branches = [trail[: trail.index(fork)] if fork else trail for trail in trails]
    taken = [node for branch in branches for node in branch]
    depth = 1 + max(steps[node].branch_depth for node in taken)
    if len(set(taken)) < len(taken) or depth > MAX_NESTING:
        return ChainItem(merge, None, merge)
    chains = tuple([steps.pop(node) for node in reversed(branch)] for branch in branches)
    return ChainItem(merge, fork, merge, chains, depth)


def _trail(node: str, steps: dict[str, ChainItem]) -> list[str]:
    """The node and the ends of the steps that lead to it, nearest first."""
    trail = {node: None}
    while node in steps and (feed := steps[node].feed) is not None and feed not in trail:
        trail[node := feed] = None
    return list(trail)


def parse_notation(text: str) -> Graph:
    """The graph, laid out and with new ids. It may be unfinished; anything else that is wrong raises `UserError`."""
    reader = _Reader()
    reader.chain(_read_list(text), before=None, level=None, depth=0)
    graph = reader.graph()
    validate_graph(graph)
    return tidy(graph)


def write_notation(graph: Graph) -> str:
    """Everything but ids and positions."""
    steps = outline(graph)
    return json.dumps(_Writer(graph, steps).items(steps), ensure_ascii=False)


def _read_list(text: str) -> list[Any]:
    if len(text) > MAX_LENGTH:
        raise UserError(_("The notation may have at most {limit:,} characters. Shorten it.").format(limit=MAX_LENGTH))
    text = _NAME.sub("", text.lstrip("\ufeff")).strip().removesuffix(";")
    if '"' not in text:
        text = text.translate(_OTHER_QUOTES)
    example = '["Input", "Dense(64)", "Output"]'
    try:
        items = json.loads(text, object_pairs_hook=_without_repeats, parse_int=float)
    except RecursionError:
        require_nesting(MAX_NESTING + 1)
    except json.JSONDecodeError as error:
        message = _("The notation cannot be read at “{text}”. Check its quotes, commas and brackets, as in {example}.")
        raise UserError(message.format(text=text[max(error.pos - 12, 0) : error.pos + 12], example=example)) from None
    if not isinstance(items, list):
        raise UserError(_("The notation is a list of blocks, as in {example}.").format(example=example))
    return items


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(dict(pairs)) < len(pairs):
        raise UserError(_("A name appears twice in one pair of braces. Give each merge or group its own braces."))
    return dict(pairs)


def _with_columns(text: BlockText, columns: Any) -> BlockText:
    if not isinstance(columns, list) or not all(isinstance(name, str) for name in columns):
        message = _("The columns of an Input must be a list of names, as in {example}.")
        raise UserError(message.format(example='{"Input": ["age", "town"]}'))
    block = replace(text.node.block, columns=tuple(dict.fromkeys(map(encodable, columns))))
    return BlockText(replace(text.node, block=block), text.label, text.sources)


class _Reader:
    """Each method reads something that follows the node `before`, and returns the node that it ends with."""

    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self.groups: dict[str, Group] = {}
        self.labels: dict[str, str] = {}
        self.implied: dict[str, list[str]] = {}
        self.spelled: dict[str, tuple[str, ...]] = {}
        self.group_depth = 0

    def chain(self, items: list[Any], before: str | None, level: Level, depth: int) -> str | None:
        for item in items:
            match item:
                case str():
                    before = self.block(read_block(item), [before], level)
                case list():
                    before = self.group("", item, before, level, depth)
                case {"group": str(name), "blocks": list(blocks)} if len(item) == 2:
                    before = self.group(name, blocks, before, level, depth)
                case dict() if len(item) == 1 and item.keys().isdisjoint({"group", "blocks"}):
                    word, inside = item.popitem()
                    if isinstance((text := read_block(word)).node.block, Input):
                        before = self.block(_with_columns(text, inside), [before], level)
                    else:
                        before = self.merge(text, inside, before, level, depth + 1)
                case _:
                    message = _("Each item must be a block in quotes, a list, branches as in {merge}, or {group}.")
                    merge, group = '{"Add": [[], ["Dense"]]}', '{"group": "Encoder", "blocks": ["Dense"]}'
                    raise UserError(message.format(merge=merge, group=group))
        return before

    def block(self, text: BlockText, before: list[str | None], level: Level) -> str:
        key = new_id()
        self.nodes[key] = replace(text.node, group=level)
        require_block_count(len(self.nodes))
        if text.label in self.labels or text.label == NO_SOURCE:
            raise UserError(_("The label {label} is taken. Choose another.").format(label=text.label))
        if text.label:
            self.labels[text.label] = key
        if text.sources is None:
            self.implied[key] = [source for source in before if source]
        else:
            self.spelled[key] = text.sources
        return key

    def group(self, name: str, items: list[Any], before: str | None, level: Level, depth: int) -> str | None:
        if not items:
            raise UserError(_("A group is empty. Put a block in it, or remove its brackets."))
        key = new_id()
        self.groups[key] = Group(encodable(name), parent=level)
        self.group_depth += 1
        require_nesting(self.group_depth)
        last = self.chain(items, before, key, depth)
        self.group_depth -= 1
        return last

    def merge(self, text: BlockText, branches: Any, before: str | None, level: Level, depth: int) -> str:
        require_nesting(depth)
        name = text.node.block.name
        if not text.node.block.merges:
            raise UserError(_("{block} cannot join branches. Use a merge block, such as Concat.").format(block=name))
        if not isinstance(branches, list) or not all(isinstance(branch, list) for branch in branches):
            message = _("The branches of {block} must be a list of lists, as in {example}.")
            raise UserError(message.format(block=name, example='[["Dense"], ["Dense"]]'))
        if branches.count([]) > 1:
            raise UserError(_("{block} has more than one empty branch. Keep one.").format(block=name))
        return self.block(text, [self.chain(branch, before, level, depth) for branch in branches], level)

    def graph(self) -> Graph:
        links = [Link(source, key) for key, sources in self.implied.items() for source in sources]
        for key, labels in self.spelled.items():
            for label in labels:
                if label not in self.labels:
                    message = _("No block has the label {label}. Label one, as in “{label}: Dense”.")
                    raise UserError(message.format(label=label[:60]))
                links.append(Link(self.labels[label], key))
        return Graph(self.nodes, tuple(links), self.groups)


class _Writer:
    def __init__(self, graph: Graph, steps: list[ChainItem]) -> None:
        self.graph = graph
        self.spelled: dict[str, list[str]] = {}
        self._find_unimplied(steps, None)
        named = {source for sources in self.spelled.values() for source in sources}
        in_order = [key for key in graph.in_order() if key in named]
        self.labels = {key: f"b{number}" for number, key in enumerate(in_order, 1)}

    def items(self, steps: list[ChainItem]) -> list[Any]:
        return [self._item(step) for step in steps]

    def _find_unimplied(self, steps: list[ChainItem], before: str | None) -> str | None:
        for step in steps:
            ends = [self._find_unimplied(chain, before) for chain in step.chains] or [before]
            if step.unit in self.graph.nodes:
                sources = self.graph.sources(step.unit)
                if sources != [end for end in ends if end]:
                    self.spelled[step.unit] = sources
            before = step.last
        return before

    def _item(self, step: ChainItem) -> Any:
        chains = [self.items(chain) for chain in step.chains]
        if group := self.graph.groups.get(step.unit):
            return {"group": group.name, "blocks": chains[0]} if group.name else chains[0]
        spelled = self.spelled.get(step.unit)
        sources = None if spelled is None else tuple(self.labels[source] for source in spelled)
        text = write_block(BlockText(self.graph.nodes[step.unit], self.labels.get(step.unit), sources))
        block = self.graph.nodes[step.unit].block
        inside = block.columns if isinstance(block, Input) else chains
        return {text: inside} if inside else text
