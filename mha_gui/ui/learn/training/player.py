"""Playing a training run in the window, as one gesture and so as one undo step."""

import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from mha_gui.basics.errors import InputError
from mha_gui.basics.progress import Progress
from mha_gui.document.document import Document
from mha_gui.learning.examples import differ_only_in_example
from mha_gui.learning.fitting.training import Measurement, Outcome, Training
from mha_gui.ui.state.computing import is_instant
from mha_gui.ui.state.jobs import A_FEW_FRAMES, Worker
from mha_gui.ui.state.session import Session

Begin = Callable[[Document, Progress], Training]

_FRAME = 1 / 60
_FIRST_STEPS_PER_SECOND = 5  # slow enough to follow; each step taken adds one more


class _Frame(NamedTuple):
    training: Training
    document: Document
    measurements: list[Measurement]


class Player(QObject):
    """`prepare` is called as a run begins. Only the worker touches a `Training` while it is busy."""

    changed = Signal()

    def __init__(self, session: Session, prepare: Callable[[], Begin], parent: QObject) -> None:
        super().__init__(parent)
        self.playing = False
        self.measurements: list[Measurement] = []  # one for each frame
        self.planned_steps: int | None = None
        self.message = ""
        self.outcome: Outcome | None = None
        self._session, self._prepare = session, prepare
        self._training: Training | None = None
        self._document: Document | None = None  # the one that the measurements and the message are about
        self._is_previewing = False
        self._due = 0.0
        self._worker = Worker(self)
        self._worker.failed.connect(self._fail)
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._advance)
        session.settling.connect(self.keep)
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

    def keep(self) -> None:
        """Pause, and make an undo step of what was shown. Unless a step was cut short, it can go on."""
        if self.playing or self._is_previewing or self._worker.busy:
            if self._worker.busy:
                self._worker.cancel()
                self._training = None
            self._is_previewing = False
            self.pause()
            self._session.commit()

    def stop(self) -> None:
        self.keep()
        self._training = None

    def _go(self, *, playing: bool) -> None:
        if not self._is_previewing and not self._worker.busy:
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
            begin = self._training or self._prepare()
        except InputError as error:
            self._fail(str(error))
            return
        speed = _FIRST_STEPS_PER_SECOND + (self._training.steps if self._training else 0)
        count = max(1, round(speed * _FRAME)) if self.playing else 1
        self._due = time.monotonic() + count / speed
        patience = A_FEW_FRAMES if is_instant(session.document) else 0
        self._worker.start(partial(_stepped, begin, session.document, count), self._show, patience)

    def _show(self, frame: _Frame) -> None:
        training = frame.training
        self.measurements = (self.measurements if training is self._training else []) + frame.measurements
        self._training, self._document, self._is_previewing = training, frame.document, True
        self.message, self.outcome = training.message, training.outcome
        self.planned_steps = training.settings.steps
        self._session.preview("Train", frame.document)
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
        old, new = self._document, self._session.document
        if old is not None and new is not old and not differ_only_in_example(old, new):
            self._document = self._training = self.outcome = None
            self.measurements, self.message, self._is_previewing = [], "", False
            self._worker.cancel()
            self.pause()


def _stepped(begin: Training | Begin, document: Document, count: int, progress: Progress) -> _Frame:
    if isinstance(begin, Training):
        training, measurements = begin, []
    else:
        training = begin(document, progress)
        measurements = [training.measure(quickly=True)]
        if document.has_layers or document.training:  # a plain document stays one that older releases open
            document = training.settings.kept_in(document)
    deadline = time.monotonic() + _FRAME / 2
    for _ in range(count):
        if training.outcome is None:
            training.step(progress)
        if time.monotonic() > deadline:
            break
    return _Frame(training, training.current(document), [*measurements, training.measure(quickly=True)])
