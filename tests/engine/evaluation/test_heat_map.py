import json

import numpy as np
import pytest

import engine
from engine.blocks.base import Context
from engine.data.choices import Task
from engine.encoders.media import PictureEncoder
from engine.encoders.schema import InputSchema, Schema
from engine.errors import UserError
from engine.evaluation import heat_map
from engine.evaluation.heat_map import Grid, seen_share
from engine.graph.shapes import check_network
from engine.pretrained.photos import ACCURATE, QUICK
from engine.training.transfer import pretrained_starter
from tests.support.marked_pictures import MARK, hottest, marked, write_marked
from tests.support.pretrained import hub  # noqa: F401

PATCHES = ["Conv2D(16, 4, linear, 4)", "Reshape(36, 16)", "Pad(0, 0, 1, 0)", "Position"]
NETWORKS = {
    "convolutions": ["Conv2D(8, 3, relu, 1, same)", "MaxPool(2)", "Conv2D(8, 3, relu, 1, same)", "GlobalAvgPool"],
    "class token": [*PATCHES, "Transformer(2, 16, before)", "Crop(0, 0, 0, 36)", "Flatten"],
    "dense": ["Flatten", "Dense(16)"],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_marked(tmp_path_factory.mktemp("marked"), ("red", "green", "blue"), each=150)


def assert_finds_the_marks(model, tmp_path):
    random = np.random.default_rng(1)
    for name, top, left in (("red", 2, 15), ("blue", 16, 3), ("green", 9, 9)):
        marked(random, name, top, left).save(tmp_path / "new.png")
        heat = engine.heat_map(model, tmp_path / "new.png")[name]
        assert np.abs(hottest(heat) - (top, left)).max() <= MARK / 2
        assert heat.max() == 1
        assert (heat > 0.5).mean() < 0.15


@pytest.mark.parametrize("blocks", NETWORKS.values(), ids=NETWORKS)
def test_the_heat_lies_on_the_mark_that_tells_the_class(blocks, folder, tmp_path):
    net = json.dumps(["Input(24, 24, 3)", *blocks, "Output"])
    assert_finds_the_marks(engine.train(folder, net=net, epochs=12, learning_rate=0.01), tmp_path)


def test_so_it_does_under_a_frozen_pretrained_network(hub, folder, tmp_path):  # noqa: F811
    run = engine.train(folder, pretrained="tiny")
    assert run.model.split
    marked(np.random.default_rng(1), "red", 4, 14).save(tmp_path / "new.png")
    assert np.abs(hottest(engine.heat_map(run, tmp_path / "new.png")["red"]) - (4, 14)).max() <= MARK


def test_each_class_has_its_own_map(folder, tmp_path):
    run = engine.train(
        folder, net=json.dumps(["Input(24, 24, 3)", *NETWORKS["convolutions"], "Output"]), epochs=8, learning_rate=0.01
    )
    picture = marked(np.random.default_rng(1), "red", 2, 2)
    picture.paste((30, 30, 230), (15, 16, 15 + MARK, 16 + MARK))
    picture.save(tmp_path / "both.png")
    maps = engine.heat_map(run, tmp_path / "both.png")
    np.testing.assert_allclose([hottest(maps["red"]), hottest(maps["blue"])], [(2, 2), (16, 15)], atol=MARK / 2)
    with pytest.raises(UserError, match="needs one picture"):
        engine.heat_map(run, folder)


@pytest.mark.parametrize(
    ("network", "layer", "grid"), [(ACCURATE, "layer11", Grid(16, 16, 1)), (QUICK, "", Grid(7, 7))]
)
def test_the_large_networks_are_cut_where_the_rest_is_quick(network, layer, grid, folder):
    graph = pretrained_starter(engine.plan(folder, pretrained="none").dataset, network)
    checked = check_network(graph, Context(((224, 224, 3),), (3,), classifies=True))
    cut, found = heat_map._feature_map(checked, graph.inputs()[0])
    assert found == grid
    assert graph.nodes[cut].pretrained.endswith(layer)


def test_a_crop_is_the_middle_of_the_picture():
    encoder = PictureEncoder("file", (224, 224, 3), crop=0.875)
    schema = Schema(Task.CLASSIFICATION, (InputSchema((encoder,), encoder.shape),))
    assert seen_share(schema, 256, 512) == (0.875, 0.4375)
