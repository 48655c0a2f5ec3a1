import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from engine.readers.pictures import FAULTS, check_picture, fit_level_ranges, load_picture

RAMP = np.linspace(0, 1, 64).reshape(8, 8)
COLOURS = np.dstack([RAMP, RAMP.T, 1 - RAMP])


def write_deep_png(path, values):
    def chunk(name, body):
        return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))

    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in values)
    header = struct.pack(">IIBBBBB", 8, 8, 16, 2, 0, 0, 0)
    path.write_bytes(
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    )


@pytest.mark.parametrize("shares", [RAMP, COLOURS], ids=["grey", "colour"])
@pytest.mark.parametrize(
    ("dtype", "black", "white"),
    [
        *(("uint16", 0, 2**bits - 1) for bits in (8, 10, 12, 14, 16)),
        ("uint16", 29_000, 31_000),
        ("int16", -1000, 3000),
        ("int32", 0, 2**30 - 1),
        ("uint32", 0, 2**32 - 1),
        ("float16", 0, 1),
        ("float32", 0, 1),
        ("float32", -1, 1),
        ("float32", 0, 255),
        ("float64", 290, 310),
    ],
)
def test_a_picture_of_any_depth_spans_black_to_white(dtype, black, white, shares, tmp_path):
    values = (black + shares * (white - black)).astype(dtype)
    tifffile.imwrite(tmp_path / "one.tif", values, photometric="rgb" if shares.ndim == 3 else "minisblack")
    levels = load_picture(tmp_path / "one.tif", np.atleast_3d(shares).shape)
    np.testing.assert_allclose(levels, np.atleast_3d(shares) * 255, atol=1.3)


def test_twelve_bits_of_colour_in_a_png_or_a_packed_tiff(tmp_path):
    values = (COLOURS * 4095).astype(np.uint16)
    write_deep_png(tmp_path / "one.png", values)
    tifffile.imwrite(tmp_path / "one.tif", values, photometric="rgb", compression="zlib", byteorder=">")
    for name in ("one.png", "one.tif"):
        np.testing.assert_allclose(load_picture(tmp_path / name, (8, 8, 3)), COLOURS * 255, atol=1.3)


def test_a_fitted_range_keeps_a_dark_picture_dark(tmp_path):
    paths = [tmp_path / "dark.png", tmp_path / "bright.png"]
    for path, top in zip(paths, (819, 4095), strict=True):
        Image.fromarray((RAMP * top).astype(np.uint16)).save(path)
    ranges = fit_level_ranges(paths)
    assert [load_picture(path, (8, 8, 1), ranges).max() for path in paths] == [51, 255]


def test_pixels_without_a_value_do_not_blank_the_rest(tmp_path):
    values = RAMP.astype(np.float32)
    values[0, 1:4] = np.nan, -np.inf, np.finfo(np.float32).min
    Image.fromarray(values).save(tmp_path / "map.tif")
    np.testing.assert_allclose(load_picture(tmp_path / "map.tif", (8, 8, 1))[1:, :, 0], RAMP[1:] * 255, atol=1)


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("orientation", range(1, 10))
def test_every_orientation_is_turned_as_pillow_turns_it(orientation, suffix, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray((COLOURS * 255).astype(np.uint8)).save(path := tmp_path / f"one.{suffix}", exif=exif)
    with Image.open(path) as stored:
        np.testing.assert_array_equal(load_picture(path, (8, 8, 3)), ImageOps.exif_transpose(stored))


def test_a_turned_photo_with_a_tag_of_an_unusual_type(tmp_path):
    # The resolution, which should be a fraction, is text.
    tags = struct.pack("<HHII", 0x0112, 3, 1, 6) + struct.pack("<HHI4s", 0x011A, 2, 3, b"72")
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + tags + bytes(4)
    levels = (RAMP * 255).astype(np.uint8)
    Image.fromarray(np.rot90(levels)).save(tmp_path / "side.jpg", exif=exif, quality=100)
    np.testing.assert_allclose(load_picture(tmp_path / "side.jpg", (8, 8, 1))[..., 0], levels, atol=3)


@pytest.mark.parametrize("channels", [1, 3])
def test_a_lab_picture_is_read(channels, tmp_path):
    picture = Image.fromarray((RAMP * 255).astype(np.uint8)).convert("RGB")
    picture.convert("LAB").save(tmp_path / "lab.tif")
    np.testing.assert_allclose(load_picture(tmp_path / "lab.tif", (8, 8, channels))[..., 0], RAMP * 255, atol=3)


# The reader silences Pillow's warning of size as it is imported, and pytest undoes that.
@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("dtype", ["uint16", "float64"])
def test_a_damaged_tiff_is_either_refused_or_read(dtype, tmp_path):
    tifffile.imwrite(path := tmp_path / "one.tif", (COLOURS * 999).astype(dtype), photometric="rgb")
    whole, random, refused = np.fromfile(path, np.uint8), np.random.default_rng(0), 0
    for _case in range(100):
        damaged = whole.copy()
        damaged[random.integers(0, 200, 2)] = random.integers(0, 4, 2)
        damaged.tofile(path)
        try:
            check_picture(path)
        except FAULTS:
            refused += 1
        else:
            assert load_picture(path, (4, 4, 1)).shape == (4, 4, 1)
    assert 0 < refused < 100
