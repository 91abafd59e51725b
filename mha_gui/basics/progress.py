"""How long work reports to, and is stopped by, whoever started it."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Called with the fraction done and what is happening. It may raise `Cancelled`."""


class Cancelled(Exception):
    """The result is no longer wanted."""


def unwatched(fraction: float, activity: str) -> None:
    """The `Progress` of work that nobody follows."""
