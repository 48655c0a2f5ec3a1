from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.support.canvas import LEFT, NO_KEYS
from tests.support.window import find, open_sample, said_by, settle

CHAIN = '["Input", "Dense", "Output"]'


def test_three_blocks_are_dragged_in_and_wired(desk):
    desk.load("[]")
    for name, x in (("Input", 130), ("Dense", 500), ("Output", 870)):
        desk.bring(name, QPoint(x, 200))
    assert not desk.document.graph.links
    assert desk.card("Dense").face.fault == "Connect a block to its left port."
    desk.drag(desk.right_port("Input"), desk.left_port("Dense"))
    desk.drag(desk.left_port("Output"), desk.at("Dense"))
    assert desk.notation == CHAIN
    assert not any(card.face.fault for card in desk.canvas.sheet.cards.values())


def test_a_block_dropped_beside_a_free_end_joins_it(desk):
    desk.load('["Dense"]')
    desk.bring("Output", desk.at("Dense") + QPoint(230, 20))
    desk.bring("Input", desk.at("Dense") - QPoint(200, 0))
    assert desk.notation == CHAIN


def test_a_block_dropped_on_a_wire_is_inserted_and_deleting_it_heals(desk):
    assert desk.bring("Dropout", desk.wire_into("Output")) == "Insert here"
    assert desk.notation == '["Input", "Dense", "Dropout", "Output"]'
    assert desk.card("Dense").body().right() < desk.card("Dropout").x()
    assert desk.card("Dropout").body().right() < desk.card("Output").x()
    desk.press("Del")
    assert desk.notation == CHAIN
    assert desk.card("Output").x() - desk.card("Dense").x() == desk.card("Dense").x() - desk.card("Input").x()


def test_dragging_a_block_onto_another_wire_reorders_the_chain(desk):
    desk.load('["Input", "Dense", "Dropout", "Output"]')
    desk.drag(desk.at("Dropout"), desk.wire_into("Dense"))
    assert desk.notation == '["Input", "Dropout", "Dense", "Output"]'


def test_a_drop_outside_the_canvas_or_of_a_second_output_adds_nothing(desk):
    desk.bring("Dense", QPoint(-100, 50))
    assert "already has its Output" in desk.bring("Output", desk.below("Dense"))
    assert desk.notation == CHAIN
    assert len(desk.canvas.sheet.items()) == 5


def test_illegal_wires_are_refused_with_the_reason_while_dragging(desk):
    desk.load('["Input", "Dense", "Dropout", "Output"]')
    before = desk.document.graph
    assert "loop" in desk.drag(desk.right_port("Dropout"), desk.at("Dense"))
    assert "Nothing can lead into Input" in desk.drag(desk.right_port("Dense"), desk.at("Input"))
    assert "one wire only" in desk.drag(desk.right_port("Dense"), desk.at("Dropout"))
    assert desk.document.graph is before
    assert "Replaces the wire from Dropout" in desk.drag(desk.right_port("Dense"), desk.at("Output"))


def test_a_wire_is_pulled_off_or_clicked_and_deleted(desk):
    desk.drag(desk.left_port("Output"), desk.below("Output"))
    assert len(desk.document.graph.links) == 1
    desk.click(desk.wire_into("Dense"))
    desk.press("Del")
    assert (len(desk.document.graph.nodes), desk.document.graph.links) == (3, ())


def test_a_branch_is_typed_at_the_end_of_a_wire_and_merged(desk):
    desk.bring("Concat", desk.wire_into("Output"))
    desk.drag(desk.right_port("Input"), desk.below("Dense") - QPoint(80, 0))
    desk.type("batch")
    desk.drag(desk.right_port("BatchNorm"), desk.at("Concat"))
    assert desk.notation == '["Input", {"Concat": [["Dense"], ["BatchNorm"]]}, "Output"]'


def test_several_blocks_are_selected_and_moved_as_one_edit(desk):
    desk.drag(desk.at("Input") - QPoint(0, 90), desk.at("Dense"))
    desk.click(desk.at("Output"), Qt.KeyboardModifier.ShiftModifier)
    desk.click(desk.at("Input"), Qt.KeyboardModifier.ShiftModifier)
    desk.drag(desk.at("Dense"), desk.at("Dense") + QPoint(0, 100))
    assert [desk.card(name).y() for name in ("Input", "Dense", "Output")] == [0, 100, 100]
    desk.document.undo_stack.undo()
    assert [desk.card(name).y() for name in ("Input", "Dense", "Output")] == [0, 0, 0]


