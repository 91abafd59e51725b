"""A PyTorch or Keras layer in a running program, as a document. Neither library is imported."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mha_gui.basics.errors import InputError, shape_text
from mha_gui.document.document import Document
from mha_gui.document.placing import completed
from mha_gui.formats.weights import Tensors, chosen_layer, keras

_HEAD_COUNT_NAMES = ("num_heads", "n_heads", "n_head", "nhead", "num_attention_heads", "heads", "h")


def layer_document(
    layer: Any,
    x: Any,
    *,
    context: Any = None,
    num_heads: int | None = None,
    tokens: Sequence[str] | None = None,
    **options: Any,
) -> Document:
    """The layer on `x`, without dropout. `x` and `context` are one sequence, or a batch of one.

    What is passed to the layer when it is called goes in `options`, such as `causal=True` or a `mask`
    in which 1 means may attend.
    """
    if hasattr(layer, "get_config") and hasattr(layer, "get_weights"):
        values = _keras_fields(layer)
    elif hasattr(layer, "state_dict"):
        values = _torch_fields(layer)
    else:
        raise InputError(
            f"layer is a {type(layer).__name__}; it should be a PyTorch or Keras attention layer."
        )
    counts = (num_heads, values.get("num_heads"), *(getattr(layer, name, None) for name in _HEAD_COUNT_NAMES))
    count = next((count for count in counts if isinstance(count, int | np.integer)), None)
    if count is None:
        raise InputError("The layer does not say how many heads it has. Pass num_heads.", "num_heads")
    batch_axis = 0 if getattr(layer, "batch_first", True) else 1
    additions = {"x": _sequence("x", x, batch_axis), "num_heads": count, **options}
    if context is not None:
        additions["context"] = _sequence("context", context, batch_axis)
    return Document.create(**completed({"title": type(layer).__name__, **values}, additions), tokens=tokens)


def _keras_fields(layer: Any) -> dict[str, Any]:
    config = layer.get_config()
    if "key_dim" not in config and "num_query_heads" not in config:
        raise InputError(f"layer is a {type(layer).__name__}. Pass the MultiHeadAttention layer itself.")
    keras.check_config(config)
    if not layer.get_weights():
        raise InputError("The layer has no weights yet. Call it once, so that Keras builds them.")
    parts = {letter: getattr(layer, f"_{part}").get_weights() for letter, part in keras.PARTS.items()}
    return keras.layer_fields(parts)


def _torch_fields(layer: Any) -> dict[str, Any]:
    if getattr(layer, "add_zero_attn", False):
        raise InputError("The layer has add_zero_attn=True, which mha-gui does not compute.")
    if type(layer).__module__.startswith("transformers."):
        raise InputError(
            "A transformers layer takes its mask and positions from the model around it. "
            "Open it with: mha-gui model NAME TEXT"
        )
    state = layer.state_dict()
    tensors = Tensors(state, lambda name: _array(state[name]))
    names = tensors.names()
    if names and "" not in names:
        raise InputError(
            f"layer is a {type(layer).__name__}. Pass the attention in it, such as its {names[0]}."
        )
    return tensors.fields(chosen_layer(names, "" if names else None))


def _array(tensor: Any) -> Any:
    return tensor.detach().cpu().double().numpy() if hasattr(tensor, "detach") else np.asarray(tensor)


def _sequence(name: str, value: Any, batch_axis: int) -> Any:
    if len(getattr(value, "shape", ())) != 3:
        return value
    array = _array(value)
    if array.shape[batch_axis] != 1:
        layout = ", as the layer has batch_first=False" if batch_axis else ""
        raise InputError(
            f"{name} is {shape_text(array.shape)}: a batch of {array.shape[batch_axis]}{layout}. "
            f"Pass one item, such as {name}[{':, ' * batch_axis}0].",
            name,
        )
    return array.squeeze(batch_axis)
