"""Text columns: the two readers agree, a model keeps nothing rare, and only free text is taken for it."""

import json

import msgspec
import numpy as np
import polars as pl
import pytest

import engine
from engine.cli.app import main
from engine.data.choices import DataSettings, SplitSettings, Task
from engine.encoders.text import WordBagEncoder, WordSequenceEncoder
from engine.encoders.text_runtime import split_words
from engine.encoders.transform import RowEncoder, encode_inputs
from engine.readers.cells.cell_format import Kind
from tests.support.texts import TOPICS, requests

ON_WORDS = ["Input", "Embedding(4)", "GlobalAvgPool", "Output"]
BITS = [*"ab AB\n\t,.'-_0123…ßİǅﬁ①é\u0301\u200d\ufe0f\x00🙂发票のカーｶสวัเकिあ", " ", " ", "refund", "the", "x" * 40]
RANDOM = np.random.default_rng(0)
SYLLABLES = ["ka", "ro", "mi", "zu", "ten", "bel", "dor", "vik"]


def made_up(count, syllables=4):
    return ["".join(RANDOM.choice(SYLLABLES, syllables)) for _ in range(count)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Don't PAY 2 £!", "don ' t pay 2 £ !"),
        ("call +7 (912) 345-67-89 or AB12345", "call + 0(000)000-00-00 or ab00000"),
        ("ＳＴＲＡßＥ Ёлка cafe\u0301", "strasse ёлка café"),
        ("我的カードがない。", "我 的 カード がない 。"),
        ("मेरा कार्ड।", "मेरा कार्ड ।"),
        ("ไม่ดี👍🏽", "ไม่ ดี 👍 🏽"),
    ],
)
def test_words_in_any_script(text, words):
    assert split_words(text) == words.split()


@pytest.mark.parametrize("net", [None, ON_WORDS])
def test_any_cell_is_encoded_as_its_column_is(net):
    random = np.random.default_rng(1)
    texts = [
        "".join(BITS[bit] for bit in random.integers(len(BITS), size=size)) for size in random.geometric(0.04, 500)
    ]
    texts += ["", " ".join(texts), "refund " * 5000]
    data = {"x": texts[:300], "y": random.normal(size=300)}
    schema = engine.plan(data, DataSettings(targets=("y",), kinds={"x": Kind.TEXT}), net=net).schema
    encoded, single = encode_inputs(schema, engine.read({"x": texts})), RowEncoder(schema)
    for row, text in enumerate(texts):
        values, notices = single.read({"x": text})
        np.testing.assert_array_equal(single.encode([values])[0], encoded.values[row], repr(text))
        assert bool(notices) == any(row in flag.rows for flag in encoded.flags), repr(text)


def test_the_weights_are_tf_idf():
    encoder = WordBagEncoder("x", ("…", "ab"), ("ab ab",), (" a", "b "), (1.0, 2.0, 3.0, 1.0, 4.0), 6, 0.5)
    values, _problems = encoder.read_cell("AB ab cb", encoder.saved.format)
    words, pieces = np.array([1, 2 * 2**0.5, 3]), np.array([2**0.5, 4 * 3**0.5])
    found = dict(zip(values[:-2:2], values[1:-2:2], strict=True))
    wanted = np.hstack([own / np.linalg.norm(own) / 2 for own in (words, pieces)])
    np.testing.assert_allclose([*(found[term] for term in range(5)), *values[-2:]], [*wanted, 0, 0])


@pytest.mark.parametrize("net", [None, ON_WORDS])
def test_a_saved_model_holds_no_name_number_or_sentence(net, tmp_path):
    data = requests()
    data["request"] = [f"{text} 4929123456" for text in data["request"]]
    for row in (0, 1):
        data["request"][row] += " Quixby Quixby Quixby"
    for row in range(2, 12):
        data["request"][row] = ("jovz wumph" if row % 2 else "JOVZ,  wumph") + "!" * row
    split = DataSettings(targets=("topic",), split=SplitSettings(control=0, validation=0))
    engine.save(engine.fit(engine.plan(data, split, net=net)).model, path := tmp_path / "model.nbmodel")
    saved = msgspec.json.encode(engine.load(path).schema).decode().lower()
    assert '"refund"' in saved
    assert not [part for part in ("quix", "xby", "jov", "wum", '"4929', "123456") if part in saved]


