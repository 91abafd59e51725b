"""Downloading one file from the Hugging Face Hub. Nothing else in the program touches the network."""

import errno
import re
import threading
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import huggingface_hub
from huggingface_hub import constants, errors
from huggingface_hub.utils.tqdm import tqdm

from mha_gui.basics.errors import InputError
from mha_gui.basics.progress import Cancelled, Progress
from mha_gui.pretrained.catalogue import download_size_text

# A Xet transfer cannot be interrupted, and the default 10 MB chunks keep a cancel waiting.
_INTERRUPTIBLE = {"HF_HUB_DISABLE_XET": True, "DOWNLOAD_CHUNK_SIZE": 2**18}


def cached(name: str, filename: str, revision: str | None) -> Path | None:
    found = huggingface_hub.try_to_load_from_cache(name, filename, revision=revision)
    return Path(found) if isinstance(found, str) else None


def known_absent(name: str, filename: str, revision: str | None) -> bool:
    found = huggingface_hub.try_to_load_from_cache(name, filename, revision=revision)
    return found is huggingface_hub._CACHED_NO_EXIST


def download(
    name: str, filename: str, revision: str | None, progress: Progress, *, again: bool = False
) -> Path | None:
    """The file's place in the cache, or None if the model has no such file."""
    transfer = _Transfer(name, filename, revision, again)
    with _hub_settings(_INTERRUPTIBLE):
        # On its own thread, so that a silent server cannot hold up a cancel or an exit.
        threading.Thread(target=transfer.run, daemon=True).start()
        try:
            while not wait([transfer.result], timeout=0.05).done:
                progress(transfer.received / max(transfer.size, 1), transfer.activity)
        finally:
            transfer.abandoned = True
            wait([transfer.result], timeout=0.5)  # time to remove its partial file
    if (error := transfer.result.exception()) is None:
        return transfer.result.result()
    if _is_missing_file(error):
        return None
    raise InputError(_failure(name, error)) from error


class _Transfer:
    def __init__(self, name: str, filename: str, revision: str | None, again: bool) -> None:
        self.name, self.filename, self.revision, self.again = name, filename, revision, again
        self.received = self.size = 0
        self.abandoned = False
        self.result: Future[Path] = Future()

    @property
    def activity(self) -> str:
        if not self.size or not self.filename.endswith(".safetensors"):
            return f"Fetching {self.filename}"
        shard = re.search(r"(\d+)-of-(\d+)", self.filename)
        what = f"part {int(shard[1])} of {int(shard[2])}" if shard else "weights"
        return f"Downloading {what}: {download_size_text(self.received)} of {download_size_text(self.size)}"

    def run(self) -> None:
        try:
            self.result.set_result(self._fetch())
        except Exception as error:  # handed to the waiting thread
            self.result.set_exception(error)

    def _fetch(self) -> Path:
        transfer = self

        class Bar(tqdm):
            def __init__(self, **options: Any) -> None:
                super().__init__(disable=True)  # type: ignore[no-untyped-call]

            def update(self, n: float | None = 1) -> None:
                if transfer.abandoned:
                    raise Cancelled
                transfer.received += int(n or 0)

        # With no network this fails at once, where the download itself would retry for half a minute.
        with suppress(errors.RemoteEntryNotFoundError):
            url = huggingface_hub.hf_hub_url(self.name, self.filename, revision=self.revision)
            self.size = huggingface_hub.get_hf_file_metadata(url).size or 0
        path = huggingface_hub.hf_hub_download(
            self.name, self.filename, revision=self.revision, force_download=self.again, tqdm_class=Bar
        )
        return Path(path)


@contextmanager
def _hub_settings(settings: dict[str, Any]) -> Iterator[None]:
    before = {key: getattr(constants, key) for key in settings}
    vars(constants).update(settings)
    try:
        yield
    finally:
        vars(constants).update(before)


def _is_missing_file(error: BaseException) -> bool:
    """A mirror may answer a plain 404, where the Hub itself says whether the file or the model is missing."""
    is_404 = isinstance(error, errors.HfHubHTTPError) and error.response.status_code == 404
    return is_404 and not isinstance(error, errors.RepositoryNotFoundError)


def _failure(name: str, error: BaseException) -> str:
    if isinstance(error, errors.GatedRepoError):
        return f"{name} is gated. Accept its licence on Hugging Face, then run: hf auth login"
    if isinstance(error, errors.RepositoryNotFoundError):
        return (
            f"There is no folder, and no public model on Hugging Face, named {name}. Check the spelling; "
            "for a private model, run: hf auth login"
        )
    if isinstance(error, errors.HfHubHTTPError):
        return (
            f"Hugging Face refused {name} (HTTP {error.response.status_code}). "
            "Check the name, or try again later."
        )
    if isinstance(error, errors.OfflineModeIsEnabled):
        return f"{name} has to be downloaded, but HF_HUB_OFFLINE is set."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EACCES, errno.EROFS):
        return f"Cannot store {name} in {constants.HF_HUB_CACHE}: {error.strerror}."
    return f"Cannot download {name} from Hugging Face. Check the network connection. ({error})"
