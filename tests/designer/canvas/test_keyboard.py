import random

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QApplication

from engine.graph.rules import validate_graph
from tests.support.window import said_by


def test_a_branched_grouped_network_is_built_without_the_mouse(desk):
    desk.load("[]")
    for name in ("input", "dense", "concat", "output"):
        desk.press("A")
        desk.type(name)
    desk.press("Left", "Left", "Left", "B")
    desk.type("dense")
    desk.press("Return")
    desk.type("7")
    desk.press("Z", "W", "Right", "Return", "Shift+Up", "Shift+Right", "Ctrl+G")
    branches = '{"Concat": [["Dense"], ["frozen Dense(7)"]]}'
    assert desk.notation == f'["Input", {{"group": "Group 1", "blocks": [{branches}]}}, "Output"]'
    desk.press("Return")
    assert len(desk.canvas.sheet.units()) == 3 and desk.canvas.editor.level
    desk.press("Esc")
    assert desk.card("Group 1").chosen


def test_the_palette_is_searched_and_adds_before_output(desk):
    desk.press("Ctrl+K")
    desk.type("drop")
    assert desk.notation == '["Input", "Dense", "Dropout", "Output"]'


def test_tab_leaves_the_canvas_for_the_inspector(desk):
    desk.press("Tab")
    assert desk.inspector.isAncestorOf(desk.focusWidget())


def test_notation_pastes_in_and_copies_out(desk):
    text = '["Input", {"Add": [[], ["Dense(32)"]]}, "Output(sign)"]'
    QGuiApplication.clipboard().setText(f"net = {text};")
    desk.press("Ctrl+V")
    assert desk.notation == text
    desk.click(desk.at("Dense"))
    desk.press("Ctrl+C")
    assert QGuiApplication.clipboard().text() == '["Dense(32)"]'
    desk.press("Ctrl+Shift+C")
    assert QGuiApplication.clipboard().text() == text


def test_a_bad_paste_changes_nothing_and_says_why(desk):
    messages, before = said_by(desk.document), desk.document.graph
    QGuiApplication.clipboard().setText('["Input", "Dense(8.5)", "Output"]')
    desk.press("Ctrl+V")
    assert desk.document.graph is before and "whole number" in messages[-1]


def test_copies_get_their_own_ids_and_a_cut_block_keeps_its_id(desk):
    original = desk.card("Dense").unit
    desk.press("Ctrl+A", "Ctrl+D", "Ctrl+C", "Ctrl+V")
    assert sorted(node.block.name for node in desk.document.graph.nodes.values()) == [*["Dense"] * 3, "Input", "Output"]
    assert len({desk.card("Dense", number).pos().toTuple() for number in range(3)}) == 3
    desk.document.set_selection([original])
    desk.press("Ctrl+X")
    assert original not in desk.document.graph.nodes
    desk.press("Ctrl+V")
    assert desk.document.selection == (original,)


def test_a_run_of_nudges_is_one_edit_and_tidy_puts_the_block_back(desk):
    count = desk.document.undo_stack.count()
    desk.press("Right", "Right", "Ctrl+Down", "Ctrl+Down")
    assert (desk.card("Dense").y(), desk.document.undo_stack.count()) == (24, count + 1)
    desk.press("Ctrl+L")
    assert desk.card("Dense").y() == 0


def test_the_diagram_is_saved_as_a_drawing_or_a_picture(desk, files, tmp_path):
    files += [tmp_path / "net.svg", tmp_path / "net.png"]
    for _ in range(2):
        desk.choose_from_menu(desk.below("Dense"), "Save the diagram…")
    drawing = (tmp_path / "net.svg").read_text(encoding="utf-8")
    assert all(f">{name}<" in drawing for name in ("Input", "Dense", "Output"))
    assert "Material Design Icons" not in drawing
    picture = QImage(str(tmp_path / "net.png"))
    assert {"#f5c533", "#3dbb6e", "#ea5455"} <= {picture.pixelColor(x, 60).name() for x in range(picture.width())}


def random_action(desk, rng):
    cards = list(desk.canvas.sheet.cards.values())
    spots = [QPoint(rng.randrange(900), rng.randrange(500))]
    spots += [desk.canvas.mapFromScene(card.body().center()) for card in cards]
    spots += [desk.canvas.mapFromScene(card.pos() + port) for card in cards for port in card.ports()]
    keys = ["Left", "Right", "Shift+Right", "Shift+Down", "Ctrl+Up", "Del", "Esc", "Ctrl+G", "Ctrl+Shift+G", "Ctrl+D"]
    keys += ["Ctrl+C", "Ctrl+X", "Ctrl+V", "Ctrl+L", "Ctrl+.", "Return", "A", "B", "W", "X", "Z", "F"]
    names = ["Dense", "Concat", "Add", "Conv2D", "Input", "Output"]
    desk.canvas.setFocus()
    rng.choice(
        [
            lambda: desk.press(rng.choice(keys)),
            lambda: (desk.click(rng.choice(spots), Qt.KeyboardModifier.ShiftModifier), desk.press(rng.choice(keys))),
            lambda: desk.drag(rng.choice(spots), rng.choice(spots)),
            lambda: desk.bring(rng.choice(names), rng.choice(spots)),
            lambda: desk.double_click(rng.choice(spots)),
        ]
    )()
    if QApplication.activePopupWidget():
        desk.type(rng.choice(names[:4]))


def test_any_run_of_gestures_is_undone_and_redone_step_by_step(desk):
    rng, document = random.Random(1), desk.document
    stack, states = document.undo_stack, {document.undo_stack.index(): document.graph}
    for _ in range(120):
        random_action(desk, rng)
        validate_graph(document.graph)
        states[stack.index()] = document.graph
    assert len(states) > 30
    for index in [*sorted(states, reverse=True), *sorted(states)]:
        stack.setIndex(index)
        assert document.graph == states[index]
        shown = {unit: card.pos().toTuple() for unit, card in desk.canvas.sheet.units().items()}
        assert all((document.graph.nodes | document.graph.groups)[unit].position == at for unit, at in shown.items())
