"""Keeping an exception in one of our overrides of a Qt method from crashing the program."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from types import FunctionType
from typing import Any

from PySide6.QtCore import QObject


def _guard_from(kind: type[QObject]) -> None:
    """In this class and all below it that are ours, an override of Qt's reports its exception at once.

    PySide would leave it pending until Qt returns to Python, and crash in an override that runs meanwhile.
    """
    if kind.__module__.startswith("mha_gui."):
        qt_base = next(base for base in kind.__mro__ if base.__module__.startswith("PySide6."))
        for name, method in list(vars(kind).items()):
            if isinstance(method, FunctionType) and not name.startswith("_") and hasattr(qt_base, name):
                setattr(kind, name, _guarded(method, getattr(qt_base, name)))
    for below in kind.__subclasses__():
        _guard_from(below)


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
    _guard_from(kind)


@cache
def guard_overrides() -> None:
    """In the classes that there are, and in those to come: most views are imported when first opened."""
    _guard_from(QObject)
    QObject.__init_subclass__ = classmethod(_init_subclass)  # type: ignore[assignment]
