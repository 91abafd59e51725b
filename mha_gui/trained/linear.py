"""Attention among PyTorch tensors: nn.MultiheadAttention, or linear layers under their usual names."""

import re
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from mha_gui.basics.errors import InputError, shape_text
from mha_gui.trained.buckets import BucketBias
from mha_gui.trained.config import Config
from mha_gui.trained.packing import repacked

_WORDS = {"q": "qs?|query|queries", "k": "ks?|keys?", "v": "vs?|values?", "o": "o|out|output"}
_MODULES = {
    **{
        letter: rf"(?:w|to|fc|linear|proj)?_?(?:{words})_?(?:proj|projection|lin|linear|layer|net|dense)?"
        rf"|linears\.{i}"
        for i, (letter, words) in enumerate(_WORDS.items())
    },
    "qkv": r"in_proj|c_attn|(?:to_|w_?)?qkv(?:_proj|_linear|_layer)?|query_key_value",
}
_MODULES["o"] += r"|to_out\.0|c_proj|unifyheads|combine_heads"
_MODULES["other"] = "proj|fc|dense"  # the output projection, if nothing else can be
_WEIGHTS = {
    role: re.compile(rf"(?:(.*)\.)??({module})[._]weight(?:_orig)?", re.IGNORECASE)
    for role, module in _MODULES.items()
}
_FEATURES = {
    r"bias_[kv]": "add_bias_kv=True",
    r"[qk]_(?:layer)?norm\..*": "normalised queries and keys",
    r".*(?:lora_[ab].*|weight_scale.*)": "adapters or quantised weights",
    r"sinks": "attention sinks",
}
_RELATIVE = re.compile(r"(?:^|\.)(?:rel(?:ative)?_(?:pos|att|emb|bias)|distance_embedding)")
_ROPE_BUFFER = re.compile(
    r"(?:.*\.)?_?(?:(?:rope_|original_)?(?:inv_freq|freqs?|cos|sin)(?:_(?:cached?|cis|cos|sin))?|rope_cache)"
)
_MASK_BUFFER = re.compile(r"(?:\w+_)?(?:bias|mask|tril|triu)")


def role_of(module: str) -> str | None:
    """q, k, v, o or qkv, for a projection with this name."""
    roles = (role for role, weight in _WEIGHTS.items() if weight.fullmatch(f"{module}.weight"))
    return next((role for role in roles if role != "other"), None)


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
        beside = re.sub(r"(self|attention)$", "output.dense.weight", prefix)
        for name in (beside, f"{beside}_orig"):
            if name in names:
                roles.setdefault("o", name)
    return {prefix: roles for prefix, roles in layers.items() if "qkv" in roles or roles.keys() >= set("qkv")}


class Tensors:
    """PyTorch's tensors by name, each loaded only if it is needed."""

    def __init__(
        self, names: Collection[str], load: Callable[[str], Any], config: Config | None = None
    ) -> None:
        self._names, self._load, self._config = names, load, config
        self._layers = find_layers(names)

    def names(self) -> list[str]:
        return list(self._layers)

    def is_packed(self, layer: str) -> bool:
        return "qkv" in self._layers[layer]

    def fields(self, layer: str) -> dict[str, Any]:
        """The layer as the keys of a document, and under `unrecorded` the options that nothing here tells."""
        if self._config is not None:
            return self._configured(layer, self._config)
        if shared := next(filter(_RELATIVE.search, self._names), None):
            raise InputError(
                f"The model has relative position terms ({shared}), which only its config.json can explain."
            )
        packing = ("packing",) if self.is_packed(layer) else ()
        return self.arrays(layer) | {"unrecorded": ("causal", "positions", *packing)}

    def arrays(self, layer: str, extras: Collection[str] = ()) -> dict[str, Any]:
        """The weights and biases, with packed ones cut into blocks, and those of `extras` that it has.

        Any other tensor under the layer is refused, since the result would be wrong without it.
        """
        roles, prefix = self._layers[layer], f"{layer}." if layer else ""
        stems = {role: name.removesuffix("_orig").removesuffix("weight") for role, name in roles.items()}
        owners = (prefix, *stems.values())
        unused = {name for name in self._names if name.startswith(owners)}

        def take(name: str) -> Any:
            if f"{name}_orig" in unused and f"{name}_mask" in unused:  # pruned by torch.nn.utils.prune
                return take(f"{name}_orig") * take(f"{name}_mask")
            if name not in unused:
                return None
            unused.remove(name)
            return _floats(name, self._load(name))

        weights = {role: take(f"{stem}weight") for role, stem in stems.items()}
        for role, weight in weights.items():
            if np.ndim(weight) != 2 or not weight.size:
                raise InputError(f"{roles[role]} is {shape_text(np.shape(weight))}; it should be a matrix.")
        stems.setdefault("qkv", f"{prefix}in_proj_")
        fields = _projections(weights, {role: take(f"{stem}bias") for role, stem in stems.items()}, layer)
        for letter in "qkv":
            if f"b_{letter}" not in fields and (bias := take(f"{prefix}{letter}_bias")) is not None:
                fields[f"b_{letter}"] = bias
        fields |= {name: array for name in extras if (array := take(f"{prefix}{name}.weight")) is not None}
        for name in sorted(unused):
            self._refuse_unless_buffer(name, name.removeprefix(prefix), "o" in roles)
        return fields

    def _configured(self, layer: str, config: Config) -> dict[str, Any]:
        if (number := re.search(r"\.(\d+)\.", f".{layer}")) is None:
            raise InputError(
                f"{layer or 'The layer'} is none of the numbered layers that config.json describes."
            )
        decoder, cross = "decoder." in layer, bool(re.search("EncDec|encoder_attn", layer))
        options = config.attention(int(number[1]), decoder=decoder, cross=cross)
        norms = ("q_norm", "k_norm") if config.model_type in ("qwen3", "gemma3_text") else ()
        buckets = ("relative_attention_bias",) if config.relative_attention_num_buckets else ()
        fields = self.arrays(layer, (*norms, *buckets)) | options
        fields.pop("relative_attention_bias", None)
        _check_against(config, fields, layer, norms)
        if norms:
            fields |= {key: fields[key].astype(np.float32) + config.gain_offset for key in norms}
            fields["norm_epsilon"] = config.epsilon
        if cross:
            fields["unrecorded"] = ("context",)
        elif buckets:  # every block uses the first one's table
            name = re.sub(r"\d+", "0", layer) + ".relative_attention_bias.weight"
            if name not in self._names:
                raise InputError(f"{layer} shares the position bias {name}, which is missing.")
            table = _floats(name, self._load(name))
            if table.shape != (shape := (config.relative_attention_num_buckets or 0, options["num_heads"])):
                raise InputError(
                    f"{name} is {shape_text(table.shape)}, but its config.json implies {shape_text(shape)}."
                )
            fields["score_bias"] = BucketBias(table, config.relative_attention_max_distance, not decoder)
        return repacked(fields, config.packing) if self.is_packed(layer) else fields

    def _refuse_unless_buffer(self, name: str, member: str, has_output: bool) -> None:
        if _ROPE_BUFFER.fullmatch(member) or (_MASK_BUFFER.fullmatch(member) and _is_mask(self._load(name))):
            return
        for pattern, feature in _FEATURES.items():
            if re.fullmatch(pattern, member, re.IGNORECASE):
                raise InputError(
                    f"The layer has {feature} ({member}), which mha-gui cannot read from weights."
                )
        could_project = re.fullmatch(r"(?!.*(?:norm|ln|emb))\w+\.(weight|bias)", member, re.IGNORECASE)
        if could_project and (
            not has_output or _WEIGHTS["other"].fullmatch(member.replace("bias", "weight"))
        ):
            raise InputError(
                f"{member.removesuffix(could_project[1])}weight may or may not be the output projection. "
                "Name it out_proj.weight, or drop it."
            )
        raise InputError(
            f"The layer holds {member}, which is no part of the attention that mha-gui computes. "
            "To see the layer without it, drop it."
        )


