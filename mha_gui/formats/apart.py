"""Reading a long text in another process, for the window.

A thread is not enough. One call that decodes or searches the text lets no other thread run until it returns.
"""

import os
import pickle
import sys
from collections.abc import Callable, Sized
from contextlib import suppress
from contextvars import ContextVar
from functools import partial, wraps
from pathlib import Path
from typing import IO, Any, TypeVar, cast

import numpy as np

from mha_gui.basics.progress import Progress
from mha_gui.formats import account
from mha_gui.formats.files import stamp_of

T = TypeVar("T")
Reader = TypeVar("Reader", bound=Callable[..., Any])

watcher: ContextVar[Progress | None] = ContextVar("watcher", default=None)
"""Set on the window's job threads. Anywhere else nobody waits on input, so everything is read in place."""

LONG = 2**23  # bytes or characters
_NOT_TEXT = (".npy", ".npz", ".safetensors", ".h5", ".keras")


def apart_if_long(read: Reader) -> Reader:
    """For a top-level function whose first argument is a text or a file, and that returns plain data."""

    @wraps(read)
    def reading(source: Sized | Path, *more: Any, **named: Any) -> Any:
        if (progress := watcher.get()) is None or _length(source) < LONG:
            return read(source, *more, **named)
        work = partial(reading, source, *more, **named)
        return account.carried(partial(_in_another_process, progress), work)

    return cast(Reader, reading)


def _length(source: Sized | Path) -> int:
    if not isinstance(source, Path):
        return len(source)
    return 0 if source.suffix.lower() in _NOT_TEXT else (stamp_of(source) or (0, 0))[1]


def _in_another_process(progress: Progress, work: Callable[[], T]) -> T:
    """Not by multiprocessing, which would run a script that opened the window once more."""
    from concurrent.futures import ThreadPoolExecutor, wait
    from subprocess import PIPE, Popen

    command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
    with (
        Popen(command, stdin=PIPE, stdout=PIPE, env=environment, start_new_session=True) as process,
        ThreadPoolExecutor(1) as pool,
    ):
        try:
            assert process.stdin and process.stdout
            answer = pool.submit(_ask, process.stdin, process.stdout, work)
            while not wait([answer], 0.05).done:
                progress(0, "Reading")
            return answer.result()
        except (EOFError, BrokenPipeError, pickle.UnpicklingError) as error:
            if process.wait(5) < 0:
                raise MemoryError from error  # which is why a system kills a process
            raise
        finally:
            process.kill()


def _ask(request: IO[bytes], reply: IO[bytes], work: Callable[[], T]) -> T:
    """Only our own two processes write what is unpickled. The user's text crosses as a string."""
    with request:
        pickle.dump(work, request, protocol=5)
    pickled, sizes = pickle.load(reply)
    arrays = [np.empty(size, np.uint8) for size in sizes]  # in huge pages, far quicker to fill and to free
    if [reply.readinto(array) for array in arrays] != sizes:  # type: ignore[attr-defined]
        raise EOFError
    return cast(T, pickle.loads(pickled, buffers=arrays))


def serve() -> None:
    arrays: list[pickle.PickleBuffer] = []
    pickled = pickle.dumps(pickle.load(sys.stdin.buffer)(), protocol=5, buffer_callback=arrays.append)
    # Buffered, since a raw pipe may take only part. It is broken if the window has gone.
    with suppress(BrokenPipeError), os.fdopen(sys.stdout.fileno(), "wb") as reply:
        pickle.dump((pickled, [array.raw().nbytes for array in arrays]), reply)
        reply.writelines(array.raw() for array in arrays)
