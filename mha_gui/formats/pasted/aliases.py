"""Which names may share an array, in code that can only be read one statement at a time."""

import re
from collections.abc import Sequence

_RESHAPING = "asarray|as_tensor|from_numpy|reshape|view|ravel|transpose|swapaxes|permute|(?:un)?squeeze|split"
_ARGUMENTS = r"\((?:[^()]|\([^()]*\))*+\)"
_VIEW = re.compile(
    rf"""[\s\[(]* (?:(?:np|numpy|torch)\.(?:{_RESHAPING})\()? (?:self\.)? (?P<name>[A-Za-z_]\w*+)
    (?: \[[^\]\n]*\] | \.(?:m?T|data|flat)\b | \.(?:{_RESHAPING}|detach|numpy|slice|t){_ARGUMENTS} )*+
    [ \t\])]* (?P<end>[,=;\n#]|//|\Z)""",
    re.VERBOSE,
)


class Aliases:
    def __init__(self) -> None:
        self._sharing: dict[str, list[str]] = {}  # names that may share an array have one list

    def __contains__(self, name: str) -> bool:
        return name in self._sharing

    def of(self, name: str) -> list[str]:
        """It and the others that change when it is written into."""
        return list(self._sharing.get(name, [name]))

    def assign(self, names: Sequence[str], source: str) -> None:
        """`source` is the text after the equals sign. A name, or a slice or reshaping of one, is no copy."""
        viewed, position = [], 0
        while view := _VIEW.match(source, position):
            viewed.append(view["name"])
            if view["end"] not in (",", "="):
                break
            position = view.end()
        sharing = [other for name in viewed for other in self._sharing.get(name, [])]
        for name in names:
            if name in self._sharing:
                self._sharing[name].remove(name)
        together = list(dict.fromkeys([*names, *sharing]))
        self._sharing |= dict.fromkeys(together, together)
