"""What code's own Q, K and V say of its inputs: which matrix is x, and which way round the weights are."""

import re
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from mha_gui.basics.errors import InputError
from mha_gui.formats import account
from mha_gui.formats.pasted.assignments import Assignment, plain
from mha_gui.formats.pasted.cells import Pasted

PROJECTIONS = {
    name: letter
    for letter, names in {"q": "query queries", "k": "key keys", "v": "value values"}.items()
    for name in (letter, *names.split())
}


def follow_products(found: Sequence[Assignment], taken: dict[str, Assignment]) -> None:
    """Change `taken` so that it gives the Q, K and V that the code computes from its weights."""
    stated = dict(taken)
    sources: dict[str, Assignment] = {}
    for letter in "qkv":
        weight = stated.get(f"w_{letter}")
        if weight is None or not isinstance(weight.value, Pasted):
            continue
        for position, result in enumerate(found):
            if PROJECTIONS.get(result.name) == letter and weight.name in result.uses:
                if isinstance(result.value, Pasted) and result.value.values.ndim > 1:
                    bias = plain(stated[f"b_{letter}"].value) if f"b_{letter}" in stated else None
                    operands = [stated["x"]] if "x" in stated else []
                    operands += reversed(found[:position])
                    sources[letter], taken[f"w_{letter}"] = _operands(result, operands, weight, bias)
                elif (
                    isinstance(result.value, InputError)
                    and "x" in stated
                    and stated["x"].name not in result.uses
                ):
                    _refuse_unknown_tokens(result, found[:position])
                break
    if "q" in sources:
        taken["x"] = sources["q"]
    if "k" in sources and "v" in sources and not _are_equal(sources["k"], sources["v"]):
        raise InputError("The code makes K and V from different matrices; here they share one.")
    if "k" in sources and "x" in taken:
        taken["context"] = sources["k"]
        if _are_equal(sources["k"], taken["x"]):
            del taken["context"]


def _refuse_unknown_tokens(result: Assignment, earlier: Sequence[Assignment]) -> None:
    for each in earlier:
        if each.name in result.uses and isinstance(each.value, InputError):
            raise InputError(f"{result.name} is made from {each.name}, not from x. {each.value}")


def _are_equal(first: Assignment, second: Assignment) -> bool:
    return np.array_equal(plain(first.value), plain(second.value))


def _operands(
    result: Assignment, candidates: Sequence[Assignment], weight: Assignment, bias: Any
) -> tuple[Assignment, Assignment]:
    """The tokens and weights, each transposed if need be, whose product is `result`."""
    turns = list(product((False, True), repeat=2))
    if re.search(
        rf"\b{re.escape(weight.name)}(\.T)? ?@|\({re.escape(weight.name)},", result.code, re.IGNORECASE
    ):
        turns.reverse()  # with the weights on the left, each column is a token
    named = [each for each in candidates if each.name in result.uses and isinstance(each.value, Pasted)]
    others = [each for each in candidates[:1] if isinstance(each.value, Pasted)]
    for tokens, (turn_tokens, turn_weight) in product(named + others, turns):
        x, w, wanted = tokens.value.values, weight.value.values, result.value.values
        if tokens.name == weight.name or x.ndim < 2 or w.ndim != 2:
            continue
        x, w = x.swapaxes(-1, -2) if turn_tokens else x, w.T if turn_weight else w
        wanted = wanted.swapaxes(-1, -2) if turn_tokens else wanted
        if x.shape[-1] != len(w) or wanted.size * len(w) != x.size * w.shape[1]:
            continue
        with np.errstate(all="ignore"):
            made = x @ w + (np.ravel(bias) if np.size(bias) == w.shape[1] and bias is not None else 0)
            if np.allclose(made.ravel(), wanted.ravel(), rtol=1e-9, atol=1e-12):
                return _turned(tokens, turn_tokens), _turned(weight, turn_weight)
    raise InputError(
        f"{result.where}: {result.name} is not the tokens times {weight.name}, plus a bias named "
        f"b_{PROJECTIONS[result.name]}. Write it so, or delete that line."
    )


def _turned(matrix: Assignment, is_turned: bool) -> Assignment:
    if not is_turned:
        return matrix
    account.note(f"Transposed {matrix.name}, as the code does.")
    return matrix._replace(value=Pasted(matrix.value.values.swapaxes(-1, -2)))
