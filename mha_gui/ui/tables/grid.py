"""What a table shows of one matrix: its numbers, its labels, and which head owns what."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from PySide6.QtGui import QImage

from mha_gui.basics.arrays import Array, peak
from mha_gui.document.document import Document
from mha_gui.document.keys import BIASES
from mha_gui.explaining.naming import row_labels


class Bands(NamedTuple):
    """Runs of `size` rows or columns. Run i belongs to `sharing` heads, from `first + i * sharing` on."""

    size: int
    sharing: int = 1
    first: int = 0

    def heads(self, position: int) -> range:
        start = self.first + position // self.size * self.sharing
        return range(start, start + self.sharing)


@dataclass(frozen=True, eq=False)
class Grid:
    values: Array
    peak: float  # the magnitude that gets the strongest tint
    row_labels: tuple[str, ...] | None = None  # numbers if None
    column_labels: tuple[str, ...] | None = None
    row_bands: Bands | None = None
    column_bands: Bands | None = None
    is_typed: bool = False  # shown as typed: no trailing zeros, and a tiny number never passes for 0
    pictures: dict[object, QImage] = field(default_factory=dict, init=False)  # kept by `paint_colours`


def grid_of(document: Document, step: str, values: Array, head: int | None = None) -> Grid:
    """`values` labelled as the named input or computed step of the document."""
    values = np.atleast_2d(values).astype(np.float64, copy=False)
    group = document.num_heads // document.kv_heads
    letter = step.removeprefix("w_").removeprefix("b_").removesuffix("_rotated")
    column_bands = {
        "q": Bands(document.d_k),
        "k": Bands(document.d_k, group),
        "v": Bands(document.d_v, group),
        "heads": Bands(document.d_v, first=head or 0),
        "concat": Bands(document.d_v),
        "output": Bands(document.d_v) if document.w_o is None else None,
    }.get(letter)
    is_input = step in document.peaks and np.may_share_memory(values, getattr(document, step))
    return Grid(
        values,
        document.peaks[step] if is_input else peak(values),
        ("+",) if step in BIASES else row_labels(document, step),
        document.key_labels if step == "mask" else None,
        Bands(document.d_v) if step == "w_o" else None,
        column_bands,
        step in document.peaks or step == "mask",
    )
