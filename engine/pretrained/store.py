"""Keeps the files of pretrained networks on this computer. A network's folder appears only when it is whole."""

import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path

import platformdirs

from engine.errors import UserError
from engine.language import _
from engine.pretrained.base import File, Pretrained
from engine.pretrained.catalogue import NETWORKS
from engine.progress import ProgressCallback, ignore

HUB = "huggingface.co"
_CHUNK_BYTES = 2**18
_TIMEOUT_SECONDS = 15
_SCRATCH, _ABANDONED_SECONDS = ".part", 3600

Chunks = Generator[bytes, None, None]


class Unavailable(UserError):
    """A network's files could not be fetched."""


def store_folder() -> Path:
    """NEUROBLOCKS_PRETRAINED moves it."""
    default = platformdirs.user_cache_path("Neuroblocks", appauthor=False) / "pretrained"
    return Path(os.environ.get("NEUROBLOCKS_PRETRAINED") or default)


def folder_of(network: Pretrained) -> Path:
    return store_folder() / f"{network.name}-{network.revision[:8]}"


def is_stored(network: Pretrained) -> bool:
    return all(_has(folder_of(network), file) for file in network.files)


def require_intact(network: Pretrained, name: str) -> None:
    """A file that has been damaged since it was fetched is removed, so that the next attempt fetches it again."""
    if not is_stored(network):
        raise Unavailable(_("{network} has not been downloaded yet.").format(network=network.title))
    with (folder_of(network) / name).open("rb") as opened:
        digest = hashlib.file_digest(opened, "sha256").hexdigest()
    if (name, digest) not in {(file.name, file.sha256) for file in network.files}:
        shutil.rmtree(folder_of(network), ignore_errors=True)
        message = _("The copy of {network} on this computer was damaged. Train again to fetch it anew.")
        raise Unavailable(message.format(network=network.title))


def download(network: Pretrained, report: ProgressCallback = ignore) -> None:
    _install(network, lambda file: _from_hub(network, file), report)


def network_in(folder: Path) -> Pretrained:
    """The network whose files a folder has, going by their names and sizes."""
    for network in NETWORKS.values():
        if all(_has(folder, file) for file in network.files):
            return network
    raise UserError(_lacks_files(folder, NETWORKS.values()))


def _lacks_files(folder: Path, networks: Iterable[Pretrained]) -> str:
    needs = (f"{each.repo} ({', '.join(file.name for file in each.files)})" for each in networks)
    return _("{folder} does not hold the whole files of {networks}.").format(folder=folder, networks="; ".join(needs))


def copy_from(folder: Path, network: Pretrained, report: ProgressCallback = ignore) -> None:
    """For a computer without a connection."""
    if not all(_has(folder, file) for file in network.files):
        raise Unavailable(_lacks_files(folder, [network]))
    _install(network, lambda file: _from_disk(folder / file.name), report)


def _has(folder: Path, file: File) -> bool:
    with suppress(OSError):
        return (folder / file.name).stat().st_size == file.size
    return False


def _install(network: Pretrained, read: Callable[[File], Chunks], report: ProgressCallback) -> None:
    total, done, target = sum(file.size for file in network.files), 0, folder_of(network)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned()
        with tempfile.TemporaryDirectory(_SCRATCH, dir=target.parent) as scratch:
            (whole := Path(scratch) / "files").mkdir()
            for file in network.files:
                with closing(read(file)) as chunks, (whole / file.name).open("wb") as copy:
                    for chunk in _checked(network, file, chunks):
                        done += copy.write(chunk)
                        report(done / total)
            if not is_stored(network):  # Another process may have been quicker.
                shutil.rmtree(target, ignore_errors=True)
                whole.rename(target)
    except OSError as error:
        message = _("Cannot put {network} into {folder}: {reason}.")
        words = {"network": network.title, "folder": target.parent, "reason": error.strerror or error}
        raise Unavailable(message.format(**words)) from error


def _checked(network: Pretrained, file: File, chunks: Iterator[bytes]) -> Iterator[bytes]:
    digest, size = hashlib.sha256(), 0
    for chunk in chunks:
        digest.update(chunk)
        if (size := size + len(chunk)) > file.size:
            break
        yield chunk
    if digest.hexdigest() != file.sha256:
        message = _("{file} of {network} is damaged or is another version: its checksum does not match.")
        raise Unavailable(message.format(file=file.name, network=network.title))


def _remove_abandoned() -> None:
    """What a process that was killed left behind."""
    for scratch in store_folder().glob(f"*{_SCRATCH}"):
        with suppress(OSError):
            if time.time() - max(path.stat().st_mtime for path in (scratch, *scratch.rglob("*"))) > _ABANDONED_SECONDS:
                shutil.rmtree(scratch)


def _from_disk(path: Path) -> Chunks:
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk


def _from_hub(network: Pretrained, file: File) -> Chunks:
    """A bare request, unlike `hf_hub_download`: no token or telemetry goes with it, and no partial file stays."""
    import huggingface_hub

    url = huggingface_hub.hf_hub_url(network.repo, file.name, revision=network.revision)
    timeout = max(huggingface_hub.constants.HF_HUB_DOWNLOAD_TIMEOUT, _TIMEOUT_SECONDS)
    try:
        with huggingface_hub.get_session().stream("GET", url, follow_redirects=True, timeout=timeout) as response:
            response.raise_for_status()
            yield from response.iter_bytes(_CHUNK_BYTES)
    except Exception as error:  # The errors' classes are those of whichever HTTP client the hub's version uses.
        message = _("{network} could not be downloaded from {hub} ({reason}).")
        reason = str(error).partition(" for url")[0].partition("\n")[0][:120] or type(error).__name__
        raise Unavailable(message.format(network=network.title, hub=HUB, reason=reason)) from error
