"""Picture files as arrays of levels from 0 to 255, shaped (height, width, channels), and back."""

import logging
import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from engine.arrays import Shape

LevelRanges = Mapping[str, tuple[float, float]]
"""The stored values that stand for black and white in pictures of more than 8 bits, by their type of number."""

# Pillow knows more formats, but some of them start other programs.
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
FAULTS = (OSError,)
"""What a file that cannot be read raises."""

LARGEST_KEPT_SIDE = 64
PROPOSED_SIDE = 48
_MOST_PACKING = 1000
"""No file unpacks to more values than this for each of its bytes, unless its header is damaged."""
_NO_DATA = 1e30
"""Maps and scans mark a pixel without a value by NaN, or by the largest float."""
_UPRIGHT: dict[object, Image.Transpose] = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_OTHER_BYTE = {"RGB;16B": "RGB;16L", "RGB;16L": "RGB;16B", "RGB;16N": "RGB;16B"}

# Pillow's refusal at twice its limit stays. The warning below that, and those on odd tags, would clutter the console.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module="PIL.TiffImagePlugin")
logging.getLogger("tifffile").setLevel(logging.CRITICAL)
logging.getLogger("PIL.TiffImagePlugin").setLevel(logging.CRITICAL)


def load_picture(
    path: Path, shape: Shape, ranges: LevelRanges | None = None, crop: float | None = None
) -> NDArray[np.uint8]:
    """The picture as a viewer shows it, stretched to `shape`, which has 1 or 3 channels.

    With `crop` it is not stretched, and that share of its middle is taken.
    A picture of more than 8 bits whose type is not in `ranges` is scaled by its own values.
    """
    height, width, channels = shape
    picture = _open(path, 2 * max(height, width), ranges).convert("L" if channels == 1 else "RGB")
    if crop is None:
        return np.asarray(picture.resize((width, height), Image.Resampling.BILINEAR)).reshape(shape)
    return np.asarray(middle_of(picture, width, height, crop)).reshape(shape)


def middle_of(picture: Image.Image, width: int, height: int, crop: float) -> Image.Image:
    """Resize it, bicubically and in proportion, until the wanted size is the share `crop` of it, and cut that out."""

    def cut(picture: Image.Image, width: int, height: int) -> Image.Image:
        left, top = max(picture.width - width, 0) // 2, max(picture.height - height, 0) // 2
        return picture.crop((left, top, min(left + width, picture.width), min(top + height, picture.height)))

    zoom = max(width / picture.width, height / picture.height) / crop
    # The far ends of a long strip would only take memory.
    picture = cut(picture, int(4 * width / zoom) + 1, int(4 * height / zoom) + 1)
    return cut(picture.resize((int(picture.width * zoom + 1e-6), int(picture.height * zoom + 1e-6))), width, height)


def load_thumbnail(path: Path, side: int) -> NDArray[np.uint8]:
    """The picture in colour and in its own proportions, no larger than `side`."""
    picture = _open(path, side).convert("RGB")
    picture.thumbnail((side, side))
    return np.asarray(picture)


def check_picture(path: Path) -> None:
    """Raise one of FAULTS unless the whole file decodes."""
    _decode(path, 1)


def fit_level_ranges(paths: Iterable[Path]) -> dict[str, tuple[float, float]]:
    """One range for all these pictures, so that a dark one stays darker than a bright one."""
    ends: dict[str, list[float]] = {}
    for path in paths:
        if path.suffix.lower() in (".png", ".tif", ".tiff", ".pgm"):
            with suppress(*FAULTS):
                if isinstance(values := _decode(path, 1), np.ndarray):
                    ends.setdefault(_number_type(values), []).extend(_extremes(values))
    return {name: _level_range(min(found), max(found)) for name, found in ends.items()}


def propose_picture_shape(paths: Sequence[Path]) -> Shape:
    """Small pictures of one size keep it, and grey ones get one channel."""
    sizes = set()
    grey = True
    for path in paths:
        with suppress(*FAULTS):
            picture = _open(path, 2 * LARGEST_KEPT_SIDE)
            sizes.add((picture.height, picture.width))
            grey = grey and not np.ptp(np.asarray(picture.resize((16, 16)).convert("RGB")), axis=2).any()
    channels = 1 if grey else 3
    longest = max((max(size) for size in sizes), default=PROPOSED_SIDE)
    if len(sizes) == 1 and longest <= LARGEST_KEPT_SIDE:
        return (*sizes.pop(), channels)
    side = min(longest, PROPOSED_SIDE)
    return (side, side, channels)


def is_large(path: Path) -> bool:
    """Whether it is larger than drawings and digits are."""
    with suppress(*FAULTS):
        return min(_open(path, 2 * LARGEST_KEPT_SIDE).size) > LARGEST_KEPT_SIDE
    return False


