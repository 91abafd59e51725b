"""What is open, and the steps that undo and redo its changes."""

from bisect import bisect
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import accumulate
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mha_gui.document.document import Document
from mha_gui.document.patch import Patch
from mha_gui.formats.files import Stamp, stamp_of

if TYPE_CHECKING:
    from mha_gui.pretrained.model import Model

_MOST_STEPS = 1000
_MOST_BYTES = 2**28
_FEWEST_STEPS = 5


@dataclass(eq=False)
class Sheet:
    """One opened thing, such as a file, a preset or a model, as its edits have left it."""

    document: Document
    path: Path | None = None
    origin: object = None  # the preset it came from
    revision: object = field(default_factory=object)
    saved_revision: object = None
    stamp: Stamp = None  # of the file at `path`, when this sheet last read or wrote it
    model: "Model | None" = None  # unedited: its text and pinned tokens, which undo brings back too

    @classmethod
    def of(
        cls, opened: "Document | Model", path: Path | None = None, origin: object = None, stamp: Stamp = None
    ) -> "Sheet":
        """With nothing to save yet."""
        document, model = (
            (opened, None) if isinstance(opened, Document) else (opened.document, opened.unedited())
        )
        revision = object()
        return cls(document, path, origin, revision, revision, stamp or stamp_of(path), model)

    @property
    def modified(self) -> bool:
        return self.revision is not self.saved_revision

    @property
    def name(self) -> str:
        return self.path.name if self.path else self.document.title[:200] or "Untitled"

    def version(self) -> "Version":
        return Version(self, self.document, self.revision, self.model)

    def restore(self, version: "Version") -> None:
        _, self.document, self.revision, self.model = version

    def to_save(self, document: Document) -> "Document | Model":
        """What a file holds of this sheet with that document: of a model, only the experiment."""
        return document if self.model is None else self.model.edited(document)


class Version(NamedTuple):
    """A sheet as it stands at one point of the history."""

    sheet: Sheet
    document: Document
    revision: object
    model: "Model | None"


class Step(NamedTuple):
    """`back` and `forth` work out where undo and redo lead, and change nothing themselves."""

    text: str
    nbytes: int
    back: Callable[[], Version]
    forth: Callable[[], Version]


@dataclass(frozen=True)
class UndoStack:
    """Unlike Qt's, it is a value, so a change that fails later can be taken back with its redo steps."""

    done: tuple[Step, ...] = ()  # in both, the nearest step comes first
    undone: tuple[Step, ...] = ()
    position: int = 0  # how many steps led here, including those that were let go

    def pushed(self, step: Step) -> "UndoStack":
        """The oldest steps are let go if together they hold too much memory."""
        steps = (step, *self.done)[:_MOST_STEPS]
        affordable = bisect(list(accumulate(map(attrgetter("nbytes"), steps))), _MOST_BYTES)
        return UndoStack(steps[: max(affordable, _FEWEST_STEPS)], (), self.position + 1)

    def after_undo(self) -> "UndoStack":
        return UndoStack(self.done[1:], (self.done[0], *self.undone), self.position - 1)

    def after_redo(self) -> "UndoStack":
        return UndoStack((self.undone[0], *self.done), self.undone[1:], self.position + 1)


def edit_step(text: str, sheet: Sheet, patch: Patch, revision: object, model: "Model | None") -> Step:
    """From the sheet as it stands to its new `revision` and `model`."""
    before = sheet.revision, sheet.model
    return Step(
        text,
        patch.nbytes,
        lambda: Version(sheet, patch.reverted(sheet.document), *before),
        lambda: Version(sheet, patch.applied(sheet.document), revision, model),
    )


def document_bytes(document: Document) -> int:
    return sum(value.nbytes for value in document.values.values() if isinstance(value, np.ndarray))
