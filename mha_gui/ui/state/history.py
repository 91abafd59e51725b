"""What is open, and the steps that undo and redo its changes."""

import math
from bisect import bisect
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mha_gui.document.document import Document
from mha_gui.document.patch import Patch
from mha_gui.formats.files import Stamp, stamp_of

if TYPE_CHECKING:
    from mha_gui.pretrained.model import Model

# The last so many steps are kept while together they hold at most so many bytes.
_ALLOWANCES = {5: math.inf, 100: 2**28, 1000: 2**24}
_GRAPH_STEP_BYTES = 1200  # measured. In a small document, the graph outweighs the numbers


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
    nbytes: int  # what is held only so that it can be undone
    back: Callable[[], Version]
    forth: Callable[[], Version]
    bulk: int = 0  # the larger `bulk_of` the documents at its two ends, if going there builds them
    bytes_before: int = 0  # the stack's running total of `nbytes`


@dataclass(frozen=True)
class UndoStack:
    """Unlike Qt's, it is a value, so a change that fails later can be taken back with its redo steps."""

    done: tuple[Step, ...] = ()  # in both, the nearest step comes first
    undone: tuple[Step, ...] = ()
    position: int = 0  # how many steps led here, including those that were let go

    def pushed(self, step: Step) -> "UndoStack":
        """The oldest steps are let go if together they hold too much memory."""
        before = self.done[0].bytes_before + self.done[0].nbytes if self.done else 0
        steps, total = (step._replace(bytes_before=before), *self.done), before + step.nbytes
        kept = max(
            min(count, bisect(steps, most, key=lambda each: total - each.bytes_before))
            for count, most in _ALLOWANCES.items()
        )
        return UndoStack(steps[:kept], (), self.position + 1)

    def after_undo(self) -> "UndoStack":
        return UndoStack(self.done[1:], (self.done[0], *self.undone), self.position - 1)

    def after_redo(self) -> "UndoStack":
        return UndoStack((self.undone[0], *self.done), self.undone[1:], self.position + 1)


def edit_step(text: str, patch: Patch, after: Version) -> Step:
    """From the sheet as it stands."""
    sheet, revision, model = after.sheet, after.revision, after.model
    before = sheet.revision, sheet.model
    return Step(
        text,
        patch.nbytes + (0 if model is sheet.model else _graph_bytes(sheet.document)),
        lambda: Version(sheet, patch.reverted(sheet.document), *before),
        lambda: Version(sheet, patch.applied(sheet.document), revision, model),
        max(bulk_of(sheet.document), bulk_of(after.document)),
    )


def load_step(text: str, covered: Sheet, opened: Sheet) -> Step:
    """Unsaved work is held until the window closes anyway, so its numbers do not count."""
    numbers = 0 if covered.modified else document_bytes(covered.document)
    return Step(text, numbers + _graph_bytes(covered.document), covered.version, opened.version)


def _graph_bytes(document: Document) -> int:
    return len(document.graph.steps) * _GRAPH_STEP_BYTES


def bulk_of(document: Document) -> int:
    """The bytes that one change may copy or fill: the arrays, or given values for the largest step."""
    return max(document_bytes(document), 8 * max(step.size for step in document.graph.main_path))


def document_bytes(document: Document) -> int:
    return sum(value.nbytes for value in document.values.values() if isinstance(value, np.ndarray))
