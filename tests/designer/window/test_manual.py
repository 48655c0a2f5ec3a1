import re
from functools import cache

import pytest
from PySide6.QtCore import QPoint, Qt, QUrl
from PySide6.QtGui import QTextCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

from designer.window import manual
from designer.window.manual import FOLDER, PAGES, ManualWindow, anchor_of
from tests import translations
from tests.support.languages import is_russian, speaking
from tests.support.window import click


@pytest.fixture
def open_manual(qtbot):
    parent = QWidget()
    qtbot.addWidget(parent)
    parent.resize(1100, 700)

    def opened():
        made = ManualWindow(parent)
        made.show()
        return made

    return opened


def click_link(page, words):
    page.moveCursor(QTextCursor.MoveOperation.Start)
    assert page.find(words)
    cursor = page.textCursor()
    cursor.setPosition(cursor.selectionStart() + 2)
    QTest.mouseClick(page.viewport(), Qt.MouseButton.LeftButton, pos=page.cursorRect(cursor).center())


def test_f1_opens_one_manual(window):
    for _again in range(2):
        window.commands["manual"].trigger()
    (shown,) = window.findChildren(ManualWindow)
    assert window.commands["manual"].shortcut().toString() == "F1"
    assert shown.isVisible() and shown.page.toPlainText().startswith("A first model")


def test_every_page_for_users_is_listed():
    assert set(PAGES) == {path.stem for path in FOLDER.glob("*.md")} - {"architecture"}


@pytest.mark.parametrize("page", sorted(FOLDER.rglob("*.md")), ids=lambda page: str(page.relative_to(FOLDER)))
def test_links_and_pictures_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.is_file()
        if anchor:
            assert anchor in map(anchor_of, re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE))


@cache
def control_names(language):
    texts = [message.id if language == "en" else message.string for message in translations.read("ru")]
    return {plain_name(text) for text in texts if isinstance(text, str)}


def plain_name(text):
    """Without a menu's accelerator, the dots of a dialog or a count."""
    return re.sub(r"&|…| \(\{.*", "", text).replace("{count}", "25")


@pytest.mark.parametrize("path", [*sorted(set(PAGES) - {"performance"}), "ru/first-model", "ru/teaching"])
def test_words_in_bold_are_names_in_the_window(path):
    """A whole sentence in bold is a warning."""
    prose = re.sub(r"`[^`]*`", "", (FOLDER / f"{path}.md").read_text(encoding="utf-8"))
    bold = re.findall(r"\*\*(.+?)\*\*", " ".join(prose.split()))
    names = {plain_name(name) for words in bold if not words.endswith(".") for name in words.split(" › ")}
    assert names - control_names("ru" if "/" in path else "en") == set()


def test_a_link_goes_to_its_heading_and_back(open_manual):
    shown = open_manual()
    page = shown.page
    assert page.horizontalScrollBar().maximum() == 0, "the pictures fit"
    assert not shown.back.isEnabled()
    click_link(page, "sets some rows aside")
    assert shown.contents.currentItem().text() == "Preparing data"
    assert page.cursorForPosition(QPoint(40, 8)).block().text() == "Split the rows"
    click(shown.back)
    assert shown.contents.currentRow() == 0 and page.toPlainText().startswith("A first model")


def test_a_web_link_goes_to_the_browser(open_manual, monkeypatch):
    opened = []
    monkeypatch.setattr(manual.QDesktopServices, "openUrl", opened.append)
    page = open_manual().page
    page.anchorClicked.emit(QUrl("https://optuna.org"))
    assert opened == [QUrl("https://optuna.org")] and page.source().isLocalFile()


def test_russian_pages_stand_in_where_they_exist(open_manual):
    with speaking("ru"):
        shown = open_manual()
        assert is_russian(shown.page.toPlainText()[:13]) and not shown.untranslated.isVisible()
        click_link(shown.page, "делит на три выборки")
        assert shown.page.source().path().endswith("docs/data.md") and shown.untranslated.isVisible()