def _check_against(config: Config, fields: dict[str, Any], layer: str, norms: Collection[str]) -> None:
    if missing := [key for key in ("w_o", *norms) if key not in fields]:
        raise InputError(f"{layer} lacks {missing[0]}, which its config.json implies.")
    if "b_q" in fields and not config.attention_bias:
        raise InputError(f"{layer} holds b_q, but its config.json says that it has no biases.")
    queries = config.head_dim * fields["num_heads"] if config.head_dim else config.hidden_size
    if (shape := fields["w_q"].shape) != (implied := (config.hidden_size, queries)):
        raise InputError(
            f"w_q of {layer} is {shape_text(shape)}, but its config.json implies {shape_text(implied)}."
        )


def _floats(name: str, array: Any) -> Any:
    if "float" not in array.dtype.name and array.dtype.name not in ("int32", "int64"):
        raise InputError(f"{name} holds {array.dtype.name} values. Save the weights as floats.")
    return array.astype(np.float32) if array.dtype.itemsize < 4 else array


def _is_mask(array: Any) -> bool:
    """Whether it is a square of two values, or the single value that fills blocked scores."""
    is_square = array.ndim >= 2 and array.shape[-1] == array.shape[-2] and array.size > 0
    return bool(((array == array.min()) | (array == array.max())).all()) if is_square else array.ndim == 0


def _projections(weights: dict[str, Any], biases: dict[str, Any], layer: str) -> dict[str, Any]:
    # PyTorch stores (out, in). GPT-2's c_attn, told by its shape, is already (in, out).
    if not ("qkv" in weights and weights["qkv"].shape[1] == 3 * len(weights["qkv"])):
        weights = {role: weight.T for role, weight in weights.items()}
    if (packed := weights.pop("qkv", None)) is not None:
        if weights.keys() & set("qkv"):
            raise InputError(f"{layer or 'The layer'} has both a packed projection and separate ones.")
        # w_o reads as many columns as Q has. K and V share the rest, and are narrower if heads share them.
        total = packed.shape[1]
        queries = len(weights["o"]) if "o" in weights else total // 3
        keys, odd = divmod(total - queries, 2)
        if odd or keys < 1 or queries % keys:
            raise InputError(
                f"The packed projection of {layer or 'the layer'} does not split into Q, K and V."
            )
        weights.update(zip("qkv", np.split(packed, [queries, queries + keys], axis=1), strict=True))
    if (bias := biases.pop("qkv")) is not None:
        edges = np.cumsum([weights[letter].shape[1] for letter in "qk"])
        biases.update(zip("qkv", np.split(np.atleast_1d(bias), edges), strict=True))
    return {
        f"{kind}_{role}": array
        for kind, arrays in (("w", weights), ("b", biases))
        for role, array in arrays.items()
        if array is not None
    }
