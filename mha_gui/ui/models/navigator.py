"""Opening a model, and moving to another of its layers or sentences with the edits kept."""

from typing import TYPE_CHECKING, NamedTuple
from weakref import ref

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QMessageBox

from mha_gui.basics.errors import InputError
from mha_gui.basics.progress import Progress
from mha_gui.document.document import Document
from mha_gui.pretrained.api import start_survey
from mha_gui.pretrained.former.edits import Edits, for_another_text, tied_to_text, with_edits
from mha_gui.ui.models.origin import ModelLayer, layer_of, unsaved_with
from mha_gui.ui.models.surveyor import Surveyor
from mha_gui.ui.shell.window import MainWindow
from mha_gui.ui.state.jobs import A_FEW_FRAMES, Worker

if TYPE_CHECKING:
    from mha_gui.pretrained.former.survey import Survey


class _Arrival(NamedTuple):
    survey: "Survey"
    layer: int
    original: Document


class Navigator(QObject):
    changed = Signal()
    """It began or stopped being busy."""

    def __init__(self, window: MainWindow, surveyor: Surveyor) -> None:
        super().__init__(window)
        self._window, self._session, self._surveyor = window, window.session, surveyor
        self._moving = False  # within a model, rather than opening one
        self.worker = Worker(self)
        self.worker.failed.connect(self._end)
        self._head: int | None = None
        self._session.document_changed.connect(self._note_head)
        self._session.sheet_changed.connect(self._follow_sheet)

    def open(self, name: str, text: str) -> None:
        def work(progress: Progress) -> _Arrival:
            return _reach(start_survey(name, text, 0, progress), 0, progress)

        def arrive(arrival: _Arrival) -> None:
            self._load("Open Model", arrival)
            self._window.attention.enlarge(None)

        self._moving = False
        self.worker.start(work, arrive)
        self.changed.emit()

    def go(self, *, text: str | None = None, index: int | None = None, head: int | None = None) -> None:
        """To another sentence or layer of the open model, and to one of its heads."""
        self._session.settle()
        sheet, survey = self._session.sheet, self._surveyor.survey
        if (layer := layer_of(sheet)) is None or survey is None:
            return
        text, index = layer.text if text is None else text, layer.index if index is None else index
        if (text, index) == (layer.text, layer.index):
            self._enlarge(head)
            self.cancel()
            return
        if (edits := self._edits_to_take(layer, text)) is None:
            self.cancel()
            return
        revision = sheet.revision

        def work(progress: Progress) -> _Arrival:
            return _reach(survey.reading(layer.model, text).edited(edits), index, progress)

        def arrive(arrival: _Arrival) -> None:
            self._session.settle()
            if sheet.revision is revision:
                self._load("Change Layer" if text == layer.text else "Change Sentence", arrival)
                self._enlarge(head)
            else:  # it was edited on the way, and those edits must come too
                self.go(text=text, index=index, head=head)

        self._moving = True
        self._surveyor.pause()
        self.worker.start(work, arrive, A_FEW_FRAMES)
        self.changed.emit()

    def cancel(self) -> None:
        self.worker.cancel()
        self._end()

    def _edits_to_take(self, layer: ModelLayer, text: str) -> Edits | None:
        """None if some cannot come along and the user would rather stay."""
        losses = []
        try:
            edits = layer.edits(self._session.document)
        except InputError as error:
            edits = layer.other_edits
            losses.append(f"{error} Your edits to it cannot come along.")
        if text != layer.text:
            for index, changes in sorted(edits.items()):
                if keys := tied_to_text(changes):
                    losses.append(
                        f"Your edits to {', '.join(keys)} in layer {index} belong to this sentence."
                    )
            edits = for_another_text(edits)
        return edits if not losses or self._may_drop(losses) else None

    def _may_drop(self, losses: list[str]) -> bool:
        text = " ".join([*losses, "Go on without them? Undo brings them back."])
        box = QMessageBox(QMessageBox.Icon.Question, "Edits would be lost", text, parent=self._window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        drop = box.addButton("Drop These Edits", QMessageBox.ButtonRole.DestructiveRole)
        box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
        box.exec()
        box.deleteLater()
        return box.clickedButton() is drop

    def _load(self, action: str, arrival: _Arrival) -> None:
        survey, index, original = arrival
        forward, sheets = survey.forward, {}
        if (left := layer_of(self._session.sheet)) and left.model is forward.model:
            known = {**left.other_sheets, left.index: ref(self._session.sheet)}
            sheets = {each: link for each, link in known.items() if each in forward.edits}
        former = sheets.pop(index)() if index in sheets else None
        other_edits = {each: changes for each, changes in forward.edits.items() if each != index}
        self._surveyor.survey = survey
        self._session.load(
            action,
            with_edits(original, forward.edits.get(index, {})),
            origin=ModelLayer(forward.model, forward.text, index, original, other_edits, sheets),
            unsaved=former is not None and former.modified,
        )
        self._end()

    def _enlarge(self, head: int | None) -> None:
        if head is not None and head < self._session.document.num_heads:
            self._window.attention.enlarge(head)

    def _end(self) -> None:
        self._moving = False
        self._surveyor.follow()
        self.changed.emit()

    def _note_head(self) -> None:
        """The heatmaps start afresh on another sheet, which comes just after its document."""
        self._head = self._window.attention.enlarged_head

    def _follow_sheet(self) -> None:
        if layer_of(self._session.sheet):
            self._enlarge(self._head)
        self._session.count_as_unsaved(unsaved_with(self._session.sheet, self._session.unsaved))
        if self._moving and self.worker.busy:
            self.cancel()


def _reach(survey: "Survey", index: int, progress: Progress) -> _Arrival:
    survey = survey.up_to(index, progress)
    return _Arrival(survey, index, survey.forward.original(index))
