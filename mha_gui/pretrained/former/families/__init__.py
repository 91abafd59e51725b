"""The architectures that we implement. Anything else in a config.json is refused by name."""

from collections.abc import Mapping
from typing import Any

import msgspec

from mha_gui.basics.errors import InputError, quoted
from mha_gui.pretrained.former.families.base import Family
from mha_gui.pretrained.former.families.bert import Bert
from mha_gui.pretrained.former.families.functions import ACTIVATIONS
from mha_gui.pretrained.former.families.gpt2 import Gpt2
from mha_gui.pretrained.former.families.llama import Llama

_FAMILIES: dict[str, type[Family]] = {"gpt2": Gpt2, "bert": Bert, "llama": Llama}
_FIXED_FOR_ALL: dict[str, Any] = {
    "add_cross_attention": False,
    "auto_map": {},  # the model's own code
    "pruned_heads": {},
    "quantization_config": None,
}


def family_of(name: str, config: Mapping[str, Any]) -> Family:
    model_type = config.get("model_type")
    if (kind := _FAMILIES.get(str(model_type))) is None:
        raise InputError(
            f"{name} has model_type {quoted(model_type)}, which is not implemented. "
            f"These are: {', '.join(_FAMILIES)}."
        )
    for setting, implemented in {**_FIXED_FOR_ALL, **kind.fixed}.items():
        if (value := _look_up(config, setting)) not in (None, implemented):
            raise InputError(f"{name} sets {setting} to {quoted(value, 60)}, which is not implemented.")
    try:
        family = msgspec.convert(config, kind)
    except msgspec.ValidationError as error:
        raise InputError(f"config.json of {name} is not valid: {error}.") from None
    if family.hidden_act not in ACTIVATIONS:
        raise InputError(
            f"{name} uses the activation {quoted(family.hidden_act)}, which is not implemented. "
            f"These are: {', '.join(ACTIVATIONS)}."
        )
    return family


def _look_up(config: Any, setting: str) -> Any:
    for key in setting.split("."):
        config = config.get(key) if isinstance(config, Mapping) else None
    return config
