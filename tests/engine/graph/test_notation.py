import contextlib
import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.blocks.registry import BLOCKS
from engine.errors import UserError
from engine.graph.notation import parse_notation, write_notation
from engine.graph.rules import MAX_BLOCKS, MAX_NESTING, validate_graph
from engine.graph.templates import TEMPLATES
from tests.support.graphs import essence, keys_of, random_graph, random_notation
from tests.support.manual import PAGES, examples


def wiring(graph):
    return [(block.name, sources) for block, *_, sources in graph.design()]


@pytest.mark.parametrize(
    "text",
    [
        'ff = ["Input", "Dense", "Output"];',
        '\ufeff[\n "input",\n "dense()",\n "OUTPUT"\n]\n',
        "['Input', 'Dense(auto)', 'Output']",
        "сеть = [“Input”, «Dense», “Output”] ;",
    ],
)
def test_spellings_of_the_feed_forward_network(text):
    assert write_notation(parse_notation(text)) == '["Input", "Dense", "Output"]'


def test_settings_by_position_and_by_name():
    graph = parse_notation('["Dense(64, leaky_relu)", ["frozen Dense(dropout=.25, units = 32) locked(units)"]]')
    first, second = (graph.nodes[key] for key in graph.in_order())
    assert (first.block.units, first.block.activation, first.group, first.frozen) == (64, "leaky_relu", None, False)
    assert (second.block.units, second.block.dropout, second.frozen, second.locked) == (32, 0.25, True, ("units",))
    assert second.group in graph.groups


def test_branches_and_a_skip():
    graph = parse_notation('["Input", {"Concat": [["Dense"], ["Max"]]}, {"Add": [[], ["Dense"]]}, "Output"]')
    expected = [("Input", ()), ("Dense", (0,)), ("Max", (0,)), ("Concat", (1, 2)), ("Dense", (3,)), ("Add", (3, 4))]
    assert wiring(graph) == [*expected, ("Output", (5,))]


def test_labels_write_what_branches_cannot():
    graph = parse_notation('["a: Input", "b: Dense", "c: Add from b, a", "Concat from c, b", "Output"]')
    assert wiring(graph) == [("Input", ()), ("Dense", (0,)), ("Add", (1, 0)), ("Concat", (2, 1)), ("Output", (3,))]
    assert len(keys_of(parse_notation('["Dense", "Dense from nothing"]'), "Dense")) == 2


@pytest.mark.parametrize("text", [template.notation for template in TEMPLATES] + [f'["{name}"]' for name in BLOCKS])
def test_templates_and_blocks_are_read_back(text):
    graph = parse_notation(text)
    assert parse_notation(write_notation(graph)).design() == graph.design()


def test_the_examples_of_the_manual_are_read():
    lines = [line for page in PAGES for _language, block in examples(page, "notation") for line in block.splitlines()]
    assert lines and all(parse_notation(line).with_role("output") for line in lines)


def test_chains_branches_and_groups_are_written_as_they_were_read():
    for seed in range(100):
        text = random_notation(seed)
        assert write_notation(parse_notation(text)) == text


def test_every_graph_is_read_back():
    for seed in range(250):
        graph = random_graph(seed)
        validate_graph(graph)
        assert essence(parse_notation(write_notation(graph))) == essence(graph), seed


def test_branches_nested_past_the_limit_are_written_with_labels():
    count = MAX_NESTING + 4
    blocks = [f"f{n}: Dense" for n in range(count)] + [f"m{count}: Dense"]
    blocks += [f"m{n}: Add from f{n}, m{n + 1}" for n in reversed(range(count))]
    graph = parse_notation(json.dumps(["Input", *blocks, "Output"]))
    assert parse_notation(write_notation(graph)).design() == graph.design()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('["Input", "Dence"]', "Did you mean Dense"),
        ('["Dense(8.5)"]', "units must be a whole number"),
        ('["Dense(0)"]', "from 1 to"),
        ('["Dense(dropout=nan)"]', "dropout must be"),
        ('["Dense(8, rely)"]', "one of .*relu"),
        ('["Dense(size=3)"]', "no setting size"),
        ('["Dense locked(size)"]', "no setting size"),
        ('["Dense(8, units=9)"]', "given twice"),
        ('["Dense(dropout=0.1, relu)"]', "needs a name too"),
        ('["Flatten(2)"]', "too many settings"),
        ('["Dense(8"]', "is not a block"),
        ('["Input" "Output"]', "cannot be read at"),
        ('"Input"', "is a list"),
        ("[1]", "Each item"),
        ("[[]]", "group is empty"),
        ('[{"Dense": [[], ["Max"]]}]', "cannot join"),
        ('[{"Add": ["Dense"]}]', "list of lists"),
        ('["Input", {"Add": [[], []]}]', "more than one empty"),
        ('[{"Add": [[]], "Add": [[]]}]', "twice"),
        ('["Output", "Dense"]', "Nothing can follow Output"),
        ('["Dense", "Input"]', "Nothing can lead into Input"),
        ('["a: Dense", "b: Dense", "Dense from a, b"]', "takes one wire"),
        ('["a: Dense from b", "b: Dense"]', "loop"),
        ('["Dense from x"]', "No block has the label x"),
        ('["a: Dense", "a: Dense"]', "label a is taken"),
        (json.dumps(["Dense"] * (MAX_BLOCKS + 1)), "at most 500 blocks"),
        (json.dumps([["Dense"]] * 201), "at most 200 groups"),
        ("[" * 18 + '"Dense"' + "]" * 18, "at most 16 deep"),
        ("[" * 50_000, "at most 16 deep"),
        (" " * 300_000, "at most 200,000 characters"),
    ],
    ids=lambda value: value[:30],
)
def test_errors_name_their_cause(text, cause):
    with pytest.raises(UserError, match=cause):
        parse_notation(text)


def read_or_refuse(text):
    with contextlib.suppress(UserError):
        graph = parse_notation(text)
        assert essence(parse_notation(write_notation(graph))) == essence(graph)


@given(st.text() | st.text().map(lambda text: json.dumps([f"Dense({text})"])))
def test_any_text_is_read_or_refused(text):
    read_or_refuse(text)


def test_damaged_notation_is_read_or_refused():
    rng = random.Random(0)
    scraps = [*'[]{}(),:="\\ -.', "", "9" * 5000, "1e999", "null", "from ", "frozen ", "\\ud800", "b1", "inf", "²"]
    for seed in range(500):
        text = write_notation(random_graph(seed, size=6))
        at = rng.randrange(len(text))
        read_or_refuse(text[:at] + rng.choice(scraps) + text[at + rng.randint(0, 4) :])
