"""The arguments that a live PyTorch layer wants, judged from its signature."""

import inspect
import re
import sys
from typing import Any, NamedTuple

import numpy as np

from mha_gui.basics.arrays import Mask

MASK_STYLES = {
    "keep": "with True for may attend",
    "add": "as 0 and -inf, to add",
    "block": "with True for blocked",
}
_CONTEXT_NAMES = ("context", "memory", "kv", "x_kv", "key", "value", "encoder_hidden_states")


class Masking(NamedTuple):
    """What a layer is told when it is called."""

    allowed: Mask | None = None  # (n, m), or (batch, 1, n, m)
    style: str = "keep"
    is_causal: bool = False  # for a layer that has such a flag


UNMASKED = Masking()


def mask_styles(module: Any) -> tuple[str, ...]:
    """Those that it may want; none if it takes no mask."""
    if _is_pytorchs_own(module):
        return ("block",)
    return tuple(MASK_STYLES) if _mask_name(module) else ()


def arguments(module: Any, x: Any, context: Any, masking: Masking) -> dict[str, Any]:
    """All but the first, which is x. Other required ones are keys and values, or else get None."""
    _, *parameters = inspect.signature(module.forward).parameters.values()
    found: dict[str, Any] = {}
    for parameter in parameters:
        is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if parameter.name in ("causal", "is_causal") and not _is_pytorchs_own(module):
            found |= (
                {parameter.name: masking.is_causal} if masking.is_causal or _is_required(parameter) else {}
            )
        elif _is_required(parameter) and not is_variadic:
            is_option = re.search("mask|len|cache|pos|cos|sin|freq", parameter.name)
            found[parameter.name] = None if is_option else x if context is None else context
        elif context is not None and parameter.name in _CONTEXT_NAMES:
            found[parameter.name] = context
    if masking.allowed is not None and (name := _mask_name(module)):
        found[name] = _mask(module, name, x, masking.allowed, masking.style)
    return found


def _is_required(parameter: inspect.Parameter) -> bool:
    return parameter.default is parameter.empty


def _is_pytorchs_own(module: Any) -> bool:
    return type(module).forward is sys.modules["torch"].nn.MultiheadAttention.forward


def _mask_name(module: Any) -> str:
    """A mask over queries and keys can say more than one over padding."""
    names = [name for name in inspect.signature(module.forward).parameters if "mask" in name]
    return min(names, key=lambda name: "pad" in name, default="")


def _mask(module: Any, name: str, x: Any, allowed: Mask, style: str) -> Any:
    if "pad" in name:
        keys = allowed[..., -1, :].reshape(-1, allowed.shape[-1])
        allowed = np.broadcast_to(keys, (len(x), keys.shape[1]))
    elif _is_pytorchs_own(module) and allowed.ndim > 2:
        allowed = allowed[:, 0].repeat(module.num_heads, axis=0)
    if style == "add":
        return x.new_tensor(np.where(allowed, 0, -np.inf))
    return x.new_tensor(allowed == (style == "keep")).bool()
