"""Changes to the numbers in one input, which keep its shape."""

from typing import Literal

import numpy as np

from mha_gui.basics.arrays import Array, frozen
from mha_gui.basics.cells import Region, block_of
from mha_gui.basics.errors import InputError, shape_text
from mha_gui.document.document import Document
from mha_gui.document.keys import LABEL_KEYS

Fill = Literal["zeros", "identity", "random"]


def input_matrix(document: Document, name: str) -> Array:
    """An input as a table shows it: a bias is one row."""
    array: Array = getattr(document, name)
    return np.atleast_2d(array)


def with_values(document: Document, region: Region, values: Array | float) -> Document:
    array = getattr(document, region.step).astype(np.float64)
    np.atleast_2d(array)[block_of(region.rows, region.columns)] = values
    return document.replace(**{region.step: frozen(array)})


def filled(document: Document, region: Region, fill: Fill, seed: int = 0) -> Document:
    shape = (len(region.rows), len(region.columns))
    if fill == "zeros":
        return with_values(document, region, 0.0)
    if fill == "identity":
        return with_values(document, region, np.eye(*shape))
    # Each matrix gets its own numbers from one seed; weights are sized so that scores stay near 1.
    random = np.random.default_rng([seed, *region.step.encode()])
    if region.step == "mask":
        return with_values(document, region, random.random(shape).round())
    fan_in = len(input_matrix(document, region.step)) if region.step.startswith("w_") else 1
    return with_values(
        document, region, random.normal(0, fan_in**-0.5, shape).round(2 if fan_in <= 64 else 4)
    )


def transposed(document: Document, name: str) -> Document:
    matrix = input_matrix(document, name)
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(
            f"{name} is {shape_text(matrix.shape)}. Its transpose would not fit the other matrices; "
            "only a square one can be transposed in place.",
            name,
        )
    return document.replace(**{name: getattr(document, name).T})


def with_label(document: Document, name: str, row: int, label: str) -> Document:
    """Rename a token of x or of context."""
    labels = list(document.query_labels if name == "x" else document.key_labels)
    labels[row] = label
    return document.replace(**{LABEL_KEYS[name]: labels})


def blank_document() -> Document:
    """Four tokens and two heads, with identities everywhere so that any edit shows."""
    eye = np.eye(4)
    return Document.create(x=eye, w_q=eye, w_k=eye, w_v=eye, w_o=eye, num_heads=2)
