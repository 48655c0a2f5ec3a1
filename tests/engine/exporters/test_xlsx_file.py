import datetime
import shutil
import subprocess

import openpyxl
import pytest

from engine import api
from engine.encoders.category import CategoryEncoder
from engine.errors import UserError
from engine.exporters import xlsx_file
from engine.exporters.formats import export_model
from tests.support.exports import AWKWARD_LABELS, AWKWARD_NAME, TABLE_CASES, case_named, ranged_model
from tests.support.networks import random_model

OFFICE = shutil.which("soffice")


def as_typed(column, text):
    """What a spreadsheet makes of the text when it is typed in."""
    if isinstance(column, CategoryEncoder) or not text:
        return text or None
    for read in (float, datetime.datetime.fromisoformat, lambda text: datetime.datetime.strptime(text, "%d.%m.%Y")):
        try:
            return read(text)
        except ValueError:
            continue
    return text


@pytest.fixture(scope="module")
def recalculated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workbooks")
    for name in TABLE_CASES:
        case = case_named(name)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(xlsx_file, "_MOST_ROWS", len(case.rows) + 1)
            book = openpyxl.load_workbook(case.export(folder, ".xlsx"))
        first = [cell.value for cell in book.worksheets[0][2]].index("Example") + 2
        for number, row in enumerate(case.rows, 2):
            columns = {column.name: column for column in case.model.schema.inputs}
            for place, column in enumerate((columns[name] for name in row if name in columns), first):
                cell = book.worksheets[0].cell(number, place)
                cell.value = as_typed(column, row[column.name])
                cell.data_type = "s" if cell.data_type == "f" else cell.data_type
        book.save(folder / f"{name}.xlsx")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(xlsx_file, "_MOST_ROWS", 2)
        export_model(ranged_model(), folder / "untouched.xlsx")
    openpyxl.load_workbook(folder / "untouched.xlsx").save(folder / "formulas.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    files = [folder / f"{name}.xlsx" for name in (*TABLE_CASES, "untouched", "formulas")]
    command = [OFFICE, profile, "--headless", "--convert-to", "xlsx", "--outdir", folder / "out", *files]
    subprocess.run(command, check=True, capture_output=True, timeout=200)
    return folder / "out"


@pytest.mark.skipif(not OFFICE, reason="LibreOffice is not installed")
@pytest.mark.parametrize("name", TABLE_CASES)
def test_libreoffice_agrees(name, recalculated):
    case = case_named(name)
    book = openpyxl.load_workbook(recalculated / f"{name}.xlsx", read_only=True, data_only=True)
    header, *rows, unused = book.worksheets[0].values
    book.close()
    found = dict(zip(header, zip(*rows, strict=True), strict=True))
    case.check({name: found[name] for name in dict.fromkeys([*case.expected, "notice"])})
    assert not any(unused)


@pytest.mark.skipif(not OFFICE, reason="LibreOffice is not installed")
def test_it_opens_with_an_example_whose_answer_and_range_are_in_view(recalculated):
    """Both as it is stored, and as LibreOffice works it out from the formulas."""
    for folder, name in ((recalculated.parent, "untouched"), (recalculated, "untouched"), (recalculated, "formulas")):
        sheet = openpyxl.load_workbook(folder / f"{name}.xlsx", data_only=True).worksheets[0]
        header, example = list(sheet.values)[:2]
        expected = api.predictor(ranged_model(), range=0.9)(dict(zip(header, example, strict=True)))
        assert header[:4] == (*expected, "customer_id")
        assert example[:4] == (*(pytest.approx(number, rel=1e-5) for number in expected.values()), "Example")
    assert openpyxl.load_workbook(recalculated.parent / "untouched.xlsx").worksheets[0].freeze_panes == "E2"


def test_names_and_labels_are_text_and_never_part_of_a_formula(tmp_path, monkeypatch):
    monkeypatch.setattr(xlsx_file, "_MOST_ROWS", 1)
    book = openpyxl.load_workbook(case_named("classes").export(tmp_path, ".xlsx"))
    cells = [cell for sheet in book for row in sheet.rows for cell in row]
    assert {AWKWARD_NAME, *AWKWARD_LABELS} <= {cell.value for cell in cells if cell.data_type == "s"}
    formulas = "".join(cell.value for cell in cells if cell.data_type == "f")
    assert "SUMPRODUCT" in formulas
    assert not any(text in formulas for text in (AWKWARD_NAME, "script", "Oslo", "oslo"))


@pytest.mark.parametrize(
    ("notation", "shape", "words"),
    [
        ('["Input", "Conv2D", "Flatten", "Output"]', (4, 4, 1), "only dense networks, and this one has Conv2D"),
        ('["Input", "Max", "Output"]', (4,), "this one has Max"),
        ('["Input", "Dense(600)", "Dense(600)", "Output"]', (4,), "at most 250,000 weights"),
        ('["Input", "Dense(17000)", "Output"]', (1,), "16,384 columns"),
    ],
)
def test_what_does_not_fit_is_refused_and_the_old_file_stays(notation, shape, words, tmp_path):
    path = tmp_path / "model.xlsx"
    path.write_text("old")
    with pytest.raises(UserError, match=words):
        export_model(random_model(notation, shape), path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_pictures_are_refused(tmp_path):
    with pytest.raises(UserError, match="pictures or sounds"):
        case_named("pictures").export(tmp_path, ".xlsx")