@pytest.mark.parametrize(
    ("name", "cell", "kind"),
    [
        ("name", lambda a, b, n: f"Sunny {a} room near {b}", Kind.TEXT),
        ("title", lambda a, b, n: f"{a.title()} {b.title()}", Kind.TEXT),
        ("内容", lambda a, b, n: f"我的卡还没有到{chr(0x4E00 + n)}", Kind.TEXT),
        ("who", lambda a, b, n: f"{a.title()}, Mr. Jan van {b.title()}", Kind.IDENTIFIER),
        ("кто", lambda a, b, n: f"Иванов{chr(0x430 + n % 32)} Иван{chr(0x430 + n // 32)} Ильич", Kind.IDENTIFIER),
        ("contact", lambda a, b, n: f"{a} j. {b}", Kind.IDENTIFIER),
        ("where", lambda a, b, n: f"flat 2, {n} {a} street, {b}", Kind.IDENTIFIER),
        ("home_address", lambda a, b, n: f"the old {a} farm, {b}", Kind.IDENTIFIER),
        ("item", lambda a, b, n: f"ab {n:05} {n * 7:05} x", Kind.IDENTIFIER),
    ],
)
def test_names_addresses_and_codes_are_no_text(name, cell, kind):
    cells = list(map(cell, made_up(80), made_up(80), range(80)))
    assert engine.inspect({name: cells}).columns[0].kind is kind


def test_text_beside_columns_is_used_only_if_it_says_something():
    data = requests(400) | {"age": RANDOM.normal(size=400), "remark": requests(400, seed=5)["request"]}
    settings = DataSettings(targets=("topic",))
    dataset = engine.plan(data, settings).dataset
    assert dataset.inputs == ("request", "age") and "chance" in dataset.left_out["remark"]
    assert "remark" in engine.plan(data, DataSettings(targets=("topic",), included=("remark",))).dataset.inputs


def test_one_click_learns_the_words_and_names_them():
    run = engine.train(data := requests(), "topic")
    assert run.assessment.control.accuracy > 0.95 and run.assessment.linear.scores.accuracy > 0.95
    for found in engine.words(run, data):
        assert next(iter(found.words)) in " ".join(TOPICS[found.answer])
    [effects] = engine.word_effects(run, {"request": "The REFUND, please"}, "billing").values()
    assert max(effects, key=lambda pair: pair[1])[0] == "REFUND"


def test_the_form_follows_the_block_that_the_input_feeds():
    bag = engine.train(data := requests(), "topic", epochs=1)
    [encoder] = engine.plan(data, net=ON_WORDS, start=bag).schema.inputs
    assert type(bag.model.schema.inputs[0]) is WordBagEncoder and type(encoder) is WordSequenceEncoder
    values, _problems = encoder.read_cell("late zebra", encoder.saved.format)
    assert values == [encoder.words.index("late") + 1, 1] + [0] * (encoder.steps - 2)
    two = data | {"more": data["request"][::-1]}
    sized = engine.plan(two, DataSettings(targets=("topic",), included=("more",)), net=["Input(9)", *ON_WORDS[1:]])
    assert sized.schema.input_shapes == ((9,),) and not sized.network.problem()


def test_the_command_line_lists_the_words(tmp_path, capsys):
    pl.DataFrame(requests()).write_csv(data := tmp_path / "requests.csv")
    engine.save(engine.train(data), model := tmp_path / "model.nbmodel")
    assert main(["evaluate", str(model), str(data), "--words", "2", "--json"]) == 0
    listed = {found["answer"]: list(found["words"]) for found in json.loads(capsys.readouterr().out)["words"]}
    assert all(len(listed[topic]) == 2 and listed[topic][0] in " ".join(words) for topic, words in TOPICS.items())
    with pytest.raises(engine.errors.UserError, match="free text"):
        engine.words(engine.train("sample:iris", epochs=1), "sample:iris")


def test_the_linear_model_gets_a_sequence_as_its_words():
    assert engine.train(requests(), "topic", net=ON_WORDS, epochs=1).assessment.linear.scores.accuracy > 0.9


def test_an_autoencoder_leaves_text_out():
    data = {"request": requests()["request"]}
    with pytest.raises(engine.errors.UserError, match="free text in request"):
        engine.train(data, task="autoencoder")
    assert engine.plan(data | {"a": RANDOM.normal(size=240)}, DataSettings(task=Task.AUTOENCODER)).dataset.inputs == (
        "a",
    )
