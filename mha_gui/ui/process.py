"""What the window needs of the whole process: of its heap, its imports and its threads."""

import builtins
import ctypes
import gc
import sys
from collections.abc import Callable

_M_ARENA_MAX = -8  # from malloc.h
_libc = ctypes.CDLL(None) if sys.platform == "linux" else None
_glibc = _libc if hasattr(_libc, "malloc_trim") else None


def dedicate() -> None:
    """Savings that last, and so are for the `mha-gui` command and not for a script's process."""
    if _glibc:
        _glibc.mallopt(_M_ARENA_MAX, 1)  # the end of a thread's own heap is never trimmed
    # To offer `from __feature__ import ...`, PySide reads and keeps the source of every module: 20 MB.
    builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)


def trim_heap() -> None:
    """Left alone, glibc keeps all the memory that the largest document needed."""
    if _glibc:
        _glibc.malloc_trim(0)


def allow_threads() -> Callable[[], None]:
    """Call this before work starts beside Qt, and what it returns once that work is over."""
    was_collecting, interval = gc.isenabled(), sys.getswitchinterval()
    gc.disable()  # a collection that ran on another thread could destroy Qt objects
    sys.setswitchinterval(1e-5)  # or each thread would wait 5 ms for the other after a call into Qt or NumPy

    def restore() -> None:
        sys.setswitchinterval(interval)
        if was_collecting:
            gc.enable()

    return restore
