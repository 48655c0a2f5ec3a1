"""Whatever users do, in whatever order. Set NEUROBLOCKS_WALK to a number of actions for a longer walk."""

import os
import random
import threading

from msgspec.structs import replace

from designer.widgets import file_dialogs
from designer.window.tabs import TABS
from engine.network.notation import parse_notation
from engine.samples import find_sample
from tests.support.window import answer, drop_file, question, set_training, settle

ACTIONS = int(os.environ.get("NEUROBLOCKS_WALK", 120))
NETWORKS = ('["Input", "Output"]', '["Input", "Dense(8)", "Output"]', '["Input", "Dense(4)", "Dropout(0.2)", "Output"]')
COMMANDS = ("undo", "redo", "train", "train", "pause", "step", "stop", "further", "save", "export_model", "enlarge")


def moves(window, chance, folder):
    document = window.document
    edits = [edit for edit in window.workspace.canvas.edit_actions() if edit and "…" not in edit.text()]

    def select():
        document.set_selection(key for key in document.graph.nodes if chance.random() < 0.4)

    def ignore_a_column():
        if document.table:
            ignored = (chance.choice(document.table.names),)
            document.set_data_settings(replace(document.data_settings, ignored=ignored), "Ignore")

    def drop_saved():
        if saved := sorted(folder.glob("*.nb*")):
            drop_file(window, chance.choice(saved))

    return [
        *(window.commands[name].trigger for name in COMMANDS),
        lambda: window.commands[chance.choice(TABS).name].trigger(),
        lambda: (select(), chance.choice(edits).trigger()),
        lambda: document.set_graph(parse_notation(chance.choice(NETWORKS)), "Paste"),
        lambda: set_training(document, epochs=chance.choice((2, 2, 30, 100_000)), seed=chance.randrange(9)),
        lambda: window.files.open_path(find_sample(chance.choice(("iris", "penguins", "diabetes"))).path),
        lambda: chance.random() < 0.2 and window.commands["new"].trigger(),
        ignore_a_column,
        drop_saved,
        window.status.cancel.click,
        window.recovery.autosave,
    ]


def python_threads():
    """Python keeps a dummy record of each Qt thread that it has seen, even an ended one. `settle` waits for those."""
    return [thread for thread in threading.enumerate() if not thread.name.startswith("Dummy")]


def test_a_random_walk_raises_nothing_leaves_no_thread_and_can_be_undone(qtbot, window, monkeypatch, tmp_path):
    chance, document, threads = random.Random(0), window.document, python_threads()

    def ask_save(parent, title, name, kinds):
        return tmp_path / f"{chance.randrange(3)}{next(iter(kinds.values()))[0]}"

    monkeypatch.setattr(file_dialogs, "ask_save", ask_save)
    starts = [document.draft]
    document.replaced.connect(lambda: document.undo_stack.count() or starts.append(document.draft))
    possible = moves(window, chance, tmp_path)
    for _action in range(ACTIONS):
        chance.choice(possible)()
        qtbot.wait(chance.choice((1, 1, 5, 30)))
        if question(window):
            answer(window, chance.choice(("Save", "Don't save", "Cancel")))
    document.training.stop()
    settle(qtbot, document)
    document.undo_stack.setIndex(0)
    settle(qtbot, document)
    assert document.draft == starts[-1]
    assert document.data.loaded.source == starts[-1].source
    assert python_threads() == threads
