import os

import pytest

import engine
from engine.errors import UserError
from engine.pretrained import store
from engine.progress import Cancelled
from tests.support.pretrained import CONTENT

FLIPPED = CONTENT[:-1] + bytes([CONTENT[-1] ^ 1])


def uses_pretrained(plan):
    return any(node.pretrained for node in plan.graph.nodes.values())


def test_the_pinned_revision_is_fetched_once_announced_and_without_a_token(hub, photos, monkeypatch, capsys):
    monkeypatch.setenv("HF_TOKEN", "hf_made_up")
    assert uses_pretrained(engine.plan(photos)) and uses_pretrained(engine.plan(photos, pretrained="tiny"))
    [(path, headers)] = hub.requests
    assert path == "/tests/tiny/resolve/0123456789abcdef/model.safetensors"
    assert "hf_made_up" not in str(headers) and "python/" not in headers["User-Agent"]
    printed = capsys.readouterr()
    assert printed.err.count("Downloading Tiny") == 1 and "CC0" in printed.err and not printed.out


def test_none_fetches_nothing(hub, photos):
    assert not uses_pretrained(engine.plan(photos, pretrained="none")) and not hub.requests


@pytest.mark.parametrize(
    ("status", "content", "reason"),
    [(404, CONTENT, "404"), (200, CONTENT[:999], "could not be downloaded"), (200, FLIPPED, "checksum")],
    ids=["refused", "cut off", "damaged"],
)
def test_a_failed_download_leaves_nothing_and_training_starts_from_scratch(hub, photos, status, content, reason):
    hub.status, hub.content = status, content
    plan = engine.plan(photos)
    assert not uses_pretrained(plan) and reason in plan.notices[0] and "many more mistakes" in plan.notices[0]
    with pytest.raises(UserError, match=reason):
        engine.plan(photos, pretrained="tiny")
    assert not list(hub.store.iterdir())


def test_a_cancelled_download_leaves_nothing_nor_does_a_killed_one_for_long(hub):
    (killed := hub.store / "earlier.part").mkdir(parents=True)
    os.utime(killed, (0, 0))

    def cancel(fraction):
        raise Cancelled

    with pytest.raises(Cancelled):
        store.download(hub.network, cancel)
    assert not list(hub.store.iterdir())


def test_a_folder_serves_in_place_of_the_hub(hub, photos, tmp_path):
    with pytest.raises(UserError, match=r"tests/tiny \(model.safetensors\)"):
        engine.plan(photos, pretrained=tmp_path)
    (tmp_path / "model.safetensors").write_bytes(FLIPPED)
    with pytest.raises(UserError, match="checksum"):
        engine.plan(photos, pretrained=tmp_path)
    (tmp_path / "model.safetensors").write_bytes(CONTENT)
    assert engine.plan(photos, pretrained=tmp_path).split and not hub.requests


def test_a_copy_that_was_damaged_later_is_fetched_anew(hub, photos):
    store.download(hub.network)
    (store.folder_of(hub.network) / "model.safetensors").write_bytes(FLIPPED)
    with pytest.raises(UserError, match="was damaged"):
        engine.train(photos)
    assert engine.plan(photos).split and len(hub.requests) == 2


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (None, {"pretrained": "huge"}, "Choose one of: auto, none, tiny"),
        ("sample:iris", {"pretrained": "tiny"}, "needs pictures"),
        (None, {"pretrained": "tiny", "net": ["Input", "Flatten", "Output"]}, "does not use Tiny"),
    ],
)
def test_a_choice_that_cannot_work_is_refused_before_any_download(hub, photos, data, options, message):
    with pytest.raises(UserError, match=message):
        engine.plan(data or photos, **options)
    assert not hub.requests
