"""The manual's examples run, its links lead somewhere, and it leaves nothing out."""

import re
import shlex
import shutil
import sys

import pytest

from engine.blocks.registry import BLOCKS
from engine.cli.app import main
from engine.cli.dispatch import COMMANDS, is_subcommand
from engine.samples import find_sample
from engine.settings import settings_of
from tests.support.manual import FENCED, PAGES, ROOT, examples, text_of
from tests.support.runs import write_csv
from tests.support.texts import requests

each_page = pytest.mark.parametrize("name", PAGES)


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    """With the files that the examples take the reader to have."""
    shutil.copy(find_sample("penguins").path, tmp_path)
    shutil.copy(ROOT / "tests/engine/importers/pytorch/dense-script.onnx", tmp_path / "model.onnx")
    write_csv(tmp_path / "rows.csv", {name: [0.5, 1.5, -2] for name in "abcde"})
    write_csv(tmp_path / "tickets.csv", dict(zip(("text", "team"), requests().values(), strict=True)))
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("penguins", None)


def subcommands(script):
    lines = (shlex.split(line, comments=True) for line in script.replace("\\\n", "").splitlines())
    return [words[1:] for words in lines if words[:1] == ["neuroblocks"] and is_subcommand(words[1:])]


def has_examples(name):
    return examples(name, "python") or any(subcommands(script) for _language, script in examples(name, "sh"))


@pytest.mark.parametrize("name", list(filter(has_examples, PAGES)))
def test_the_examples_of_a_page_run_one_after_another(name, readers_folder):
    for language, example in examples(name, "sh", "python"):
        if language == "python":
            exec(compile(example, name, "exec"), {})
        else:
            for arguments in subcommands(example):
                assert main(arguments) == 0, arguments


def prose(name):
    return FENCED.sub("", text_of(name))


def anchors(name):
    headings = re.findall(r"^#+ (.*)", prose(name), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_to_files_and_headings(name):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(name)):
        file, _hash, anchor = link.partition("#")
        target = PAGES[name].parent / (file or name)
        assert target.exists(), link
        assert not anchor or anchor in anchors(target.name), link


@each_page
def test_the_source_files_that_it_names_exist(name):
    for path in re.findall(r"`((?:designer|docs|engine|resources|tests)/[\w./]*)`", prose(name)):
        assert (ROOT / path).exists(), path
    for module in re.findall(r"python -m (tests[\w.]*\w)", text_of(name)):
        path = ROOT.joinpath(*module.split("."))
        assert path.with_suffix(".py").exists() or (path / "__main__.py").exists(), module


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_in_the_manual(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    options = set(re.findall(r"^  (--[\w-]+)", capsys.readouterr().out, re.MULTILINE))
    assert options and options <= set(re.findall(r"--[\w-]+", "".join(map(text_of, PAGES))))


@pytest.mark.parametrize("block", BLOCKS)
def test_every_block_is_listed_with_its_settings_in_order(block):
    listed = re.search(rf"^\| (?:`[^`]*`, )*`{block}(?:\((.*?)\))?`", text_of("blocks.md"), re.MULTILINE)
    assert listed
    assert re.findall(r"(?:^|, )(\w+)", listed[1] or "") == [setting.name for setting in settings_of(BLOCKS[block])]
