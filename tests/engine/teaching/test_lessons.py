import shutil
from dataclasses import replace

import msgspec
import pytest

from engine.teaching.checks import Marking, mark
from engine.teaching.lessons import FOLDER, PLAN_FILE, Check, find_lessons, read_lesson
from tests.support.teaching import toy_exercise, trained


@pytest.fixture
def copied(tmp_path):
    return shutil.copytree(FOLDER / "3-xor", tmp_path / "mine", ignore=shutil.ignore_patterns("ru.toml"))


def test_each_shipped_lesson_reads_in_each_of_its_languages():
    files = [path for path in FOLDER.glob("*/*.toml") if path.name != PLAN_FILE]
    assert len({path.parent for path in files}) == 12
    for path in files:
        own, english = read_lesson(path.parent, path.stem), read_lesson(path.parent, "en")
        assert [len(step.choices) for step in own.words.steps.values()] == [
            len(step.choices) for step in english.words.steps.values()
        ]


def test_the_language_falls_back_to_english_and_then_to_any(copied):
    english = read_lesson(copied, "ru").words.title
    words = (copied / "en.toml").read_text("utf-8").replace(english, "Исключающее ИЛИ")
    (copied / "ru.toml").write_text(words, "utf-8-sig")
    assert [read_lesson(copied, code).words.title for code in ("ru", "en")] == ["Исключающее ИЛИ", english]
    (copied / "en.toml").unlink()
    assert read_lesson(copied, "en").words.title == "Исключающее ИЛИ"


def test_a_lesson_in_another_encoding_gets_advice(copied):
    (copied / "ru.toml").write_text('title = "Исключающее ИЛИ"', "cp1251")
    _lessons, [problem] = find_lessons([copied.parent], "ru")
    assert "ru.toml" in problem and "Save As" in problem


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        (PLAN_FILE, "least_score", "lest_score", "lest_score"),
        (PLAN_FILE, 'toy = "xor"', 'toy = "nand"', "spirals"),
        (PLAN_FILE, 'toy = "xor"', 'file = "../other.csv"', "file"),
        (PLAN_FILE, "Dense(4", "Dens(4", "Dens"),
        (PLAN_FILE, "epochs = 200", "epochs = 0", "epochs"),
        (PLAN_FILE, "choice = 3", "choice = 4", "why"),
        (PLAN_FILE, "choice = 3", "choice = 0,95", "write 0.95 with a point"),
        (PLAN_FILE, "choice = 3", 'choice = "3"', "].choice cannot take"),
        ("en.toml", "summary =", "# summary =", "summary is missing"),
        (PLAN_FILE, "[[steps]]", "[[steps", "line 1"),
        ("en.toml", "[steps.why]", "[steps.how]", "why"),
    ],
)
def test_a_faulty_lesson_is_left_out_with_its_cause(copied, file, old, new, cause):
    (copied / file).write_text((copied / file).read_text("utf-8").replace(old, new), "utf-8")
    lessons, [problem] = find_lessons([FOLDER, copied.parent], "en")
    assert len(lessons) == 12
    assert "mine" in problem and cause in problem


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        (Check(hidden_layers=(2, 3)), "at least 2"),
        (Check(hidden_layers=(0, 0)), "at most 0"),
        (Check(block="Conv2D"), "Conv2D"),
        (Check(activation="relu"), "relu"),
        (Check(most_neurons=3), "3"),
        (Check(bottleneck=3), "narrowest"),
        (Check(least_score=1.0), "100%"),
        (Check(most_mae=0.001), "mae"),
        (Check(rows="control", least_gap=0.5), "not overfitted"),
        (Check(rows="validation", most_gap=-0.5), "too far apart"),
    ],
)
def test_a_check_says_what_is_missing(check, cause):
    model, dataset = trained(toy_exercise(epochs=3))
    assert not mark(Check(), model, True, dataset).missing
    assert cause in mark(check, model, True, dataset).missing


def test_a_model_of_other_data_or_set_by_hand_does_not_pass_for_a_trained_one():
    model, dataset = trained(toy_exercise(epochs=1))
    foreign = replace(model, origin=msgspec.structs.replace(model.origin, digest="other"))
    assert mark(Check(), foreign, True, dataset).missing
    assert mark(Check(), model, False, dataset).missing


def test_a_typed_number_may_be_rounded_and_have_a_comma():
    marking = Marking(wanted=-0.3471)
    assert marking.accepts("−0,35") and marking.accepts(" -0.347 ")
    assert not any(map(marking.accepts, ["0.347", "-0.3", "", "nan", "one"]))
