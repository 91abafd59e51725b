"""Statements such as `W_Q = np.array(...)` amid code or prose, and the document keys that they give."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from mha_gui.core import fields
from mha_gui.core.document import KEYS
from mha_gui.core.errors import InputError
from mha_gui.formats.pasted.cells import Pasted
from mha_gui.formats.pasted.literals import Computed, Scanner
from mha_gui.formats.pasted.tables import read_table

_NAME = r"(?<![\w.\\^{])(?:self\.)?(?P<name>(?:\\math\w\w\{)?[A-Za-z][\w{}^]{0,40}+)"
_TARGET = re.compile(
    rf"{_NAME}(?:\*\*|[\"'`$])?[ \t]*(?:(?::[ \w.\[\]]{{1,40}})?&?=(?![=>])|<-|(?P<colon>:))"
)
_LANDMARK = re.compile(
    rf"(?P<skipped>^[ \t]*(?:def [^)]{{0,999}}|%.*)|(?:#|//).*)|{_TARGET.pattern}"
    r"|(?P<call>(?<![\w.])[\w.]{0,60}+\()|(?P<close>\)|\n\n)",
    re.MULTILINE,
)
_PRINTED_TABLE = re.compile(
    r"[ \t]*\n\s*+(?:[ \t]*[-+−.]?\d[-+−.,\de/* \t]*+(?:\n|$)|\s*Column.*\n|[ \t]*\n)++"
)
_PREFIX = re.compile(r"[ \t]*(?:(?:const|let|var|>>>?) +)?")
_ATTENTION_CALL = re.compile(r"^\($|att|mha|dict|trace|show", re.IGNORECASE)

_PARTS = {"q": "query", "k": "key", "v": "value", "o": "out output"}
_SPELLINGS = {
    **{key.replace("_", ""): key for key in KEYS if key != "solution"},
    **{
        spelling: f"{kind[0]}_{letter}"
        for letter, words in _PARTS.items()
        for word in (letter, *words.split())
        for kind in ("weight", "weights", "bias")
        for spelling in (kind[0] + word, kind + word, word + kind)
        if spelling != "outputweights"  # as often the attention weights
    },
    **dict.fromkeys(("nheads", "nhead", "numhead", "numattentionheads"), "num_heads"),
    **dict.fromkeys(("nkvheads", "numkeyvalueheads"), "num_kv_heads"),
    "iscausal": "causal",
}
# Names that mean other things too. They count only where the key is not given outright.
_LOOSE_SPELLINGS = {
    **dict.fromkeys(("h", "heads"), "num_heads"),
    **dict.fromkeys(("input", "inputs", "embeddings"), "x"),
    "words": "tokens",
}


class Assignment(NamedTuple):
    name: str
    where: str
    value: Any  # what `Scanner` reads, or the `InputError` that stopped it


def key_named(name: str) -> str | None:
    """The document key that a variable or a file is named for: W_Q, Wq, w-q and W^Q all give w_q."""
    return _SPELLINGS.get(re.sub(r"[\W_]", "", name.lower()))


def assignments(text: str) -> Iterator[Assignment]:
    known: dict[str, Any] = {}
    scanner = Scanner(text, known)
    calls: list[str] = []
    position = 0
    while found := _LANDMARK.search(text, position):
        position = found.end()
        if found["call"]:
            calls.append(found["call"])
        elif found["close"]:
            del calls[-1 if found["close"] == ")" else 0 :]
        # scale=0.1 is no option of attention inside random.normal(...).
        elif found["name"] and (not calls or _ATTENTION_CALL.search(calls[-1])):
            targets = [found]
            while (
                not found["colon"] and (chained := _TARGET.match(text, position + 1)) and not chained["colon"]
            ):
                targets.append(chained)
                position = chained.end()
            where = scanner.where(found.start())
            try:
                value, position = _value(scanner, position)
            except Computed as error:
                if found["colon"] or not _starts_statement(text, found.start()):
                    continue
                value = error
            except InputError as error:
                if found["colon"] and not re.match(r"\s*\S{0,20}\[\s*\[", text[position : position + 60]):
                    continue
                value, position = error, max(position, scanner.at)
            if found["colon"] and re.fullmatch(r" *\([\d, ]*\)", text[found.end() : position]):
                continue  # a shape
            for target in targets:
                name = re.sub(r"\\math\w\w|[{}]", "", target["name"]).replace("^", "_").lower()
                if not isinstance(value, InputError):
                    known[name] = value
                else:
                    known.pop(name, None)
                yield Assignment(name, where, value)


def _value(scanner: Scanner, start: int) -> tuple[Any, int]:
    if (table := _PRINTED_TABLE.match(scanner.text, start)) and table[0].strip():
        return read_table(table[0], int(scanner.where(start).split()[1])), table.end()
    return scanner.read(start), scanner.at


def _starts_statement(text: str, position: int) -> bool:
    """Whether a name starts its line, outside any function."""
    before = text[max(0, position - 40) : position].rpartition("\n")[2]
    margin = re.match(r"\n*([ \t]*)", text[:200])
    return bool(_PREFIX.fullmatch(before)) and not before.startswith(f"{margin[1] if margin else ''} ")


def plain(value: Any) -> Any:
    """A value as Python would hold it."""
    if isinstance(value, Pasted):
        return value.values
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value


def assigned_keys(text: str) -> dict[str, Any]:
    """The document keys that a text assigns, as `Scanner` reads them."""
    given: dict[str, Assignment] = {}
    loose: dict[str, Any] = {}
    for assignment in assignments(text):
        name, where, value = assignment
        key = key_named(name)
        if key is None:
            if name in _LOOSE_SPELLINGS and _suits(_LOOSE_SPELLINGS[name], value):
                loose[_LOOSE_SPELLINGS[name]] = value
        elif isinstance(value, InputError):
            if not (isinstance(value, Computed) and _may_be_computed(key, str(value))):
                raise InputError(f"{key}: {value}", key)
        elif key in given and not np.array_equal(plain(given[key].value), plain(value)):
            raise InputError(
                f"{key} is given twice, on {given[key].where.lower()} and {where.lower()}. Keep one.", key
            )
        else:
            given[key] = assignment
    values = {key: assignment.value for key, assignment in given.items()}
    return {**loose, **values} if values.keys() & set(fields.INPUTS) else values


def _suits(key: str, value: Any) -> bool:
    return isinstance(value, {"num_heads": float, "x": Pasted, "tokens": list}[key])


def _may_be_computed(key: str, code: str) -> bool:
    """Tutorials call their result `context` and spell out the usual scale. Neither is an input."""
    if key == "scale":
        return bool(re.search(r"sqrt|\*\* ?-?0?\.5", code))
    if key == "context":
        return bool(re.search(r"@|matmul|dot|einsum|concat|att", code))
    return key not in (*fields.INPUTS, *fields.OPTIONS, "num_heads")
