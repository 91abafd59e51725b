"""Text from the clipboard or a drag: a block, a whole matrix, or an example."""

from typing import Any

import numpy as np
from PySide6.QtCore import QByteArray

from mha_gui.basics.errors import InputError
from mha_gui.document.changes import placing
from mha_gui.document.document import Document
from mha_gui.formats import sources
from mha_gui.formats.pasted import (
    Encoded,
    Pasted,
    as_matrix,
    described,
    lone_matrix,
    matrix_fields,
    read_any,
)
from mha_gui.formats.pasted.masks import from_additive
from mha_gui.layers.layer import parted
from mha_gui.ui.editing.blocks import Block
from mha_gui.ui.importing.editing import check_fit, key_behind, place, place_fields
from mha_gui.ui.importing.questions import read_asking
from mha_gui.ui.shell.window import MainWindow
from mha_gui.ui.widgets.waiting import reported

Found = Pasted | dict[str, Any]

_REFUSED = "Nothing was pasted. "
_PRINTED = ("[", "(", "\\begin")  # a program or LaTeX wrote it, and not a spreadsheet
_PIECE = 2**20  # characters


class Paster:
    def __init__(self, window: MainWindow) -> None:
        self._window, self._session = window, window.session

    def paste(self, text: str | QByteArray) -> None:
        with reported(self._session.refused.emit, _REFUSED):
            opening = text if isinstance(text, str) else bytes(text.left(_PIECE).data()).decode("latin-1")
            if not opening or opening.isspace():
                raise InputError("The clipboard holds no text.")
            block = self._window.current_block()
            found, notes = self._read(text, block.region.step if block else None)
            if block and (matrix := _matrix_for(block.region.step, found)) is not None:
                self._over(block, matrix, notes, is_printed=any(mark in opening for mark in _PRINTED))
            else:
                self._by_name(found, notes)

    def drop(self, text: str | QByteArray, target: str | None) -> None:
        with reported(self._session.refused.emit, _REFUSED):
            found, notes = self._read(text, target)
            if target is not None and (matrix := _matrix_for(target, found)) is not None:
                self._whole(target, matrix, notes)
            else:
                self._by_name(found, notes)

    def _read(self, text: str | QByteArray, target: str | None) -> tuple[Found, list[str]]:
        document = self._session.document

        def read() -> Found:
            found = read_any(text if isinstance(text, str) else _copied(text))
            if parted(target or "")[1] == "mask" and isinstance(found, Pasted):
                return Pasted(from_additive(found.values))
            return as_matrix(found) if isinstance(found, Pasted) else found

        def check(found: Found) -> None:
            key = key_behind(document, target or "x")
            check_fit(document, matrix_fields(key, found) if isinstance(found, Pasted) else found)

        return read_asking(self._window, "Pasting", read, check)

    def _over(self, block: Block, matrix: Pasted, notes: list[str], is_printed: bool) -> None:
        values, labels = (matrix.values.T, None) if block.is_transposed else matrix
        step, rows, columns, head = block.region
        row, column, found = rows.start, columns.start, self._session.document.graph.named[step]
        if values.size == 1:
            values, labels = np.broadcast_to(values, (len(rows), len(columns))), None
        shape = found.shape
        if len(shape) == 1 and 1 in values.shape:
            values = values.reshape(1, -1)
        stands_alone = is_printed or labels is not None
        is_padding = parted(step)[1] == "mask" and is_printed and values.shape == (1, shape[-1])
        # A computed step has the shape that its inputs give it, and one head is never the whole.
        if (
            found.key
            and head is None
            and len(block.bounds.columns) == shape[-1]
            and (
                (is_padding and (row, column) == (0, 0))
                or block.region == block.bounds
                or placing.is_whole(self._session.document, step, values.shape, row, column, stands_alone)
            )
        ):
            self._whole(step, Pasted(values, labels), notes)
        else:
            place(
                self._window,
                f"Paste into {step}",
                lambda document: placing.with_block(document, step, values, row, column, labels, head),
                " ".join(notes),
            )

    def _whole(self, step: str, matrix: Pasted, notes: list[str]) -> None:
        values = matrix_fields(key_behind(self._session.document, step), matrix)
        place_fields(self._window, f"Paste {step}", values, notes)

    def _by_name(self, found: Found, notes: list[str]) -> None:
        if isinstance(found, Pasted):
            raise InputError(
                "Click the table that these numbers belong in, such as x or w_q, and paste there."
            )
        if sources.lacking(found):
            place_fields(self._window, "Paste", found, notes)
            return
        values = {"title": "Pasted example", **found}
        document, more = read_asking(
            self._window, "Pasting", lambda: Document.create(**sources.whole_fields(values, {}))
        )
        if self._session.load("Paste Example", document, unsaved=True):
            self._session.tell(" ".join([f"Pasted a new example with {described(found)}.", *notes, *more]))


def _copied(content: QByteArray) -> Encoded:
    """Piece by piece, since PySide copies the whole at one go to lend it."""
    copy = np.empty(content.size(), np.uint8)
    for start in range(0, len(copy), _PIECE):
        copy[start : start + _PIECE] = np.frombuffer(content.mid(start, _PIECE).data(), np.uint8)
    return copy


def _matrix_for(step: str, found: Found) -> Pasted | None:
    """A lone matrix goes where it is put, but a mask that was read as one only into the mask."""
    is_mask = isinstance(found, dict) and "mask" in found
    return None if is_mask and parted(step)[1] != "mask" else lone_matrix(found)
