from msgspec.structs import replace

from designer.document.draft import Edit
from engine.data.choices import Task
from engine.graph.notation import parse_notation
from engine.samples import find_sample
from engine.training.starters import starter_network
from tests.support.window import open_sample, said_by, set_training, settle, train


def test_an_untouched_starter_follows_the_data_in_one_undo_step(qtbot, document):
    open_sample(qtbot, document, "digits")
    before = document.draft
    assert document.graph.design() == starter_network(document.dataset).design()
    document.set_data_settings(replace(document.data_settings, task=Task.AUTOENCODER), "Task")
    settle(qtbot, document)
    assert document.graph.design() == starter_network(document.dataset).design() != before.graph.design()
    document.undo_stack.undo()
    settle(qtbot, document)
    assert document.draft == before
    assert document.dataset.task is Task.CLASSIFICATION
    assert document.undo_stack.canRedo()


def test_a_network_of_the_users_own_is_left_alone(qtbot, document):
    own = parse_notation('["Input", "Dense(3)", "Output"]')
    document.set_graph(own, "Paste")
    open_sample(qtbot, document, "digits")
    assert document.graph == own
    assert document.network.output.shape == (10,)


def test_undoing_everything_restores_the_start(qtbot, document):
    start = document.draft
    open_sample(qtbot, document, "iris")
    set_training(document, epochs=3)
    open_sample(qtbot, document, "wine")
    document.undo_stack.undo()
    settle(qtbot, document)
    assert document.table.rows == 150
    document.undo_stack.setIndex(0)
    settle(qtbot, document)
    assert document.draft == start
    assert document.table is document.plan is None


def test_a_file_that_cannot_be_read_leaves_the_open_data(qtbot, document, tmp_path):
    open_sample(qtbot, document)
    messages = said_by(document)
    document.data.open(tmp_path / "absent.csv")
    settle(qtbot, document)
    assert "absent.csv" in messages[-1]
    assert document.data.path == find_sample("iris").path
    assert document.data.ready


def test_results_are_stale_after_an_edit_but_not_after_a_move(qtbot, document):
    open_sample(qtbot, document)
    train(qtbot, document)
    moved = {key: replace(node, position=(9.0, 9.0)) for key, node in document.graph.nodes.items()}
    document.set_graph(replace(document.graph, nodes=moved), "Move")
    assert not document.stale
    for edit in (
        lambda: document.set_graph(parse_notation('["Input", "Output"]'), "Paste"),
        lambda: set_training(document, seed=5),
        lambda: document.set_data_settings(replace(document.data_settings, ignored=("1",)), "Ignore"),
        lambda: open_sample(qtbot, document, "wine"),
    ):
        edit()
        assert document.stale
        document.undo_stack.undo()
        settle(qtbot, document)
        assert not document.stale


def test_weights_that_belong_to_no_run_come_back_after_training(qtbot, document):
    open_sample(qtbot, document)
    restored = train(qtbot, document).model
    document.set_runs((), None)
    document.set_model(restored)
    messages = said_by(document)
    run = train(qtbot, document)
    assert any("Undo brings it back" in text for text in messages)
    document.undo_stack.undo()
    assert (document.model, document.runs) == (restored, (run,))


def test_an_error_during_an_edit_is_reported_and_the_document_lives_on(qtbot, document):
    with qtbot.captureExceptions() as errors:
        document.undo_stack.push(Edit("Break", 1, 0, lambda value: 1 / value, "gesture"))
    assert [error[0] for error in errors] == [ZeroDivisionError]
    set_training(document, epochs=7)
    assert document.settings.epochs == 7
