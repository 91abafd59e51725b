"""Telling the user about an exception that nothing expected, and carrying on with their work intact."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import TracebackType

from mha_gui.ui.shell.window import MainWindow


@contextmanager
def faults_reported_to(window: MainWindow) -> Iterator[None]:
    previous = sys.excepthook

    def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        sys.__excepthook__(kind, error, trace)
        message = (
            f"mha-gui hit a fault of its own ({kind.__name__}: {str(error)[:200]}). "
            "Your work is still here and can be saved. The details are in the terminal."
        )
        # A fault in painting would otherwise repaint for its own message without end.
        if window.notice.isHidden() or window.notice.text() != message:
            window.session.complain(message)

    sys.excepthook = report
    try:
        yield
    finally:
        sys.excepthook = previous
