"""A tiny pretrained network for pictures, and a hub on this computer that serves it."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pytest
import safetensors.numpy
from PIL import Image

from engine.blocks.convolution import Conv2D
from engine.blocks.pooling import GlobalAvgPool
from engine.encoders.media import PictureEncoder
from engine.pretrained import catalogue
from engine.pretrained.base import WEIGHTS_FILE, File, Layer, Pretrained
from engine.readers.cells.cell_format import Kind

SHAPE = (12, 12, 3)
_random = np.random.default_rng(0)
TENSORS = {
    name: _random.normal(0, 0.2, shape).astype(np.float32)
    for name, shape in {"a.w": (3, 3, 3, 48), "a.b": (48,), "b.w": (3, 3, 48, 48), "b.b": (48,)}.items()
}
CONTENT = safetensors.numpy.save(TENSORS)


def tiny_network():
    def convolution(name):
        return Layer(Conv2D(48, 3), {"weights": f"{name}.w", "bias": f"{name}.b"})

    return Pretrained(
        name="tiny",
        title="Tiny",
        help="Sees colours.",
        kind=Kind.PICTURE,
        repo="tests/tiny",
        revision="0123456789abcdef",
        files=(File(WEIGHTS_FILE, len(CONTENT), hashlib.sha256(CONTENT).hexdigest()),),
        licence="CC0",
        credit="The tests",
        layers=lambda: {"first": convolution("a"), "second": convolution("b"), "mean": Layer(GlobalAvgPool())},
        encoders=lambda columns, folder: (PictureEncoder(columns[0].column.name, SHAPE, 128.0, 64.0),),
        suits=lambda dataset: True,
        input_shape=SHAPE,
    )


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """It answers with `status` and `content`, and lists each request's path and headers."""
    hub = SimpleNamespace(network=tiny_network(), store=tmp_path / "store", status=200, content=CONTENT, requests=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            hub.requests.append((self.path, dict(self.headers)))
            self.send_response(hub.status)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            self.wfile.write(hub.content)

        def log_message(self, *details):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        address = f"http://127.0.0.1:{server.server_port}"
        real_url = huggingface_hub.hf_hub_url
        monkeypatch.setattr(
            huggingface_hub, "hf_hub_url", lambda *own, **more: real_url(*own, **more, endpoint=address)
        )
        monkeypatch.setenv("NEUROBLOCKS_PRETRAINED", str(hub.store))
        # Removed from the last, so that they come back in their order.
        for name in reversed(list(catalogue.NETWORKS)):
            monkeypatch.delitem(catalogue.NETWORKS, name)
        monkeypatch.setitem(catalogue.NETWORKS, "tiny", hub.network)
        yield hub
        server.shutdown()
        thread.join()


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    """Noise with more red in it, or more blue."""
    folder, random = tmp_path_factory.mktemp("photos"), np.random.default_rng(1)
    for channel, name in ((0, "red"), (2, "blue")):
        (folder / name).mkdir()
        for number in range(20):
            levels = random.integers(0, 180, SHAPE, np.uint8)
            levels[..., channel] += 70
            Image.fromarray(levels).save(folder / name / f"{number}.png")
    return folder
