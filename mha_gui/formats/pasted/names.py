"""Which of a text's assignments are keys of a document, under the names that people give them."""

import math
import re
from collections.abc import Collection, Sequence
from functools import reduce
from typing import Any

import numpy as np

from mha_gui.basics.errors import InputError, quoted, shape_text
from mha_gui.document import keys
from mha_gui.document.changes.placing import MATRIX_KEYS
from mha_gui.document.lessons import LESSON_KEYS
from mha_gui.formats import account
from mha_gui.formats.pasted.assignments import Assignment, plain
from mha_gui.formats.pasted.cells import Pasted
from mha_gui.formats.pasted.literals import NotComputed, Scanner
from mha_gui.formats.pasted.masks import allowed_by
from mha_gui.formats.pasted.products import PROJECTIONS, follow_products
from mha_gui.layers.attention import ATTENTION

_PARTS = {"q": "query", "k": "key", "v": "value", "o": "out output"}
_SPELLINGS = {
    **{key.replace("_", ""): key for key in keys.KEYS if key not in ("solution", *LESSON_KEYS)},
    **{
        spelling: f"{kind[0]}_{letter}"
        for letter, words in _PARTS.items()
        for word in (letter, *words.split())
        for kind in ("weight", "weights", "bias")
        for spelling in (kind[0] + word, kind + word, word + kind)
    },
    **{alias.replace("_", ""): key.name for key in ATTENTION.keys.values() for alias in key.aliases},
    **dict.fromkeys(("wproj", "outproj", "oproj"), "w_o"),
    "bproj": "b_o",
}
# Names that mean other things too. They count only where the key is not given outright.
_LOOSE_SPELLINGS = {
    **dict.fromkeys(("h", "heads"), ("num_heads", float)),
    **dict.fromkeys(("input", "inputs", "embeddings"), ("x", Pasted)),
    "words": ("tokens", list),
    "causal_mask": ("causal", bool),
}
_CONTAINERS = {"layers": list, "columns": list, "given": dict}  # as anything else, they are other variables
_MASKING = re.compile(r"masked_fill|tri[lu]\(|triu_indices")
_ROOT = re.compile(r"sqrt|\*\* ?\(?-?0?\.5")
_LOCALS = re.compile(  # a function's parameters, or the targets of an indented assignment and its value
    r"\bdef \w+\((?P<parameters>[^)]{0,999})"
    r"|^[ \t]++(?P<targets>[A-Za-z][\w., ]{0,99}+)(?::[^=\n]{1,40})?= *+(?!=)(?P<value>[^#\n]{0,200})",
    re.MULTILINE,
)
_OPTIONS = {name for name, key in ATTENTION.keys.items() if not key.axes}
_WEIGHTS = keys.WEIGHTS[:3]
QKV = ("q", "k", "v")
"""Readers give these as keys of their own, and `sources.whole_fields` makes them given values."""


def key_named(name: str) -> str | None:
    """The document key that a variable, sheet or file is named for: W_Q, Wq, W^Q and W_Q (query) give w_q."""
    return _SPELLINGS.get(re.sub(r"\s\(.*\)|[\W_]", "", name.lower()))


