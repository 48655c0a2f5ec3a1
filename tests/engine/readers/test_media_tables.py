import shutil

import numpy as np
import pytest
import soundfile
from PIL import Image

from engine import api
from engine.data.choices import DataSettings, SplitSettings, Task
from engine.data.media_writing import write_rows_with_files
from engine.data.prepare import prepare_dataset
from engine.errors import UserError
from engine.readers.media_tables import open_data
from tests.support.datasets import tone

FLAT = ["Input", "Flatten", "Dense(8)", "Output"]
LABELS = ["top", "left"]


def draw(folder, pattern, count=8, seed=0):
    """Noisy pictures that are bright on top if their number is even, and else on the left."""
    random = np.random.default_rng(seed)
    for number in range(count):
        levels = random.integers(0, 120, (8, 8), dtype=np.uint8)
        (levels.T if number % 2 else levels)[:4] += 120
        path = folder / pattern.format(n=number, label=LABELS[number % 2])
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(levels).save(path)
    return folder


def write_labels(path, header, row, count=8):
    rows = [row.format(n=number, label=LABELS[number % 2]) for number in range(count)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([header, *rows] if header else rows))
    return path


def files_of(dataset, side):
    return [dataset.table.files.paths[row] for row in getattr(dataset.split, side)]


@pytest.mark.parametrize("opened", ["folder", "table"])
@pytest.mark.parametrize(
    ("table", "header", "row"),
    [
        ("labels.csv", "image,label", "images/{n:03}.png,{label}"),
        ("labels.csv", "label;name", "{label};{n:03}.PNG"),
        ("labels.csv", "id,label", "{n},{label}"),
        ("labels.csv", "photo,kind", r"C:\Users\me\images\{n:03}.png,{label}"),
        ("labels.txt", "", "images/{n:03}.png {label}"),
        ("images/labels.csv", "file_name,label", "{n:03}.png,{label}"),
        ("meta/labels.csv", "clip,label", "{n:03},{label}"),
    ],
)
def test_a_table_gives_the_files_their_labels(table, header, row, opened, tmp_path):
    draw(tmp_path, "images/{n:03}.png")
    path = write_labels(tmp_path / table, header, row)
    dataset = prepare_dataset(open_data(tmp_path if opened == "folder" else path))
    assert dataset.table.files.paths == tuple(tmp_path / "images" / f"{number:03}.png" for number in range(8))
    assert dataset.table.cells[dataset.targets[0]].to_list() == LABELS * 4
    assert (dataset.inputs, dataset.proposed_shape) == ((dataset.table.files.column,), (8, 8, 1))


def test_class_folders_win_over_a_table_but_numbered_batches_do_not(tmp_path):
    for folder, pattern, target in (("a", "{label}/{n}.png", "class"), ("b", "fold{n}/{n}.png", "mood")):
        write_labels(draw(tmp_path / folder, pattern) / "notes.csv", "file,mood", "{n}.png,{label}")
        assert prepare_dataset(open_data(tmp_path / folder)).targets == (target,)


def test_saved_predictions_are_no_labels(tmp_path):
    write_labels(draw(tmp_path, "{n}.png") / "out.csv", "file,predicted_class", "{n}.png,{label}")
    assert prepare_dataset(open_data(tmp_path)).task is Task.AUTOENCODER


def test_results_never_replace_the_labels_inside_a_folder(tmp_path):
    labels = write_labels(draw(tmp_path, "{n}.png") / "labels.csv", "file,label", "{n}.png,{label}")
    with pytest.raises(UserError, match="is an input"):
        api.save(api.predict(api.train(tmp_path, net=FLAT, epochs=1), tmp_path), labels)


def test_a_path_leads_only_to_a_picture_and_a_doubtful_name_nowhere(tmp_path):
    draw(draw(draw(tmp_path, "{n}.png"), "a/twin.png", 1), "b/twin.png", 1)
    (tmp_path / "notes.txt").write_text("private")
    (tmp_path / "link.png").symlink_to(tmp_path / "notes.txt")
    shutil.copy(tmp_path / "0.png", tmp_path / "picture.dat")
    path = write_labels(tmp_path / "labels.csv", "file,label", "{n}.png,{label}")
    odd = ["notes.txt", "link.png", "picture.dat", "twin.png", "gone.png"]
    path.write_text(path.read_text() + "".join(f"\n{name},top" for name in odd))
    dataset = prepare_dataset(open_data(path))
    assert dataset.table.files.paths[8:] == (None,) * 5
    assert (dataset.split.training.tolist(), len(dataset.split.unlabelled)) == (list(range(8)), 0)
    assert f"5 rows are set aside, because their files are missing or damaged: {', '.join(odd)}." in dataset.notices


def test_a_table_whose_files_are_elsewhere_says_so(tmp_path):
    table = open_data(write_labels(tmp_path / "labels.csv", "image,label", "{n}.png,{label}"))
    assert table.files is None
    assert "The files named in image cannot be found" in table.notices[-1]


