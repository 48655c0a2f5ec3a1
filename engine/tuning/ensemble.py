"""Joins networks that share an encoding into one ordinary graph, whose Output sums are the mean of theirs."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, groupby

import msgspec
import numpy as np

from engine.blocks.base import Context
from engine.blocks.merges import Concat
from engine.graph.edits import keep_only, remove, ungroup
from engine.graph.frozen import frozen_nodes
from engine.graph.graph import Graph, Group, Link, Node, new_id
from engine.graph.layout import tidy
from engine.graph.levels import lineage, units_on
from engine.graph.rules import MAX_BLOCKS, MAX_GROUPS, MAX_LINKS, MAX_NESTING
from engine.graph.shapes import MAX_PARAMETERS, Network
from engine.graph.weights import NetworkWeights
from engine.language import _
from engine.model import Model
from engine.pretrained.catalogue import network_of


def most_members(network: Network) -> int:
    """How many networks like this one fit into one graph."""
    graph = network.graph
    last = network.nodes[network.output.sources[0]]
    too_deep = any(len(lineage(graph, key)) > MAX_NESTING - 2 for key in graph.nodes)
    shared = frozen_nodes(network)
    if last.block.role == "input" or network.output.sources[0] in shared or len(last.shape or ()) != 1 or too_deep:
        return 1
    sizes = (len(graph.nodes), len(graph.links), len(graph.groups) + 1, network.parameter_count)
    limits = (MAX_BLOCKS, MAX_LINKS, MAX_GROUPS, MAX_PARAMETERS)
    piece = keep_only(graph, shared)
    once = (len(shared), len(piece.links), len(piece.groups), sum(network.nodes[key].parameter_count for key in shared))
    return max(1, min((limit - own) // (size - own) for limit, size, own in zip(limits, sizes, once, strict=True)))


def _shared_start(members: Sequence[Model]) -> list[str]:
    """The frozen start, unless its weights are random, and so each member's own."""
    first, keys = members[0], frozen_nodes(members[0].network)
    arrays = [(key, name, array) for key in keys for name, array in first.weights.get(key, {}).items()]
    others = (member.weights.get(key, {}).get(name, ()) for member in members for key, name, _array in arrays)
    pairs = zip(others, cycle(array for _key, _name, array in arrays))
    return keys if all(theirs is ours or np.array_equal(theirs, ours) for theirs, ours in pairs) else []


def average(members: Sequence[Model], weights: Sequence[float] | None = None) -> Model:
    """Each member becomes a group between the shared Inputs and a Concat, and the Output weights are stacked.

    They share a frozen start too. With `weights`, the mean is a weighted one.
    """
    first = members[0]
    if len(members) == 1:
        return first
    shares = (np.array(weights or [1] * len(members)) / sum(weights or [1] * len(members))).astype(np.float32)
    entries, concat, output = {new_id(): key for key in first.graph.inputs()}, new_id(), new_id()
    ends = entries | {output: first.graph.with_role("output")[0]}
    nodes = {key: msgspec.structs.replace(first.graph.nodes[own], group=None) for key, own in ends.items()}
    nodes[concat] = Node(Concat())
    shared = keep_only(first.graph, _shared_start(members))
    nodes |= shared.nodes
    links, groups, renamings = [], dict(shared.groups), []
    for number, member in enumerate(members, 1):
        graph, group = member.graph, new_id()
        ids = {key: new_id() for key in (*graph.nodes, *graph.groups)}
        ids |= dict(zip(graph.inputs(), entries, strict=True)) | {graph.with_role("output")[0]: concat}
        ids |= {key: key for key in shared.nodes}
        hidden = [key for key in graph.with_role("hidden") if key not in shared.nodes]
        groups[group] = Group(_("Network {number}").format(number=number))
        for key in hidden:
            nodes[ids[key]] = msgspec.structs.replace(
                graph.nodes[key], group=ids.get(graph.nodes[key].group or "", group)
            )
        for key in {unit for node in hidden for unit in lineage(graph, node)} & graph.groups.keys():
            groups[ids[key]] = Group(graph.groups[key].name, parent=ids.get(graph.groups[key].parent or "", group))
        links += [Link(ids[link.source], ids[link.target]) for link in graph.links]
        renamings.append(ids)

    def joined(each: Sequence[NetworkWeights]) -> NetworkWeights:
        renamed = [
            {ids[key]: own for key, own in weights.items()} for ids, weights in zip(renamings, each, strict=True)
        ]
        outputs = [weights.pop(concat) for weights in renamed]
        stacked = {
            "weights": np.concatenate([share * own["weights"] for share, own in zip(shares, outputs, strict=True)]),
            "bias": shares @ np.array([own["bias"] for own in outputs]),
        }
        return {key: own for weights in renamed for key, own in weights.items()} | {output: stacked}

    refitted = [member for member in members if member.validated_weights is not None]
    return replace(
        first,
        graph=tidy(Graph(nodes, (*dict.fromkeys(links), Link(concat, output)), groups)),
        weights=joined([member.weights for member in members]),
        validated_weights=joined([member.validated.weights for member in members]) if refitted else None,
    )


def member_groups(graph: Graph) -> list[str]:
    """The groups of a graph that has the form of an average, and otherwise none."""
    units = units_on(graph, None)
    learning = {lineage(graph, key)[0] for key, node in graph.nodes.items() if not node.frozen}
    groups = [unit for unit in units if unit in graph.groups and unit in learning]
    blocks = [unit for unit in units if unit in graph.nodes and graph.nodes[unit].block.role == "hidden"]
    if len(blocks) != 1 or not isinstance(graph.nodes[blocks[0]].block, Concat):
        return []
    feeding = [lineage(graph, source) for source in graph.sources(blocks[0])]
    return (
        groups
        if len(feeding) == len(groups) and all(any(group in line for line in feeding) for group in groups)
        else []
    )


def first_member(graph: Graph) -> Graph:
    """The first network of an average, or any other graph as it is."""
    groups = member_groups(graph)
    if len(groups) < 2:
        return graph
    [concat] = [key for key in graph.with_role("hidden") if graph.nodes[key].group is None]
    kept = next(group for group in groups if group in lineage(graph, graph.sources(concat)[0]))
    return tidy(ungroup(remove(graph, [concat, *(group for group in groups if group != kept)]), kept))


def network_text(graph: Graph, context: Context | None) -> str:
    if len(members := member_groups(graph)) > 1:
        return _("{count} networks").format(count=len(members))
    words: list[str] = []
    for node in (graph.nodes[key] for key in graph.in_order() if graph.nodes[key].block.role == "hidden"):
        if (network := network_of(node)) is None:
            words.append(f"{node.block.name} {node.block.fitted(context).summary()}".strip())
        elif network.title not in words[-1:]:
            words.append(network.title)
    repeated = [(word, len(list(repeats))) for word, repeats in groupby(words)]
    return " → ".join(word if count == 1 else f"{count} × {word}" for word, count in repeated) or _("No hidden layer")
