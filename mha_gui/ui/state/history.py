"""What is open, and the undo commands that change it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PySide6.QtGui import QUndoCommand, QUndoStack

from mha_gui.document.document import Document
from mha_gui.document.patch import Patch

MOST_STEPS = 1000
_MOST_BYTES = 2**28
_FEWEST_STEPS = 5


@dataclass(eq=False)
class Sheet:
    """One opened thing, such as a file, a preset or a model's layer, as its edits have left it."""

    document: Document
    path: Path | None = None
    origin: object = None  # the preset or model layer it came from
    revision: object = field(default_factory=object)
    saved_revision: object = None

    @property
    def modified(self) -> bool:
        return self.revision is not self.saved_revision

    @property
    def name(self) -> str:
        return self.path.name if self.path else self.document.title or "Untitled"


class Step(QUndoCommand):
    """It is pushed after its change was shown, so the first `redo` has nothing to do."""

    def __init__(self, text: str, nbytes: int, back: Callable[[], None], forth: Callable[[], None]) -> None:
        super().__init__(text)
        self.nbytes = nbytes
        self._moves: tuple[Callable[[], None], ...] = (back, forth)
        self._undone = False

    def undo(self) -> None:
        self._undone = True
        self._moves[0]()

    def redo(self) -> None:
        if self._undone:
            self._moves[1]()

    def forget(self) -> None:
        self._moves, self.nbytes = (), 0
        self.setObsolete(True)


def edit_step(text: str, sheet: Sheet, new: Document, enter: Callable[[Sheet], None]) -> Step | None:
    """Record `new` in the sheet. None if it holds the same as before."""
    old, sheet.document = sheet.document, new
    if not (patch := Patch(old, new)):
        return None
    before, after = sheet.revision, object()
    sheet.revision = after

    def move(change: Callable[[Document], Document], revision: object) -> None:
        sheet.document, sheet.revision = change(sheet.document), revision
        enter(sheet)

    return Step(text, patch.nbytes, lambda: move(patch.reverted, before), lambda: move(patch.applied, after))


def document_bytes(document: Document) -> int:
    return sum(value.nbytes for value in vars(document).values() if isinstance(value, np.ndarray))


def push(stack: QUndoStack, step: Step) -> None:
    """Add a step, and let go of the oldest ones if together they hold too much memory."""
    stack.push(step)
    if step.nbytes < _MOST_BYTES // MOST_STEPS:
        return
    total = 0
    for age in range(stack.count()):
        older = stack.command(stack.count() - 1 - age)
        assert isinstance(older, Step)
        total += older.nbytes
        if total > _MOST_BYTES and age >= _FEWEST_STEPS:
            older.forget()
