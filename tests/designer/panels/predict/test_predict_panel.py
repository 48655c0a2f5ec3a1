from dataclasses import replace

import polars as pl
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QCheckBox, QComboBox, QLineEdit

from designer.panels.predict.panel import PredictPanel
from engine import api
from engine.encoders.schema import positional_schema
from engine.formatting import number_text
from engine.prediction.predictions import RowPredictor
from tests.support.datasets import customers, rows_of, write_pictures
from tests.support.window import add_filter, click, find, said_by, settle, show

NEW = customers(8, seed=1) | {"plan": ["basic", "pro", "gold", *["plus"] * 5]}
LEFT = Qt.MouseButton.LeftButton


@pytest.fixture(scope="module")
def model():
    return api.train(customers(), "churn", epochs=10).model


@pytest.fixture
def panel(qtbot, document, model):
    document.set_model(model)
    return show(qtbot, PredictPanel(document), height=300)


def written(tmp_path, columns):
    pl.DataFrame(columns).write_csv(tmp_path / "new.csv")
    return tmp_path / "new.csv"


def predict(qtbot, panel, files, path, button="Predict a file…"):
    files.append(path)
    click(find(panel, button))
    settle(qtbot, panel.document)
    return panel.rows.listing.view.model()


def what_if(qtbot, panel):
    QTest.mouseClick(panel.modes, LEFT, pos=panel.modes.tabRect(1).center())
    settle(qtbot, panel.document)
    return panel.what_if


def type_in(panel, name, text):
    editor = find(panel, name, QLineEdit) if name else panel
    editor.selectAll()
    QTest.keyClicks(editor, text + "\r")


def shown_chance(page):
    return page.answer.lines[1].value.text()


def test_without_a_model_it_says_what_to_do(qtbot, document):
    assert show(qtbot, PredictPanel(document)).empty.isVisible()


def test_a_file_is_predicted_and_saved_whole(qtbot, panel, files, tmp_path, model):
    sheet = predict(qtbot, panel, files, written(tmp_path, NEW))
    expected = api.predict(model, NEW).frame["predicted_churn"].to_list()
    assert [sheet.index(row, 0).data() for row in range(sheet.rowCount())] == expected
    predict(qtbot, panel, files, tmp_path / "out.csv", "Save…")
    assert pl.read_csv(tmp_path / "out.csv")["predicted_churn"].to_list() == expected
    QTest.keyClick(find(panel, "Only rows with a notice"), Qt.Key.Key_Space)
    settle(qtbot, panel.document)
    assert (sheet.rowCount(), sheet.index(0, 3).data()) == (1, "plan has a value that training never saw.")


def test_the_likeliest_rows_are_saved_as_shown_with_their_reasons(qtbot, panel, files, tmp_path, model):
    new, listing = customers(60, seed=2), panel.rows.listing
    sheet = predict(qtbot, panel, files, written(tmp_path, new))
    assert "60 rows have their true answers. Accuracy is" in listing.banner.text.text()
    add_filter(panel, "plan", "pro")
    type_in(listing.top, "", "5")
    predict(qtbot, panel, files, tmp_path / "out.csv", "Save…")
    qtbot.waitUntil((tmp_path / "out.csv").exists)
    settle(qtbot, panel.document)
    expected = api.predict(model, tmp_path / "new.csv", where="plan=pro", top=5, reasons=3)
    saved, names = pl.read_csv(tmp_path / "out.csv"), ["customer_id", "reason_1", "reason_3"]
    assert saved[names].equals(expected.frame[names]) and sheet.rowCount() == 5
    QTest.keyClick(listing.view, Qt.Key.Key_Down)
    settle(qtbot, panel.document)
    assert listing.reasons.caption.text().startswith(f"customer_id = {saved['customer_id'][1]} · line ")
    assert saved["reason_1"][1].startswith(listing.reasons.bars[0][0])
    total = expected.reasons.usual[1] + sum(bar.value for bar in listing.reasons.bars)
    assert total == pytest.approx(saved["probability_Yes"][1], abs=1e-5)
    later = customers(50, seed=3)
    sheet = predict(qtbot, panel, files, written(tmp_path, later))
    settle(qtbot, panel.document)
    assert listing.top.text() == "all" and sheet.rowCount() == list(later["plan"]).count("pro") > 5