def test_escape_gives_up_a_drag(desk):
    before, end = desk.document.graph, desk.below("Dense")
    QTest.mousePress(desk.canvas.viewport(), LEFT, NO_KEYS, desk.at("Dense"))
    QTest.mouseMove(desk.canvas.viewport(), end)
    assert desk.card("Dense").y() > 0
    desk.press("Esc")
    QTest.mouseRelease(desk.canvas.viewport(), LEFT, NO_KEYS, end)
    assert desk.document.graph is before and desk.card("Dense").y() == 0


def test_the_wheel_zooms_about_the_pointer_the_middle_button_pans_and_f_fits(desk):
    point = desk.at("Output")
    turn = QPoint(), QPoint(0, 240), Qt.MouseButton.NoButton, NO_KEYS, Qt.ScrollPhase.NoScrollPhase, False
    QApplication.sendEvent(desk.canvas.viewport(), QWheelEvent(QPointF(point), QPointF(point), *turn))
    assert desk.canvas.zoom > 1.4 and (desk.at("Output") - point).manhattanLength() <= 2
    desk.drag(QPoint(50, 50), QPoint(150, 90), button=Qt.MouseButton.MiddleButton)
    assert (desk.at("Output") - point - QPoint(100, 40)).manhattanLength() <= 3
    desk.press("F")
    assert desk.at("Output") == point


def test_groups_nest_and_open_and_the_breadcrumb_leads_back(desk):
    desk.choose_from_menu(desk.at("Dense"), "Make a group")
    desk.double_click(desk.at("Group 1"))
    assert [desk.card(name).face.kind for name in ("Input", "Dense", "Output")] == ["terminal", "block", "terminal"]
    desk.bring("Dropout", desk.wire_into("Output"))
    desk.press("Ctrl+G", "F2", "Ctrl+A")
    desk.type("Inner")
    inner = '{"group": "Inner", "blocks": ["Dropout"]}'
    assert desk.notation == f'["Input", {{"group": "Group 1", "blocks": ["Dense", {inner}]}}, "Output"]'
    QTest.mouseClick(find(desk, "Network"), LEFT)
    desk.choose_from_menu(desk.at("Group 1"), "Ungroup")
    assert desk.notation == f'["Input", "Dense", {inner}, "Output"]'


def test_undoing_a_group_while_inside_it_leads_out(desk):
    desk.choose_from_menu(desk.at("Dense"), "Make a group")
    desk.press("Return")
    desk.document.undo_stack.undo()
    assert len(desk.canvas.sheet.units()) == 3 and not desk.canvas.overlays.breadcrumb.isVisible()


def test_a_shape_fault_is_mended_by_a_click_on_its_badge(desk):
    desk.load('["Input(8, 8, 1)", "Conv2D", ["Dense"], "Output"]')
    group = desk.card("Group")
    assert "needs a vector" in group.face.fault
    desk.click(desk.at("Group", offset=group.fix_button.center()))
    assert desk.notation == '["Input(8, 8, 1)", "Conv2D", ["Flatten", "Dense"], "Output"]'


def test_cards_tell_of_the_data(qtbot, desk):
    open_sample(qtbot, desk.document, "iris")
    desk.load('["Input", "Dense(10)", "Output"]')
    settle(qtbot, desk.document)
    [[features]] = desk.document.context.input_shapes
    assert desk.card("Input").face.line == f"4 columns → {features} features"
    assert desk.card("Input").face.note == "iris.csv"
    assert desk.card("Dense").face.weights == f"{features * 10 + 10} weights"
    assert desk.card("Output").face.spoken() == "Output · 3 classes · species · softmax · 33 weights"


def test_a_template_replaces_the_network_and_says_so(desk):
    messages = said_by(desk.document)
    assert desk.bring("Perceptron", desk.below("Dense")) == "Replaces the network"
    assert desk.notation == '["Input", "Output"]' and "Undo" in messages[-1]
    desk.document.undo_stack.undo()
    assert desk.notation == CHAIN
