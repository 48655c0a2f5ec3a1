"""Changes to blocks and wires. Each takes a graph and returns a new one."""

from collections.abc import Collection, Iterable
from typing import Any

from msgspec.structs import replace

from engine.blocks.base import Block, Fix
from engine.errors import UserError
from engine.network.graph import Graph, Link, Node, new_id
from engine.network.layout import COLUMN, make_room
from engine.network.levels import entries, exits, lineage, nodes_in
from engine.network.rules import link_refusal


def change_nodes(graph: Graph, nodes: Iterable[str], **fields: Any) -> Graph:
    return replace(graph, nodes=graph.nodes | {key: replace(graph.nodes[key], **fields) for key in nodes})


def set_block(graph: Graph, node: str, block: Block) -> Graph:
    return change_nodes(graph, [node], block=block)


def set_frozen(graph: Graph, units: Iterable[str], frozen: bool) -> Graph:
    return change_nodes(graph, nodes_in(graph, units), frozen=frozen)


def connect(graph: Graph, source: str, target: str) -> Graph:
    """Add a wire, in place of the old one if the target takes just one. Raises `UserError` with any refusal."""
    if not graph.nodes[target].block.merges:
        graph = disconnect(graph, [link for link in graph.links if link.target == target and link.source != source])
    if reason := link_refusal(graph, source, target):
        raise UserError(reason)
    return replace(graph, links=(*graph.links, Link(source, target)))


def disconnect(graph: Graph, links: Iterable[Link]) -> Graph:
    gone = set(links)
    return replace(graph, links=tuple(link for link in graph.links if link not in gone))


def splice(graph: Graph, links: Collection[Link], nodes: Collection[str]) -> Graph:
    """Lead wires from one source through some nodes that are not yet wired to the rest. Merges keep their order."""
    first, last = entries(graph, nodes), exits(graph, nodes)
    source = next(iter(links)).source
    if last:
        rewired = (Link(last[-1], link.target) if link in links else link for link in graph.links)
        graph = replace(graph, links=tuple(rewired))
    for entry in first:
        graph = connect(graph, source, entry)
    return graph


def detach(graph: Graph, nodes: Collection[str]) -> Graph:
    """Cut the wires between these nodes and the rest, and heal the chains that ran through them."""
    cut = set(nodes)
    first_source = {link.target: link.source for link in reversed(graph.links)}
    links: dict[Link, None] = {}
    for link in graph.links:
        if link.target in cut:
            if link.source in cut:
                links[link] = None
            continue
        source: str | None = link.source
        while source is not None and source in cut:
            source = first_source.get(source)
        if source is not None:
            links[Link(source, link.target)] = None
    return replace(graph, links=tuple(links))


def remove(graph: Graph, units: Iterable[str]) -> Graph:
    """Delete blocks and groups, and heal the chains that ran through them."""
    gone = set(nodes_in(graph, units))
    return keep_only(detach(graph, gone), graph.nodes.keys() - gone)


def keep_only(graph: Graph, kept: Collection[str]) -> Graph:
    """These nodes, the wires between them and the groups round them."""
    around = {unit for key in kept for unit in lineage(graph, key)}
    return Graph(
        {key: node for key, node in graph.nodes.items() if key in kept},
        tuple(link for link in graph.links if link.source in kept and link.target in kept),
        {key: group for key, group in graph.groups.items() if key in around},
    )


def apply_fix(graph: Graph, key: str, fix: Fix) -> Graph:
    """Put the fix's block in place of the faulty one, or on each wire that leads into it."""
    node = graph.nodes[key]
    if fix.action == "replace":
        same_kind = type(fix.block) is type(node.block)
        return change_nodes(graph, [key], block=fix.block, locked=node.locked if same_kind else ())
    arriving = [link for link in graph.links if link.target == key]
    for link in arriving:
        added, source = new_id(), graph.nodes[link.source]
        beside_source = len(arriving) > 1 and source.group == node.group
        position = (source.position[0] + COLUMN, source.position[1]) if beside_source else node.position
        graph = replace(graph, nodes=graph.nodes | {added: Node(fix.block, position, node.group)})
        graph = make_room(splice(graph, [link], [added]), added)
    return graph