def test_a_header_sorts_and_a_customer_is_found(qtbot, panel, files, tmp_path):
    sheet, header = predict(qtbot, panel, files, written(tmp_path, NEW)), panel.rows.listing.view.horizontalHeader()
    place = sheet.names.index("tenure")

    def shown(column):
        settle(qtbot, panel.document)
        return [sheet.index(row, column).data() for row in range(sheet.rowCount())]

    for descending in (False, True):
        QTest.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionViewportPosition(place) + 20, 8))
        assert list(map(int, shown(place))) == sorted(NEW["tenure"], reverse=descending)
    click(find(panel, "↓ tenure"))
    assert list(map(int, shown(place))) == NEW["tenure"]
    type_in(panel, "Find rows", "c-1003")
    assert shown(sheet.names.index("customer_id")) == ["C-1003"]
    said = said_by(panel.document)
    add_filter(panel, "fee", "lots")
    assert len(shown(0)) == 1 and "cannot be compared with fee" in said[0]


def test_numbers_come_with_a_range_of_any_share(qtbot, panel, files, tmp_path):
    model = api.train(customers(), "spend", epochs=3).model
    panel.document.set_model(model)
    settle(qtbot, panel.document)
    predict(qtbot, panel, files, written(tmp_path, NEW))
    type_in(panel.share, "", "70")
    settle(qtbot, panel.document)
    expected = api.predict(model, NEW, range=0.7).frame
    assert panel.rows.predictions.frame["low_spend"].equals(expected["low_spend"])
    assert "The 70% ranges of spend held" in panel.rows.listing.banner.text.text()
    QTest.keyClick(panel.rows.listing.view, Qt.Key.Key_Return)
    settle(qtbot, panel.document)
    settle(qtbot, panel.document)
    ends = (number_text(expected[end][0]) for end in ("low_spend", "high_spend"))
    assert panel.what_if.answer.range.text() == "from {} to {}".format(*ends)
    predict(qtbot, panel, files, tmp_path / "model.py", "Export the model with this range…")
    assert "holds a share of 0.7 of" in (tmp_path / "model.py").read_text("utf-8")


def test_a_file_that_does_not_fit_takes_the_old_answers_away(qtbot, panel, files, tmp_path):
    predict(qtbot, panel, files, written(tmp_path, NEW))
    assert predict(qtbot, panel, files, written(tmp_path, {"tenure": [1, 2], "fee": [3, 4]})) is None
    assert "no column named plan" in panel.rows.empty.text.text()
    assert not panel.rows.save.isVisible()


def test_a_dropped_file_is_predicted_again_by_the_next_model(qtbot, panel, tmp_path):
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(written(tmp_path, NEW))])
    for event in (QDragEnterEvent, QDropEvent):
        drag = event(QPointF(300, 200), Qt.DropAction.CopyAction, dropped, LEFT, Qt.KeyboardModifier.NoModifier)
        QApplication.sendEvent(panel, drag)
    settle(qtbot, panel.document)
    assert panel.rows.predictions.added[0] == "predicted_churn"
    panel.document.set_model(api.train(customers(), "spend", epochs=1).model)
    settle(qtbot, panel.document)
    assert panel.rows.predictions.added[0] == "predicted_spend"


def test_the_unlabelled_rows_are_offered(qtbot, panel, tmp_path, model):
    columns = customers()
    columns["churn"][7] = None
    panel.document.data.open(written(tmp_path, columns))
    settle(qtbot, panel.document)
    click(find(panel, "Predict unlabelled rows"))
    settle(qtbot, panel.document)
    assert panel.rows.predictions.frame["customer_id"].to_list() == ["C-1007"]


def test_a_folder_is_predicted_with_thumbnails(qtbot, panel, files, tmp_path):
    folder = write_pictures(tmp_path, each=3)
    panel.document.set_model(api.train(folder, net=["Input", "Flatten", "Output"], epochs=1).model)
    settle(qtbot, panel.document)
    sheet = predict(qtbot, panel, files, folder, "Predict a folder…")
    assert not sheet.index(5, sheet.names.index("file")).data(Qt.ItemDataRole.DecorationRole).isNull()


