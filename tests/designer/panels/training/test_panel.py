import csv
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest

from designer.panels.training import panel as training_panel
from designer.panels.training.panel import TrainingPanel
from engine.training.history import Progress
from tests.support.window import click, open_sample, set_training, settle, show, train


@pytest.fixture
def panel(qtbot, document):
    panel = show(qtbot, TrainingPanel(document))
    assert panel.empty.isVisible()
    open_sample(qtbot, document, "diabetes")
    train(qtbot, document, epochs=12)
    return panel


def test_the_curves_are_the_runs_with_its_best_epoch_marked(qtbot, panel, document):
    history = document.run.history
    np.testing.assert_allclose(panel.loss.validation.getData()[1], history.validation_loss)
    np.testing.assert_allclose(panel.score.training.getData()[1], history.training_score)
    assert panel.loss.best.value() == history.best_epoch
    assert [text.split()[0] for text, pen in panel.loss.caption.entries] == ["Epoch", "Training", "Validation"]
    QTest.keyClick(panel.log_scale, " ")
    settle(qtbot, document)
    np.testing.assert_allclose(panel.loss.validation.getData()[1], np.log10(history.validation_loss))


def test_hovering_reads_out_the_epoch_on_both_plots(qtbot, panel, document):
    plot = panel.loss
    place = plot.mapFromScene(plot.plotItem.vb.mapViewToScene(QPointF(4, np.mean(plot.values[0]))))
    QTest.mouseMove(panel.windowHandle(), plot.mapTo(panel, place))
    qtbot.waitUntil(lambda: panel.score.caption.entries[0][0] == "Epoch 4")
    assert plot.caption.entries[2][0] == f"Validation {document.run.history.validation_loss[3]:#.4g}"


def test_a_long_curve_is_thinned_without_losing_its_spike(panel):
    values = [1.0] * 50_000
    values[31_337] = 9.0
    panel.loss.show_curves("Loss", values, [])
    epochs, drawn = panel.loss.training.getData()
    assert len(epochs) < 500
    assert (epochs[drawn.argmax()], epochs[-1]) == (31_338, 50_000)


def test_curves_are_saved_as_numbers_and_pictures(qtbot, panel, document, files, tmp_path):
    for name in ("curves.csv", "curves.svg", "curves.png"):
        files.append(tmp_path / name)
        click(panel.save)
    settle(qtbot, document)
    rows = list(csv.DictReader((tmp_path / "curves.csv").read_text().splitlines()))
    assert [float(row["validation_r2"]) for row in rows] == document.run.history.validation_score
    assert "Validation" in "".join(ElementTree.parse(tmp_path / "curves.svg").getroot().itertext())
    assert len(Image.open(tmp_path / "curves.png").getcolors(2**24)) > 100


def test_an_edit_marks_the_curves_as_stale(qtbot, panel, document):
    assert not panel.notice.isVisible()
    set_training(document, seed=3)
    qtbot.waitUntil(panel.notice.isVisible)
    assert "changed after this run" in panel.notice.text.text()


def test_divergence_advises_a_lower_rate_and_offers_to_try_it(qtbot, panel, document):
    set_training(document, recipe="plain", optimizer="sgd", learning_rate=1000)
    train(qtbot, document, epochs=50)
    assert "100 instead of 1000" in panel.notice.text.text()
    click(panel.retry)
    settle(qtbot, document)
    assert document.run.recipe.learning_rate == 100


def test_time_left_follows_the_pace_so_far():
    text = training_panel.progress_text(Progress(25, 100, 250, 1000, 0.25, 30.0), paused=False)
    assert text == "Epoch 26 of 100 · about 1 min 30 s left"
