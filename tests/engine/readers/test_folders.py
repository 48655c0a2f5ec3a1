import shutil

import numpy as np
import pytest
from PIL import Image
from scipy.io import wavfile

from engine import api
from engine.blocks.input import Input
from engine.data.choices import DataSettings, SplitSettings, Task
from engine.data.prepare import prepare_dataset
from engine.encoders.fit_schema import fit_schema
from engine.encoders.previews import row_preview, slots_preview
from engine.encoders.transform import encode_inputs
from engine.errors import UserError
from engine.readers.media_tables import open_data
from engine.readers.pictures import load_picture
from engine.readers.sounds import load_sound
from tests.support.datasets import tone, write_pictures, write_sounds

FLAT = ["Input", "Flatten", "Dense(8)", "Output"]
HALVES = np.repeat([[0] * 4 + [200] * 4], 8, axis=0).astype(np.uint8)


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    return write_pictures(tmp_path_factory.mktemp("pictures"))


@pytest.fixture(scope="module")
def sounds(tmp_path_factory):
    return write_sounds(tmp_path_factory.mktemp("sounds"))


@pytest.mark.parametrize("mode", ["L", "P", "RGB", "RGBA", "LA", "CMYK", "I;16"])
def test_every_mode_gives_the_same_levels(mode, tmp_path):
    picture = (
        Image.fromarray(HALVES.astype(np.uint16) * 257) if mode == "I;16" else Image.fromarray(HALVES).convert(mode)
    )
    picture.save(tmp_path / "one.tif")
    np.testing.assert_array_equal(load_picture(tmp_path / "one.tif", (8, 8, 3)), np.dstack([HALVES] * 3))


