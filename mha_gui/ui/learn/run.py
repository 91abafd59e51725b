"""Playing a training run in the window, as one gesture and so as one undo step."""

import time
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from mha_gui.basics.errors import InputError, counted
from mha_gui.basics.progress import Progress
from mha_gui.document.document import Document
from mha_gui.learning.training import MAX_STEPS, Outcome, Training
from mha_gui.ui.state.jobs import A_FEW_FRAMES, Worker
from mha_gui.ui.state.session import Session, is_instant

Begin = Callable[[Document, Progress], Training]

_FRAME = 1 / 60
_FIRST_STEPS_PER_SECOND = 5  # slow enough to follow; each step taken adds one more


class Run(QObject):
    """`settings` is called as a run begins. Only the worker touches a `Training` while it is busy."""

    changed = Signal()

    def __init__(self, session: Session, settings: Callable[[], Begin], parent: QObject) -> None:
        super().__init__(parent)
        self.playing = False
        self.losses: list[float] = []
        self.message = ""
        self.outcome: Outcome | None = None
        self._session, self._settings = session, settings
        self._training: Training | None = None
        self._document: Document | None = None  # the one that the losses and the message are about
        self._due = 0.0
        self._worker = Worker(self)
        self._worker.failed.connect(self._fail)
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._advance)
        session.settling.connect(self.stop)
        session.document_changed.connect(self._forget_if_left)

    def step(self) -> None:
        self.pause()
        self._go(playing=False)

    def play(self) -> None:
        self._go(playing=True)

    def pause(self) -> None:
        self.playing = False
        self._timer.stop()
        self.changed.emit()

    def stop(self) -> None:
        """End the run and keep what it has shown."""
        if self.playing or self._training is not None or self._worker.busy:
            self._worker.cancel()
            self._training = None
            self.pause()
            self._session.commit()

    def _go(self, *, playing: bool) -> None:
        if self._training is None and not self._worker.busy:
            self._session.settle()
        self.playing = playing
        self._advance()
        self.changed.emit()

    def _advance(self) -> None:
        session = self._session
        if self._worker.busy:
            return
        if session.busy and self.playing:  # let each step be seen before the next replaces it
            self._timer.start(round(1000 * _FRAME))
            return
        try:
            begin = self._training or partial(self._settings(), session.document)
        except InputError as error:
            self._fail(str(error))
            return
        speed = _FIRST_STEPS_PER_SECOND + (self._training.steps if self._training else 0)
        count = max(1, round(speed * _FRAME)) if self.playing else 1
        self._due = time.monotonic() + count / speed
        patience = A_FEW_FRAMES if is_instant(session.document) else 0
        self._worker.start(partial(_stepped, begin, count), self._show, patience)

    def _show(self, training: Training) -> None:
        self._training, self._document = training, training.trace.document
        self.losses, self.message, self.outcome = training.losses.copy(), training.message, training.outcome
        self._session.preview("Train", self._document)
        if training.outcome is None and training.steps >= MAX_STEPS:
            self.message, self.outcome = f"Not reached in {counted(training.steps, 'step')}.", Outcome.STUCK
        if self.outcome is not None:
            self.stop()
        elif self.playing:
            self._timer.start(max(1, round(1000 * (self._due - time.monotonic()))))
        self.changed.emit()

    def _fail(self, message: str) -> None:
        self.stop()
        self.message, self.outcome, self._document = message, Outcome.STUCK, self._session.document
        self.pause()

    def _forget_if_left(self) -> None:
        if self._document is not None and self._session.document is not self._document:
            self._document = self._training = self.outcome = None
            self.losses, self.message = [], ""
            self._worker.cancel()
            self.pause()


def _stepped(begin: Training | Callable[[Progress], Training], count: int, progress: Progress) -> Training:
    training = begin if isinstance(begin, Training) else begin(progress)
    deadline = time.monotonic() + _FRAME
    for _ in range(count):
        if training.outcome is None:
            training.step(progress)
        if time.monotonic() > deadline:
            break
    return training
