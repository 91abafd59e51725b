"""The way in to pretrained models. Their libraries are an extra, and load only here."""

import os
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from mha_gui.basics.extras import needing
from mha_gui.basics.progress import Progress, unwatched
from mha_gui.document.document import Document

if TYPE_CHECKING:
    from mha_gui.pretrained.model import Model

Name = str | os.PathLike[str]


def open_model(
    name: Name,
    text: str | None = None,
    target: str | None = None,
    *,
    image: Name | None = None,
    progress: Progress = unwatched,
) -> "Model":
    """A whole pretrained model, reading `text` or the picture at `image`.

    `name` is a Hugging Face name, such as "distilbert/distilgpt2", or a folder. A model that is not in the
    cache is downloaded. `target` is what the decoder of a model like T5 has written so far.
    Bad input raises a `ValueError` that names the cause.
    """
    return model_reader(name, text, target, image=image, progress=progress)()


def model_reader(
    name: Name,
    text: str | None,
    target: str | None,
    layer: int = 0,
    *,
    image: Name | None = None,
    progress: Progress = unwatched,
) -> "Callable[[], Model]":
    """Check the input and `layer`, and download what is missing. Calling the result reads the weights."""
    with needing("models", "Opening a model"):
        from mha_gui.pretrained.files import ModelFiles
        from mha_gui.pretrained.model import Model
        from mha_gui.pretrained.opening import prepared

        files = ModelFiles(os.fspath(name).strip(), progress)
        progress(0, f"Opening {files.name}")
        return partial(Model.of, *prepared(files, text, target, _path(image), layer), progress)


def model_document(
    name: Name,
    text: str | None = None,
    layer: int = 0,
    *,
    target: str | None = None,
    image: Name | None = None,
    progress: Progress = unwatched,
) -> Document:
    """One attention layer of a pretrained model, as an ordinary document. Later layers are not even read."""
    with needing("models", "Opening a model"):
        from mha_gui.pretrained.files import ModelFiles
        from mha_gui.pretrained.opening import one_layer, prepared

        files = ModelFiles(os.fspath(name).strip(), progress)
        return one_layer(*prepared(files, text, target, _path(image), layer), layer, progress)


def open_experiment(
    path: Path, may_download: Callable[[str], bool], progress: Progress = unwatched
) -> "Model":
    """`may_download` is asked, with the model's name, before the network is first used."""
    with needing("models", "Opening a model"):
        from mha_gui.pretrained import experiments
        from mha_gui.pretrained.opening import reopened

        return reopened(experiments.read(path), may_download, progress)


def load(path: Name, *, download: bool = False) -> "Document | Model":
    """A saved document, or a saved experiment as a live model.

    An experiment's model is fetched only with `download`. There is a warning if its weights have changed.
    """
    from mha_gui.formats import documents
    from mha_gui.pretrained.experiments import is_experiment

    if not is_experiment(file := Path(path).expanduser()):
        return documents.load(file)
    model = open_experiment(file, lambda name: download)
    if model.notice:
        warnings.warn(model.notice, stacklevel=2)
    return model


def _path(name: Name | None) -> Path | None:
    return None if name is None else Path(name).expanduser()
