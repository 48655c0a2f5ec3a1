import shutil

import numpy as np
import pytest
from msgspec.structs import replace

import engine
from engine.blocks.base import Context
from engine.encoders.media import MediaEncoder
from engine.encoders.transform import encode_inputs
from engine.errors import UserError
from engine.files.project_file import Project, load_project, save_project
from engine.files.shared_arrays import ArrayFolder
from engine.graph.edits import remove, set_frozen
from engine.graph.frozen import frozen_nodes
from engine.graph.notation import parse_notation, write_notation
from engine.graph.shapes import check_network
from engine.progress import Cancelled
from engine.tuning.ensemble import average, member_groups
from tests.support.pretrained import CONTENT, TENSORS


@pytest.fixture
def decoded(monkeypatch):
    """The files that have been read for a frozen start."""
    paths, real = [], MediaEncoder.slots_of
    monkeypatch.setattr(MediaEncoder, "slots_of", lambda self, own: paths.extend(own) or real(self, own))
    return paths


def key_of(graph, layer):
    return next(key for key, node in graph.nodes.items() if node.pretrained == f"tiny/{layer}")


@pytest.mark.parametrize(
    ("blocks", "length"),
    [
        ('"frozen Dense(512)", "frozen Dense(8)", "Dense"', 2),
        ('"frozen Dense(512)", "Filter", "Dropout", "frozen Dense(8)"', 2),
        ('"frozen Dense(512)", {"Add": [[], ["frozen Dense(512)", "Dense(512)"]]}', 1),
        ('"frozen Dense(512)", {"Add": [[], ["frozen Dense(512)"]]}', 3),
        ('"frozen Dense(512, relu, 0.5)"', 0),
        ('"Dense(512)", "frozen Dense(512)"', 0),
        ('"frozen Dense(8)"', 0),
        ('"frozen Dense(9000)"', 0),
        ('"frozen Embedding(16, 99)", "frozen Dense(32)", "Dense(8)", "GlobalAvgPool"', 0),
    ],
)
def test_the_start_ends_where_a_row_gives_the_same_few_values_in_every_epoch(blocks, length):
    network = check_network(parse_notation(f'["Input", {blocks}, "Output"]'), Context(((256,),), (1,)))
    assert not network.problem() and frozen_nodes(network) == list(network.nodes)[1 : 1 + length]


