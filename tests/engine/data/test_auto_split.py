import msgspec
import numpy as np
import polars as pl
import pytest
from PIL import Image
from scipy.io import wavfile

import engine
from engine.data.choices import SplitSettings, Task
from engine.data.held_out import HeldOut
from engine.data.prepare import prepare_dataset
from engine.data.split_order import connected_units
from engine.errors import UserError
from engine.model import Origin
from engine.readers.media_tables import open_data
from engine.training.warm_start import origin_of, with_earlier_split
from engine.tuning.cross_validation import cross_validation_folds, search_folds
from tests.support.datasets import dataset_of, tone, write_pictures

HOURS = np.datetime64("2023-12-20T00") + np.arange(400)
PARTS = pl.Series(HOURS.astype("datetime64[ms]")).dt


@pytest.fixture
def random():
    return np.random.default_rng(7)


def apart(split, values):
    """Whether no value is on two sides."""
    sides = [set(np.asarray(values)[rows].tolist()) for rows in (split.training, split.validation, split.control)]
    return sum(map(len, sides)) == len(set().union(*sides))


def shuffled(random, columns):
    order = random.permutation(len(columns["y"]))
    return {name: np.asarray(values)[order].tolist() for name, values in columns.items()}


def borrowers(random, spell="K{}".format):
    who = np.repeat(np.arange(80), 1 + random.poisson(5, 80))
    facts = {"age": random.integers(18, 80, 80)[who], "income": random.normal(5e4, 1e4, 80).round(2)[who]}
    columns = {"paid": random.normal(size=len(who)).round(2), "借款": [spell(one) for one in who], **facts}
    return shuffled(random, columns | {"y": random.choice(["no", "yes"], 80)[who]})


def drifting(random, clock):
    x = random.normal(size=400).round(2)
    return shuffled(random, clock | {"x": x, "y": (5 * x + random.normal(size=400).cumsum()).round(2)})


@pytest.mark.parametrize("spell", ["K{}".format, int, lambda number: 100_003 + 997 * int(number)])
def test_rows_of_one_borrower_stay_together_whatever_the_key_looks_like(random, spell):
    columns = borrowers(random, spell)
    dataset = dataset_of(columns)
    assert apart(dataset.split, columns["借款"]) and "借款" not in dataset.inputs
    count = len({columns["借款"][row] for row in dataset.split.control})
    assert dataset.held_out.phrase == f"{count} values of 借款 not seen in training"
    assert not apart(dataset_of(columns, {"shuffle": True}).split, columns["借款"])
    np.testing.assert_array_equal(dataset_of(columns, ignored=("age", "income")).split.control, dataset.split.control)


def test_groups_without_a_key_are_told_by_a_measurement_that_stays_an_input(random):
    columns = borrowers(random)
    who = columns.pop("借款")
    dataset = dataset_of(columns)
    assert apart(dataset.split, who) and "income" in dataset.inputs


def test_devices_are_told_by_their_noisy_readings(random):
    device = random.integers(0, 40, 600)
    readings = {f"s{n}": (random.normal(size=40)[device] + random.normal(0, 0.4, 600)).round(3) for n in range(6)}
    wear = (random.normal(size=40)[device] + random.normal(0, 0.5, 600)).round(2)
    assert apart(dataset_of({"Gerät": [f"G{n}" for n in device], **readings, "y": wear}).split, device)


def test_a_place_that_new_rows_will_share_stays_an_input(random):
    place = random.integers(0, 100, 1000)
    facts = {"height": random.normal(size=100).round(3)[place], "people": random.integers(99, 9999, 100)[place]}
    price = (random.normal(size=100)[place] + random.normal(0, 0.2, 1000)).round(2)
    dataset = dataset_of({"by": [f"P{n}" for n in place], **facts, "x": random.random(1000).round(3), "y": price})
    assert dataset.resolved_split.shuffle and "by" in dataset.inputs


def test_copies_under_a_new_key_stay_together(random):
    original = np.r_[np.arange(200), random.integers(0, 200, 60)]
    facts = {name: random.normal(size=200).round(2)[original] for name in "abc"}
    keys = [f"{key:x}" for key in random.integers(2**40, size=260)]
    dataset = dataset_of({"Beleg": keys, **facts, "y": random.choice(["p", "q"], 200)[original]})
    assert apart(dataset.split, original) and any("60 rows repeat" in notice for notice in dataset.notices)


def test_many_copies_of_few_rows_stay_together_unless_chance_explains_them(random):
    original = np.repeat(np.arange(50), 15)
    facts = {name: random.normal(size=50).round(2)[original] for name in "abcd"}
    assert apart(dataset_of(facts | {"y": random.choice(["p", "q"], 50)[original]}).split, original)
    assert dataset_of({name: random.integers(0, 2, 750) for name in "abcdey"}).resolved_split.shuffle


