"""The notation: what is read can be written and read again, and what is whole can answer."""

import re
from contextlib import suppress

import numpy as np

from engine.blocks.base import Context
from engine.blocks.registry import BLOCKS
from engine.errors import UserError
from engine.graph.notation import parse_notation, write_notation
from engine.graph.shapes import check_network
from tests.stress.fuzzers.mutation import ODD_FLOATS, ODD_INTEGERS, few, mutate_json_text, mutate_sequence
from tests.support.graphs import essence, random_graph, random_notation
from tests.support.networks import PICTURE, SEQUENCE, VECTOR, block_examples, random_example, random_model

SCRAPS = (*'[]{}(),:="\\ -.²', "9" * 5000, "1e999", "null", "from ", "frozen ", "\\ud800", "b1", "inf", "[" * 2000)
WORDS = (*BLOCKS, "same", "valid", "softmax", "sign", "median", "auto", "fixed", "true", "frozen")
NUMBERS = (*ODD_INTEGERS, *ODD_FLOATS, *range(1, 13), *range(1, 13))
EXAMPLES = list(block_examples().values())
MOST_WORK = 3_000_000


def sow(folder):
    """Its originals are made anew for each case."""


def case(chance, originals, folder):
    seed = chance.random()
    text, shape = chance.choice(
        (
            lambda: chance.choice(EXAMPLES),
            lambda: random_example(chance.randrange(10**6)),
            lambda: (random_notation(seed), VECTOR),
            lambda: (write_notation(random_graph(seed, size=8)), chance.choice((VECTOR, SEQUENCE, PICTURE))),
        )
    )()
    text = chance.choice((_swap_tokens, _swap_tokens, _change_text, _change_json))(chance, text)
    (folder / "case.txt").write_text(text, errors="backslashreplace")
    graph = parse_notation(text)
    assert essence(parse_notation(write_notation(graph))) == essence(graph)
    if chance.random() < 0.4:
        shape = tuple(chance.randint(1, 9) for _size in shape)
    with suppress(UserError):
        _answer(chance, graph, text, shape)


def _answer(chance, graph, text, shape):
    if check_network(graph, Context((shape,), (3,), False)).work_per_row < MOST_WORK:
        model, rows = random_model(text, shape), chance.choice((1, 3, 9))
        values = np.ones((rows, model.schema.slot_count), np.float32)
        assert len(model.answers(values)) == rows
        model.activations(values, training_mode=True)


def _swap_tokens(chance, text):
    for _change in few(chance):
        pattern, others = chance.choice(((r"\d+(\.\d+)?", NUMBERS), (r"\d+(\.\d+)?", NUMBERS), (r"[A-Za-z]\w+", WORDS)))
        if found := list(re.finditer(pattern, text)):
            token = chance.choice(found)
            text = f"{text[: token.start()]}{chance.choice(others)}{text[token.end() :]}"
    return text


def _change_text(chance, text):
    return mutate_sequence(chance, text, SCRAPS)


def _change_json(chance, text):
    return mutate_json_text(chance, text, WORDS).decode()
