"""The palette and the inspector, at work with the canvas."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from engine.blocks.registry import BLOCKS
from engine.data.choices import Task
from engine.files.model_file import save_model
from tests.support.canvas import LEFT, NO_KEYS, Desk
from tests.support.graphs import keys_of
from tests.support.window import click, find, open_sample, said_by, settle, train


def test_every_block_is_added_by_a_double_click_and_inspected(desk):
    for name in [name for name, kind in BLOCKS.items() if kind.role == "hidden"]:
        entries = desk.blocks.list
        item = entries.findItems(name, Qt.MatchFlag.MatchExactly)[-1]
        entries.scrollToItem(item)
        point = entries.visualItemRect(item).center()
        QTest.mouseClick(entries.viewport(), LEFT, NO_KEYS, point)
        QTest.mouseDClick(entries.viewport(), LEFT, NO_KEYS, point)
        QTest.mouseRelease(entries.viewport(), LEFT, NO_KEYS, point)
        QApplication.processEvents()
        assert desk.inspector.selection.title.text() == name
        assert desk.notation.endswith(f'"{name}", "Output"]')


def test_a_setting_is_typed_and_a_bad_one_is_refused(desk):
    desk.double_click(desk.at("Dense"))
    assert find(desk, "Neurons").placeholderText() == "auto (128)"
    desk.type("8.5")
    assert "whole number" in desk.inspector.selection.form.refusal.text()
    desk.press("Ctrl+A")
    desk.type("16")
    assert desk.card("Dense").face.line == "16 · relu"
    assert desk.canvas.hasFocus()


def test_text_left_in_a_field_goes_to_the_block_that_it_was_typed_for(desk):
    desk.load('["Input", "Dense", "Dense", "Output"]')
    desk.double_click(desk.at("Dense"))
    QTest.keyClicks(find(desk, "Neurons"), "5")
    desk.canvas.setFocus()
    desk.click(desk.at("Dense", 1))
    assert desk.notation == '["Input", "Dense(5)", "Dense", "Output"]'
    assert find(desk, "Neurons").text() == ""


def test_a_block_is_locked_and_frozen(desk):
    desk.click(desk.at("Dense"))
    desk.inspector.selection.frozen.setFocus()
    desk.press("Space")
    click(find(desk, "Lock settings against a search"))
    menu = QApplication.activePopupWidget()
    QTest.mouseClick(menu, LEFT, NO_KEYS, menu.actionGeometry(menu.actions()[1]).center())
    assert desk.notation == '["Input", "frozen Dense locked(units)", "Output"]'


def test_training_settings_show_the_values_that_they_took(qtbot, desk):
    open_sample(qtbot, desk.document)
    assert find(desk, "Epochs").placeholderText() == f"auto ({desk.document.plan.recipe.epochs})"
    find(desk, "Epochs").setFocus()
    desk.type("12")
    assert desk.document.settings.epochs == 12
    click(find(desk, "Make all settings automatic"))
    assert desk.document.settings.epochs is None


def test_a_saved_group_is_offered_in_the_next_window(qtbot, desk):
    group = '{"group": "Pair <b>", "blocks": ["Dense(4)", "Dropout"]}'
    desk.load(f'["Input", {group}, "Output"]')
    desk.click(desk.at("Pair <b>"))
    click(find(desk, "Save to the palette"))
    desk.close()
    other = Desk(desk.document, '["Input", "Output"]')
    qtbot.addWidget(other)
    other.bring("Pair", other.wire_into("Output"))
    assert other.notation == f'["Input", {group}, "Output"]'


def test_templates_suit_themselves_to_the_data(qtbot, desk):
    open_sample(qtbot, desk.document, "digits")
    classifiers = dict.fromkeys(("Convolutional", "Recurrent", "Transformer encoder"), Task.CLASSIFICATION)
    for name, task in (classifiers | {"Autoencoder": Task.AUTOENCODER}).items():
        desk.bring(name, desk.at("Input"))
        settle(qtbot, desk.document)
        assert (desk.document.network.problem(), desk.document.dataset.task) == (None, task)


def test_part_of_a_trained_model_is_reused_frozen(qtbot, desk, files, tmp_path):
    document = desk.document
    open_sample(qtbot, document)
    desk.load('["Input", "Dense(6)", "Dense(5)", "Output"]')
    first = train(qtbot, document).model
    kept = keys_of(first.graph, "Dense")[0]
    save_model(first, tmp_path / "first.nbmodel")
    files.append(tmp_path / "first.nbmodel")
    desk.blocks.borrow_model()
    settle(qtbot, document)
    desk.bring("Up to Dense (6)", desk.wire_into("Dense"))
    assert desk.notation.startswith('["Input", {"group": "Features", "blocks": ["frozen Dense(6')
    assert document.graph.nodes.keys() & first.graph.nodes.keys() == {kept}
    second = train(qtbot, document).model
    assert np.array_equal(second.weights[kept]["weights"], first.weights[kept]["weights"])
    assert second.schema.inputs == first.schema.inputs
    messages = said_by(document)
    desk.bring("Up to Dense (5)", desk.below("Input"))
    assert "already has frozen" in messages[-1]
    while document.draft.start:
        document.undo_stack.undo()
    assert document.graph == first.graph


def test_a_second_input_gets_its_columns_by_ticks(qtbot, desk):
    document = desk.document
    open_sample(qtbot, document)
    desk.load('[{"Concat": [["Input", "Dense(4)"], ["Input", "Dense(4)"]]}, "Output"]')
    settle(qtbot, document)
    assert "Choose its columns" in document.network.problem()
    desk.click(desk.at("Input", 1))
    ticks = desk.inspector.selection.columns.list
    QTest.mouseClick(ticks.viewport(), LEFT, NO_KEYS, ticks.visualItemRect(ticks.item(1)).center())
    QTest.keyClick(ticks, Qt.Key.Key_Space)
    train(qtbot, document, epochs=2)
    others, chosen = ([one.name for one in block.encoders] for block in document.model.schema.input_blocks)
    assert chosen == [document.dataset.inputs[1]] and len(others) == len(document.dataset.inputs) - 1
    assert desk.card("Input", 1).face.note == chosen[0]


def test_a_block_made_of_blocks_opens_as_a_group(qtbot, desk):
    desk.load('["Input(4, 1)", "Dense(8)", "Transformer(2, 8)", "Flatten", "Output"]')
    open_sample(qtbot, desk.document)
    weights = desk.document.network.parameter_count
    desk.click(desk.at("Transformer"))
    QTest.mouseClick(desk.inspector.selection.open_parts, LEFT)
    QApplication.processEvents()
    assert desk.card("Attention") and desk.document.network.parameter_count == weights
    desk.document.undo_stack.undo()
    assert "Transformer" in desk.notation and "Attention" not in desk.notation


def test_the_list_of_blocks_closes_when_another_network_arrives(desk):
    desk.double_click(desk.below("Dense"))
    assert QApplication.activePopupWidget()
    desk.load('["Input", "Output"]')
    assert QApplication.activePopupWidget() is None
