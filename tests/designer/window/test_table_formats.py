from PySide6.QtWidgets import QComboBox

from tests.engine.readers.test_formats import CSV, FILES, zipped
from tests.support.window import drop_file, find, said_by, settle


def test_a_dropped_parquet_file_opens_without_the_choices_of_plain_text(qtbot, window, tmp_path):
    (path := tmp_path / "homes").write_bytes(FILES["Parquet"])
    drop_file(window, path)
    settle(qtbot, window.document)
    assert window.document.dataset.table.names == ["city", "size", "price"]
    offered = {box.accessibleName() for box in window.findChildren(QComboBox) if not box.isHidden()}
    assert offered & {"Separator", "Column names", "Decimal mark"} == {"Decimal mark"}


def test_a_dropped_archive_offers_its_tables(qtbot, window, tmp_path):
    (path := tmp_path / "homes.zip").write_bytes(zipped(**{"test.csv": "a,b\n1,2\n3,5\n", "train.csv": CSV}))
    drop_file(window, path)
    settle(qtbot, window.document)
    assert find(window, "Sheet").currentText() == "train.csv"


def test_a_dropped_spss_file_is_refused_by_name(qtbot, window, tmp_path):
    messages = said_by(window.document)
    (path := tmp_path / "survey.sav").write_bytes(b"$FL2@(#) IBM SPSS STATISTICS")
    drop_file(window, path)
    settle(qtbot, window.document)
    assert "SPSS" in messages[-1]
