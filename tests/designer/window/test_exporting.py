import polars as pl
from msgspec.structs import replace
from PySide6.QtWidgets import QMenu

from engine.data.choices import SplitSettings
from engine.data.writing import write_table
from engine.exporters.formats import EXPORTS
from engine.graph.notation import parse_notation
from tests.support.window import click, find, open_sample, said_by, settle, train


def export_actions(window):
    [menu] = (menu for menu in window.findChildren(QMenu) if menu.title() == "E&xport as")
    return [action for action in menu.actions() if not action.isSeparator()]


def test_the_file_menu_exports_each_format_the_diagram_and_the_curves(qtbot, window, files, tmp_path):
    document, said = window.document, said_by(window.document)
    open_sample(qtbot, document)
    export_actions(window)[1].trigger()
    assert "no model to export" in said[-1]
    document.set_graph(parse_notation('["Input", "Dense(4)", "Output"]'), "Draw")
    train(qtbot, document, epochs=2)
    # A name without an ending takes that of the chosen format.
    files += [*[tmp_path / "iris"] * len(EXPORTS), tmp_path / "with rows", tmp_path / "iris.svg", tmp_path / "iris.csv"]
    for action in export_actions(window):
        action.trigger()
        settle(qtbot, document)
    assert {path.suffix for path in tmp_path.glob("iris.*")} == {*EXPORTS, ".svg", ".csv"}
    assert "The columns that matter" in (tmp_path / "iris.html").read_text("utf-8")
    assert any("encode(rows)" in message for message in said)


def test_an_export_never_replaces_the_control_file(qtbot, window, files, tmp_path):
    document, said = window.document, said_by(window.document)
    open_sample(qtbot, document)
    write_table(document.table.cells[::5].with_columns(pl.nth(0) + "1"), control := tmp_path / "control.xlsx")
    before, split = control.read_bytes(), SplitSettings(control_file=str(control))
    document.set_data_settings(replace(document.data_settings, split=split), "Control file")
    train(qtbot, document, epochs=2)
    files.append(control)
    window.commands["export_model"].trigger()
    settle(qtbot, document)
    assert "is an input" in said[-1] and control.read_bytes() == before


def test_the_results_save_a_report_with_one_click(qtbot, window, files, tmp_path):
    open_sample(qtbot, window.document)
    train(qtbot, window.document, epochs=2)
    window.commands["results"].trigger()
    settle(qtbot, window.document)
    files.append(tmp_path / "iris")
    click(find(window, "Save a report…"))
    settle(qtbot, window.document)
    assert "The columns that matter" in (tmp_path / "iris.html").read_text("utf-8")
