"""Telling the user about an exception that nothing expected, and carrying on with their work intact."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from types import FunctionType, TracebackType
from typing import Any

from PySide6.QtCore import QObject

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


def _guard_overrides(kind: type[QObject]) -> None:
    """In this class and all below it that are ours, an override of Qt's reports its exception at once.

    PySide would leave it pending until Qt returns to Python, and crash in an override that runs meanwhile.
    """
    if kind.__module__.startswith("mha_gui."):
        qt_base = next(base for base in kind.__mro__ if base.__module__.startswith("PySide6."))
        for name, method in list(vars(kind).items()):
            if isinstance(method, FunctionType) and not name.startswith("_") and hasattr(qt_base, name):
                setattr(kind, name, _guarded(method, getattr(qt_base, name)))
    for below in kind.__subclasses__():
        _guard_overrides(below)


def _guarded(method: FunctionType, qt_method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def guarded(*arguments: Any, **options: Any) -> Any:
        try:
            return method(*arguments, **options)
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)
        # Where Qt needs an answer it gets its own, unless the method is abstract.
        if (answer := method.__annotations__["return"]) is not None:
            with suppress(NotImplementedError):
                return qt_method(*arguments, **options)
        return 0 if answer is int else None

    return guarded


def _init_subclass(kind: type[QObject], /, **options: Any) -> None:
    super(QObject, kind).__init_subclass__(**options)
    _guard_overrides(kind)


_guard_overrides(QObject)
# Most views are imported later, when they are first opened.
QObject.__init_subclass__ = classmethod(_init_subclass)  # type: ignore[assignment]
