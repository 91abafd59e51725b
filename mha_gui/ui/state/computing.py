"""Keeping a trace in step with a session's document: at once if that is quick, and otherwise on a thread."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from mha_gui.document.document import Document
from mha_gui.document.trace import Trace, compute
from mha_gui.ui.state.jobs import Worker

_INSTANT_MULTIPLY_ADDS = 10**7
_ONE_FRAME_MULTIPLY_ADDS = 6 * 10**8  # below this, handing over to a thread is much of the cost
_NEVER_QUICK_MULTIPLY_ADDS = 10**10  # even with reuse, so waiting for it would only hold up input


def is_instant(document: Document) -> bool:
    """Whether computing everything afresh takes far less than a frame."""
    return document.multiply_adds < _INSTANT_MULTIPLY_ADDS


class Computer(Worker):
    finished = Signal()
    """A job has replaced `trace`."""

    def __init__(self, parent: QObject, trace: Trace) -> None:
        super().__init__(parent)
        self.trace = trace
        self.target: Document | None = None  # an earlier preview, if a gesture has run ahead of it

    def quick_trace(self, document: Document) -> Trace | None:
        """None if it would take over a frame. This changes nothing, so any thread may ask."""
        if document is self.trace.document:
            return self.trace
        if is_instant(document):
            return compute(document)
        if document.multiply_adds < _ONE_FRAME_MULTIPLY_ADDS:
            return compute(document, self.trace)
        return None

    def take(self, trace: Trace) -> None:
        self.cancel()
        self.trace, self.target = trace, None

    def begin(self, document: Document, patience: float = 0) -> None:
        self.target = document
        is_worth_waiting = document.multiply_adds < _NEVER_QUICK_MULTIPLY_ADDS
        self.start(partial(compute, document, self.trace), self._adopt, is_worth_waiting * patience)

    def _adopt(self, trace: Trace) -> None:
        self.trace = trace
        self.finished.emit()
