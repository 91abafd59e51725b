"""Attention among PyTorch tensors: nn.MultiheadAttention, or linear layers under their usual names."""

import re
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from mha_gui.basics.errors import InputError, shape_text

_WORDS = {"q": "qs?|query|queries", "k": "ks?|keys?", "v": "vs?|values?", "o": "o|out|output"}
_MODULES = {
    **{
        letter: rf"(?:w|to|fc|linear|proj)?_?(?:{words})_?(?:proj|projection|lin|linear|layer|net)?"
        rf"|linears\.{i}"
        for i, (letter, words) in enumerate(_WORDS.items())
    },
    "qkv": r"in_proj|c_attn|(?:to_)?qkv",
}
_MODULES["o"] += r"|to_out\.0|c_proj|unifyheads"
_MODULES["other"] = "proj|fc|dense"  # the output projection, if nothing else can be
_WEIGHTS = {
    role: re.compile(rf"(?:(.*)\.)??({module})[._]weight", re.IGNORECASE) for role, module in _MODULES.items()
}
_UNSUPPORTED = {
    r"bias_[kv]": "add_bias_kv=True",
    r"[qk]_(?:layer)?norm\..*": "normalised queries and keys",
    r"rel(?:ative)?_.*|distance_embedding\..*": "relative position terms",
    r".*(?:lora_[ab].*|weight_scale.*)": "adapters or quantised weights",
    r"sinks": "attention sinks",
}


def find_layers(names: Collection[str]) -> dict[str, dict[str, str]]:
    """For each layer, the name of the weight that plays each role."""
    layers: dict[str, dict[str, str]] = {}
    for name in names:
        for role, pattern in _WEIGHTS.items():
            if found := pattern.fullmatch(name):
                layers.setdefault(found[1] or "", {})[role] = name
    for prefix, roles in layers.items():
        if other := roles.pop("other", None):
            roles.setdefault("o", other)
        # BERT keeps the output projection beside the attention, not inside it.
        if (beside := re.sub(r"(self|attention)$", "output.dense.weight", prefix)) in names:
            roles.setdefault("o", beside)
    return {prefix: roles for prefix, roles in layers.items() if "qkv" in roles or roles.keys() >= set("qkv")}


def layer_fields(names: Collection[str], layer: str, load: Callable[[str], Any]) -> dict[str, Any]:
    roles = find_layers(names)[layer]
    prefix = f"{layer}." if layer else ""
    _refuse_unsupported([name.removeprefix(prefix) for name in names if name.startswith(prefix)], roles)
    weights = {role: load(name) for role, name in roles.items()}
    for role, weight in weights.items():
        if weight.ndim != 2 or not weight.size:
            raise InputError(f"{roles[role]} is {shape_text(weight.shape)}; it should be a matrix.")
    bias_names = {role: name[: -len("weight")] + "bias" for role, name in roles.items()}
    bias_names.setdefault("qkv", f"{prefix}in_proj_bias")
    biases = {role: load(name) for role, name in bias_names.items() if name in names}
    # PyTorch stores (out, in). GPT-2's c_attn, told by its shape, is already (in, out).
    if not ("qkv" in weights and weights["qkv"].shape[1] == 3 * len(weights["qkv"])):
        weights = {role: weight.T for role, weight in weights.items()}
    for arrays in (weights, biases):
        if (packed := arrays.pop("qkv", None)) is not None:
            if not packed.ndim or packed.shape[-1] % 3:
                raise InputError(
                    f"The packed projection of {layer or 'the layer'} does not split into three."
                )
            arrays.update(zip("qkv", np.split(packed, 3, axis=-1), strict=True))
    return {
        f"{kind}_{role}": array
        for kind, arrays in (("w", weights), ("b", biases))
        for role, array in arrays.items()
    }


def _refuse_unsupported(members: list[str], roles: dict[str, str]) -> None:
    unsure = "o" not in roles or (_WEIGHTS["other"].fullmatch(roles["o"]) and "output." not in roles["o"])
    for member in members:
        for pattern, feature in _UNSUPPORTED.items():
            if re.fullmatch(pattern, member, re.IGNORECASE):
                raise InputError(f"The layer has {feature} ({member}), which mha-gui does not compute.")
        used = any(name.endswith(member) for name in roles.values())
        if unsure and not used and re.fullmatch(r"(?!.*(?:norm|ln|emb))\w+\.weight", member, re.I):
            raise InputError(
                f"{member} may or may not be the output projection. Name it out_proj.weight, or drop it."
            )
