import itertools
import random

import pytest
from msgspec.structs import replace

from engine.blocks.base import Context
from engine.blocks.registry import BLOCKS
from engine.errors import UserError
from engine.graph import edits, subgraphs
from engine.graph.graph import Graph, Group, Link
from engine.graph.layout import CARD_HEIGHT, CARD_WIDTH, tidy
from engine.graph.levels import placed, position_of, units_on
from engine.graph.notation import parse_notation, write_notation
from engine.graph.rules import link_refusal, validate_graph
from engine.graph.shapes import check_network
from tests.support.graphs import essence, keys_of, random_graph, random_notation


def overlapping(graph):
    for level in (None, *graph.groups):
        corners = [position_of(graph, unit) for unit in units_on(graph, level)]
        for (x1, y1), (x2, y2) in itertools.combinations(corners, 2):
            if abs(x1 - x2) < CARD_WIDTH and abs(y1 - y2) < CARD_HEIGHT:
                return True
    return False


def test_a_link_is_refused_exactly_when_it_would_make_the_graph_invalid():
    for seed in range(30):
        graph = random_graph(seed, size=8)
        for source, target in itertools.product(graph.nodes, repeat=2):
            wired = replace(graph, links=(*graph.links, Link(source, target)))
            if link_refusal(graph, source, target):
                with pytest.raises(UserError):
                    validate_graph(wired)
            else:
                validate_graph(wired)


def test_damaged_graphs_are_refused():
    graph = parse_notation('[["Dense"]]')
    [node], [group] = graph.nodes, graph.groups
    for damaged in (
        replace(graph, links=(Link(node, "missing"),)),
        replace(graph, groups={}),
        replace(graph, groups={group: Group("", parent=group)}),
        replace(graph, groups=graph.groups | {"empty": Group("")}),
        placed(graph, {node: (float("nan"), 0)}),
    ):
        with pytest.raises(UserError):
            validate_graph(damaged)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('["Input", "Max", "Max", "Output"]', '["Input", "Output"]'),
        ('["Input", ["Max"], "Output"]', '["Input", "Output"]'),
        ('["Input", {"Concat": [["Max"], ["Min"]]}]', '["Input", {"Concat": [[], ["Min"]]}]'),
        ('["Input", {"Add": [[], ["Max"]]}]', '["Input", "Add"]'),
    ],
)
def test_deleting_heals_the_chain(before, after):
    graph = parse_notation(before)
    assert write_notation(edits.remove(graph, keys_of(graph, "Max"))) == after


def test_blocks_added_in_any_order_form_a_chain():
    for names in itertools.permutations(["Input", "Dense", "Output"]):
        graph = Graph()
        for name in names:
            piece = subgraphs.single(BLOCKS[name]())
            graph = subgraphs.put(graph, piece, subgraphs.next_site(graph, None, piece))
        assert write_notation(graph) == '["Input", "Dense", "Output"]'
        assert not overlapping(graph), names


def test_a_fix_mends_the_fault_and_makes_room():
    graph, context = parse_notation('["Input", "Conv2D", "Dense", "Output"]'), Context(((8, 8, 1),), (3,))
    [dense] = keys_of(graph, "Dense")
    fixed = edits.apply_fix(graph, dense, check_network(graph, context).nodes[dense].fault.fix)
    assert write_notation(fixed) == '["Input", "Conv2D", "Flatten", "Dense", "Output"]'
    assert check_network(fixed, context).problem() is None
    assert not overlapping(fixed)


def test_grouping_changes_no_wire_and_ungrouping_undoes_it():
    for seed in range(60):
        graph, rng = random_graph(seed), random.Random(seed)
        units = units_on(graph, rng.choice([None, *graph.groups]))
        grouped, key = edits.make_group(graph, rng.sample(units, rng.randint(1, len(units))))
        validate_graph(grouped)
        assert grouped.design() == graph.design()
        assert essence(edits.ungroup(grouped, key)) == essence(graph) != essence(grouped)


def test_tidy_cards_never_overlap():
    for seed in range(60):
        assert not overlapping(tidy(random_graph(seed)))
        assert not overlapping(parse_notation(random_notation(seed)))


def test_a_long_chain_wraps_into_rows():
    graph = parse_notation(str(["Input", *["Dense"] * 6, "Output"]))
    xs, ys = zip(*(node.position for node in graph.nodes.values()), strict=True)
    assert (len(set(xs)), len(set(ys))) == (4, 2)
