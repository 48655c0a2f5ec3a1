"""The picture networks. Tests that need their weights skip without a network."""

import json

import numpy as np
import pytest

import engine
from engine.api import plan
from engine.data.dataset import prepare_dataset
from engine.pretrained import photos, store
from engine.pretrained.photos import ACCURATE, QUICK
from engine.training.transfer import default_network
from tests.engine.pretrained.make_photo_references import REFERENCES, made_up_photo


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
    monkeypatch.setattr(photos, "MOST_FOR_ACCURATE", few.table.rows - 1)
    assert default_network(few) is QUICK
