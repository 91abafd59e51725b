"""The one error that users are meant to read, and the phrases that messages share."""

from collections.abc import Sequence


class InputError(ValueError):
    """Bad input. The message names the cause and the place; `field` is the document key at fault."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field

    def __reduce__(self) -> tuple[object, ...]:
        """To cross from another process. It skips `__init__`, whose parameters differ in subclasses."""
        return type(self).__new__, (type(self), *self.args), vars(self)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], conjunction: str = "and") -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def shape_text(shape: tuple[int, ...]) -> str:
    return " x ".join(map(str, shape)) or "a single number"


def quoted(value: object, limit: int = 40) -> str:
    """A user's value, short enough for a message."""
    text = repr(value)
    return text if len(text) <= limit else text[: limit - 1] + "…"
