import polars as pl
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from designer.panels.results.decision_form import DecisionForm
from tests.support.datasets import customers
from tests.support.window import click, find, settle, show, train


def test_from_a_trained_model_to_the_likeliest_leavers_at_a_threshold_by_cost(qtbot, window, files, tmp_path):
    """The rarer class comes first in the alphabet here, and is still the one that is flagged."""
    document, old, new = window.document, tmp_path / "old.csv", tmp_path / "new.csv"
    table = pl.DataFrame(customers(300)).with_columns(pl.col("churn").replace({"Yes": "left", "No": "stayed"}))
    table[:240].write_csv(old)
    table[240:].drop("churn").write_csv(new)
    document.data.open(old)
    settle(qtbot, document)
    train(qtbot, document)
    files += [new, tmp_path / "list.csv"]
    click(find(window.toolbar, "Predict"))
    settle(qtbot, document)
    assert find(window, "Class to flag").currentText() == "left"
    for name, text in (("Cost of a miss", "90"), ("Cost of a false alarm", "10"), ("First rows", "10")):
        (field := find(window, name)).setFocus()
        settle(qtbot, document)  # Leaving one field starts work, which must not take the next one's focus.
        field.selectAll()
        QTest.keyClicks(QApplication.focusWidget(), text)
    click(find(window, "Save…"))
    qtbot.waitUntil((tmp_path / "list.csv").exists)
    saved = pl.read_csv(tmp_path / "list.csv")
    assert document.model.threshold == 0.9 and not document.stale
    assert saved.height == 10 and saved["probability_left"].is_sorted(descending=True)
    assert ((saved["probability_left"] > 0.1) == (saved["predicted_churn"] == "left")).all()
    assert "“left”" in saved["reason_1"][0]


def test_no_cost_is_taken_before_the_threshold_page_knows_the_classes(qtbot):
    form, edits = show(qtbot, DecisionForm()), []
    form.edited.connect(edits.append)
    QTest.keyClicks(form.miss, "5\r")
    assert not edits and not form.miss.text()
    form.show_settings(form.settings, ("no", "yes"), ("yes",), 100)
    QTest.keyClicks(form.miss, "5\r")
    assert edits[0].costs == (("yes", 5),)
