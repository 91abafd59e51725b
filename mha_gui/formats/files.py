"""Reading and writing whole files, with failures told in the user's terms."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from mha_gui.basics.errors import InputError, quoted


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


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is written whole."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".mha-gui-{os.urandom(6).hex()}.tmp"
    try:
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise InputError(f"Cannot write {path}: it is read-only or not a file. Choose another name.")
        file = draft.open("xb")
        try:
            with file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}. Nothing was changed.") from error
    except UnicodeEncodeError as error:
        raise InputError(f"Cannot write {path}: {quoted(error.object)} is not valid Unicode.") from error
