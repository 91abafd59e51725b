"""Reading and writing whole files, with failures told in the user's terms."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from mha_gui.basics.errors import InputError, quoted

Stamp = tuple[int, int] | None
"""When a file was last written, and its size. None if there is no such file."""

_DRAFT = ".mha-gui-{}.tmp"


def stamp_of(path: Path | None) -> Stamp:
    try:
        return ((status := path.stat()).st_mtime_ns, status.st_size) if path else None
    except OSError:
        return None


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Put the file's name on whatever goes wrong inside."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path.name} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from error
    except InputError as error:
        raise InputError(f"{path.name}: {error}", error.field) from error


def read_text(path: Path) -> str:
    """UTF-8, or UTF-16 as Excel and PowerShell write it."""
    content = path.read_bytes()
    return content.decode(json.detect_encoding(content))


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is written whole."""
    target = Path(os.path.realpath(path))
    draft = target.parent / _DRAFT.format(os.urandom(6).hex())
    try:
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise InputError(f"Cannot write {path}: it is read-only or not a file. Choose another name.")
        _delete_abandoned_drafts(target.parent)
        with ExitStack() as afterwards:
            with draft.open("xb") as file:
                afterwards.callback(draft.unlink, missing_ok=True)
                with suppress(OSError):  # some network drives have no locks
                    afterwards.enter_context(_locked(draft))
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}. Nothing was changed.") from error
    except UnicodeEncodeError as error:
        raise InputError(f"Cannot write {path}: {quoted(error.object)} is not valid Unicode.") from error


def _delete_abandoned_drafts(folder: Path) -> None:
    """Those of saves that were killed. A save under way holds a lock, which ends with its process."""
    for draft in folder.glob(_DRAFT.format("[0-9a-f]" * 12)):
        with suppress(OSError), _locked(draft):
            draft.unlink()


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    if sys.platform == "win32":  # there, an open file cannot be deleted anyway
        yield
    else:
        import fcntl

        with path.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            yield
