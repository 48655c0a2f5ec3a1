import json
from dataclasses import replace

import msgspec
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit, QListWidget, QPushButton, QSlider, QTableView

import engine
from designer.look.theme import theme
from designer.panels.results.panel import ResultsPanel
from engine.cli.app import main
from engine.data.choices import DataSettings, SplitSettings, Task
from engine.decision import AUTOMATIC
from engine.evaluation.assessment import Finding, NextStep
from engine.evaluation.run import with_assessment
from engine.graph.notation import parse_notation
from engine.samples import find_sample
from engine.training.recipe import TrainingSettings
from tests.support.runs import SMALL_NET, claims, customers, trained, write_csv
from tests.support.window import click, find, open_sample, said_by, set_training, settle, show, train


@pytest.fixture
def panel(qtbot, document):
    return show(qtbot, ResultsPanel(document), height=295)


@pytest.fixture
def trained_on(qtbot, document, panel, tmp_path):
    def trained_on(path=None, net=SMALL_NET, epochs=30, **settings):
        document.data.open(path or write_csv(tmp_path / "data.csv", customers()), DataSettings(**settings))
        settle(qtbot, document)
        document.set_graph(parse_notation(json.dumps(net)), "Design")
        settle(qtbot, document)
        run = train(qtbot, document, epochs)
        rest(qtbot, document)
        return run

    return trained_on


def rest(qtbot, document):
    """A result starts a study, which starts the work of the page on show."""
    for _ in range(3):
        settle(qtbot, document)


def pages(panel):
    return [panel.menu.item(row).text() for row in range(panel.menu.count())]


def go_to(qtbot, panel, title):
    spot = panel.menu.visualItemRect(panel.menu.item(pages(panel).index(title))).center()
    QTest.mouseClick(panel.menu.viewport(), Qt.MouseButton.LeftButton, pos=spot)
    rest(qtbot, panel.document)


def cells(panel, name):
    model = find(panel, name, QTableView).model()
    return [[model.index(r, c).data() for c in range(model.columnCount())] for r in range(model.rowCount())]


def test_it_gives_the_verdict_of_the_command_line_and_every_page_draws(qtbot, panel, trained_on, tmp_path, capsys):
    assert panel.empty.isVisible()
    run = trained_on(targets=("left",))
    options = ["--target", "left", "--net", json.dumps(SMALL_NET), "--epochs", "30", "--json"]
    main(["train", str(tmp_path / "data.csv"), "-o", str(tmp_path / "m.nbmodel"), *options])
    assert panel.verdict.text.text() == json.loads(capsys.readouterr().out)["verdict"]
    assert [row[0] for row in cells(panel, "Scores of each class")] == ["yes", "no"]
    scores = run.assessment
    panel.resize(1280, 600)
    assert cells(panel, "Scores in brief")[0] == [
        "Accuracy",
        *(f"{s.accuracy:.1%}" for s in (scores.control, scores.training)),
    ]
    for title in pages(panel):
        go_to(qtbot, panel, title)
    theme.choose("dark")
    assert len(panel.pages) == 5 and all(page.numbers is not None for page in panel.pages.values())
    assert panel.minimumSizeHint().height() <= 295


def test_a_click_on_the_matrix_lists_those_rows(qtbot, document, panel, trained_on):
    trained_on(targets=("left",))
    matrix = find(panel, "Confusion matrix", QTableView)
    cell = matrix.model().index(1, 0)
    QTest.mouseClick(matrix.viewport(), Qt.MouseButton.LeftButton, pos=matrix.visualRect(cell).center())
    rest(qtbot, document)
    listed = cells(panel, "Rows")
    assert len(listed) == int(cell.data()) > 0
    for line, truth, answer, _probability, customer, *_rest in listed:
        assert (truth, answer, customer) == ("yes", "no", f"SECRET-{int(line) - 2:05}")
        assert customers()["left"][int(line) - 2] == "yes"
    click(find(panel, "Show the worst rows"))
    rest(qtbot, document)
    assert len(cells(panel, "Rows")) == 120


