import numpy as np
import pytest

from engine.graph.notation import parse_notation
from engine.samples import find_sample
from tests.support.window import PATIENCE, open_sample, said_by, set_training, settle, train, train_endlessly


@pytest.fixture
def session(qtbot, document):
    open_sample(qtbot, document)
    return document.training


def weights(run):
    return np.concatenate([array.ravel() for node in run.model.weights.values() for array in node.values()])


def test_stepping_and_resuming_give_the_same_weights_as_one_go(qtbot, document, session):
    whole = train(qtbot, document, epochs=6)
    for epoch in (1, 2):
        session.step()
        qtbot.waitUntil(lambda: session.phase == "paused", timeout=PATIENCE)
        assert session.history.epochs == epoch
    session.train()
    settle(qtbot, document)
    assert len(document.runs) == 2
    assert document.run.history.validation_loss == whole.history.validation_loss
    np.testing.assert_array_equal(weights(document.run), weights(whole))


def test_pause_holds_still_and_stop_keeps_the_best_epoch(qtbot, document, session):
    train_endlessly(qtbot, document)
    session.pause()
    qtbot.waitUntil(lambda: session.checkpoint is not None, timeout=PATIENCE)
    qtbot.wait(100)
    steps = session.progress.step
    qtbot.wait(100)
    assert (session.phase, session.progress.step) == ("paused", steps)
    session.stop()
    settle(qtbot, document)
    history = document.run.history
    assert history.ending == "stopped"
    assert history.best_epoch == np.argmin(history.validation_loss) + 1


def test_editing_during_a_run_only_makes_it_stale(qtbot, document, session):
    design = document.graph.design()
    train_endlessly(qtbot, document)
    document.set_graph(parse_notation('["Input", "Output"]'), "Paste")
    session.stop()
    settle(qtbot, document)
    assert document.run.model.graph.design() == design
    assert document.stale


def test_training_further_begins_where_the_last_run_ended(qtbot, document, session):
    first = train(qtbot, document, epochs=20)
    session.further()
    settle(qtbot, document)
    assert document.run.history.training_loss[0] < first.history.training_loss[0] / 2
    assert not document.stale


def test_train_pressed_while_data_loads_waits_for_that_data(qtbot, document, session):
    set_training(document, epochs=2)
    document.data.open(find_sample("diabetes").path)
    session.train()
    settle(qtbot, document)
    assert list(document.model.schema.target_names) == ["progression"]


def test_train_says_what_is_missing(qtbot, document):
    messages = said_by(document)
    document.training.train()
    open_sample(qtbot, document)
    document.set_graph(parse_notation('["Input", "Dense"]'), "Paste")
    document.training.train()
    assert "Open your data" in messages[0]
    assert "Output" in messages[-1]
    assert not document.training.active