def assigned_keys(
    found: Sequence[Assignment], text: str = "", without: Collection[str] = ()
) -> dict[str, Any]:
    """The document keys among the assignments of `text`, but for those in `without`."""
    everything, found = found, [each for each in found if each.name]
    by_key: dict[str, list[Assignment]] = {}
    loose: dict[str, Assignment] = {}
    for each in found:
        if (key := key_named(each.name)) and not _is_result(key, each):
            by_key.setdefault(key, []).append(each)
        elif (meaning := _LOOSE_SPELLINGS.get(each.name)) and isinstance(each.value, meaning[1]):
            loose[meaning[0]] = each
    taken = {
        key: last for key, each in by_key.items() if key not in without and (last := _final_value(key, each))
    }
    taken = _side_by_side(found) | taken
    if not {*taken, *without} & {*_WEIGHTS, "given", "layers"} and (given := _given(found, without)):
        taken = {key: each for key, each in taken.items() if key not in keys.LABEL_KEYS} | given
        loose.pop("x", None)
    _join_stacked_heads(taken)
    has_matrices = bool(taken.keys() & {*MATRIX_KEYS, *QKV})
    if has_matrices or any(each.name.endswith("mask") for each in found):
        taken = loose | taken
        follow_products(found, taken)
        _find_x(found, taken)
        if "mask" not in without:
            _find_mask(found, taken, text)
    values = {key: each.value for key, each in taken.items() if key not in without}
    if isinstance(values.get("scale"), float):
        _as_factor(values, taken["scale"], text)
    if has_matrices:
        _give_account(everything, taken, text)
        _name_local_options(taken, text, without)
    return values


def _given(found: Sequence[Assignment], without: Collection[str]) -> dict[str, Assignment]:
    """Q, K and V, where the text has no weights. One alone is only a matrix."""
    stated = {key: [a for a in found if PROJECTIONS.get(a.name) == key] for key in QKV if key not in without}
    if sum(any(isinstance(a.value, Pasted) for a in each) for each in stated.values()) < min(2, len(stated)):
        return {}
    # One that changes may have been scaled or turned for the product, so that counts as giving it twice.
    finals = {
        key: _final_value(key, [a._replace(uses=frozenset()) for a in each]) for key, each in stated.items()
    }
    return {key: stated[key][-1] for key, last in finals.items() if last and isinstance(last.value, Pasted)}


def _is_result(key: str, assignment: Assignment) -> bool:
    """Tutorials call their result `context`, count `positions` and spell out the usual `scale`."""
    code = assignment.code.partition("=")[2]
    if key == "scale":
        return isinstance(assignment.value, NotComputed) and bool(_ROOT.search(code))
    if key in _CONTAINERS:
        return not isinstance(assignment.value, _CONTAINERS[key])
    if key == "positions":
        return isinstance(assignment.value, Pasted) or "range" in code
    return key == "context" and bool(re.search(r"@|matmul|dot|einsum|concat|att|zeros|weights", code))


def _as_factor(values: dict[str, Any], scale: Assignment, text: str) -> None:
    """Code may divide by its scale. The usual one is left out, so that it follows the width."""
    is_root = "sqrt" in scale.code and not re.search(r"/|-", scale.code) and values["scale"] > 1
    divides = re.search(rf"/=? *(?:self\.)?{scale.name}\b", text, re.IGNORECASE)
    multiplies = re.search(rf"\*=? *(?:self\.)?{scale.name}\b|\b{scale.name} *\*", text, re.IGNORECASE)
    if values["scale"] and (divides or (is_root and not multiplies)):
        values["scale"] = 1 / values["scale"]
        account.note("Read scale as what the scores are divided by.")
    heads, w_q = values.get("num_heads") or 1, values.get("w_q")
    if isinstance(w_q, Pasted) and isinstance(heads, int | float):
        squared = values["scale"] * abs(values["scale"])
        if math.isclose(squared * w_q.values.shape[-1], heads):
            del values["scale"]


def _left_over(
    found: Sequence[Assignment], taken: dict[str, Assignment]
) -> tuple[list[Assignment], list[Assignment]]:
    """Of all that goes into no input: the values that stand apart, and the steps made from the inputs.

    The products Q, K and V are no such steps, since `follow_products` checks them.
    """
    places = {(each.name, each.where) for each in taken.values()}
    joined = (each for key, each in taken.items() if key == "mask" or not each.where)
    needed = {name for each in joined for name in each.uses}
    following, others = {each.name for each in taken.values()} | needed, []
    for each in reversed(found):
        if each.name in needed or (each.name, each.where) in places:
            needed |= each.uses
        else:
            others.append(each)
    unchecked = {letter: taken[f"w_{letter}"].name for letter in QKV if f"w_{letter}" in taken}
    unused: dict[str, Assignment] = {}
    steps: dict[str, Assignment] = {}
    for each in reversed(others):
        is_array, letter = isinstance(each.value, Pasted), PROJECTIONS.get(each.name, "")
        if each.uses & following:
            following.add(each.name)
            if is_array and unchecked.get(letter) in each.uses:
                del unchecked[letter]
            elif (is_array or isinstance(each.value, InputError)) and not each.code.rstrip().isidentifier():
                steps.setdefault(each.name or each.where, each)
        elif each.name and (is_array or (each.is_statement and isinstance(each.value, float | bool))):
            unused[each.name] = each
    return [each for name, each in unused.items() if name not in following], list(steps.values())


