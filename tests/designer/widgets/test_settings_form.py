import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from designer.widgets.settings_form import SettingsForm
from engine.blocks.dense import Dense
from engine.training.recipe import Recipe, TrainingSettings
from tests.support.window import show


@pytest.fixture
def form(qtbot):
    form = SettingsForm()
    form.edits = []
    form.edited.connect(lambda values, title: form.edits.append(values))
    form.show_values(TrainingSettings(epochs=7), Recipe(batch_size=64))
    return show(qtbot, form, 300, 600)


def type_into(line, text):
    line.selectAll()
    QTest.keyClick(line, Qt.Key.Key_Delete)
    QTest.keyClicks(line, text)
    QTest.keyClick(line, Qt.Key.Key_Return)


def test_automatic_settings_show_the_value_they_took(form):
    assert form.editors["batch_size"].placeholderText() == "auto (64)"
    assert form.editors["optimizer"].currentText() == "auto (adam)"
    assert form.editors["epochs"].text() == "7"


@pytest.mark.parametrize("typed", ["0.05", "0,05", ".05", "5e-2"])
def test_a_number_can_be_typed_in_any_usual_way(form, typed):
    type_into(form.editors["learning_rate"], typed)
    assert form.edits == [TrainingSettings(epochs=7, learning_rate=0.05)]


def test_emptying_a_field_makes_it_automatic(form):
    type_into(form.editors["epochs"], "")
    assert form.edits == [TrainingSettings()]


@pytest.mark.parametrize(("name", "typed"), [("epochs", "8.5"), ("epochs", "0"), ("learning_rate", "nan")])
def test_a_bad_value_is_refused_with_what_is_allowed(form, name, typed):
    type_into(form.editors[name], typed)
    assert form.edits == []
    assert form.refusal.isVisible()
    assert "number from" in form.refusal.text()


def test_the_form_changes_with_the_kind_of_struct(form):
    form.show_values(Dense(units=4))
    QTest.keyClick(form.editors["activation"], Qt.Key.Key_Down)
    [edit] = form.edits
    assert (edit.units, edit.activation) == (4, form.editors["activation"].currentText())
    assert edit.activation != Dense().activation
