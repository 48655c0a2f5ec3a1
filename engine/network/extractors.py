"""The front part of a trained network, as a frozen group that another network can use for its features."""

from msgspec.structs import replace

from engine.network.edits import keep_only
from engine.network.graph import Graph, Link
from engine.network.groups import make_group
from engine.network.layout import tidy
from engine.network.levels import units_on
from engine.network.rules import downstream
from engine.network.shapes import Network


def cut_points(network: Network) -> list[str]:
    """The hidden nodes at which an extractor may end, deepest first: each with weights, and the last one."""
    hidden = [key for key, node in network.nodes.items() if node.block.role == "hidden"]
    learned = [key for key in hidden if network.nodes[key].parameters]
    return list(dict.fromkeys([hidden[-1], *reversed(learned)])) if learned else []


def extractor(network: Network, last: str, name: str) -> Graph:
    """All that leads from Input to `last`. Nodes keep their ids, by which they find their weights."""
    graph = network.graph
    upstream = downstream(replace(graph, links=tuple(Link(link.target, link.source) for link in graph.links)), [last])
    # Automatic sizes are written out, since other data would give them other values than the weights have.
    nodes = {key: replace(node, block=network.nodes[key].block, frozen=True) for key, node in graph.nodes.items()}
    piece = keep_only(replace(graph, nodes=nodes), upstream - set(graph.with_role("input")))
    return tidy(make_group(piece, units_on(piece, None), name)[0])
