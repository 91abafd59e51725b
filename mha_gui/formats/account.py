"""How any reader says what it passed over or assumed, and what it does when there are two ways to read.

A reader calls `note` and `choose`, however deep it is. The window and the command line run it with `settle`.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from mha_gui.basics.errors import InputError, listed

T = TypeVar("T")

_MOST_ATTEMPTS = 200
_MOST_NAMED = 8


class Ambiguous(InputError):
    """There are several real readings. Each has an answer, such as x.csv:header, and a description."""

    def __init__(self, question: str, readings: Mapping[str, str], advice: str, likely: str | None) -> None:
        super().__init__(f"{question} {advice}".strip())
        self.question, self.readings, self.likely = question, readings, likely


@dataclass
class _Account:
    answers: Collection[str]
    notes: dict[str, list[str]] = field(default_factory=dict)  # by source
    source: str = ""


_current: ContextVar[_Account | None] = ContextVar("account", default=None)


def note(sentence: str) -> None:
    """Tell the user what was taken, passed over or assumed."""
    if account := _current.get():
        account.notes.setdefault(account.source, []).append(sentence)


def passed_over(things: Sequence[str]) -> None:
    if len(things) > _MOST_NAMED:
        things = [*things[: _MOST_NAMED - 1], f"{len(things) - _MOST_NAMED + 1:,} more"]
    if things:
        note(f"Passed over {listed(things)}.")


def choose(question: str, readings: Mapping[str, str], advice: str = "", likely: str | None = None) -> str:
    """One key of `readings`, which maps a word to a phrase such as "the first row as a header".

    The `likely` one is taken unasked, unless only another fits. `advice` says how to make the text plain.
    """
    account = _current.get()
    if account is None and likely:
        return likely
    source = f"{account.source}:" if account and account.source else ""
    for prefix in (source, ""):
        for word, phrase in readings.items():
            if account and prefix + word in account.answers:
                note(f"Read {phrase}.")
                return word
    answers = {source + word: phrase for word, phrase in readings.items()}
    raise Ambiguous(f"{source} {question}".strip(), answers, advice, likely and source + likely)


@contextmanager
def about(source: str) -> Iterator[None]:
    """Notes and questions inside concern this file or sheet."""
    account = _current.get() or _Account(())
    outer = account.source
    account.source = f"{outer}:{source}" if outer else source
    try:
        yield
    finally:
        account.source = outer


def settle(
    read: Callable[[], T], answers: Collection[str] = (), check: Callable[[T], object] = lambda _: None
) -> tuple[T, list[str]]:
    """What `read` gives, and its notes.

    Where it has a choice, every reading is tried. Those that fail are out, then those that `check` refuses,
    then the unlikely ones. If several are left, `Ambiguous` is raised: call again with one more answer.
    """
    questions: list[Ambiguous] = []
    errors: list[InputError] = []
    readable: list[set[str]] = []
    fitting: list[set[str]] = []
    untried = [set(answers)]
    while untried:
        if len(questions) + len(errors) + len(readable) > _MOST_ATTEMPTS:
            raise questions[0]
        attempt = untried.pop(0)
        try:
            result = _run(read, attempt)
            if not questions:
                return result
            readable.append(attempt)
            check(result[0])
            fitting.append(attempt)
        except InputError as error:
            if question := _question_behind(error):
                questions.append(question)
                untried += [attempt | {answer} for answer in question.readings]
            else:
                errors.append(error)
    if not (left := fitting or readable):
        raise errors[0]
    for question in questions:
        left = [attempt for attempt in left if question.likely in attempt] or left
    for question in questions:
        if len(question.readings.keys() & set().union(*left)) > 1:
            raise question
    return _run(read, left[0])


def carried(elsewhere: Callable[[Callable[[], Any]], Any], read: Callable[[], T]) -> T:
    """What `read` gives or raises when `elsewhere` runs it in another process. Its notes come back too."""
    account = _current.get()
    result, error, question, theirs = elsewhere(partial(_outcome, account, read))
    if account:
        account.notes = theirs.notes
    if error:
        raise error from question
    return result  # type: ignore[no-any-return]


def _outcome(account: _Account | None, read: Callable[[], object]) -> tuple[object, ...]:
    _current.set(account)
    try:
        return read(), None, None, account
    except Exception as error:  # its cause would not cross with it
        return None, error, _question_behind(error.__cause__ or error.__context__), account


def _run(read: Callable[[], T], answers: Collection[str]) -> tuple[T, list[str]]:
    account = _Account(answers)
    token = _current.set(account)
    try:
        result = read()
    finally:
        _current.reset(token)
    notes = []
    for source, sentences in account.notes.items():
        said = list(dict.fromkeys(sentences))
        notes += [f"{source}: {' '.join(said)}"] if source else said
    return result, notes


def _question_behind(error: BaseException | None) -> Ambiguous | None:
    """Readers raise an error again with its place in front."""
    while error is not None and not isinstance(error, Ambiguous):
        error = error.__cause__ or error.__context__
    return error