def _find_x(found: Sequence[Assignment], taken: dict[str, Assignment]) -> None:
    """Where the code names no x, it is the one matrix that goes into a statement together with w_q."""
    if "x" in taken or "w_q" not in taken:
        return
    beside = {name for each in found if taken["w_q"].name in each.uses for name in each.uses}
    matrices = [a for a in _left_over(found, taken)[0] if a.name in beside and np.ndim(plain(a.value)) > 1]
    if len(matrices) == 1 and not matrices[0].name.endswith("mask"):
        taken["x"] = matrices[0]


def _find_mask(found: Sequence[Assignment], taken: dict[str, Assignment], text: str) -> None:
    """Every mask applies, whatever its name: leaving one out would change every number."""
    names = dict.fromkeys(a.name for a in found if a.name.endswith("mask") and not key_named(a.name))
    masks = [_final_value("mask", [a for a in found if a.name == name]) for name in names] + [
        taken.get("mask")
    ]
    arrays = [mask for mask in masks if mask and isinstance(mask.value, Pasted)]
    # A mask that another is made from is only a step toward it.
    if not (final := [a for a in arrays if not any(a.name in b.uses for b in arrays if b is not a)]):
        return
    allowed = [allowed_by(mask, text) for mask in final]
    try:
        values = reduce(np.multiply, allowed)
    except ValueError:
        shapes = " and ".join(shape_text(each.shape) for each in allowed)
        raise InputError(f"The masks are {shapes}, which do not go together.", "mask") from None
    is_causal = (
        "causal" in taken
        and np.array_equal(plain(taken["causal"].value), 1)
        and values.shape == (len(values),) * 2
    )
    adds_nothing = (values >= (np.tri(len(values)) if is_causal else 1)).all()
    if final[-1].name == "mask" or not adds_nothing:
        sources = frozenset(name for mask in final for name in (mask.name, *mask.uses))
        taken["mask"] = final[-1]._replace(value=Pasted(values), uses=sources)


def _give_account(found: Sequence[Assignment], taken: dict[str, Assignment], text: str) -> None:
    for key, each in taken.items():
        if re.sub(r"[\W_]", "", each.name) != key.replace("_", ""):
            account.note(f"Took {each.name} as {key}.")
    unused, steps = _left_over(found, taken)
    things = [placed(each) for each in unused]
    if not taken.keys() & {"mask", "causal", "layers"} and (masking := _MASKING.search(text)):
        things.append(f"the masking on {Scanner(text).where(masking.start()).lower()}")
    account.passed_over(things)
    if steps:
        account.passed_over([placed(each) for each in steps])
        account.note("The code's own steps are not followed: attention is computed from its inputs.")


