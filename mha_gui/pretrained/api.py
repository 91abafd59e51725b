"""The way in to pretrained models. Their libraries are an extra, and load only here."""

import os
from typing import TYPE_CHECKING

from mha_gui.basics.progress import Progress, unwatched
from mha_gui.document.document import Document
from mha_gui.formats.extras import needing

if TYPE_CHECKING:
    from mha_gui.pretrained.forward import ForwardPass
    from mha_gui.pretrained.survey import Survey


def model_document(
    name: str | os.PathLike[str], text: str, layer: int = 0, *, progress: Progress = unwatched
) -> Document:
    """One attention layer of a pretrained model, reading `text`, as an ordinary document.

    `name` is a Hugging Face name, such as "distilbert/distilgpt2", or a folder. A model that is not in the
    cache is downloaded. Bad input raises a `ValueError` that names the cause.
    """
    return start_pass(os.fspath(name), text, layer, progress).up_to(layer, progress).document(layer)


def start_pass(name: str, text: str, layer: int = 0, progress: Progress = unwatched) -> "ForwardPass":
    """Open a model that has this layer, and embed the text."""
    with needing("models", "Opening a model"):
        from mha_gui.pretrained.forward import ForwardPass
        from mha_gui.pretrained.model import open_model

        return ForwardPass.start(open_model(name, text, layer, progress), text)


def start_survey(name: str, text: str, layer: int = 0, progress: Progress = unwatched) -> "Survey":
    forward = start_pass(name, text, layer, progress)
    from mha_gui.pretrained.survey import Survey

    return Survey.of(forward)
