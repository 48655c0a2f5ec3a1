import os

import pytest
from PySide6.QtCore import QTranslator
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractButton, QDialogButtonBox, QLabel, QMenu

from designer.window import main_window, preferences
from designer.window.tabs import TABS
from engine import language
from engine.samples import find_sample
from tests import translations
from tests.support.languages import is_russian, speaking
from tests.support.window import answer, click, open_sample, set_training, settle, train
from tests.translations import forms_of


@pytest.fixture
def russian(qapp):
    with speaking("ru"):
        preferences.translate_qt(qapp)
        yield
    for translator in qapp.findChildren(QTranslator):
        qapp.removeTranslator(translator)


@pytest.fixture
def launches(monkeypatch):
    """The arguments of each program that the window starts, on an English system."""
    started = []
    monkeypatch.setenv("LANGUAGE", "en")
    monkeypatch.setenv(language.OVERRIDE, "en")
    monkeypatch.setattr(main_window.QProcess, "startDetached", lambda program, arguments: started.append(arguments))
    return started


def choose(window, title):
    [menu] = [menu for menu in window.findChildren(QMenu) if menu.title() == "&Language"]
    [entry] = [entry for entry in menu.actions() if entry.text() == title]
    entry.trigger()


def test_the_window_trains_in_russian_and_no_tab_shows_english(russian, qtbot, window):
    open_sample(qtbot, window.document)
    train(qtbot, window.document)
    for tab in TABS:
        window.workspace.tabs.show_tab(tab.name)
        settle(qtbot, window.document)
    shown = {part.text() for kind in (QLabel, QAbstractButton, QAction) for part in window.findChildren(kind)}
    english = {forms_of(message.id)[0] for message in translations.read("ru") if message.id != message.string}
    english = {text for text in english if " " in text}
    assert shown & english == set()
    assert "Обучить" in shown and any("контрольных примерах" in text for text in shown)
    assert all(is_russian(menu.text()) for menu in window.menuBar().actions())
    box = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
    assert box.buttons()[0].text() == "Отмена"


def test_no_two_entries_of_a_russian_menu_share_a_key(russian, window):
    for menu in (window.menuBar(), *window.findChildren(QMenu)):
        keys = [entry.text().partition("&")[2][:1].lower() for entry in menu.actions() if "&" in entry.text()]
        assert len(set(keys)) == len(keys), keys


def test_a_chosen_language_is_remembered_and_a_restart_reopens_the_data(launches, qtbot, window):
    open_sample(qtbot, window.document)
    choose(window, "Русский")
    assert language.wanted_language() == "ru" and language.OVERRIDE not in os.environ
    assert is_russian(window.notices.restart_offer.text.text())
    click(window.notices.restart)
    qtbot.waitUntil(lambda: not window.isVisible())
    [[program, data]] = launches
    assert program.endswith("main.py") and data == str(find_sample("iris").path)


def test_going_back_to_the_same_language_needs_no_restart(launches, window):
    choose(window, "Русский")
    choose(window, "As the system")
    assert language.remembered_language() is None and not window.notices.isVisible()


def test_a_restart_asks_about_unsaved_work(launches, qtbot, window):
    set_training(window.document, epochs=7)
    choose(window, "Русский")
    click(window.notices.restart)
    answer(window, "Cancel")
    settle(qtbot, window.document)
    assert window.isVisible() and launches == []