def test_a_chosen_row_answers_at_once_as_it_is_changed(qtbot, panel, files, tmp_path, model):
    view, row = panel.rows.listing.view, rows_of(NEW)[1]
    cell = view.visualRect(predict(qtbot, panel, files, written(tmp_path, NEW)).index(1, 0)).center()
    QTest.mouseClick(view.viewport(), LEFT, pos=cell)
    QTest.mouseDClick(view.viewport(), LEFT, pos=cell)
    settle(qtbot, panel.document)

    def expected(**changes):
        row.update(changes)
        return f"{RowPredictor(model)(row)['probability_Yes']:.1%}"

    assert shown_chance(panel.what_if) == expected()
    QTest.keyClick(find(panel, "Slider for tenure"), Qt.Key.Key_Home)
    assert shown_chance(panel.what_if) == expected(tenure=model.schema.inputs[0].low)
    QTest.keyClick(find(panel, "plan", QComboBox), Qt.Key.Key_Up)
    assert shown_chance(panel.what_if) == expected(plan="plus")
    type_in(panel, "fee", "55.5")
    assert shown_chance(panel.what_if) == expected(fee=55.5)
    settle(qtbot, panel.document)
    curve = find(panel, "Response to tenure")
    assert panel.what_if.cards[0].title.text() == "tenure"
    assert find(panel, "Row").text() == "Changed: customer_id = C-1001 · line 3"
    assert curve.ticks == [(value / 71, str(value)) for value in (0, 20, 40, 60)]
    assert f"{curve.answers[0]:.1%}" == expected()
    assert curve.answers[0] > curve.answers[-1] + 0.3
    QTest.mouseClick(curve, LEFT, pos=curve.rect().topRight())
    assert shown_chance(panel.what_if) == expected(tenure=71)


def test_a_value_outside_the_training_range_is_warned_of(qtbot, panel):
    warning = what_if(qtbot, panel).answer.warning
    assert not warning.isVisible()
    type_in(panel, "tenure", "500")
    assert warning.isVisible() and "tenure is outside the training range, 0 to 71" in warning.text.text()
    type_in(panel, "tenure", "many")
    assert find(panel, "tenure", QLineEdit).text() == "500"
    click(find(panel, "Typical row"))
    settle(qtbot, panel.document)
    assert not warning.isVisible()


def test_a_foreign_model_with_many_inputs_is_explored_without_data(qtbot, panel):
    columns = {str(index): [0.5, index, 2.5] for index in range(1, 52)}
    trained = api.train(columns, "51", task="regression", net=["Input", "Output"], epochs=1).model
    model = replace(trained, schema=positional_schema([(50,)], 1))
    panel.document.set_model(model)
    page = what_if(qtbot, panel)
    QTest.keyClicks(find(panel, "Find a column"), "50")
    QApplication.processEvents()
    type_in(panel, "50", "7")
    answer = RowPredictor(model)(dict.fromkeys(map(str, range(1, 50)), 0) | {"50": 7})["predicted_1"]
    assert float(page.answer.figure.text()) == pytest.approx(answer, rel=1e-3)


def test_a_wrong_guess_about_the_file_is_overridden(qtbot, panel, files, tmp_path):
    pl.DataFrame(NEW | {"fee": ["1,250"] * 8}).write_csv(tmp_path / "new.csv", separator=";")
    predict(qtbot, panel, files, tmp_path / "new.csv")
    click(find(panel, "Reading"))
    for fee in (1250, 1.25):
        QTest.keyClick(find(panel, "Decimal mark", QComboBox), Qt.Key.Key_Down)
        settle(qtbot, panel.document)
        expected = api.predict(panel.document.model, NEW | {"fee": [fee] * 8}).answers
        assert (panel.rows.predictions.answers == expected).all()


def test_what_if_has_a_box_for_each_choice_and_spells_durations(qtbot, panel):
    table = {"ways": ["Bus;Car", "Car", "Bus", "Car;Tram"] * 15, "wait": [f"{row % 3}h {row}m" for row in range(60)]}
    model = api.train(table | {"trip": [f"{row % 4 * 9}:{row:02}" for row in range(60)]}, epochs=2).model
    panel.document.set_model(model)
    page = what_if(qtbot, panel)
    QTest.keyClick(find(panel, "Car · ways", QCheckBox), Qt.Key.Key_Space)
    type_in(panel, "wait", "90 min")
    assert find(panel, "wait", QLineEdit).text() == "1h 30m"
    assert page.answer.figure.text() == RowPredictor(model)({"ways": "Car", "wait": "1h 30m"})["predicted_trip"]
    settle(qtbot, panel.document)
