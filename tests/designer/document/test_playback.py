from dataclasses import replace

from designer.document import playback
from designer.document.exercises import set_exercise
from designer.document.storage import Storage
from engine.teaching.neuron import Neuron, with_weight
from engine.training.recipe import TrainingSettings
from tests.support.teaching import same_weights, toy_exercise, trained
from tests.support.window import PATIENCE, open_sample, settle


def step(qtbot, session, epoch):
    session.step()
    qtbot.waitUntil(lambda: session.phase == "paused" and session.progress.epoch == epoch, timeout=PATIENCE)


def test_pace_steps_and_watching_never_change_the_result(qtbot, document):
    network = '["Input", "Dense(6, dropout=0.2)", "Output"]'
    exercise = toy_exercise(network=network, epochs=40, averaging=True, keep="best", schedule="cosine")
    session, playback = document.training, document.training.playback
    set_exercise(document, exercise, "Points")
    playback.moved.connect(playback.frame)
    step(qtbot, session, 1)
    step(qtbot, session, 2)
    playback.set_pace(1)
    session.train()
    qtbot.waitUntil(lambda: session.progress.epoch >= 3)
    assert session.active
    playback.set_pace(200)
    settle(qtbot, document)
    paced = document.run
    playback.set_pace(None)
    session.train()
    settle(qtbot, document)
    assert document.run is not paced
    assert document.run.history.training_loss == paced.history.training_loss
    assert same_weights(paced.model, document.model) and same_weights(paced.model, trained(exercise)[0])


def test_an_earlier_epoch_holds_the_weights_of_a_run_that_ended_there(qtbot, document):
    exercise, playback = toy_exercise(epochs=12), document.training.playback
    set_exercise(document, exercise, "Points")
    document.training.train()
    settle(qtbot, document)
    playback.rewind(5)
    shorter = replace(toy_exercise(epochs=5), graph=exercise.graph)
    assert playback.frame().epoch == 5
    assert same_weights(playback.frame().model, trained(shorter)[0])
    playback.rewind(None)
    assert playback.frame() is None


def test_a_run_keeps_no_more_epochs_than_there_is_room_for(qtbot, document, monkeypatch):
    monkeypatch.setattr(playback, "MOST_WEIGHTS_KEPT", 17 * 4)
    set_exercise(document, toy_exercise(epochs=20), "Points")
    document.training.playback.set_pace(None)
    document.training.train()
    settle(qtbot, document)
    assert [frame.epoch for frame in document.training.playback.timeline.frames] == [0, 5, 10, 15, 20]


def test_an_exercise_leaves_nothing_behind_when_a_real_table_is_opened(qtbot, document):
    own, starter = TrainingSettings(seed=7), document.graph.design()
    document.set_settings(own, "Seed")
    set_exercise(document, toy_exercise(), "Points")
    set_exercise(document, toy_exercise("xor"), "Points")
    settle(qtbot, document)
    assert document.settings.scaling == "none" and document.training.playback.pace
    open_sample(qtbot, document)
    assert (document.settings, document.graph.design(), document.training.playback.pace) == (own, starter, None)


def test_a_saved_exercise_keeps_its_edited_weights_and_still_gives_way_to_a_real_table(qtbot, document, tmp_path):
    storage, exercise, path = Storage(document), toy_exercise(epochs=1), tmp_path / "points.nbproject"
    set_exercise(document, exercise, "Points")
    edited = with_weight(trained(exercise)[0], Neuron(exercise.graph.with_role("output")[0], 0), 0, 7)
    document.edit_model(edited, "Bias")
    settle(qtbot, document)
    storage.save(path)
    settle(qtbot, document)
    storage.open(path)
    settle(qtbot, document)
    assert document.model is not edited and same_weights(edited, document.model)
    assert document.settings == exercise.settings
    open_sample(qtbot, document)
    assert document.settings == TrainingSettings()


def test_resuming_a_rewound_run_returns_to_the_present(qtbot, document):
    session = document.training
    set_exercise(document, toy_exercise(), "Points")
    step(qtbot, session, 1)
    session.playback.rewind(0)
    session.train()
    assert session.playback.frame().epoch >= 1