def _name_local_options(taken: dict[str, Assignment], text: str, without: Collection[str]) -> None:
    """They are not taken: the function may never run, and its `scale` may be that of its random weights."""
    lines, scanner = {}, Scanner(text)
    for found in _LOCALS.finditer(text if "def " in text else ""):
        value = (found["value"] or "").strip(" ,;")
        literal = Scanner(value).read(0) if re.fullmatch(r"\d{1,9}(\.\d+)?|True|False", value) else None
        for name in re.findall(r"\w+", found["parameters"] or found["targets"] or ""):
            is_count = name in ("h", "heads") and re.search(rf"\b{name}(: ?int)? ?= ?\d", found[0])
            key = "num_heads" if is_count else key_named(name)
            if key not in _OPTIONS or key in without or (key == "scale" and _ROOT.search(value)):
                continue
            if key not in taken or not (literal is None or np.array_equal(plain(taken[key].value), literal)):
                lines[name] = found.start()
    if lines:
        account.passed_over([f"{name} ({scanner.where(at).lower()})" for name, at in lines.items()])
        account.note("To use an option, set it outside any function.")


def placed(assignment: Assignment) -> str:
    return f"{assignment.name or quoted(assignment.code)} ({assignment.where.partition(':')[0].lower()})"


def _side_by_side(found: Sequence[Assignment]) -> dict[str, Assignment]:
    """Exercises give each head its own W_Q1, W_Q2 and so on."""
    numbered: dict[str, dict[int, list[Assignment]]] = {}
    for assignment in found:
        parts = re.fullmatch(r"(\D+?)(?:_?h(?:ead)?)?_?(\d{1,3})(\D*)", assignment.name)
        if parts and (key := key_named(parts[1] + parts[3])) in _WEIGHTS:
            numbered.setdefault(str(key), {}).setdefault(int(parts[2]), []).append(assignment)
    values: dict[str, Assignment] = {}
    for key, by_head in numbered.items():
        heads = [
            np.asarray(plain(given.value))
            for _, each in sorted(by_head.items())
            if (given := _final_value(key, each))
        ]
        is_run = sorted(by_head) in (list(range(first, first + len(heads))) for first in (0, 1))
        if not is_run or any(head.ndim != 2 or head.shape != heads[0].shape for head in heads):
            raise InputError(
                f"The heads of {key} should be matrices of one shape, numbered from 0 or 1.", key
            )
        names = frozenset(each[0].name for each in by_head.values())
        values[key] = Assignment(key, "", Pasted(np.hstack(heads)), uses=names)
    counts = {len(by_head) for by_head in numbered.values()}
    if len(counts) > 1:
        raise InputError(f"The number of heads differs among {', '.join(numbered)}.")
    return values | ({"num_heads": Assignment("num_heads", "", counts.pop())} if counts else {})


def _join_stacked_heads(taken: dict[str, Assignment]) -> None:
    """Code may keep its weights, or Q, K and V, as one matrix for each head."""
    for key in (*_WEIGHTS, *QKV):
        stack = getattr(taken[key].value if key in taken else None, "values", None)
        if isinstance(stack, np.ndarray) and stack.size and (stack.ndim == 3 or stack.shape[:-3] == (1,)):
            heads = list(stack if stack.ndim == 3 else stack[0])
            taken[key] = taken[key]._replace(value=taken[key].value._replace(values=np.hstack(heads)))
            if key in ("w_q", "q") and len(heads) > 1:
                taken["num_heads"] = Assignment("num_heads", "", len(heads))
                account.note(f"Read {key} as {len(heads)} heads, and put them side by side.")


def _final_value(key: str, each: Sequence[Assignment]) -> Assignment | None:
    """The one value of a key. If the text leaves it to be computed, it is not silently dropped."""
    given = computed = None
    for assignment in each:
        value = assignment.value
        if isinstance(value, NotComputed):
            if key in ("x", *QKV, *ATTENTION.keys):
                computed = value if given is None or assignment.is_statement else computed
        elif isinstance(value, InputError):
            raise InputError(f"{key}: {value}", key)
        elif (
            given
            and given.name not in assignment.uses
            and not np.array_equal(plain(given.value), plain(value))
        ):
            places = f"{given.where.lower()} and {assignment.where.lower()}"
            raise InputError(f"{key} is given twice, on {places}. Keep one.", key)
        else:
            given, computed = assignment, None
    if computed is not None:
        raise InputError(f"{key}: {computed}", key)
    return given
