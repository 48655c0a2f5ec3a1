"""Seeded random graphs, and ways to compare graphs without their ids."""

import json
import random

from engine.blocks.registry import BLOCKS
from engine.graph.graph import Graph, Group, Link, Node, new_id
from engine.graph.levels import lineage
from engine.settings import settings_of, with_values

MERGES = [name for name, kind in BLOCKS.items() if kind.merges]
NAMES = ["", "Encoder", "Кодировщик", 'a "b" = [c];', "<b>&", "group"]


def random_block(rng, kind):
    values = {}
    for setting in settings_of(kind):
        if rng.random() < 0.5:
            if setting.choices or setting.type is bool:
                values[setting.name] = rng.choice(setting.choices or (True, False))
            else:
                draw = rng.randint if setting.type is int else rng.uniform
                values[setting.name] = draw(setting.low, setting.high)
    return with_values(kind(), values)


def random_graph(seed, size=14):
    """Anything that the canvas allows: loose ends, any wiring without loops, and groups of unrelated blocks."""
    rng = random.Random(seed)
    groups, nodes, links = {}, {}, []
    for _ in range(rng.randint(0, 4)):
        groups[new_id()] = Group(rng.choice(NAMES), parent=rng.choice([None, *groups]))
    for _ in range(rng.randint(1, size)):
        kind, key = BLOCKS[rng.choice([*BLOCKS, *MERGES * 2])], new_id()
        feeds = [other for other, node in nodes.items() if node.block.role != "output"]
        wanted = 0 if kind.role == "input" else rng.randint(0, 3) if kind.merges else int(rng.random() < 0.9)
        links += [Link(source, key) for source in rng.sample(feeds, min(wanted, len(feeds)))]
        locked = tuple(setting.name for setting in settings_of(kind) if rng.random() < 0.1)
        nodes[key] = Node(random_block(rng, kind), (0, 0), rng.choice([None, *groups]), rng.random() < 0.2, locked)
    used = {unit for key in nodes for unit in lineage(Graph(nodes, (), groups), key)}
    shuffled = dict(rng.sample(list(nodes.items()), len(nodes)))
    return Graph(shuffled, tuple(rng.sample(links, len(links))), {key: groups[key] for key in groups if key in used})


def random_notation(seed, blocks=("Dense(8)", "Dense(8, tanh)", "BatchNorm")):
    """A whole network of chains, branches and groups, nested at random."""
    rng = random.Random(seed)

    def chain(depth):
        return [item(depth) for _ in range(rng.randint(1, 3))]

    def item(depth):
        draw = rng.random() if depth else 1
        if draw < 0.3:
            branches = [chain(depth - 1), [] if rng.random() < 0.4 else chain(depth - 1)]
            branches += [chain(depth - 1)] * (rng.random() < 0.2)
            return {rng.choice(MERGES): rng.sample(branches, len(branches))}
        return chain(depth - 1) if draw < 0.5 else rng.choice(blocks)

    return json.dumps(["Input", *chain(3), "Output"])


def essence(graph):
    """Equal for graphs that differ only in ids, positions and the order in which they list things."""

    def own(key):
        node = graph.nodes[key]
        groups = [(graph.groups[group].name, contents[group]) for group in lineage(graph, key)[:-1]]
        return repr((node.block, node.frozen, node.locked, groups))

    contents = {
        group: sorted(repr(node.block) for key, node in graph.nodes.items() if group in lineage(graph, key))
        for group in graph.groups
    }
    marks = {key: hash(own(key)) for key in graph.nodes}
    for _ in graph.nodes:
        marks = {
            key: hash((mark, *map(marks.get, graph.sources(key)), "→", *sorted(map(marks.get, graph.targets(key)))))
            for key, mark in marks.items()
        }
    return sorted(marks.values())


def keys_of(graph, name):
    """The ids of the blocks of one kind, in the order of the flow."""
    return [key for key in graph.in_order() if graph.nodes[key].block.name == name]
