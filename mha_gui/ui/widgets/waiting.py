"""Waiting for a job behind a progress dialog, for file work that the next step depends on."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from PySide6.QtCore import QEvent, QEventLoop, Qt
from PySide6.QtWidgets import QProgressBar, QProgressDialog, QWidget

from mha_gui.basics.errors import InputError
from mha_gui.basics.progress import Cancelled, Progress
from mha_gui.ui.state.jobs import A_FEW_FRAMES, Worker, problem_text
from mha_gui.ui.widgets.labels import named, plain_label

T = TypeVar("T")


@contextmanager
def reported(say: Callable[[str], object], lead: str = "") -> Iterator[None]:
    """Bad input or too little memory ends the block, and is said. Giving up ends it silently."""
    try:
        yield
    except Cancelled:
        pass
    except (InputError, MemoryError) as error:
        say(lead + problem_text(error))


def wait_for(parent: QWidget, activity: str, work: Callable[[Progress], T], *, cancellable: bool = True) -> T:
    """The result of `work`, which runs on a thread, behind a progress dialog if it is slow.

    Its exceptions are raised here, and `Cancelled` if the user gave up.
    """
    outcome: list[tuple[T | None, Exception | None]] = []
    loop = QEventLoop()

    def attempt(progress: Progress) -> tuple[T | None, Exception | None]:
        try:
            return work(progress), None
        except Exception as error:  # raised again below
            return None, error

    def finish(result: tuple[T | None, Exception | None]) -> None:
        outcome.append(result)
        loop.quit()

    worker = Worker(parent.window())
    worker.start(attempt, finish, patience=A_FEW_FRAMES)
    if not outcome:
        worker.gives_way = True
        dialog = ProgressDialog(activity, parent, cancellable)
        worker.progressed.connect(dialog.report)
        if cancellable:
            dialog.canceled.connect(loop.quit)
        dialog.open()
        loop.exec()
        dialog.hide()
        dialog.deleteLater()
    if not outcome:
        worker.cancel()
        worker.job_ended.connect(worker.deleteLater)
        raise Cancelled
    worker.deleteLater()
    result, error = outcome[0]
    if error is not None:
        raise error
    return result  # type: ignore[return-value]


class ProgressDialog(QProgressDialog):
    def __init__(self, activity: str, parent: QWidget, cancellable: bool) -> None:
        self._cancellable = cancellable
        super().__init__("", "Cancel", 0, 0, parent)
        self.setLabel(plain_label(activity))
        self.setWindowTitle("mha-gui")
        self.setAutoReset(False)
        if not cancellable:
            self.setCancelButton(None)
            self.setWindowFlag(Qt.WindowType.WindowCloseButtonHint, False)

    def event(self, event: QEvent) -> bool:
        dismissals = (QEvent.Type.Close, QEvent.Type.KeyPress, QEvent.Type.ShortcutOverride)
        if event.type() in dismissals and not self._cancellable:
            event.ignore()
            return True
        return super().event(event)

    def report(self, fraction: float, activity: str) -> None:
        self.setMaximum(100 if fraction else 0)  # an empty bar would look stuck
        self.setLabelText(activity)
        self.setValue(round(100 * fraction))


class ProgressBar(QProgressBar):
    """It keeps its room while it is hidden, so that nothing jumps as work begins and ends."""

    def __init__(self, name: str, spoken_name: str, *, thin: bool = False) -> None:
        super().__init__(textVisible=not thin)
        named(self, name, spoken_name)
        if thin:
            self.setFixedHeight(3)
        policy = self.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.setSizePolicy(policy)

    def setValue(self, value: int) -> None:
        """Qt's own paints the window at once, when other views may not yet have heard of a change."""
        if value != self.value():
            self.setUpdatesEnabled(False)
            super().setValue(value)
            self.setUpdatesEnabled(True)