def save_picture(levels: NDArray[np.uint8], path: Path) -> None:
    Image.fromarray(levels[..., 0] if levels.shape[2] == 1 else levels).save(path, format="PNG")


def _open(path: Path, least_side: int, ranges: LevelRanges | None = None) -> Image.Image:
    """Upright, opaque and 8-bit."""
    picture = _decode(path, least_side)
    if isinstance(picture, np.ndarray):
        black, white = (ranges or {}).get(_number_type(picture)) or _level_range(*_extremes(picture))
        levels = (np.nan_to_num(picture).clip(np.float64(black), white) - black) * 255 / (white - black)
        # The nudge keeps a float such as 200/255 from falling to the level below.
        return Image.fromarray((levels + 1e-3).astype(np.uint8))
    if picture.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    return picture


def _decode(path: Path, least_side: int) -> Image.Image | NDArray[Any]:
    """An upright picture of 8 bits, or the stored values of a deeper one."""
    try:
        try:
            return _decode_with_pillow(path, least_side)
        except UnidentifiedImageError:
            return _decode_scientific_tiff(path)
    except Exception as error:  # Decoders raise nearly any error on a damaged file.
        raise OSError(f"{path} is no readable picture") from error


def _decode_with_pillow(path: Path, least_side: int) -> Image.Image | NDArray[Any]:
    with Image.open(path, formats=FORMATS) as stored:
        # A JPEG is decoded no larger than it needs to be, which is several times faster.
        stored.draft(None, (least_side, least_side))
        deep_colour = any(_raw_mode(tile.args) in _OTHER_BYTE for tile in stored.tile)
        unsigned = stored.format == "TIFF" and stored.getexif().get(ExifTags.Base.SampleFormat, 1) == 1
        picture = _upright(stored)
    if deep_colour:
        return np.asarray(picture).astype(np.uint16) << 8 | _low_bytes(path)
    if picture.mode.startswith(("I", "F")):
        return np.asarray(picture).view(np.uint32) if unsigned and picture.mode == "I" else np.asarray(picture)
    return picture.convert("RGB") if picture.mode == "LAB" else picture


def _upright(stored: Image.Image) -> Image.Image:
    """Pillow's `exif_transpose` also rewrites the other tags, and fails on one of an unusual type."""
    stored.load()
    with suppress(Exception):  # Damaged tags leave the pixels whole.
        return stored.transpose(_UPRIGHT[stored.getexif()[ExifTags.Base.Orientation]])
    return stored.copy()


def _raw_mode(arguments: Any) -> object:
    return arguments[0] if isinstance(arguments, tuple) and arguments else arguments


def _low_bytes(path: Path) -> NDArray[np.uint8]:
    """Of 16-bit colour, Pillow keeps the high bytes. Told the opposite byte order, it gives the low ones."""
    with Image.open(path, formats=FORMATS) as stored:
        for index, tile in enumerate(stored.tile):
            mode = _OTHER_BYTE[str(_raw_mode(tile.args))]
            stored.tile[index] = tile._replace(args=(mode, *tile.args[1:]) if isinstance(tile.args, tuple) else mode)
        return np.asarray(_upright(stored))


def _decode_scientific_tiff(path: Path) -> NDArray[Any]:
    """The types that Pillow lacks: floats of 16 or 64 bits, and colour in floats or 32 bits."""
    import tifffile

    with tifffile.TiffFile(path) as file:
        page = file.pages.first
        largest = min(Image.MAX_IMAGE_PIXELS or math.inf, _MOST_PACKING * path.stat().st_size)
        if page.axes not in ("YX", "YXS", "SYX") or not 0 < page.size <= largest:
            raise ValueError("not one picture of a usual size")
        values = page.asarray().reshape(page.shape).astype(np.float64, casting="same_kind")
    if page.axes == "YX":
        return values
    bands = np.moveaxis(values, page.axes.index("S"), 2)
    return bands[..., :3] if bands.shape[2] >= 3 else bands[..., 0]


def _number_type(values: NDArray[Any]) -> str:
    return f"{values.dtype.name} colour" if values.ndim == 3 else values.dtype.name


def _extremes(values: NDArray[Any]) -> tuple[float, float]:
    """The least and greatest values, but for a few dead or hot pixels."""
    step = 1 + math.isqrt(values.size) // 512
    some = values[::step, ::step].astype(np.float64)
    known = some[np.abs(some) < _NO_DATA]
    low, high = np.quantile(known, [0.0002, 0.9998], method="nearest") if known.size else (0, 0)
    return float(low), float(high)


def _level_range(low: float, high: float) -> tuple[float, float]:
    """0 to 1 or to the top of a bit depth if the values fill much of that, and else their own range."""
    white = 1.0 if high <= 1 else 2.0 ** max(8, 2 * math.ceil(math.log2(high + 1) / 2)) - 1
    if low == high:
        return min(low, 0), white
    return (0, white) if low >= 0 and high - low >= white / 4 else (low, high)