def test_each_photo_passes_once_and_the_answers_are_those_of_the_whole_network(hub, photos, decoded, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(MediaEncoder, "load", lambda *own: pytest.fail("All the photos were loaded at once."))
        run = engine.train(photos)
        found = engine.search(engine.plan(photos), trials=2, members=2)
        answers = engine.predict(run, photos).answers
    assert run.assessment.control.accuracy == found.run.assessment.control.accuracy == 1
    assert sorted(decoded) == sorted(photos.rglob("*.png"))
    model = run.model
    [output] = model.graph.with_role("output")
    whole = model.activations(encode_inputs(model.schema, engine.read(photos)).values, [output])[output]
    np.testing.assert_allclose(answers[:, 1:], whole, atol=1e-6)


def test_a_changed_file_passes_again_and_the_passing_can_be_cancelled(hub, photos, decoded, tmp_path, monkeypatch):
    monkeypatch.setattr("engine.graph.feature_cache._SLOTS_OF_A_TASK", 1)
    folder = shutil.copytree(photos, tmp_path / "photos")
    plan = engine.plan(folder)

    def cancel(fraction):
        raise Cancelled

    with pytest.raises(Cancelled):
        plan.run_frozen_start(cancel)
    run = engine.fit(plan)
    shutil.copy(folder / "blue" / "0.png", changed := folder / "red" / "0.png")
    decoded.clear()
    assert engine.evaluate(run, folder).scores.accuracy == 39 / 40 and decoded == [changed]


def test_photos_beside_a_column_both_count(hub, photos, tmp_path):
    paths, extras = sorted(photos.rglob("*.png")), np.random.default_rng(0).normal(size=40).round(2)
    prices = extras + [3 * (path.parent.name == "red") for path in paths]
    table = {"extra": extras, "photo": list(map(str, paths)), "price": prices}
    engine.save(engine.train(table, "price"), path := tmp_path / "model.nbmodel")
    assert engine.load(path).split.streams
    assert np.abs(engine.predict(path, table).frame["predicted_price"].to_numpy() - prices).mean() < 0.3


def test_the_notation_says_where_the_weights_come_from(hub, photos):
    graph = engine.plan(photos).graph
    plan = engine.plan(photos, net=write_notation(graph))
    np.testing.assert_array_equal(plan.reusable_weights[key_of(plan.graph, "first")]["bias"], TENSORS["a.b"])
    with pytest.raises(UserError, match="pretrained network huge"):
        engine.train(photos, net=write_notation(graph).replace("tiny/", "huge/"))


def test_the_head_gets_centred_features(hub, photos):
    plan = engine.plan(photos, settings=replace(engine.plan(photos).settings, last_fit=False))
    head, encoded = engine.fit(plan).model.encode(plan.dataset.table, plan.dataset.split.training)
    [scaled] = head.activations(encoded.values, head.graph.targets(head.graph.inputs()[0])).values()
    assert np.abs(scaled.mean(axis=0)).max() < 1e-4 and 0.03 < scaled.std() < 0.12


def test_runs_members_and_projects_share_the_frozen_weights(hub, photos, tmp_path):
    plan = engine.plan(photos)
    runs = tuple(engine.train(photos, net=plan.graph, seed=seed, epochs=20) for seed in range(3))
    key = key_of(plan.graph, "second")
    assert len({id(each.weights[key]["weights"]) for run in runs for each in (run.model, run.model.validated)}) == 1

    joined = average([run.model for run in runs])
    assert frozen_nodes(joined.network) == frozen_nodes(plan.network) and len(member_groups(joined.graph)) == 3
    assert engine.evaluate(joined, photos).scores.accuracy == 1

    path, folder = tmp_path / "runs.nbproj", tmp_path / "arrays"
    folder.mkdir()
    for outside, most in ((None, 2 * len(CONTENT)), (ArrayFolder(folder), len(CONTENT))):
        save_project(Project(plan.graph, runs=runs), path, outside)
        save_project(Project(plan.graph, runs=runs), path, outside)
        assert path.stat().st_size < most and len(list(folder.iterdir())) == bool(outside)
        for run in load_project(path, outside and ArrayFolder(folder)).runs:
            np.testing.assert_array_equal(run.model.validated.weights[key]["weights"], TENSORS["b.w"])


def test_a_saved_model_predicts_and_trains_without_the_download(hub, photos, tmp_path):
    engine.save(engine.train(photos), path := tmp_path / "model.nbmodel")
    shutil.rmtree(hub.store)
    assert engine.evaluate(path, photos).scores.accuracy == 1
    assert engine.train(photos, net=path).assessment.control.accuracy == 1 and len(hub.requests) == 1


def test_the_group_can_be_cut_short_or_unfrozen_but_not_resized(hub, photos):
    graph = engine.plan(photos).graph
    first, second = key_of(graph, "first"), key_of(graph, "second")
    assert engine.train(photos, net=remove(graph, [second])).assessment.control.accuracy == 1

    run = engine.train(photos, net=set_frozen(graph, [second], False))
    assert run.history.training_loss[0] < 0.1, "the head was not trained first"
    tuned = run.model.weights
    np.testing.assert_array_equal(tuned[first]["weights"], TENSORS["a.w"])
    assert 0 < np.abs(tuned[second]["weights"] - TENSORS["b.w"]).max() < 0.05

    node = graph.nodes[second]
    resized = replace(graph, nodes=graph.nodes | {second: replace(node, block=replace(node.block, filters=5))})
    with pytest.raises(UserError, match="weights of Tiny do not fit Conv2D"):
        engine.train(photos, net=resized)