def test_the_threshold_is_moved_by_keys_and_saved_with_the_model(qtbot, document, panel, trained_on, tmp_path):
    trained_on(targets=("left",))
    go_to(qtbot, panel, "Threshold")
    for _ in range(6):
        QTest.keyClick(find(panel, "Threshold", QSlider), Qt.Key.Key_PageDown)
    qtbot.waitUntil(lambda: document.model.threshold == 0.2, timeout=30_000)
    rest(qtbot, document)
    assert len(document.runs) == 1 and not document.stale and "threshold for “yes” is 20%" in panel.verdict.text.text()
    engine.save(document.model, tmp_path / "m.nbmodel")
    answers = engine.predict(tmp_path / "m.nbmodel", customers()).frame
    assert ((answers["probability_yes"] > 0.2) == (answers["predicted_left"] == "yes")).all()
    document.undo_stack.undo()
    rest(qtbot, document)
    assert document.model.threshold == document.runs[0].assessment.threshold == 0.5
    assert find(panel, "Threshold", QSlider).value() == 58


def type_number(qtbot, panel, name, text):
    field = find(panel, name, QLineEdit)
    field.selectAll()
    QTest.keyClicks(field, text)
    QTest.keyClick(field, Qt.Key.Key_Return)
    rest(qtbot, panel.document)


def test_typed_costs_and_capacity_survive_training_but_not_another_target(qtbot, document, panel, trained_on, tmp_path):
    trained_on(write_csv(tmp_path / "claims.csv", claims()), epochs=10)
    go_to(qtbot, panel, "Threshold")
    type_number(qtbot, panel, "Cost of a miss", "38")
    type_number(qtbot, panel, "Cost of a false alarm", "2")
    assert document.model.threshold == 0.05 and not document.stale
    assert panel.verdict.text.text().startswith("Its mistakes cost")
    said = said_by(document)
    type_number(qtbot, panel, "Cost of a miss", "1,000")
    assert "not 1,000" in said[-1] and find(panel, "Cost of a miss").text() == "38"
    type_number(qtbot, panel, "Rows that can be handled", "150")
    flagged = (engine.predict(train(qtbot, document, 11), claims()).frame["predicted_outcome"] == "fraud").sum()
    assert flagged == pytest.approx(150, abs=25) and document.run.assessment.control.cost is not None
    document.set_data_settings(DataSettings(targets=("age",)), "Target")
    rest(qtbot, document)
    assert document.settings.decision == AUTOMATIC and "another target" in said[-1]


def test_a_step_that_does_not_help_is_taken_back_and_not_offered_again(qtbot, document, panel, trained_on):
    set_training(document, learning_rate=0.03)
    first = trained_on(net=["Input", "Dense(4)", "Output"], targets=("spend",), ignored=("left",))
    design = document.graph, document.settings
    advice = msgspec.structs.replace(first.assessment, findings=(Finding.OVERFITTING,), step=NextStep.RESTRAIN)
    document.set_run(with_assessment(first, advice))
    rest(qtbot, document)
    click(find(panel, "Curb the overfitting", QPushButton))
    rest(qtbot, document)
    assert document.runs[1].assessment.validation.mae > first.assessment.validation.mae
    assert document.model.weights is first.model.weights and not document.stale
    assert (document.graph, document.settings) == design
    assert "did not help" in panel.verdict.text.text() and panel.verdict.button.text() != "Curb the overfitting"


def test_settings_and_suggested_changes_end_with_their_table(qtbot, document):
    open_sample(qtbot, document, "iris")
    starter = document.graph.design()
    tailored = parse_notation('["Input", "Dense(dropout=0.5)", "Output"]')
    document.edit(document.draft.tailored_to(tailored, TrainingSettings(loss="mae")), "Step")
    said = said_by(document)
    open_sample(qtbot, document, "wine")
    assert (document.graph.design(), document.settings) == (starter, TrainingSettings())
    assert "automatic again" in said[-1]
    document.undo_stack.undo()
    assert (document.graph, document.settings.loss) == (tailored, "mae")
    document.set_graph(own := parse_notation(json.dumps(SMALL_NET)), "Design")
    open_sample(qtbot, document, "wine")
    assert document.graph is own


