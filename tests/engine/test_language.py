import argparse
import ast
import csv
import inspect
import json
import os
import re
import string
import subprocess
import sys

import pytest

from engine import language
from engine.cli.app import WORDS
from engine.data.table import name_lines
from engine.language import _, grouped, ngettext
from engine.teaching import lessons
from tests import translations
from tests.support.languages import is_russian, speaking
from tests.support.runs import SMALL_NET, customers, write_csv
from tests.translations import ROOT, TRANSLATED, forms_of

each_language = pytest.mark.parametrize("code", TRANSLATED)
UPDATE = "run `python -m tests.translations`, and translate what it lists"


def fields(text):
    named = {(name, spec, conversion) for _text, name, spec, conversion in string.Formatter().parse(text) if name}
    return named, sorted(re.findall(r"%(?:\(\w+\))?[sr]", text))


@each_language
def test_every_text_is_translated_and_none_is_obsolete(code):
    catalog = translations.read(code)
    source, listed = ({message.id for message in each if message.id} for each in (translations.source_texts(), catalog))
    assert len(source) > 1000
    assert source - listed == set(), UPDATE
    assert listed - source == set(), UPDATE
    assert translations.untranslated(catalog) == []


def test_no_text_hides_from_the_extraction():
    """Babel does not look inside an f-string."""
    listed = {translations.forms_of(message.id)[0] for message in translations.read("ru")}
    paths = [path for folder in ("engine", "designer") for path in (translations.ROOT / folder).rglob("*.py")]
    texts = {text for path in paths for text in re.findall(r"\b_\('([^']+)'\)", path.read_text(encoding="utf-8"))}
    assert texts <= listed


@each_language
def test_translations_keep_the_fields_and_the_menu_keys(code):
    catalog = translations.read(code)
    for message in filter(lambda message: message.id, catalog):
        english = forms_of(message.id)[-1]
        assert len(forms_of(message.string)) == (catalog.num_plurals if message.pluralizable else 1)
        for form in filter(None, forms_of(message.string)):
            assert fields(form) == fields(english), form
            assert form.count("&") == english.count("&"), form


@each_language
def test_the_compiled_catalogue_is_up_to_date(code):
    with speaking(code):
        assert language.current_language() == code
        for message in filter(lambda message: message.id, translations.read(code)):
            shown = [ngettext(*message.id, count) for count in range(12)] if message.pluralizable else [_(message.id)]
            assert set(shown) == set(forms_of(message.string)), UPDATE


@each_language
def test_every_lesson_is_translated(code):
    folders = [plan.parent for plan in lessons.FOLDER.glob(f"*/{lessons.PLAN_FILE}")]
    assert folders
    for folder in folders:
        english, translated = (lessons.read_lesson(folder, each).words for each in ("en", code))
        assert translated.title != english.title and translated.summary != english.summary, folder.name
        assert list(translated.steps) == list(english.steps)
        for step, original in zip(translated.steps.values(), english.steps.values(), strict=True):
            assert step.task != original.task and step.done != original.done
            assert len(step.choices) == len(original.choices)


def test_nothing_is_translated_on_import_or_after_it_is_put_together():
    def faults(node, in_function):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("_", "ngettext"):
            glued = isinstance(node.args[0], ast.JoinedStr | ast.BinOp)
            if glued or not in_function:
                yield node.lineno
        for child in ast.iter_child_nodes(node):
            yield from faults(child, in_function or isinstance(node, ast.FunctionDef | ast.Lambda))

    paths = [path for folder in ("engine", "designer") for path in (ROOT / folder).rglob("*.py")]
    assert [(path, line) for path in paths for line in faults(ast.parse(path.read_bytes()), False)] == []


def test_argparse_still_uses_the_words_that_we_translate():
    source = inspect.getsource(argparse)
    assert [words for words in WORDS if repr(words) not in source] == []


def test_russian_has_three_plural_forms_and_spaces_between_thousands():
    with speaking("ru"):
        rows = [ngettext("{count:,} row", "{count:,} rows", n).format(count=n) for n in (1, 3, 5, 11, 21, 1234)]
        assert rows == ["1 строка", "3 строки", "5 строк", "11 строк", "21 строка", "1\xa0234 строки"]
        assert grouped(1234567.891, ".1f") == "1\xa0234\xa0567.9"
        assert _("Input columns: {count:,}.").format(count=2500) == "Входных столбцов: 2\xa0500."
        assert name_lines(range(21)).startswith("строки 0, 1")
    assert grouped(1234) == "1,234"


@pytest.mark.parametrize(
    ("variables", "remembered", "expected"),
    [
        ({"LANG": "ru_RU.UTF-8"}, "", "ru"),
        ({"LANG": "ru_RU.UTF-8", "LC_ALL": "C"}, "", "en"),
        ({"LANG": "de_DE.UTF-8"}, "", "en"),
        ({"LANG": "kk_KZ.UTF-8", "LANGUAGE": "kk:ru:en"}, "", "ru"),
        ({"LANG": "ru_RU.UTF-8"}, "en", "en"),
        ({"LANGUAGE": "en_US:en"}, "ru\n", "ru"),
        ({"LANG": "ru_RU.UTF-8"}, "nonsense", "ru"),
        ({"NEUROBLOCKS_LANGUAGE": "en"}, "ru", "en"),
    ],
)
def test_the_variable_outranks_the_menu_and_the_menu_the_system(variables, remembered, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"NEUROBLOCKS_HOME": str(tmp_path), **variables})
    language.choice_file().write_text(remembered)
    assert language.wanted_language() == expected


def command(folder, code, *arguments):
    variables = os.environ | {"NEUROBLOCKS_HOME": str(folder), "LANGUAGE": code, "PYTHONUTF8": "1"}
    del variables[language.OVERRIDE]
    line = [sys.executable, ROOT / "main.py", *arguments]
    done = subprocess.run(line, cwd=folder, env=variables, capture_output=True, encoding="utf-8", timeout=300)
    return done.stdout + done.stderr


def test_help_and_mistakes_on_the_command_line_are_in_russian(tmp_path):
    described = command(tmp_path, "ru", "inspect", "--help")
    assert described.startswith("вызов: neuroblocks inspect") and "показать эту справку" in described
    assert "не хватает аргументов" in command(tmp_path, "ru", "inspect")


def test_the_command_line_speaks_russian_and_writes_the_same_results(tmp_path, monkeypatch, capsys):
    from engine.cli.app import main

    def run(*arguments):
        assert main(arguments) == 0
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "data.csv", customers())
    training = ("train", "data.csv", "--net", json.dumps(SMALL_NET), "--epochs", "3", "-o")
    facts, answers = {}, {}
    for code in ("en", "ru"):
        with speaking(code):
            facts[code] = json.loads(run(*training, "m.nbmodel", "--json"))
            run("predict", "m.nbmodel", "data.csv", "-o", f"{code}.csv")
        with (tmp_path / f"{code}.csv").open(encoding="utf-8", newline="") as file:
            answers[code] = list(csv.reader(file))
    assert answers["ru"][0] == answers["en"][0]
    assert [row[:-1] for row in answers["ru"]] == [row[:-1] for row in answers["en"]]
    assert keys_in(facts["ru"]) == keys_in(facts["en"])
    with speaking("ru"):
        assert "контрольных примерах" in run(*training, "m.nbmodel")
        run("export", "m.nbmodel", "report.html")
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert '<html lang="ru">' in report and all(map(is_russian, re.findall("<h2>(.*?)</h2>", report)))


def keys_in(facts):
    return {key: keys_in(value) for key, value in facts.items()} if isinstance(facts, dict) else None
