"""The pretrained networks for photos, and the choice between them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from engine.errors import UserError
from engine.jit.system import core_count
from engine.language import N_, _
from engine.pretrained.base import WEIGHTS_FILE, File, Pretrained
from engine.pretrained.dinov2 import dinov2_layers
from engine.pretrained.mobilenet import mobilenet_layers
from engine.readers.cells.cell_format import Kind

if TYPE_CHECKING:
    from engine.data.dataset import Dataset
    from engine.encoders.base import Encoder, TrainingColumn

MOST_FOR_ACCURATE = 1000
"""Up to so many photos, the accurate network takes little more than a minute on two cores."""

_SECONDS_TO_START = 1
# Both networks were trained on ImageNet's scale of colours, and see the middle 224 of 256 pixels.
_SHAPE, _CROP = (224, 224, 3), 224 / 256
_MEANS = tuple(255 * share for share in (0.485, 0.456, 0.406))
_DEVIATIONS = tuple(255 * share for share in (0.229, 0.224, 0.225))


def _encoders(columns: Sequence[TrainingColumn], folder: Path) -> tuple[Encoder, ...]:
    from engine.encoders.media import PictureEncoder

    unscaled = PictureEncoder.unscaled(columns[0], columns[0].shape or _SHAPE)
    if unscaled.shape[2] != len(_MEANS):
        raise UserError(_("This network takes colour pictures. Set the Input block's channels to 3."))
    return (replace(unscaled, centre=_MEANS, scale=_DEVIATIONS, crop=_CROP),)


def has_photos(dataset: Dataset) -> bool:
    """Rather than small drawings or digits."""
    from engine.readers.folders import has_large_pictures

    return dataset.media is Kind.PICTURE and has_large_pictures(dataset.table, dataset.split.training)


def time_notice(network: Pretrained, photos: int) -> str:
    """How long the first training will take, and what the other network would do."""
    message = _("{network} will take about {time} to look at the photos, once.")
    said = message.format(network=network.title, time=_time_text(network, photos))
    other, choice = (
        (QUICK, _("{network} is less accurate, and takes about {time}."))
        if network is ACCURATE
        else (ACCURATE, _("{network} is more accurate, and takes about {time}."))
    )
    return f"{said} {choice.format(network=other.title, time=_time_text(other, photos))}"


def _time_text(network: Pretrained, photos: int) -> str:
    seconds = _SECONDS_TO_START + photos * network.seconds_for_a_row / core_count()
    if seconds < 90:
        return _("{count} s").format(count=round(seconds if seconds < 10 else 5 * round(seconds / 5)))
    return _("{count} min").format(count=round(seconds / 60))


ACCURATE = Pretrained(
    name="dinov2-small",
    title="DINOv2 Small",
    help=N_("Knows what things in photos look like. It is the more accurate choice, and about 15 times as slow."),
    kind=Kind.PICTURE,
    repo="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    files=(File(WEIGHTS_FILE, 88_249_960, "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"),),
    licence="Apache 2.0",
    credit="Meta AI (M. Oquab and others)",
    layers=dinov2_layers,
    encoders=_encoders,
    suits=lambda dataset: dataset.table.rows <= MOST_FOR_ACCURATE and has_photos(dataset),
    input_shape=_SHAPE,
    seconds_for_a_row=0.17,
)

QUICK = Pretrained(
    name="mobilenetv3",
    title="MobileNetV3",
    help=N_("Knows what things in photos look like. It is the quick choice, which suits thousands of photos."),
    kind=Kind.PICTURE,
    repo="timm/mobilenetv3_large_100.ra_in1k",
    revision="96f46a1c52932f27492dff66c72378eb99b443a7",
    files=(File(WEIGHTS_FILE, 22_058_321, "f425af34cc1cead2b5d6211f789a1f30b94835dc32f9c0fcc5a916e4fd2dde85"),),
    licence="Apache 2.0",
    credit="Google (A. Howard and others), trained on ImageNet by R. Wightman for timm",
    layers=mobilenet_layers,
    encoders=_encoders,
    suits=has_photos,
    input_shape=_SHAPE,
    seconds_for_a_row=0.011,
)
