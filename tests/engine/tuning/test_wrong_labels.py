import json

import numpy as np
import pytest

import engine
from engine.cli.app import main
from engine.tuning.wrong_labels import suspicious
from tests.support.marked_pictures import write_marked
from tests.support.pretrained import hub  # noqa: F401

NET = '["Input(24, 24, 3)", "Conv2D(8, 3, relu, 2)", "Max", "Output"]'
PLANTED = {f"{home}/{name}{number}.png" for home, name in (("red", "blue"), ("blue", "red")) for number in range(3)}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_marked(tmp_path_factory.mktemp("marked"), each=50, misplaced=3)


def files_of(check, folder):
    return {engine.read(folder).cells["file"][each.row] for each in check.suspects}


def test_the_command_lists_planted_errors_under_a_pretrained_network(hub, folder, tmp_path, capsys):  # noqa: F811
    arguments = ["train", str(folder), "--pretrained", "tiny", "--epochs", "2", "-o", str(tmp_path / "m.nbmodel")]
    assert main([*arguments, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)["wrong_labels"]
    listed = {each["file"] for each in found["suspects"]}
    assert found["checked"] == 100
    assert listed <= PLANTED and len(listed) >= 4
    assert main(arguments) == 0
    printed = capsys.readouterr().out
    assert f"{len(listed)} labels are probably wrong" in printed
    assert all(name in printed for name in listed)


def test_a_network_from_scratch_judges_only_what_it_did_not_learn_unless_it_is_trained_again(folder):
    run = engine.train(folder, net=NET, epochs=30, learning_rate=0.02)
    quick, split = engine.wrong_labels(run, folder), engine.plan(folder, net=NET).dataset.split
    assert quick.checked == len(split.validation) + len(split.control)
    assert not np.isin([each.row for each in quick.suspects], split.training).any()
    whole = engine.wrong_labels(run, folder, retrain=True)
    assert whole.is_whole
    assert files_of(whole, folder) == PLANTED


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.92, 0.08), (0.25, 0.25, 0.25, 0.25)])
def test_sure_answers_that_know_nothing_accuse_no_label(shares):
    random = np.random.default_rng(0)
    truth, guesses = random.choice(len(shares), (2, 400), p=shares)
    answers = np.eye(len(shares))[guesses] + random.uniform(0, 0.01, (400, len(shares)))
    assert not len(suspicious(answers / answers.sum(axis=1, keepdims=True), truth))
