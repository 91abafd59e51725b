"""Text from the clipboard or a drag: a block, a whole matrix, or an example."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from mha_gui.basics.errors import InputError, listed, shape_text
from mha_gui.basics.progress import Cancelled
from mha_gui.document import keys, placing
from mha_gui.document.document import Document
from mha_gui.formats.pasted import Pasted, lone_matrix, read_any
from mha_gui.ui.importing.editing import place
from mha_gui.ui.shell.window import MainWindow
from mha_gui.ui.tables.input_table import InputTable
from mha_gui.ui.widgets.waiting import wait_for


class Paster:
    def __init__(self, window: MainWindow) -> None:
        self._window, self._session = window, window.session

    def paste(self, text: str) -> None:
        with self._refusing():
            if not text or text.isspace():
                raise InputError("The clipboard holds no text.")
            found = wait_for(self._window, "Pasting", lambda _: read_any(text))
            table, matrix = self._window.current_input(), lone_matrix(found)
            if table is not None and matrix is not None:
                self._at_cursor(table, matrix, is_printed="[" in text or "\\begin" in text)
            else:
                self._by_name(found)

    def drop(self, text: str, target: str | None) -> None:
        with self._refusing():
            found = wait_for(self._window, "Pasting", lambda _: read_any(text))
            if target is not None and (matrix := lone_matrix(found)) is not None:
                self._whole(target, matrix)
            else:
                self._by_name(found)

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self._session.refused.emit(f"Nothing was pasted. {error}")
        except Cancelled:
            pass

    def _at_cursor(self, table: InputTable, matrix: Pasted, is_printed: bool) -> None:
        values, labels = matrix
        step, region = table.step, table.selected_region()
        if region is None:
            row, column = max(table.currentIndex().row(), 0), max(table.currentIndex().column(), 0)
        else:
            row, column = region.rows.start, region.columns.start
            if values.size == 1:
                values, labels = np.broadcast_to(values, table.values_in(region).shape), None
        if step in keys.BIASES and 1 in values.shape:
            values = values.reshape(1, -1)
        stands_alone = is_printed or labels is not None
        if region == table.whole_region() or placing.is_whole(
            self._session.document, step, values.shape, row, column, stands_alone
        ):
            self._whole(step, Pasted(values, labels))
        else:
            place(
                self._window,
                f"Paste into {step}",
                lambda document: placing.with_block(document, step, values, row, column, labels),
            )

    def _whole(self, step: str, matrix: Pasted) -> None:
        reshaped = np.atleast_2d(getattr(self._session.document, step)).shape != matrix.values.shape
        place(
            self._window,
            f"Paste {step}",
            lambda document: placing.with_matrix(document, step, *matrix),
            f"{step} is now {shape_text(matrix.values.shape)}." if reshaped else "",
        )

    def _by_name(self, found: Pasted | Mapping[str, Any]) -> None:
        if isinstance(found, Pasted):
            raise InputError(
                "Click the table that these numbers belong in, such as x or w_q, and paste there."
            )
        if placing.missing_keys(found) in ([], ["num_heads"]):
            self._example(found)
        else:
            change = partial(placing.with_fields, values=found)
            place(self._window, "Paste", change, f"Pasted {listed(list(found))}.")

    def _example(self, values: Mapping[str, Any]) -> None:
        complete = {"title": "Pasted example", "num_heads": 1, **values}
        document = wait_for(self._window, "Pasting", lambda _: Document.create(**complete))
        if self._session.load("Paste Example", document, unsaved=True):
            heads = "" if "num_heads" in values else " It gives no num_heads, so there is one head."
            self._session.tell(f"Pasted a new example with {listed(list(values))}.{heads}")
