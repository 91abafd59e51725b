"""What a mistake is."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from mha_gui.checking.chain import Chain
from mha_gui.document.document import Document

Ways = Callable[[Chain], Iterator[Chain]]


@dataclass(frozen=True)
class Mistake:
    name: str
    step: str  # the first one that departs
    right: str
    wrong: str
    fix: str
    ways: Ways  # that people write it, the most usual first
    applies: Callable[[Document], bool] = lambda document: True  # false if it would crash or mean nothing
    family: str = ""  # no two of a family can be made together
    gives_nan: bool = False

    @property
    def id(self) -> str:
        return self.ways.__name__

    def made_in(self, chains: Iterable[Chain]) -> list[Chain]:
        return [way for chain in chains for way in self.ways(chain)]

    def goes_with(self, other: "Mistake") -> bool:
        return not self.family or self.family != other.family
