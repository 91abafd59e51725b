"""A model's files, in a local folder or on the Hugging Face Hub."""

import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec

from mha_gui.basics.errors import InputError, quoted
from mha_gui.basics.progress import Progress
from mha_gui.formats import weights
from mha_gui.pretrained import hub

T = TypeVar("T")

_NAME_PART = r"\w(?:(?!--|\.\.)[\w.-]){0,94}(?<![.-])"
_HUB_NAME = re.compile(rf"({_NAME_PART}/)?{_NAME_PART}(?<!\.git)", re.ASCII)


class Damaged(Exception):
    """A file is not what its name says. `ModelFiles.read` tells the user which."""


class ModelFiles:
    def __init__(self, name: str, progress: Progress) -> None:
        if not name:
            raise InputError("The model's name is empty. Give a Hugging Face name or a folder.")
        self.name, self._progress = name, progress
        self._folder = _folder(name)
        self._revision: str | None = None
        if self._folder is None and not _HUB_NAME.fullmatch(name):
            raise InputError(
                f"{quoted(name, 80)} is neither a folder nor a Hugging Face name "
                "such as distilbert/distilgpt2."
            )

    def first_of(self, *filenames: str) -> Path | None:
        """The first that the model has. One that is already here wins, so a cached model opens offline."""
        if self._folder is not None:
            return next((path for name in filenames if (path := self._folder / name).exists()), None)
        found = next(filter(None, (hub.cached(self.name, name, self._revision) for name in filenames)), None)
        for filename in filenames:
            found = found or hub.download(self.name, filename, self._revision, self._progress)
        if found is not None:
            self._revision = found.parent.name  # every file comes from the same commit
        return found

    def required(self, filename: str) -> Path:
        if (path := self.first_of(filename)) is None:
            raise InputError(f"{self.name} is not a whole model: it has no {filename}. Check the name.")
        return path

    def read(self, path: Path, parse: Callable[[Path], T], *, mend: bool = True) -> T:
        """Parse one file. A damaged download is fetched once more."""
        try:
            return parse(path)
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
        except (Damaged, msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            problem = f"{path.name} of {self.name} is damaged ({error})."
        if self._folder is not None or not mend:
            raise InputError(problem)
        try:
            hub.download(self.name, path.name, self._revision, self._progress, again=True)
        except InputError as error:
            raise InputError(f"{problem} {error}") from error
        return self.read(path, parse, mend=False)


def read_json(path: Path, kind: type[T]) -> T:
    return msgspec.json.decode(path.read_text("utf-8-sig"), type=kind)


def _folder(name: str) -> Path | None:
    """The folder that `name` is, or whose config.json or weights it names."""
    try:
        path = Path(name).expanduser()
        if path.is_dir():
            return path
        is_file = path.is_file()
    except (OSError, RuntimeError):  # too long for a path, or an unknown ~user
        return None
    if is_file and re.fullmatch(r"config\.json|model\b.*\.(safetensors|json)", path.name):
        return path.parent
    if is_file or path.suffix.lower() in (*weights.SUFFIXES, *weights.PICKLE_SUFFIXES):
        problem = "is one file" if is_file else "does not exist"
        raise InputError(
            f"{name} {problem}. A model is a folder with config.json, model.safetensors and tokenizer.json. "
            f"To open one layer from a file of weights, run: mha-gui {shlex.quote(name)}"
        )
    return None