def test_numbers_get_plots_that_can_be_saved_and_ranked_columns(qtbot, panel, trained_on, files, tmp_path):
    trained_on(targets=("spend",))
    files.append(tmp_path / "plot.svg")
    click(find(panel, "Save the plot: Residuals"))
    assert "<svg" in (tmp_path / "plot.svg").read_text(encoding="utf-8")
    go_to(qtbot, panel, "Columns")
    assert cells(panel, "Importance of each column")[0][0] == "months"


def test_the_next_step_changes_the_design_trains_and_can_be_undone(qtbot, document, panel, trained_on):
    first = trained_on(net=["Input", "Output"], targets=("spend",), ignored=("left",))
    assert first.verdict.step is NextStep.ENLARGE
    click(find(panel, "Enlarge the network", QPushButton))
    rest(qtbot, document)
    assert document.run.assessment.control.r2 > 0.9 > first.assessment.control.r2
    document.undo_stack.undo()
    rest(qtbot, document)
    assert len(document.graph.nodes) == 2 and panel.verdict.text.text().startswith("Out of date")
    assert find(panel, "Train again", QPushButton).isEnabled()


def test_the_next_step_sets_control_rows_aside(qtbot, document, panel, trained_on):
    set_training(document, learning_rate=0.03)
    trained_on(targets=("left",), split=SplitSettings(control=0))
    click(find(panel, "Set control rows aside", QPushButton))
    rest(qtbot, document)
    assert document.run.assessment.control.rows == 120


def test_a_model_without_its_data_shows_its_scores_alone(qtbot, document, panel, trained_on):
    trained_on(targets=("spend",))
    document.set_model(trained().model)
    rest(qtbot, document)
    assert pages(panel) == ["Scores"] and trained().verdict.text in panel.verdict.text.text()
    document.set_model(replace(trained().model, scorecard=None))
    rest(qtbot, document)
    assert panel.empty.isVisible()


def test_a_denoising_autoencoder_shows_and_saves_what_it_learned(qtbot, document, panel, trained_on, files, tmp_path):
    net = ["Input(8, 8, 1)", "Noise", "Flatten", "Dense(4)", "Output"]
    trained_on(find_sample("digits").path, net, 2, task=Task.AUTOENCODER)
    size = find(panel, "Reconstructions", QListWidget).iconSize()
    assert size.width() // size.height() == 3
    go_to(qtbot, panel, "Map")
    assert len(find(panel, "Map of the bottleneck").listDataItems()) == 10
    files.append(tmp_path / "features.csv")
    click(find(panel, "Save features…"))
    rest(qtbot, document)
    assert engine.read(tmp_path / "features.csv").names[-2:] == ["feature_3", "feature_4"]


def test_a_tables_autoencoder_lists_and_saves_reconstructions(qtbot, document, panel, trained_on, files, tmp_path):
    trained_on(epochs=5, task=Task.AUTOENCODER)
    given, rebuilt = cells(panel, "Reconstructions")[:2]
    assert (given[1], rebuilt[1]) == ("Input", "Reconstruction")
    assert float(given[3]) == customers()["months"][int(given[0]) - 2]
    files.append(tmp_path / "rebuilt.csv")
    click(find(panel, "Save reconstructions…"))
    rest(qtbot, document)
    saved = engine.read(tmp_path / "rebuilt.csv").cells["predicted_months"][int(given[0]) - 2]
    assert float(saved) == pytest.approx(float(rebuilt[3]), rel=1e-3)


def test_after_a_split_in_order_one_click_learns_from_all_rows(qtbot, document, panel, trained_on):
    trained_on(epochs=2, targets=("left",), split=SplitSettings(file_order=True))
    with qtbot.waitSignal(document.training.ended, timeout=30_000):
        click(offer := find(panel, "Learn from all rows", QPushButton))
    rest(qtbot, document)
    assert document.run.assessment.control is None and document.run.model.origin.saw_validation
    assert not offer.isVisible()


def test_after_odd_rows_one_click_finds_the_segments(qtbot, document, panel, trained_on):
    trained_on(find_sample("iris").path, epochs=2, task=Task.ANOMALIES)
    click(find(panel, "Find segments"))
    rest(qtbot, document)
    assert document.model.named_task is Task.SEGMENTS and find(panel, "Find odd rows", QPushButton)