@pytest.mark.parametrize(
    "clock",
    [
        {"when": PARTS.strftime("%d.%m.%Y %H:%M")},
        {"when": PARTS.epoch("s")},
        {"when": PARTS.epoch("ms")},
        {"h": PARTS.hour(), "d": PARTS.day(), "m": PARTS.month(), "j": PARTS.year()},
        {"j": PARTS.year(), "m": PARTS.strftime("%b"), "d": PARTS.day(), "h": PARTS.hour()},
    ],
)
def test_the_latest_rows_are_held_out_however_time_is_written_and_sorted(random, clock):
    columns = drifting(random, clock | {"hidden": [f"r{n:03}" for n in range(400)]})
    dataset = dataset_of(columns)
    assert sorted(columns["hidden"][row] for row in dataset.split.control) == [f"r{n}" for n in range(320, 400)]
    assert dataset.held_out.phrase == "the last 80 hours"


def test_each_of_several_series_is_scored_on_its_future(random):
    weeks = np.tile(np.datetime64("2022-01-03") + 7 * np.arange(50), 12).astype(str)
    sales = (random.normal(0, 30, (12, 1)) + random.normal(size=(12, 50)).cumsum(1)).ravel().round(1)
    dataset = dataset_of(shuffled(random, {"a": np.repeat(list("ABCDEFGHIJKL"), 50), "b": weeks, "y": sales}))
    assert dataset.held_out == HeldOut("weeks", 10, "b", latest=True) and "a" in dataset.inputs


def test_a_log_without_a_time_column_is_split_in_the_files_order(random):
    dataset = dataset_of({name: random.normal(size=300).cumsum().round(2) for name in "abcy"})
    assert dataset.split.control.tolist() == list(range(240, 300))


def test_classes_collected_one_after_another_are_shuffled_with_a_notice(random):
    dataset = dataset_of({"when": PARTS.epoch("s"), "x": random.random(400).round(3), "y": np.repeat(["a", "b"], 200)})
    assert dataset.resolved_split.shuffle and any("follow one another" in notice for notice in dataset.notices)


@pytest.mark.parametrize("seed", range(12))
def test_independent_rows_are_shuffled(seed):
    random = np.random.default_rng(seed)
    x, age, kind = random.normal(size=400).round(2), random.integers(18, 80, 400), random.integers(0, 30, 400)
    y = x + np.sin(age / 9) + np.cos(kind) + random.normal(size=400)
    columns = {"when": PARTS.epoch("s"), "x": x, "age": age, "kind": [f"k{n}" for n in kind]}
    assert dataset_of(columns | {"y": y.round(2) if seed % 2 else y > 2}).resolved_split.shuffle


def test_a_score_on_groups_is_as_unsure_as_their_number_makes_it(random):
    assessment = engine.train(borrowers(random), epochs=2).assessment
    low, high = assessment.control.interval
    assert high - low == pytest.approx(2 * 1.96 * np.sqrt(0.25 / assessment.held_out.count), rel=0.2)


def test_folds_follow_the_split_that_was_found(random):
    columns = borrowers(random)
    dataset = dataset_of(columns)
    folds = [*cross_validation_folds(dataset, 3), *search_folds(dataset, 10_000)]
    assert all(apart(fold.split, columns["借款"]) for fold in folds)
    columns = drifting(random, {"when": PARTS.epoch("s")})
    when = np.array(columns["when"])
    for fold in cross_validation_folds(dataset_of(columns), 3):
        assert when[fold.split.training].max() < when[fold.split.control].min()


@pytest.mark.parametrize(("saved", "meant"), [("{}", {"shuffle": True}), ('{"in_order": true}', {"file_order": True})])
def test_a_model_from_before_automatic_splits_keeps_its_rows(random, saved, meant):
    columns = drifting(random, {"when": PARTS.epoch("s")})
    dataset = dataset_of(columns)
    origin = Origin(dataset.table.digest, Task.REGRESSION, ("y",), msgspec.json.decode(saved, type=SplitSettings))
    kept = with_earlier_split(dataset, origin).split.control.tolist()
    assert kept == dataset_of(columns, meant).split.control.tolist() != dataset.split.control.tolist()


def test_a_model_records_the_split_that_was_found_and_says_what_was_held_out(random):
    columns = drifting(random, {"when": PARTS.epoch("s")})
    dataset = dataset_of(columns)
    kept = with_earlier_split(dataset_of(columns, {"shuffle": True}), origin_of(dataset, None))
    np.testing.assert_array_equal(kept.split.control, dataset.split.control)
    run = engine.train(columns, epochs=2)
    assert run.model.origin.split.order == "when" and "Held out: the last 80 hours." in run.verdict.text


