"""A document's inputs and options as NumPy code, for users to run their own layers on."""

from textwrap import indent
from typing import Any

import numpy as np

from mha_gui.basics.errors import InputError
from mha_gui.basics.numbers import exact_text
from mha_gui.document.document import Document
from mha_gui.document.keys import OWN_KEYS, key_of
from mha_gui.engine.graph import Values

_MOST_VALUES = 100_000


def inputs_as_code(document: Document) -> str:
    if (count := sum(step.size for step in document.graph.steps if step.key)) > _MOST_VALUES:
        raise InputError(
            f"{count:,} numbers are too many to copy as code. Save the document as .npz instead."
        )
    first = "x" if document.x is not None else "tokens"
    values = {
        name: each for name, each in document.as_dict().items() if name == first or name not in OWN_KEYS
    }
    if values.get("given", {}).keys() <= document.inputs.keys():  # such as Q, K and V alone
        values |= values.pop("given", {})
    lines = ["import numpy as np", ""]
    for name, value in values.items():
        is_bits = isinstance(value, np.ndarray) and value.dtype == bool
        lines.append(f"{name} = {_code(value)}" + f"  # {is_bits and key_of(name).help}" * is_bits)
    return "\n".join(lines) + "\n"


def array_code(array: Values, module: str) -> str:
    """Nested lists, a row to a line. `module` supplies nan."""
    if array.ndim > 1:
        return _bracketed("[]", [array_code(part, module) for part in array])
    return f"[{', '.join(map(exact_text, array.tolist()))}]".replace("nan", f"{module}.nan")


def _code(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"np.array({array_code(value, 'np')}, dtype=float)"
    if isinstance(value, dict):
        return _bracketed("{}", [f'"{name}": {_code(each)}' for name, each in value.items()])
    return _bracketed("[]", [*map(_code, value)]) if isinstance(value, list) else repr(value)


def _bracketed(brackets: str, items: list[str]) -> str:
    return "".join([brackets[0], "\n", *(f"{indent(item, '    ')},\n" for item in items), brackets[1]])
