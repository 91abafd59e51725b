"""What a mistake is."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from mha_gui.checking.attempt import Attempt

Ways = Callable[..., Iterable[Attempt]]
"""From an attempt, and the mistake's number if it has one, to the ways of making it: the most usual first."""


@dataclass(frozen=True)
class Parameter:
    """A number in a mistake, which is fitted to the user's result."""

    sentence: Callable[[Attempt, Any], str]
    usual: Callable[[Attempt], Sequence[float]] = lambda right: ()  # where the fit starts
    choices: Callable[[Attempt], Sequence[int]] | None = None  # every value, if it is a whole number


@dataclass(frozen=True, eq=False)
class Mistake:
    name: str
    step: str  # the first one that departs
    right: str
    wrong: str
    fix: str
    ways: Ways
    needs: tuple[str, ...] = ()  # inputs and steps, which a document may lack
    applies: Callable[[Attempt], bool] = lambda right: True  # false if it would crash or mean nothing
    family: str = ""  # no two of a family can be made together
    parameter: Parameter | None = None
    gives_nan: bool = False
    scrambles: bool = False  # its result bears little likeness to the right one

    @property
    def id(self) -> str:
        return self.ways.__name__

    def made_in(self, attempt: Attempt, number: float | None = None) -> Iterator[Attempt]:
        try:
            yield from self.ways(attempt) if number is None else self.ways(attempt, number)
        except ValueError:  # the options do not allow it, as when one head meets a bias for each of four
            return

    def goes_with(self, other: "Mistake") -> bool:
        return self is not other and (not self.family or self.family != other.family)


def mistake(name: str, step: str, **details: Any) -> Callable[[Ways], Mistake]:
    return lambda ways: Mistake(name, step, ways=ways, **details)