def test_control_rows_that_copy_the_data_are_not_scored(random, tmp_path):
    frame = pl.DataFrame({name: random.normal(size=130).round(2) for name in "abcy"})
    settings = {"control_file": str(tmp_path / "control.csv")}
    frame[80:].write_csv(settings["control_file"], float_precision=4)
    dataset = dataset_of(frame[:100].to_dict(), settings)
    assert dataset.split.control.tolist() == list(range(120, 150))
    with pytest.raises(UserError, match="copy"):
        dataset_of(frame.to_dict(), settings)


def test_variants_of_a_picture_stay_together(random, tmp_path):
    for original in range(30):
        levels = np.kron(random.uniform(40, 200, (5, 5)), np.ones((4, 4)))
        noisy = levels + random.normal(0, 4, levels.shape)
        (folder := tmp_path / "ab"[original % 2]).mkdir(exist_ok=True)
        for name, variant in zip(("0.png", "1.jpg", "2.png"), (levels, 1.2 * noisy, levels[:, ::-1]), strict=True):
            Image.fromarray(variant.astype(np.uint8)).save(folder / f"{original}-{name}")
    dataset = prepare_dataset(open_data(tmp_path))
    assert apart(dataset.split, [name.split("-")[0] for name in dataset.table.cells["file"]])


def test_variants_of_a_sound_stay_together(random, tmp_path):
    for original in range(16):
        tune = np.sin(np.repeat(random.uniform(0.1, 2.5, 4), 400).cumsum())
        (folder := tmp_path / "ab"[original % 2]).mkdir(exist_ok=True)
        for variant, gain in enumerate((9000, 3000)):
            wave = gain * (tune + random.normal(0, 0.02, len(tune)))
            wavfile.write(folder / f"{original}-{variant}.wav", 8000, wave.astype(np.int16))
    dataset = prepare_dataset(open_data(tmp_path))
    assert apart(dataset.split, [name.split("-")[0] for name in dataset.table.cells["file"]])


def test_pictures_that_are_merely_of_one_class_are_no_variants(tmp_path):
    assert prepare_dataset(open_data(write_pictures(tmp_path))).resolved_split.shuffle


def test_tones_that_chain_up_to_a_class_are_on_every_side(tmp_path):
    for label, pitch in (("low", 300), ("high", 1500)):
        (tmp_path / label).mkdir()
        for step in range(20):
            wavfile.write(
                tmp_path / label / f"{step}.wav", 8000, (9000 * tone(pitch + 3 * step, 8000)).astype(np.int16)
            )
    dataset = prepare_dataset(open_data(tmp_path))
    assert sorted(dataset.table.cells["class"].gather(dataset.split.control).value_counts()["count"]) == [4, 4]


def test_links_join_rows_as_a_graph_library_does(random):
    from scipy.sparse import coo_array, csgraph

    first, second = random.integers(0, 300, (2, 200))
    labels = csgraph.connected_components(coo_array((np.ones(200), (first, second)), (300, 300)), directed=False)[1]
    np.testing.assert_array_equal(connected_units(300, first, second), np.unique(labels, return_index=True)[1][labels])


def flags(random, names, spell=int):
    which = random.integers(0, 3, 90)
    spelled = {name: [spell(one == place) for one in which] for place, name in enumerate(names)}
    return {"x": (which + random.normal(0, 0.1, 90)).round(2), "smoker": random.integers(0, 2, 90), **spelled}


@pytest.mark.parametrize(
    ("names", "spell", "target", "classes"),
    [(("grade_a", "grade_b", "grade_c"), bool, "grade", "abc"), (("p", "q", "r"), int, "class", "pqr")],
)
def test_sibling_flags_are_one_target(random, names, spell, target, classes):
    columns = flags(random, names, spell)
    run = engine.train(columns, epochs=30)
    schema = run.model.schema
    assert (*schema.input_names, *schema.target_names, *schema.classes) == ("x", "smoker", target, *classes)
    assert engine.evaluate(run, flags(random, names, spell)).scores.accuracy > 0.9
    assert dataset_of(columns, targets=(target,)).targets == dataset_of(columns, targets=names).targets == (target,)
    one = dataset_of(columns, targets=names[:1])
    assert (one.targets, one.inputs) == (names[:1], ("x", "smoker"))


@pytest.mark.parametrize("spell", ["F{}".format, int])
def test_a_category_that_decides_the_target_is_named_and_kept(random, spell):
    finding = random.integers(0, 30, 400)
    columns = {"x": random.random(400).round(3), "finding": list(map(spell, finding))}
    dataset = dataset_of(columns | {"y": random.choice(list("abc"), 30)[finding]})
    assert "finding" in dataset.inputs and any("finding almost decides" in notice for notice in dataset.notices)
