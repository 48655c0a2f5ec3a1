from PySide6.QtWidgets import QApplication, QToolButton

from designer.window.keras_dialog import KerasDialog
from tests.support.window import click, find, open_sample, said_by, set_training, settle


def test_textbook_makes_four_columns_four_inputs_and_can_be_undone(qtbot, window):
    document, switch = window.document, find(window.toolbar, "Textbook", QToolButton)
    open_sample(qtbot, document)
    set_training(document, bins=5, epochs=7)
    settle(qtbot, document)
    assert not switch.isChecked() and document.context.input_shapes[0][0] > 4
    click(switch)
    settle(qtbot, document)
    plan = document.plan
    assert switch.isChecked() and list(plan.context.input_shapes) == [(4,)]
    assert (plan.recipe.last_fit, plan.context.dropout, plan.recipe.epochs) == (False, 0, 7)
    window.commands["keras_code"].trigger()
    settle(qtbot, document)
    click(window.findChild(KerasDialog).copy)
    assert "keras.Input(shape=(4,))" in (code := QApplication.clipboard().text()) and "Dropout" not in code
    document.undo_stack.undo()
    assert not switch.isChecked() and document.settings.bins == 5


def test_textbook_stays_on_for_the_next_table(qtbot, window):
    said, switch = said_by(window.document), find(window.toolbar, "Textbook", QToolButton)
    window.commands["keras_code"].trigger()
    assert "Open data first" in said[-1]
    click(switch)
    for sample in ("iris", "wine"):
        open_sample(qtbot, window.document, sample)
        assert switch.isChecked()
