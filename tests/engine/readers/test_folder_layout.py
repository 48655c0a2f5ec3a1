import random
from pathlib import PurePath

import pytest

from engine.readers.folder_layout import read_layout


def layout_of(*patterns, count=4):
    """Each pattern stands for a few numbered files. Gives the class and side of each pattern's files."""
    layout = read_layout([PurePath(pattern.format(n) + ".png") for pattern in patterns for n in range(count)])
    found = list(zip(layout.classes, layout.sides, strict=True))
    assert all(found[index] == found[index - index % count] for index in range(len(found)))
    return found[::count]


@pytest.mark.parametrize(
    ("patterns", "classes"),
    [
        (["cat.{}", "dog.{}"], ["cat", "dog"]),
        (["cat{}", "dog ({})"], ["cat", "dog"]),
        (["00{}_кошка", "00{}_собака"], ["кошка", "собака"]),
        (["IMG_{}_ripe", "IMG_{}_green"], ["ripe", "green"]),
        (["leaf_sick_{}", "leaf_well_{}"], ["sick", "well"]),
        (["pug_{}", "great_dane_{}"], ["pug", "great_dane"]),
        (["great_dane_{}", "shiba_inu_{}"], ["great_dane", "shiba_inu"]),
        (["3_ann_{}", "3_bob_{}", "7_ann_{}", "7_bob_{}"], ["3", "3", "7", "7"]),
        (["cat_a{}f", "cat_b{}e", "dog_c{}d", "dog_d{}c"], ["cat", "cat", "dog", "dog"]),
        (["images/cat.{}", "images/dog.{}"], ["cat", "dog"]),
        (["IMG_{}", "DSC_{}", "Screenshot {}"], [None] * 3),
        (["2024-01-05 {}", "2024-02-07 {}"], [None] * 2),
        (["20240105_{}", "20240207_{}"], [None] * 2),
        (["{}", "1{}"], [None] * 2),
        (["wild/cat.{}", "tame/dog.{}"], ["wild", "tame"]),
    ],
)
def test_the_class_is_found_in_the_name(patterns, classes):
    assert [label for label, _side in layout_of(*patterns)] == classes


@pytest.mark.parametrize(
    "pattern",
    ["{side}/{label}/{{}}", "{label}/{side}/{{}}", "set/{side}/{side}/{label}/{{}}", "{side}/images/{label}.{{}}"],
)
@pytest.mark.parametrize(
    "names",
    [
        ("train", "val", "test"),
        ("training_set", "validation_set", "test_set"),
        ("seg_train", "seg_dev", "seg_test"),
        ("TrainData", "Valid", "Testing1"),
        ("обучение", "валидация", "контроль"),
    ],
)
def test_split_folders_give_the_sides_under_any_usual_name(pattern, names):
    found = layout_of(*(pattern.format(side=name, label=label) for name in names for label in ("cat", "dog")))
    assert found == [(label, side) for side in ("training", "validation", "control") for label in ("cat", "dog")]


@pytest.mark.parametrize("names", [("train", "test", "bus"), ("training", "control"), ("toy train", "test tube")])
def test_classes_may_be_named_like_sides(names):
    assert layout_of(*(f"{name}/{{}}" for name in names)) == [(name, "training") for name in names]


@pytest.mark.parametrize("unlabelled", ["test/{}", "test/unknown/{}", "test1/test1/{}"])
@pytest.mark.parametrize("pattern", ["train/{}/{{}}", "train/{}.{{}}"])
def test_a_test_folder_without_classes_is_unlabelled(pattern, unlabelled):
    found = layout_of(pattern.format("cat"), pattern.format("dog"), unlabelled)
    assert [label for label, _side in found] == ["cat", "dog", None]


def test_any_names_give_a_class_and_a_side_for_each_file():
    chance = random.Random(0)
    pieces = ["train", "test", "val", "control", "images", "cat", "dog", "IMG", "1", "²", "_", " ", "2024-01-05"]
    for _case in range(300):
        names = ["/".join("".join(chance.sample(pieces, 2)) for _ in range(chance.randint(1, 3))) for _ in range(3)]
        files = [PurePath(f"{name}{chance.choice(['', n])}.png") for name in names for n in range(chance.randint(1, 5))]
        layout = read_layout(files)
        assert len(layout.classes) == len(layout.sides) == len(files)
        for file, label in zip(files, layout.classes, strict=True):
            assert all(word in str(file) for word in (label or "").split("_"))
