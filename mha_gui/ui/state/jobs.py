"""Work that leaves the interface thread."""

import threading
import time
from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from shiboken6 import isValid

from mha_gui.basics.errors import InputError
from mha_gui.basics.progress import Cancelled, Progress
from mha_gui.formats import apart
from mha_gui.ui.process import allow_threads

T = TypeVar("T")

A_FEW_FRAMES = 0.04
"""Seconds. Waiting this long for a result looks better than flashing a busy state."""


def problem_text(error: InputError | MemoryError) -> str:
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Try fewer tokens or heads."
    return str(error)


def finish_running() -> None:
    """Before control goes to code that runs no event loop, which would leave the garbage collector off."""
    for job in list(_Job.running):
        job.join()
        job.retire()


class _Job(threading.Thread):
    running: ClassVar[set["_Job"]] = set()
    _restore_process: ClassVar[Callable[[], None]]

    def __init__(self, worker: "Worker", work: Callable[[Progress], Any]) -> None:
        super().__init__(daemon=True)  # a stalled download must not keep the program from exiting
        self._worker, self._work = worker, work
        self._last_report = 0.0
        self.wanted = True
        self.over, self.heard = threading.Event(), threading.Event()
        self.result: Any = None
        self.error: BaseException | None = None

    def start(self) -> None:
        if not _Job.running:
            _Job._restore_process = allow_threads()
        _Job.running.add(self)
        self._reaper = _reaper()
        super().start()

    def run(self) -> None:
        apart.watcher.set(self._report)
        try:
            self.result = self._work(self._report)
        except BaseException as error:  # handed to the interface thread, which reports or raises it
            self.error = error
        self.over.set()
        self._reaper.job_ended.emit()
        if isValid(self._worker):
            self._worker.job_ended.emit()

    def retire(self) -> None:
        if self in _Job.running:
            _Job.running.remove(self)
            if not _Job.running:
                _Job._restore_process()

    def _report(self, fraction: float, activity: str) -> None:
        if not self.wanted or not isValid(self._worker):
            raise Cancelled
        if (now := time.monotonic()) - self._last_report > 0.02:
            self._last_report = now
            self.heard.clear()
            self._worker.progressed.emit(fraction, activity)
            if self._worker.gives_way:
                self.heard.wait(2 * A_FEW_FRAMES)


class _Reaper(QObject):
    """It outlives every window, so that a job is retired even if its worker is gone."""

    job_ended = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.job_ended.connect(self._retire, Qt.ConnectionType.QueuedConnection)

    def _retire(self) -> None:
        for job in [job for job in _Job.running if job.over.is_set()]:
            job.retire()


class _Patience(QObject):
    """However many views wait for their jobs, together they hold up one event for only so long."""

    def __init__(self) -> None:
        super().__init__()
        self._spent = 0.0
        self._next_event = QTimer(self, singleShot=True)

    def wait(self, job: _Job, seconds: float) -> bool:
        """Whether the job is over."""
        if not self._next_event.isActive():
            self._spent = 0
            self._next_event.start()
        start = time.monotonic()
        is_over = job.over.wait(max(seconds - self._spent, 0))
        self._spent += time.monotonic() - start
        return is_over


_reaper, _patience = cache(_Reaper), cache(_Patience)


class Worker(QObject):
    """Runs one job at a time on a thread. The newest wins: an older one is cancelled and never reports."""

    progressed = Signal(float, str)
    failed = Signal(str)
    """Bad input or too little memory. Any other exception is raised on the interface thread."""
    job_ended = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._job: _Job | None = None
        self._waiting: _Job | None = None
        self._done: Callable[[Any], None] | None = None
        self.gives_way = False
        """Whether the job stands still at each report until the window has caught up with it.

        A job that spends its time inside Qt holds Python's lock, and each line of the window's would wait.
        """
        self.job_ended.connect(self._collect, Qt.ConnectionType.QueuedConnection)
        self.progressed.connect(self._hear, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._done is not None

    def start(self, work: Callable[[Progress], T], done: Callable[[T], None], patience: float = 0) -> None:
        """Run `work`, then `done` on the interface thread: before returning, if within `patience` seconds."""
        self.cancel()
        self._waiting, self._done = _Job(self, work), done
        job = self._waiting
        self._collect()
        if self._job is job and _patience().wait(job, patience):
            self._collect()

    def wait(self) -> None:
        """Until the running job has ended and reported."""
        if self._job:
            self._job.over.wait()
            self._collect()

    def cancel(self) -> None:
        self._waiting = self._done = None
        if self._job:
            self._job.wanted = False

    def shut_down(self, timeout: float = 5) -> None:
        self.cancel()
        if self._job:
            self._job.join(timeout)
            self._job.retire()
            self._job = None

    def _hear(self) -> None:
        if self._job:
            self._job.heard.set()

    def _collect(self) -> None:
        job = self._job
        if job and not job.over.is_set():
            return
        self._job, self._waiting = self._waiting, None
        if job:
            job.join()
            job.retire()
        if self._job:
            self._job.start()
        elif job and job.wanted and self._done:
            done, self._done = self._done, None
            if job.error is None:
                done(job.result)
            elif isinstance(job.error, InputError | MemoryError):
                self.failed.emit(problem_text(job.error))
            elif not isinstance(job.error, Cancelled):
                raise job.error
