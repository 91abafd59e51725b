"""mha-gui model"""

import argparse
from pathlib import Path

from mha_gui.cli.outputs import check_output, progress_line
from mha_gui.formats import documents
from mha_gui.pretrained.api import model_document, model_reader
from mha_gui.pretrained.catalogue import SUGGESTIONS, download_size_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    names = ", ".join(f"{model.name} ({download_size_text(model.download_bytes)})" for model in SUGGESTIONS)
    parser.add_argument("name", metavar="NAME", help=f"a folder, or a Hugging Face name such as {names}")
    # With nargs="?", argparse would refuse a text that comes after a flag.
    parser.add_argument("text", metavar="[TEXT]", help="the sentence for the model to read").required = False
    parser.add_argument(
        "--target", metavar="TEXT", help="what the decoder of a model like T5 has written so far"
    )
    parser.add_argument("--image", type=Path, metavar="FILE", help="a picture, for a model like ViT")
    parser.add_argument("--layer", type=int, default=0, metavar="N", help="counted from 0 (default: 0)")
    parser.add_argument(
        "--save", type=Path, metavar="OUT", help="write the layer as a .json or .npz document, with no window"
    )


def run(arguments: argparse.Namespace) -> int:
    name, text, layer, image = arguments.name, arguments.text, arguments.layer, arguments.image
    if arguments.save is not None:
        _save_layer(arguments)
        return 0
    from mha_gui.ui import process
    from mha_gui.ui.launch import kept_open, model_window

    process.dedicate()
    with progress_line() as progress:
        read = model_reader(name, text, arguments.target, layer, image=image, progress=progress)
        window = model_window(read, layer)
    kept_open(window)
    return 0


def _save_layer(arguments: argparse.Namespace) -> None:
    documents.check_suffix(arguments.save)
    check_output(arguments, "save")
    with progress_line() as progress:
        inputs = {"target": arguments.target, "image": arguments.image}
        layer = model_document(arguments.name, arguments.text, arguments.layer, **inputs, progress=progress)
    documents.save(layer, arguments.save)
