"""The picture networks. Tests that need their weights skip without a network."""

import json
import re
import runpy

import numpy as np
import onnxruntime
import pytest
from PIL import Image

import engine
from engine.api import plan
from engine.blocks.input import Input
from engine.blocks.output import Output
from engine.data.prepare import prepare_dataset
from engine.exporters.formats import export_model
from engine.files.model_file import load_model
from engine.graph.edits import keep_only, set_frozen
from engine.graph.graph import Graph, Link, Node
from engine.graph.notation import write_notation
from engine.pretrained import photos, store
from engine.pretrained.photos import ACCURATE, QUICK
from engine.readers.pictures import middle_of
from engine.training.starters import starter_network
from engine.training.transfer import default_network
from tests.engine.pretrained.make_photo_references import REFERENCES, made_up_photo
from tests.support.networks import Example
from tests.support.oracle import expected_step
from tests.support.stepping import Case, assert_alike, take_step


def folder_of_photos(folder, count=12, **size):
    for seed in range(count):
        (folder / "ab"[seed % 2]).mkdir(parents=True, exist_ok=True)
        made_up_photo(seed, **size).save(folder / "ab"[seed % 2] / f"{seed:02}.png", compress_level=1)
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return folder_of_photos(tmp_path_factory.mktemp("photos"))


def downloaded(network):
    try:
        store.is_stored(network) or store.download(network)
    except store.Unavailable as error:
        pytest.skip(str(error))
    return network.name


@pytest.mark.parametrize("network", [QUICK, ACCURATE], ids=lambda network: network.name)
def test_a_photos_features_are_those_of_the_networks_own_library(network, folder):
    planned = plan(folder, pretrained=downloaded(network))
    [found] = planned.split.encode(planned.dataset.table, np.array([0])).values
    np.testing.assert_allclose(found, json.loads(REFERENCES.read_text())[network.name], atol=1e-3, rtol=0)


def test_auto_goes_by_the_number_and_the_size_of_the_pictures(folder, tmp_path, monkeypatch):
    few, drawings = (
        prepare_dataset(engine.read(each)) for each in (folder, folder_of_photos(tmp_path, width=64, height=64))
    )
    assert (default_network(few), default_network(drawings)) == (ACCURATE, None)
    assert ["Shift" in write_notation(starter_network(each)) for each in (few, drawings)] == [True, False]
    monkeypatch.setattr(photos, "MOST_FOR_ACCURATE", few.table.rows - 1)
    assert default_network(few) is QUICK


def test_auto_says_how_long_each_network_would_take(monkeypatch):
    monkeypatch.setattr(photos, "core_count", lambda: 2)
    assert re.findall(r"about (\d+ \w+)", photos.time_notice(ACCURATE, 300)) == ["25 s", "3 s"]
    assert re.findall(r"about (\d+ \w+)", photos.time_notice(QUICK, 50_000)) == ["5 min", "71 min"]


def last_stage(graph):
    """The nodes of MobileNet from its fifth stage on."""
    keys = [key for key in graph.in_order() if graph.nodes[key].pretrained]
    return keys[[graph.nodes[key].pretrained for key in keys].index("mobilenetv3/stage5_1_expand") :]


def test_the_gradients_of_the_last_stage_agree_with_jax():
    whole = QUICK.group()
    keys = last_stage(whole)
    stage = set_frozen(keep_only(whole, keys), keys, False)
    nodes = {"in": Node(Input())} | dict(stage.nodes) | {"out": Node(Output())}
    graph = Graph(nodes, (Link("in", keys[0]), *stage.links, Link(keys[-1], "out")), stage.groups)
    case = Case(Example(write_notation(graph), (3, 3, 112)), "cross_entropy", "abc")
    found = take_step(case)
    assert_alike(found, expected_step(*case.build(), case.loss, seen=found))


@pytest.fixture(scope="module")
def tuned(folder):
    """A head on the quick network, and then the same with the last stage trained too."""
    first = engine.train(folder, pretrained=downloaded(QUICK), epochs=3, control=0).model
    graph = set_frozen(first.graph, last_stage(first.graph), False)
    return first, engine.train(folder, net=graph, start=first, epochs=1, control=0).model


def test_fine_tuning_changes_only_the_stage_that_is_unfrozen(tuned):
    before, after = tuned
    moved = {
        key
        for key, own in before.weights.items()
        if before.graph.nodes[key].pretrained and not np.array_equal(own["weights"], after.weights[key]["weights"])
    }
    assert moved == set(last_stage(before.graph)) & before.weights.keys()


def test_a_saved_or_exported_model_answers_from_a_file_by_itself(tuned, folder, tmp_path, monkeypatch):
    model, photo = tuned[1], folder / "a" / "00.png"
    expected = model.answers(model.schema.media.slots_of([photo]))[0]
    engine.save(model, tmp_path / "model.nbmodel")
    export_model(model, tmp_path / "model.py")
    export_model(model, tmp_path / "model.onnx")
    monkeypatch.setenv("NEUROBLOCKS_PRETRAINED", str(tmp_path / "none"))
    loaded, script = load_model(tmp_path / "model.nbmodel"), runpy.run_path(tmp_path / "model.py")
    np.testing.assert_array_equal(loaded.answers(loaded.schema.media.slots_of([photo]))[0], expected)
    levels = np.float32(script["load_samples"](str(photo)))
    assert script["predict"](levels)[0]["probability_b"] == pytest.approx(expected[1], abs=1e-4)
    [found] = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(["probabilities"], {"image": levels})
    np.testing.assert_allclose(found[0], expected, atol=1e-4)


@pytest.mark.parametrize("size", [(300, 100), (100, 300), (9000, 3), (1, 1)])
def test_a_crop_keeps_the_middle_of_a_picture_of_any_proportions(size):
    picture = Image.new("L", size, 255)
    side = min(size)
    picture.paste(7, ((size[0] - side) // 2, (size[1] - side) // 2, (size[0] + side) // 2, (size[1] + side) // 2))
    middle = np.asarray(middle_of(picture, 20, 20, 0.5))
    assert middle.shape == (20, 20)
    assert np.median(middle) < 30