def test_a_photo_is_turned_upright_and_transparency_is_white(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # Stored on its side: viewers turn it clockwise.
    Image.fromarray(np.rot90(HALVES)).save(tmp_path / "side.jpg", exif=exif, quality=100)
    np.testing.assert_allclose(load_picture(tmp_path / "side.jpg", (8, 8, 1))[..., 0], HALVES, atol=3)
    Image.new("RGBA", (4, 4)).save(tmp_path / "clear.png")
    assert load_picture(tmp_path / "clear.png", (4, 4, 3)).min() == 255


def test_stray_and_damaged_files_are_named_and_loose_ones_are_unlabelled(tmp_path):
    write_pictures(tmp_path, each=3)
    (tmp_path / "top" / "notes.txt").write_text("sunny")
    (tmp_path / "top" / "cut.png").write_bytes((tmp_path / "top" / "1.png").read_bytes()[:200])
    (tmp_path / ".DS_Store").write_text("")
    shutil.copy(tmp_path / "top" / "1.png", tmp_path / "loose.PNG")
    dataset = prepare_dataset(open_data(tmp_path))
    assert dataset.table.rows == 7
    assert dataset.notices[0].endswith("set aside: top/cut.png, top/notes.txt.")
    assert dataset.table.cells["file"].gather(dataset.split.unlabelled).to_list() == ["loose.PNG"]


def test_a_folder_with_nothing_to_read_says_so(tmp_path):
    with pytest.raises(UserError, match="no pictures or sounds"):
        open_data(tmp_path)
    (tmp_path / "empty.wav").write_bytes(b"RIFF\x04\0\0\0WAVE")
    with pytest.raises(UserError, match="may be damaged"):
        open_data(tmp_path)


def test_copies_of_a_picture_stay_on_one_side(pictures, tmp_path):
    shutil.copytree(pictures, tmp_path / "set")
    for label in ("top", "left"):
        shutil.copytree(pictures / label, tmp_path / "set" / label / "again")
    dataset = prepare_dataset(open_data(tmp_path / "set"))
    names = dataset.table.cells["file"].str.replace("again/", "")
    assert len(dataset.split.control)
    assert set(names.gather(dataset.split.training)).isdisjoint(names.gather(dataset.split.control))


def test_a_second_folder_can_be_the_control_set(pictures, tmp_path):
    for label in ("top", "left"):
        (tmp_path / label).mkdir()
        Image.fromarray(HALVES.T if label == "top" else HALVES).save(tmp_path / label / "new.png")
    settings = DataSettings(split=SplitSettings(control_file=str(tmp_path)))
    dataset = prepare_dataset(open_data(pictures), settings)
    schema = fit_schema(dataset)
    control = encode_inputs(schema, dataset.table, dataset.split.control).values
    np.testing.assert_array_equal(control, encode_inputs(schema, open_data(tmp_path)).values)


@pytest.mark.parametrize(("kind", "file", "label"), [("pictures", "top/0.jpg", "top"), ("sounds", "low/1.wav", "low")])
def test_a_folder_trains_and_predicts_a_folder_or_one_file(kind, file, label, request):
    folder = request.getfixturevalue(kind)
    model = api.train(folder, net=FLAT, epochs=20).model
    frame = api.predict(model, folder).frame
    assert frame["predicted_class"].to_list() == frame["class"].to_list()
    assert api.predict(model, folder / file).frame["predicted_class"].to_list() == [label]
    with pytest.raises(UserError, match=f"This model takes {kind}"):
        api.predict(model, {"size": [1]})


def test_a_preview_shows_the_picture(pictures):
    dataset = prepare_dataset(open_data(pictures))
    schema = fit_schema(dataset, blocks=[Input(8, 8, 1)])
    [slots] = encode_inputs(schema, dataset.table, np.array([1])).values
    np.testing.assert_array_equal(slots_preview(schema, slots), load_picture(pictures / "left" / "1.png", (8, 8, 1)))
    np.testing.assert_array_equal(row_preview(dataset, 1), Image.open(pictures / "left" / "1.png"))


@pytest.mark.parametrize(
    ("rate", "store"),
    [
        (8_000, lambda wave: (wave * 100 + 128).round().astype(np.uint8)),
        (44_100, lambda wave: (np.stack([wave, wave], 1) * 2e9).astype(np.int32)),
        (48_000, lambda wave: np.pad(wave * 0.1, 5000).astype(np.float32)),
    ],
)
def test_a_tone_is_the_same_at_any_rate_depth_loudness_or_delay(rate, store, tmp_path):
    wavfile.write(tmp_path / "tone.wav", rate, store(tone(1000, rate)))
    wave = load_sound(tmp_path / "tone.wav", "waveform", (1600, 1), 8000, 0.2)
    assert np.abs(np.fft.rfft(wave.ravel())).argmax() / 0.2 == 1000
    assert wave.std() == pytest.approx(0.5**0.5, abs=0.02)
    picture = load_sound(tmp_path / "tone.wav", "spectrogram", (32, 10, 1), 16000, 0.2)
    # 1000 Hz is 1000 mel, of 2840 up to 8000 Hz: nearest to the twelfth of 32 bands from the bottom.
    assert set(picture.argmax(axis=0).ravel()) == {32 - 12}


@pytest.mark.parametrize(("kind", "suffix"), [("pictures", ".png"), ("sounds", ".wav")])
def test_reconstructions_are_saved_as_files_and_never_over_the_originals(kind, suffix, request, tmp_path):
    folder = request.getfixturevalue(kind)
    predictions = api.predict(api.train(folder, task=Task.AUTOENCODER, net=FLAT, epochs=1).model, folder)
    api.save(predictions, tmp_path / "out")
    saved = open_data(tmp_path / "out").cells
    assert saved["class"].to_list() == predictions.frame["class"].to_list()
    assert saved["file"].str.ends_with(suffix).all()
    with pytest.raises(UserError, match="holds the originals"):
        api.save(predictions, folder)


def test_reconstructions_never_replace_the_originals_in_a_subfolder(tmp_path):
    folder = write_pictures(tmp_path / "data", each=2)
    (folder / "1.png").write_bytes((folder / "left" / "1.png").read_bytes())
    predictions = api.predict(api.train(folder, task=Task.AUTOENCODER, net=FLAT, epochs=1), folder)
    with pytest.raises(UserError, match="holds the originals"):
        api.save(predictions, folder / "top")


@pytest.mark.parametrize("wrappers", [["unpacked"], ["set/Train", "set/test"]])
def test_folders_that_only_hold_the_classes_are_no_classes(wrappers, tmp_path):
    for wrapper in wrappers:
        write_pictures(tmp_path / wrapper, each=1)
    assert set(open_data(tmp_path).cells["class"]) == {"top", "left"}
