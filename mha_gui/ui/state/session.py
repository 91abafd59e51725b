"""What every view of one window shares: the document, its trace and one selection."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakSet

from PySide6.QtCore import QObject, Signal

from mha_gui.basics.cells import Cell, Region
from mha_gui.document.document import Document
from mha_gui.document.patch import Patch, lines_up
from mha_gui.document.recording import has_same_form
from mha_gui.document.trace import Trace, compute
from mha_gui.formats.files import Stamp, stamp_of
from mha_gui.layers.layer import parted
from mha_gui.learning.exercises import check_locks
from mha_gui.pretrained.edits import check_same_model
from mha_gui.ui.state.backlog import Backlog
from mha_gui.ui.state.checkpoints import Checkpoint, Checkpoints
from mha_gui.ui.state.computing import Computer
from mha_gui.ui.state.history import Sheet, Step, UndoStack, Version, bulk_of, edit_step, load_step
from mha_gui.ui.state.jobs import A_FEW_FRAMES
from mha_gui.ui.state.open_layer import OpenLayer

if TYPE_CHECKING:
    from mha_gui.pretrained.model import Model

Change = Document | Callable[[Document], Document]

_SLOW_TO_COPY_BYTES = 2**25


class Session(QObject):
    document_changed = Signal()
    """`document` is another: an edit, a preview, an undo or a load."""
    form_changed = Signal()
    """Sent before `document_changed`, unless only numbers within its arrays changed."""
    trace_changed = Signal()
    """`trace`, `busy` or `baseline` changed."""
    history_changed = Signal()
    """Something was committed, undone, loaded or saved. Previews do not send it."""
    sheet_changed = Signal()
    """Another sheet is open, by a load or by undoing one."""
    layer_changed = Signal()
    """Another layer was chosen. The signals for the document, trace, selection and lights follow it."""
    settling = Signal()
    """Whoever is previewing must stop now; what they previewed is then committed."""
    selection_changed = Signal()
    revealing = Signal(object)
    """The view that holds this `Cell` should bring it into sight."""
    lit_changed = Signal()
    refused = Signal(str)
    """An edit was refused. The window says why beside the control that has the focus."""
    told = Signal(str, bool)
    """A message for the window to show, and whether it is a problem. An empty one clears the last."""

    def __init__(self, sheet: Sheet, parent: QObject | None = None, trace: Trace | None = None) -> None:
        super().__init__(parent)
        self.sheet = sheet
        self.document = sheet.document  # with any preview; `sheet.document` is without
        self._computer = Computer(self, trace or compute(sheet.document))
        self._computer.finished.connect(self._follow_computer)
        self._computer.failed.connect(self._step_back)
        self.chosen_layer: str | None = None
        self.layer = OpenLayer(self)
        self.pinned: Trace | None = None
        self.selection: Cell | None = None
        self.lit: Sequence[Region] = ()
        self.unsaved: list[Sheet] = []  # also those that another load has covered
        self.undo_stack = UndoStack()
        self._checkpoints = Checkpoints()
        self._sheets = WeakSet([sheet])
        self._gesture = ""
        self._was_refused = False
        self.backlog = Backlog(self)
        self._record()

    @property
    def trace(self) -> Trace:
        """Of an earlier document while `busy`."""
        return self._computer.trace

    @property
    def busy(self) -> bool:
        return self.trace.document is not self.document

    @property
    def baseline(self) -> Trace | None:
        """The pinned trace, while it has the sizes and token order of the current one."""
        return self.pinned if self.pinned and lines_up(self.pinned.document, self.trace.document) else None

    def edit(self, text: str, change: Change, *, may_grow: bool = False) -> bool:
        """Make one undo step, or report why not and change nothing."""
        self.end_gesture()
        accepted = self.preview(text, change, may_grow=may_grow)
        self.commit()
        return accepted

    def preview(self, text: str, change: Change, *, may_grow: bool = False) -> bool:
        """Show a change to the committed document. `commit` makes the last preview one undo step.

        A function must not read widgets: if the document is vast, or `may_grow` so, it runs on a thread,
        perhaps later. It then counts as accepted, and any refusal is told when it comes.
        """

        def prepare() -> tuple[Document, Trace | None]:
            document = change(self.sheet.document) if callable(change) else change
            check_locks(self.sheet.document, document)
            if self.sheet.model:
                check_same_model(self.sheet.document, document)
            return document, self._computer.quick_trace(document)

        def apply(prepared: tuple[Document, Trace | None]) -> None:
            self._gesture = text
            if prepared[0] is not self.document:
                self._publish(*prepared)
            self._was_refused = self.document is not prepared[0]

        self._was_refused = False
        is_slow = callable(change) and (may_grow or self._is_vast)
        self.backlog.add(prepare, apply, self.refuse, may_be_slow=is_slow, is_preview=True)
        return not self._was_refused

    def commit(self) -> None:
        if self.backlog or self.document is not self.sheet.document:
            self.backlog.add(
                lambda: Patch(self.sheet.document, self.document),
                self._keep,
                self.refuse,
                may_be_slow=self._is_vast,
            )

    def change_model(self, text: str, model: "Model") -> None:
        """The open model on another text, or with other tokens pinned, as one undo step."""
        self.settle()
        version = Version(self.sheet, model.document, object(), model.unedited())
        patch = Patch(self.sheet.document, model.document)
        step = edit_step(text, patch, version)
        self._move(lambda: (version, self.undo_stack.pushed(step)))

    def cancel_preview(self) -> None:
        def apply(trace: Trace | None) -> None:
            if self.sheet.document is not self.document:
                self._publish(self.sheet.document, trace)

        if self.backlog or self.document is not self.sheet.document:
            self.backlog.add(
                lambda: self._computer.quick_trace(self.sheet.document),
                apply,
                self.complain,
                may_be_slow=False,
                is_preview=True,
            )

    def refuse(self, problem: str) -> None:
        """Drop the preview, and say why."""
        self.cancel_preview()
        self._was_refused = True
        self.refused.emit(problem)

    def end_gesture(self) -> None:
        """End whatever is under way, such as an open editor, and keep its result."""
        self.settling.emit()
        self.commit()

    def settle(self) -> None:
        """`end_gesture`, and wait until `document` holds every change that was asked for."""
        self.end_gesture()
        self.backlog.finish()

    def load(
        self,
        text: str,
        opened: "Document | Model",
        *,
        path: Path | None = None,
        origin: object = None,
        unsaved: bool = False,
        stamp: Stamp = None,
    ) -> bool:
        """Open another sheet, as one undo step.

        `unsaved` marks work that exists nowhere else. `stamp` is the file's from before it was read.
        """
        self.settle()
        self.tell("")
        old, new = self.sheet, Sheet.of(opened, path, origin, stamp)
        self._sheets.add(new)
        if unsaved:
            new.saved_revision = None
        step = load_step(text, old, new)
        self._move(lambda: (step.forth(), self.undo_stack.pushed(step)))
        return self.sheet is new

    @property
    def can_undo(self) -> bool:
        return bool(self.undo_stack.done or self.backlog)

    @property
    def can_redo(self) -> bool:
        return bool(self.undo_stack.undone or self.backlog)

    def undo(self) -> None:
        def destination() -> tuple[Version, UndoStack] | None:
            stack = self.undo_stack
            return (stack.done[0].back(), stack.after_undo()) if stack.done else None

        self._was_refused = False
        self.end_gesture()
        self.tell("")
        if not self._was_refused:  # if an editor held bad text, dropping that was the undo
            self._move(destination, may_be_slow=self._leads_to_vast(self.undo_stack.done))

    def redo(self) -> None:
        def destination() -> tuple[Version, UndoStack] | None:
            stack = self.undo_stack
            return (stack.undone[0].forth(), stack.after_redo()) if stack.undone else None

        self.end_gesture()
        self._move(destination, may_be_slow=self._leads_to_vast(self.undo_stack.undone))

    def mark_saved(self, sheet: Sheet, path: Path, revision: object) -> None:
        for other in self._sheets:  # an older copy of this file must not be saved over the newer one
            if other.path and other.path.resolve() == path.resolve():
                other.path = None
        sheet.path, sheet.saved_revision, sheet.stamp = path, revision, stamp_of(path)
        if not sheet.modified:
            self.abandon(sheet)
        self.history_changed.emit()

    def count_as_saved(self) -> None:
        """For edits that need no file, such as those that solved one of the exercises."""
        self.sheet.saved_revision = self.sheet.revision
        self.abandon(self.sheet)

    def abandon(self, sheet: Sheet) -> None:
        """Stop counting a sheet as unsaved work, until it is edited or returned to."""
        if sheet in self.unsaved:
            self.unsaved.remove(sheet)
            self.history_changed.emit()

    def open_layer(self, path: str) -> None:
        self.settle()
        was_open, self.chosen_layer = self.layer.path, path
        if self.layer.path != was_open:
            for signal in (self.layer_changed, self.form_changed, self.document_changed, self.trace_changed):
                signal.emit()
            self.selection_changed.emit()
            self.lit_changed.emit()

    def select(self, cell: Cell | None, *, reveal: bool = False) -> None:
        """With `reveal`, the cell's layer opens if need be, and its view brings it into sight."""
        if reveal and cell and self.layer.local(cell) is None and parted(cell.step)[0] != self.layer.path:
            self.open_layer(self.document.layer_of(cell.step).path)
        if cell != self.selection:
            self.selection = cell
            self.selection_changed.emit()
        if reveal and cell:
            self.revealing.emit(cell)

    def light(self, regions: Sequence[Region]) -> None:
        if regions != self.lit:
            self.lit = regions
            self.lit_changed.emit()

    def pin_baseline(self, pinned: bool) -> None:
        self.settle()
        self.pinned = self.trace if pinned and not self.busy else None
        self.trace_changed.emit()

    def tell(self, message: str) -> None:
        self.told.emit(message, False)

    def complain(self, message: str) -> None:
        self.told.emit(message, True)

    @property
    def _is_vast(self) -> bool:
        return max(map(bulk_of, {self.sheet.document, self.document})) > _SLOW_TO_COPY_BYTES

    def _leads_to_vast(self, steps: Sequence[Step]) -> bool:
        return bool(steps) and steps[0].bulk > _SLOW_TO_COPY_BYTES

    def _keep(self, patch: Patch) -> None:
        sheet = self.sheet
        if self.document is sheet.document:
            return
        self._note_checkpoint(needed=self.busy)
        if patch:
            revision = object()
            step = edit_step(self._gesture, patch, Version(sheet, self.document, revision, sheet.model))
            self.undo_stack, sheet.revision = self.undo_stack.pushed(step), revision
        sheet.document = self.document
        self._record()
        if patch.drops_given:
            self.tell("Some given values went with that change. Undo brings them back.")
        if self.busy and self._computer.target is not self.document:
            self._computer.begin(self.document)

    def _move(
        self, destination: Callable[[], tuple[Version, UndoStack] | None], *, may_be_slow: bool = False
    ) -> None:
        """Load, undo or redo; or say why not, and change nothing."""

        def prepare() -> tuple[Version, UndoStack, Trace | None] | None:
            found = destination()
            return found and (*found, self._computer.quick_trace(found[0].document))

        def apply(prepared: tuple[Version, UndoStack, Trace | None] | None) -> None:
            if prepared:
                self._arrive(*prepared)

        self.backlog.add(prepare, apply, self.complain, may_be_slow=may_be_slow)

    def _arrive(self, version: Version, undo_stack: UndoStack, trace: Trace | None) -> None:
        self._note_checkpoint(needed=trace is None)
        if undo_stack.position < self.undo_stack.position:  # what an undone load opened is no work to keep
            self.unsaved = [sheet for sheet in self.unsaved if sheet is not self.sheet]
        self.undo_stack = undo_stack
        if version.sheet is not self.sheet:
            self.pinned = self.chosen_layer = None
            self.select(None)
        self._enter(version, trace)

    def _enter(self, version: Version, trace: Trace | None) -> None:
        is_another = version.sheet is not self.sheet
        self.sheet = version.sheet
        self.sheet.restore(version)
        self._publish(version.document, trace, is_another=is_another)
        self._record()
        if is_another:
            self.sheet_changed.emit()

    def _note_checkpoint(self, *, needed: bool) -> None:
        if not needed:
            self._checkpoints.clear(self.sheet.revision)
            return
        others = [sheet.version() for sheet in self._sheets if sheet is not self.sheet]
        state = (self.undo_stack, self.unsaved[:], self.pinned, self.selection)
        self._checkpoints.add(Checkpoint(self.sheet.version(), others, *state))

    def _record(self) -> None:
        others = [sheet for sheet in self.unsaved if sheet is not self.sheet]
        self.unsaved = [*others, self.sheet] if self.sheet.modified else others
        self.history_changed.emit()

    def _publish(self, document: Document, trace: Trace | None, *, is_another: bool = False) -> None:
        was_busy = self.busy
        keeps_form = not is_another and has_same_form(self.document.values, document.values)
        # A drag must not cancel each computation for the next, or nothing would follow it until it stopped.
        is_dragged = self._computer.busy and self.sheet.document not in (document, self.document)
        self.document = document
        if trace is not None:
            self._computer.take(trace)
        if not keeps_form:
            self.form_changed.emit()
        self.document_changed.emit()
        if trace is None and not is_dragged:
            # A new form reuses little, and must also be laid out and painted before the window takes input.
            self._computer.begin(self.document, A_FEW_FRAMES if keeps_form and not was_busy else 0)
        if trace is not None or self.busy:
            self.trace_changed.emit()

    def _step_back(self, problem: str) -> None:
        """Take back the one change whose document could not be computed, as if it had been refused."""
        failed = self._computer.target
        self.backlog.finish()
        if failed is not self.document:
            self._computer.begin(self.document)
            return
        if failed is not self.sheet.document:
            self.refuse(problem)
            return
        self.settle()  # an open editor must not write into the sheet that comes back
        if self.document is not failed:
            return  # what the editor held is being computed in its place
        if way := self._checkpoints.way_past(self.sheet.revision, self.undo_stack):
            (self.undo if way < 0 else self.redo)()
            return
        if checkpoint := self._checkpoints.pop():
            shown, others, self.undo_stack, unsaved, self.pinned, selection = checkpoint
            for version in others:
                version.sheet.restore(version)
            self.unsaved = [sheet for sheet in unsaved if sheet.modified]
            self.select(None)
            self._enter(shown, self.trace if shown.document is self.trace.document else None)
            if self.document is shown.document:
                self.select(selection)
        self.complain(problem)

    def _follow_computer(self) -> None:
        if self.busy:
            self._computer.begin(self.document)
        elif self.document is self.sheet.document:
            self._checkpoints.clear()
        self.trace_changed.emit()
