"""Where unsaved work is kept: a folder per sheet, locked for as long as a window owns it."""

import shutil
import uuid
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from PySide6.QtCore import QLockFile, QStandardPaths

from mha_gui.basics.errors import InputError
from mha_gui.basics.progress import Progress
from mha_gui.document.document import Document
from mha_gui.formats import documents
from mha_gui.formats.files import Stamp, writing

if TYPE_CHECKING:
    from mha_gui.pretrained.model import Model


class About(msgspec.Struct):
    name: str = "Untitled"
    path: bytes | None = None  # a file's name need not be valid text
    stamp: Stamp = None


def recovery_folder() -> Path:
    data = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
    return Path(data) / "mha-gui" / "recovery"


class Slot:
    def __init__(self, name: str | None = None) -> None:
        self._folder = recovery_folder() / (name or uuid.uuid4().hex)
        self._about = self._folder / "about.json"
        self._document, self._experiment = self._folder / "work.npz", self._folder / "work.json"
        # The system frees this lock when its process dies, however that happens, and not before.
        self._lock = QLockFile(f"{self._folder}.lock")

    @property
    def file(self) -> Path:
        return self._experiment if self._experiment.exists() else self._document

    def claim(self) -> bool:
        return self._lock.isLocked() or self._lock.tryLock(0)

    def write(self, work: "Document | Model", about: About, progress: Progress) -> None:
        """A failure, or a crash meanwhile, leaves the copy from before."""
        root = self._folder.parent
        try:
            root.mkdir(0o700, parents=True, exist_ok=True)
            if not self.claim():
                raise InputError(f"Cannot write in {root}: it is read-only, or the disk is full.")
            self._folder.mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot write in {root}: {error.strerror}.") from error
        with writing(self._about) as file:
            file.write(msgspec.json.encode(about))
        if not isinstance(work, Document):
            work.save(self._experiment)
            return
        with writing(self._document) as file:
            documents.write_npz(work, file)
            progress(1, "Keeping unsaved work")  # stops here if the work was discarded meanwhile

    def about(self) -> About:
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(self._about.read_bytes(), type=About)
        return About()

    def release(self) -> None:
        """Leave the work for another window to offer."""
        self._lock.unlock()

    def delete(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        self.release()


def claim_orphans() -> list[Slot]:
    """The work that no living window owns, oldest first."""
    orphans = []
    for slot in map(Slot, {path.stem for path in recovery_folder().glob("[0-9a-f]" * 32 + "*")}):
        if not slot.claim():
            continue
        if slot.file.exists():
            orphans.append(slot)
        else:
            slot.delete()
    return sorted(orphans, key=lambda slot: slot.file.stat().st_mtime)
