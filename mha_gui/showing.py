"""The public functions that open the window. Qt loads only when one is called."""

import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, cast

from numpy.typing import ArrayLike

from mha_gui.basics.errors import InputError, listed
from mha_gui.document.document import Document
from mha_gui.pretrained.api import model_reader

if TYPE_CHECKING:
    from mha_gui.checking.diagnosis import Diagnosis
    from mha_gui.pretrained.model import Model
    from mha_gui.ui.shell.window import MainWindow


def show(
    x: "ArrayLike | Document | Model | Diagnosis | None",
    w_q: ArrayLike | None = None,
    w_k: ArrayLike | None = None,
    w_v: ArrayLike | None = None,
    w_o: ArrayLike | None = None,
    num_heads: int | None = None,
    *,
    tokens: Sequence[str] | None = None,
    block: bool = True,
    **options: Any,
) -> "MainWindow":
    """Open the window on these inputs, with the options of `trace`, and return it.

    In their place it takes what `load` or `open_model` gives, or a diagnosis, which opens as a comparison.
    With `block=False` it returns at once; IPython keeps the window live.
    """
    from mha_gui.checking.diagnosis import Diagnosis
    from mha_gui.ui.launch import diagnosis_window, kept_open, launch

    inputs = {"w_q": w_q, "w_k": w_k, "w_v": w_v, "w_o": w_o, "num_heads": num_heads, "tokens": tokens}
    # A model is known by its document, since its class needs libraries that may not be installed.
    if not isinstance(getattr(x, "document", x), Document):
        return launch(Document.create(x=x, **inputs, **options), block=block)
    if extra := [name for name, value in (inputs | options).items() if value is not None]:
        raise InputError(f"A document, model or diagnosis is shown as it is. Leave out {listed(extra)}.")
    if isinstance(x, Diagnosis):
        return kept_open(diagnosis_window(x), block=block)
    return launch(cast("Document | Model", x), block=block)


def show_layer(layer: Any, x: ArrayLike, *, block: bool = True, **options: Any) -> "MainWindow":
    """Open the window on a live PyTorch or Keras attention layer and its input.

    The layer is run, to find the layout and options that reproduce it. `options` are `context`, `tokens`,
    `num_heads`, `call` for a layer that needs more arguments than x, and those of `trace`, which apply last.
    """
    from mha_gui.trained.matching import layer_document
    from mha_gui.ui.launch import launch

    return launch(layer_document(layer, x, **options), block=block)


def show_model(
    name: str | os.PathLike[str],
    text: str | None = None,
    layer: int = 0,
    block: bool = True,
    *,
    target: str | None = None,
    image: str | os.PathLike[str] | None = None,
) -> "MainWindow":
    """Open the window on a pretrained model, at one of its layers, and return it. See `open_model`."""
    from mha_gui.ui.launch import kept_open, model_window

    return kept_open(model_window(model_reader(name, text, target, layer, image=image), layer), block=block)


def show_attentions(
    maps: Iterable[ArrayLike],
    tokens: Sequence[str] | None = None,
    *,
    context_tokens: Sequence[str] | None = None,
    block: bool = True,
) -> "MainWindow":
    """Open the window on any model's attention weights, and return it.

    `maps` is what transformers gives with `output_attentions=True`: for each layer, (heads, queries, keys),
    with or without a batch of one before it. `context_tokens` label the keys of cross-attention.
    """
    from mha_gui.pretrained.maps import maps_document
    from mha_gui.ui.launch import launch

    return launch(maps_document(maps, tokens, context_tokens), block=block)
