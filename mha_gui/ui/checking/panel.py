"""The panel: a result goes in, and its diagnosis follows every edit."""

from collections.abc import Callable
from functools import partial
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import (
    QApplication,
    QFileDialog,
    QGraphicsOpacityEffect,
    QWidget,
)

from mha_gui.basics.errors import InputError
from mha_gui.basics.progress import Progress
from mha_gui.checking.attempt import Attempt
from mha_gui.checking.blind_spots import BlindSpots, blind_spots
from mha_gui.checking.diagnosis import Diagnosis
from mha_gui.checking.examples import separating_example
from mha_gui.checking.investigation import diagnose
from mha_gui.document.document import Document
from mha_gui.document.trace import compute
from mha_gui.formats.account import settle
from mha_gui.formats.inputs_as_code import inputs_as_code
from mha_gui.formats.results import Result
from mha_gui.ui.checking.pairs import Pair, pairs_of
from mha_gui.ui.checking.report import Folded, Verdict
from mha_gui.ui.checking.result_box import ResultBox
from mha_gui.ui.checking.side_by_side import SideBySide
from mha_gui.ui.shell.stage import Stage
from mha_gui.ui.state.computing import is_instant
from mha_gui.ui.state.jobs import A_FEW_FRAMES, Worker
from mha_gui.ui.state.locations import last_folder
from mha_gui.ui.state.session import Session
from mha_gui.ui.widgets.buttons import button
from mha_gui.ui.widgets.labels import named, plain_label
from mha_gui.ui.widgets.layouts import STRETCH, hbox, vbox
from mha_gui.ui.widgets.waiting import ProgressBar, reported


class _Answer(NamedTuple):
    blind_spots: BlindSpots
    diagnosis: Diagnosis | None = None
    details: str = ""
    pairs: tuple[Pair, ...] = ()


class CheckPanel(QWidget):
    def __init__(self, session: Session, stage: Stage) -> None:
        super().__init__()
        self._session, self._stage = session, stage
        self._worker = Worker(self)
        self._box = ResultBox()
        reading = "Read the result from text, .npy, .npz or .xlsx"
        copying = "Copy this document as NumPy code, to run your own code on"
        sources = hbox(
            button("Open File…", "check_open_file", self._open_file, reading),
            button("Copy Inputs", "check_copy_inputs", self._copy_inputs, copying),
        )
        self._bar = ProgressBar("check_progress", "Checking")
        self._verdict = Verdict()
        self._pictures = SideBySide(session, self)
        self._details = named(plain_label(wrap=True), "check_details")
        self._details.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        tip = "Inputs with these options on which every mistake gives another output. Undo comes back here."
        example = button(
            "Open a Revealing Example", "check_open_a_revealing_example", self._open_example, tip
        )
        self._spots = Folded("What these numbers hide", "check_blind_spots", example)
        self._parts = (self._verdict, self._details, self._spots)
        self._fading = QGraphicsOpacityEffect(self, opacity=0.3)
        vbox(*self._parts, on=(answer := QWidget()), margins=0, spacing=12)
        answer.setGraphicsEffect(self._fading)
        vbox(self._box, sources, self._bar, answer, STRETCH, on=self, spacing=4)
        self._show_only()

        self._worker.progressed.connect(self._show_progress)
        self._worker.failed.connect(self._show_failure)
        self._box.changed.connect(self._check)
        session.document_changed.connect(self._check)
        session.layer_changed.connect(self._check)

    def begin(self) -> None:
        """The next paste replaces the last."""
        self._box.setFocus()
        self._box.selectAll()

    def take_result_of(self, diagnosis: Diagnosis) -> None:
        """A document holds one sequence, so of a batch it takes the first item."""
        items = diagnosis.right.items
        arrays = {
            given.name: given.values[0] if 1 < items == len(given.values) else given.values
            for given in (each.given for each in diagnosis.comparisons)
        }
        self._box.hold(partial(Result, arrays), "From Python" + f": the first of {items} items" * (items > 1))

    def showEvent(self, event: QShowEvent) -> None:
        self._check()

    def hideEvent(self, event: QHideEvent) -> None:
        self._worker.cancel()
        if not event.spontaneous():  # as when the window is minimised
            self._stage.withdraw(self._pictures)

    def _check(self) -> None:
        if not self.isVisible():
            return
        document = self._session.document
        patience = A_FEW_FRAMES / 2 if is_instant(document) and not self._worker.busy else 0
        self._worker.start(
            partial(_answer, document, self._session.layer.path, self._box.reader()), self._show, patience
        )
        self._show_progress(0, "Checking")
        self._mark_stale(self._worker.busy)

    def _mark_stale(self, stale: bool) -> None:
        self._bar.setVisible(stale)
        self._fading.setEnabled(stale)
        self._pictures.set_stale(stale)

    def _show_only(self, *shown: QWidget) -> None:
        self._mark_stale(False)
        for part in self._parts:
            part.setVisible(part in shown)

    def _show_progress(self, fraction: float, activity: str) -> None:
        self._bar.setValue(round(100 * fraction))
        self._bar.setFormat(activity)

    def _show_failure(self, message: str) -> None:
        self._verdict.say(message, False)
        self._show_only(self._verdict)
        self._stage.withdraw(self._pictures)

    def _show(self, answer: _Answer) -> None:
        if (diagnosis := answer.diagnosis) is not None:
            self._verdict.say(diagnosis.headline, diagnosis.match, diagnosis.found)
        self._pictures.show_pairs(answer.pairs)
        self._details.setText(answer.details)
        self._spots.text.setText("\n\n".join(answer.blind_spots.sentences()))
        self._show_only(*compress(self._parts, (diagnosis is not None, answer.details, answer.blind_spots)))
        (self._stage.present if answer.pairs else self._stage.withdraw)(self._pictures)

    def _open_file(self) -> None:
        name, _ = QFileDialog.getOpenFileName(self, "Open Your Result", str(last_folder()))
        if name:
            self._box.take_file(Path(name))

    def _copy_inputs(self) -> None:
        with reported(self._session.complain):
            QApplication.clipboard().setText(inputs_as_code(self._session.layer.trace.document))
            self._session.tell("Copied the inputs as NumPy code.")

    def _open_example(self) -> None:
        example = separating_example(self._session.layer.document)
        self._box.empty()
        if self._session.load("Open a Revealing Example", example):
            self._session.tell("Press Copy Inputs, run your code on them, and paste its output.")
            self.begin()


def _answer(whole: Document, path: str, read: Callable[[], Result] | None, progress: Progress) -> _Answer:
    """Of the open layer, on the input that the layers before it give."""
    if whole.parts[path].type != "attention":
        raise InputError("Open an attention layer to check your result against it.")
    document = compute(whole, progress=progress).opened(path).document if path else whole
    if read is None:
        return _Answer(
            blind_spots(Attempt.of(document), progress=progress) if is_instant(document) else BlindSpots()
        )
    result, passed_over = settle(read)
    diagnosis = diagnose(document, *result, progress=progress)
    pairs = pairs_of(diagnosis)
    return _Answer(
        diagnosis.blind_spots, diagnosis, "\n\n".join([*diagnosis.details(), *passed_over]), tuple(pairs)
    )
