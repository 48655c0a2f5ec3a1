"""Picture files as arrays of levels from 0 to 255, shaped (height, width, channels), and back."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from engine.arrays import Shape

# Pillow knows more formats, but some of them start other programs.
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
FAULTS = (OSError, ValueError, SyntaxError, Image.DecompressionBombError)
"""What Pillow raises for a file that it cannot read."""

LARGEST_KEPT_SIDE = 64
PROPOSED_SIDE = 48

# Pillow's refusal at twice its limit stays; the warning below that would only clutter the console.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def load_picture(path: Path, shape: Shape) -> NDArray[np.uint8]:
    """The picture as a viewer shows it, stretched to `shape`, which has 1 or 3 channels."""
    height, width, channels = shape
    picture = _open(path, 2 * max(height, width)).convert("L" if channels == 1 else "RGB")
    return np.asarray(picture.resize((width, height), Image.Resampling.BILINEAR)).reshape(shape)


def load_thumbnail(path: Path, side: int) -> NDArray[np.uint8]:
    """The picture in colour and in its own proportions, no larger than `side`."""
    picture = _open(path, side).convert("RGB")
    picture.thumbnail((side, side))
    return np.asarray(picture)


def check_picture(path: Path) -> None:
    """Raise one of FAULTS unless the whole file decodes."""
    _open(path, 1)


def propose_picture_shape(paths: Sequence[Path]) -> Shape:
    """Small pictures of one size keep it, and grey ones get one channel."""
    sizes = set()
    grey = True
    for path in paths:
        picture = _open(path, 2 * LARGEST_KEPT_SIDE)
        sizes.add((picture.height, picture.width))
        grey = grey and not np.ptp(np.asarray(picture.resize((16, 16)).convert("RGB")), axis=2).any()
    channels = 1 if grey else 3
    longest = max(max(size) for size in sizes)
    if len(sizes) == 1 and longest <= LARGEST_KEPT_SIDE:
        return (*sizes.pop(), channels)
    side = min(longest, PROPOSED_SIDE)
    return (side, side, channels)


def save_picture(levels: NDArray[np.uint8], path: Path) -> None:
    Image.fromarray(levels[..., 0] if levels.shape[2] == 1 else levels).save(path, format="PNG")


def _open(path: Path, least_side: int) -> Image.Image:
    """Upright, opaque and 8-bit. A JPEG is decoded no larger than it needs to be, which is several times faster."""
    with Image.open(path, formats=FORMATS) as stored:
        stored.draft(None, (least_side, least_side))
        picture = ImageOps.exif_transpose(stored)
    if picture.mode.startswith("I"):
        # Pillow's own conversion clips 16-bit levels at 255 instead of scaling them.
        return Image.fromarray((np.asarray(picture) // 257).clip(0, 255).astype(np.uint8))
    if picture.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    return picture