@pytest.mark.parametrize("how", ["folders", "names", "tables", "column"])
def test_a_set_keeps_its_own_sides(how, tmp_path):
    patterns = {"folders": "{label}/{n}.png", "names": "{label}.{n}.png"}
    for seed, side in enumerate(("train", "val", "test")):
        draw(tmp_path / side, patterns.get(how, "{n}.png"), seed=seed)
        if how == "tables":
            write_labels(tmp_path / f"{side}.csv", "id,label", "{n},{label}")
    if how == "column":
        rows = [f"{side}/{n}.png,{LABELS[n % 2]},{side}" for side in ("train", "val", "test") for n in range(8)]
        (tmp_path / "all.csv").write_text("\n".join(["path,kind,subset", *rows]))
    dataset = prepare_dataset(table := open_data(tmp_path))
    for side, folder in (("training", "train"), ("validation", "val"), ("control", "test")):
        assert sorted(files_of(dataset, side)) == sorted((tmp_path / folder).rglob("*.png"))
    assert (len(dataset.inputs), dataset.held_out.phrase) == (1, "8 files of the test set")
    again = prepare_dataset(table, DataSettings(split=dataset.resolved_split))
    assert files_of(again, "control") == files_of(dataset, "control")
    assert len(prepare_dataset(table, DataSettings(split=SplitSettings(shuffle=True))).split.training) == 24


def test_a_test_picture_that_copies_a_training_one_is_not_scored(tmp_path):
    draw(draw(tmp_path, "train/{label}/{n}.png"), "test/{label}/{n}.png", seed=1)
    shutil.copy(tmp_path / "train/top/0.png", tmp_path / "test/top/again.png")
    assert len(prepare_dataset(open_data(tmp_path)).split.control) == 8


def test_a_picture_that_is_deleted_after_listing_is_set_aside(tmp_path):
    table = open_data(draw(tmp_path, "{label}/{n}.png", 40))
    (tmp_path / "top" / "0.png").unlink()
    run = api.train(table, net=FLAT, epochs=1)
    predictions = api.predict(run.model, table)
    assert predictions.frame.filter(predictions.frame["predicted_class"].is_null())["file"].to_list() == ["top/0.png"]
    for notices in (prepare_dataset(table).notices, predictions.notices, api.evaluate(run.model, table).notices):
        assert "1 row is set aside, because its file is missing or damaged: top/0.png." in notices


def test_folders_that_differ_by_letter_case_are_two_classes(tmp_path):
    draw(draw(tmp_path, "A/{n}.png"), "a/{n}.png", seed=1)
    if len(list(tmp_path.iterdir())) == 1:
        pytest.skip("This file system ignores letter case.")
    assert sorted(api.train(tmp_path, net=FLAT, epochs=1).model.schema.classes) == ["A", "a"]


def test_a_number_is_learned_from_a_picture_and_a_column_together(tmp_path):
    ages = np.random.default_rng(1).uniform(0, 10, 160).round(1)
    rows = [f"{age},{n}.png,{age + 10 * (n % 2)}" for n, age in enumerate(ages)]
    (draw(tmp_path, "{n}.png", 160) / "cars.csv").write_text("\n".join(["age,photo,price", *rows]))
    run = api.train(tmp_path, epochs=40)
    assert run.model.schema.input_names == ("photo", "age")
    api.save(run.model, tmp_path / "cars.nbmodel")
    asked = {"age": [2, 8, 2], "picture": [str(tmp_path / name) for name in ("0.png", "0.png", "1.png")]}
    answers = api.predict(tmp_path / "cars.nbmodel", asked).frame["predicted_price"]
    np.testing.assert_allclose(answers, [2, 8, 12], atol=2)
    with pytest.raises(UserError, match="no column named age"):
        api.predict(run.model, tmp_path / "0.png")
    without = api.train(tmp_path, ignore=["photo"], epochs=1).model
    assert without.schema.input_names == ("age",)
    assert api.predict(without, tmp_path / "cars.csv").frame["predicted_price"].null_count() == 0


@pytest.mark.parametrize("saved", ["control", "control.csv"])
def test_saved_rows_open_with_the_same_files_and_labels(saved, tmp_path):
    draw(tmp_path / "pictures", "{n}.png")
    table = open_data(write_labels(tmp_path / "set" / "labels.csv", "file,label", "../pictures/{n}.png,{label}"))
    write_rows_with_files(table, np.array([1, 4]), tmp_path / saved)
    again = open_data(tmp_path / saved)
    assert again.cells["label"].to_list() == ["left", "top"]
    assert [path.read_bytes() for path in again.files.paths] == [table.files.paths[n].read_bytes() for n in (1, 4)]


def test_a_long_recording_is_heard_whole(tmp_path):
    random = np.random.default_rng(0)

    def record(name, pitches):
        wave = np.concatenate([tone(pitch, 8000, 0.2) / 2 for pitch in pitches])
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(tmp_path / name, wave + random.normal(0, 0.05, len(wave)), 8000)

    for number in range(40):
        label, pitch = (("low", 300), ("high", 1800))[number % 2]
        record(f"set/{label}/{number}.{('flac', 'ogg', 'mp3')[number % 3]}", [pitch * random.uniform(0.9, 1.1)])
    record("new/high/late.flac", [300] * 2 + [1800] * 8)
    record("new/low/late.flac", [1800] * 2 + [300] * 8)
    model = api.train(tmp_path / "set", net=FLAT, epochs=30).model
    assert api.predict(model, tmp_path / "new").frame["probability_high"].to_list() == pytest.approx(
        [0.8, 0.2], abs=0.1
    )
    assert api.evaluate(model, tmp_path / "new").scores.accuracy == 1
