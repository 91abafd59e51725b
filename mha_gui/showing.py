"""The public functions that open the window. Qt loads only when one is called."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from mha_gui.document.document import Document

if TYPE_CHECKING:
    from mha_gui.ui.shell.window import MainWindow


def show(
    x: ArrayLike,
    w_q: ArrayLike,
    w_k: ArrayLike,
    w_v: ArrayLike,
    w_o: ArrayLike | None,
    num_heads: int,
    *,
    tokens: Sequence[str] | None = None,
    block: bool = True,
    **options: Any,
) -> "MainWindow":
    """Open the window on these inputs, with the options of `trace`, and return it.

    With `block=False` it returns at once; IPython keeps the window live.
    """
    from mha_gui.ui.launch import launch

    inputs = {"x": x, "w_q": w_q, "w_k": w_k, "w_v": w_v, "w_o": w_o, "num_heads": num_heads}
    return launch(Document.create(**inputs, tokens=tokens, **options), block=block)


def show_layer(layer: Any, x: ArrayLike, *, block: bool = True, **options: Any) -> "MainWindow":
    """Open the window on a live PyTorch or Keras attention layer and its input.

    The layer is run, to find the layout and options that reproduce it. `options` are `context`, `tokens`,
    `num_heads`, `call` for a layer that needs more arguments than x, and those of `trace`, which apply last.
    """
    from mha_gui.trained.matching import layer_document
    from mha_gui.ui.launch import launch

    return launch(layer_document(layer, x, **options), block=block)


def show_model(name: str | os.PathLike[str], text: str, layer: int = 0, block: bool = True) -> "MainWindow":
    """Open the window on one layer of a pretrained model, reading `text`, and return it.

    `name` is a Hugging Face name, such as "distilbert/distilgpt2", or a folder.
    """
    from mha_gui.ui.models.launch import launch_model

    return launch_model(os.fspath(name), text, layer, block=block)
