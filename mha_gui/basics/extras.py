"""Optional libraries, and what to say when one is missing."""

from collections.abc import Iterator
from contextlib import contextmanager

from mha_gui.basics.errors import InputError


@contextmanager
def needing(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the import of a library that comes with an extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f'{purpose} needs {error.name}. In the mha-gui folder, run: pip install ".[{extra}]"'
        ) from error
