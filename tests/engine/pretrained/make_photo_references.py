"""Writes the features that timm and transformers give for a made-up photo. Run it where those libraries are."""

import json
from pathlib import Path

import numpy as np
from PIL import Image

REFERENCES = Path(__file__).with_name("photo_references.json")


def made_up_photo(seed=0, width=320, height=240):
    """Coloured discs on a striped slope. Whole numbers make it the same on every computer."""
    down, across = np.indices((height, width))
    levels = np.dstack([down * 255 // height, across * 255 // width, (down + across) // 9 % 2 * 90])
    for disc in range(7 * seed + 1, 7 * seed + 8):
        inside = (down - disc * 89 % height) ** 2 + (across - disc * 139 % width) ** 2 < (15 + disc * 17 % 40) ** 2
        levels[inside] = disc * 71 % 256, disc * 113 % 256, disc * 197 % 256
    return Image.fromarray(levels.astype(np.uint8))


def dinov2(photo):
    from transformers import AutoModel, BitImageProcessorPil

    pixels = BitImageProcessorPil.from_pretrained("facebook/dinov2-small")(photo, return_tensors="pt")
    steps = AutoModel.from_pretrained("facebook/dinov2-small")(**pixels).last_hidden_state[0].detach().numpy()
    return np.concatenate([steps[0], steps[1:].mean(axis=0)])


def mobilenet(photo):
    """The photo is prepared as timm's configuration says, with the calls to Pillow that its transforms make."""
    import timm
    import torch

    network = timm.create_model("hf_hub:timm/mobilenetv3_large_100.ra_in1k", pretrained=True, num_classes=0).eval()
    config = network.pretrained_cfg
    side = config["input_size"][1]
    height = int(side / config["crop_pct"])
    width = int(height * photo.width / photo.height)
    left, top = round((width - side) / 2), round((height - side) / 2)
    photo = photo.resize((width, height), Image.Resampling.BICUBIC).crop((left, top, left + side, top + side))
    pixels = (np.asarray(photo) / 255 - config["mean"]) / config["std"]
    return network(torch.tensor(pixels).float().permute(2, 0, 1)[None])[0].detach().numpy()


if __name__ == "__main__":
    found = {"dinov2-small": dinov2(made_up_photo()), "mobilenetv3": mobilenet(made_up_photo())}
    rounded = {name: features.astype(float).round(5).tolist() for name, features in found.items()}
    REFERENCES.write_text(json.dumps(rounded, separators=(",", ":")))
