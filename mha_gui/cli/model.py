"""mha-gui model"""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from mha_gui.basics.errors import InputError
from mha_gui.formats import documents
from mha_gui.pretrained.api import model_document, open_model
from mha_gui.pretrained.catalogue import SUGGESTIONS, download_size_text

if TYPE_CHECKING:
    from mha_gui.pretrained.model import Model

_CLEAR_LINE = "\r\x1b[K"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    names = ", ".join(f"{model.name} ({download_size_text(model.download_bytes)})" for model in SUGGESTIONS)
    parser.add_argument("name", metavar="NAME", help=f"a folder, or a Hugging Face name such as {names}")
    parser.add_argument("text", nargs="?", metavar="TEXT", help="the sentence for the model to read")
    parser.add_argument(
        "--target", metavar="TEXT", help="what the decoder of a model like T5 has written so far"
    )
    parser.add_argument("--image", type=Path, metavar="FILE", help="a picture, for a model like ViT")
    parser.add_argument("--layer", type=int, default=0, metavar="N", help="counted from 0 (default: 0)")
    parser.add_argument(
        "--save", type=Path, metavar="OUT", help="write the layer as a .json or .npz document, with no window"
    )


def run(arguments: argparse.Namespace) -> int:
    try:
        if arguments.save is None:
            from mha_gui.ui.launch import launch_model

            model = _whole_model(arguments)
            _show_progress(1, "")
            launch_model(model, arguments.layer)
        else:
            _save(arguments)
    finally:
        _show_progress(1, "")
    return 0


def _save(arguments: argparse.Namespace) -> None:
    if arguments.save.suffix.lower() not in (".json", ".npz"):
        raise InputError(f"--save writes a document, so {arguments.save} should end in .json or .npz.")
    if arguments.target is None:
        name, text, image = arguments.name, arguments.text, arguments.image
        document = model_document(name, text, arguments.layer, image=image, progress=_show_progress)
    else:
        document = _whole_model(arguments).layer_document(arguments.layer)
    documents.save(document, arguments.save)


def _whole_model(arguments: argparse.Namespace) -> "Model":
    name, text, target = arguments.name, arguments.text, arguments.target
    return open_model(name, text, target, image=arguments.image, progress=_show_progress)


def _show_progress(fraction: float, activity: str) -> None:
    if sys.stderr.isatty():
        print(_CLEAR_LINE + activity, end="", file=sys.stderr, flush=True)
