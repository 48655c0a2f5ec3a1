import json
from itertools import product

import numpy as np
import pytest

import engine
from engine.data.choices import DataSettings
from engine.data.prepare import prepare_dataset
from engine.errors import UserError
from engine.evaluation.importance import permutation_importance
from engine.evaluation.words import telling_words
from engine.files.project_file import Project, load_project, save_project
from engine.pretrained import store
from engine.pretrained.catalogue import automatic_network
from engine.pretrained.sentences import ENGLISH, MULTILINGUAL
from tests.engine.pretrained.make_references import REFERENCES, SENTENCES

SETTINGS = DataSettings(targets=("topic",))
TOPICS = {
    "animals": ("dog", "cat", "horse", "rabbit", "goat", "duck"),
    "vehicles": ("car", "bus", "truck", "bicycle", "train", "van"),
}
FRAMES = ("I saw the {} on my way home", "Where is your {} at the moment?", "That {} is not for sale")


def table(frames=FRAMES):
    rows = [(frame.format(word), topic) for topic in TOPICS for frame, word in product(frames, TOPICS[topic])]
    return dict(zip(("text", "topic"), map(list, zip(*rows, strict=True)), strict=True))


@pytest.fixture(scope="module")
def run():
    try:
        if not store.is_stored(ENGLISH):
            store.download(ENGLISH)
    except store.Unavailable as error:
        pytest.skip(str(error))
    return engine.train(table(), "topic", pretrained="auto", control=0)


@pytest.mark.parametrize(
    ("frames", "network"),
    [
        (FRAMES, ENGLISH),
        (
            ("Вчера я видел {} по дороге домой", "Где сейчас твой {}, скажи?", "Этот {} у нас не продаётся"),
            MULTILINGUAL,
        ),
        (("Kemarin saya melihat {} di jalan", "Di mana {} kamu sekarang?", "Yang itu {} tidak dijual"), MULTILINGUAL),
        ((*FRAMES, "Ce {} là n'est pas à vendre"), MULTILINGUAL),
    ],
)
def test_auto_goes_by_the_language(frames, network):
    assert automatic_network(prepare_dataset(engine.read(table(frames)), SETTINGS)) is network


def test_the_vectors_are_those_of_its_own_library(run):
    found = run.model.split.encode(engine.read({"text": SENTENCES, "other": [1] * len(SENTENCES)})).values
    np.testing.assert_allclose(found[:, :384], json.loads(REFERENCES.read_text()), atol=1e-4, rtol=0)


def test_a_saved_project_knows_words_that_training_never_saw(run, tmp_path, monkeypatch):
    save_project(Project(run.model.graph, runs=(run,), start=run.model), path := tmp_path / "texts.nbproj")
    assert path.stat().st_size < 1.1 * sum(file.size for file in ENGLISH.files)
    monkeypatch.setenv("NEUROBLOCKS_PRETRAINED", str(tmp_path))
    model, texts = load_project(path).runs[0].model, ["A kitten and a lamb", "The lorry hit a taxi"]
    frame, one_row = engine.predict(model, {"text": texts}).frame, engine.predictor(model)
    assert frame["predicted_topic"].to_list() == list(TOPICS)
    assert one_row({"text": texts[0]})["probability_animals"] == frame["probability_animals"][0]


def test_a_column_that_feeds_both_inputs_has_one_importance(run):
    [only] = permutation_importance(engine.evaluate(run, table()).predicted)
    assert only.column == "text" and only.drop > 1


def test_the_telling_words_come_from_all_the_rows(run):
    for found in telling_words(run.model, engine.read(table()), count=3):
        assert len(found.words) == 3 and set(found.words) <= set(TOPICS[found.answer])


@pytest.mark.parametrize("suffix", [".onnx", ".keras", ".py", ".xlsx"])
def test_a_format_without_a_tokenizer_refuses_by_name(run, tmp_path, suffix):
    with pytest.raises(UserError, match="column text for the pretrained network"):
        engine.export(run, tmp_path / f"model{suffix}")
