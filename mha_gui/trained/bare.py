"""Weights that are bare `nn.Parameter` matrices, renamed and turned as `nn.Linear` layers would hold them."""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import product

import numpy as np

from mha_gui.basics.arrays import Array
from mha_gui.trained.linear import role_of


def bare_weights(names: Collection[str]) -> dict[str, str]:
    """The role of each of a module's own parameters that is named like W_q, query_weight or w_qkv."""
    own = (name for name in names if "." not in name and not name.endswith("_proj_weight"))
    roles = {name: role_of(re.sub(r"^weights?_|_weights?$", "", name)) for name in own}
    return {name: role for name, role in roles.items() if role}


def as_linear(state: Mapping[str, Array], widths: Collection[int]) -> Iterator[dict[str, Array]]:
    """One state for each way round that the shapes allow, since the code may use x @ w or x @ w.T.

    `widths` are those of x and the context. The reading as x @ w comes first.
    """
    roles = bare_weights(state)
    rest = {name: array for name, array in state.items() if name not in roles}
    for name in [name for name in rest if "." not in name]:
        stem = re.sub(r"^b(?:ias)?_?|_bias$", "", name, flags=re.IGNORECASE)
        if stem != name and (role := role_of(stem)) in roles.values():
            rest[f"{role}.bias"] = rest.pop(name).ravel()
    inward = {role: state[name] for name, role in roles.items() if role != "o"}
    outward = {role: state[name] for name, role in roles.items() if role == "o"}
    for first, last in product(_ways(inward, widths, -2), _ways(outward, widths, -1)):
        yield rest | {f"{role}.weight": matrix.T for role, matrix in (first | last).items()}


def _ways(weights: dict[str, Array], widths: Collection[int], token_axis: int) -> list[dict[str, Array]]:
    """As (in, out), with a stack of one matrix per head joined. `token_axis` is as long as a token."""
    if not weights or any(each.ndim not in (2, 3) for each in weights.values()):
        return [weights]
    ways = [weights, {role: each.swapaxes(-1, -2) for role, each in weights.items()}]
    fitting = [way for way in ways if all(each.shape[token_axis] in widths for each in way.values())]
    join = np.hstack if token_axis == -2 else np.vstack
    return [
        {role: join(list(each)) if each.ndim == 3 else each for role, each in way.items()}
        for way in fitting or [weights]
    ]
