"""The table of x or context, whose rows are tokens that can be renamed, added, removed and moved."""

from PySide6.QtCore import QSignalBlocker, Qt

from mha_gui.document import edits, resizing
from mha_gui.document.document import Document
from mha_gui.ui.state.session import Session
from mha_gui.ui.tables.input_table import InputTable
from mha_gui.ui.tables.label_editor import LabelEditor


class TokenTable(InputTable):
    def __init__(self, session: Session, step: str) -> None:
        super().__init__(session, step)
        labels = self.verticalHeader()
        labels.setSectionsMovable(True)
        labels.sectionDoubleClicked.connect(self.rename)
        labels.sectionMoved.connect(self._dragged)

    def rename(self, row: int | None = None) -> None:
        self.session.settle()
        row = self._selected_rows().start if row is None else row
        self.go_to(row, max(self.currentIndex().column(), 0))
        self.zoom(True)
        LabelEditor(self, Qt.Orientation.Vertical, row, "token", self._with_labels)

    def _with_labels(self, document: Document, row: int, labels: list[str]) -> Document:
        if row + len(labels) > len(self.grid.values):
            document = resizing.with_token_count(document, row + len(labels), self.step)
        for place, label in enumerate(labels, row):
            document = edits.with_label(document, self.step, place, label)
        return document

    def insert_token(self) -> None:
        """Below the selection."""
        order: list[int | None] = list(range(len(self.grid.values)))
        row = self._selected_rows().stop
        order.insert(row, None)
        self._reorder("Insert Token", order, row)

    def delete_tokens(self) -> None:
        rows = self._selected_rows()
        order = [row for row in range(len(self.grid.values)) if row not in rows]
        if not order:
            self.session.refused.emit(f"{self.step} needs at least one token.")
            return
        self._reorder("Delete Token", list(order), min(rows.start, len(order) - 1))

    def move_token(self, distance: int) -> None:
        row = self._selected_rows().start
        if 0 <= row + distance < len(self.grid.values):
            self._move(row, row + distance)

    def _selected_rows(self) -> range:
        region, current = self.selected_region(), self.currentIndex().row()
        row = current if current >= 0 and self.hasFocus() else len(self.grid.values) - 1
        return region.rows if region else range(row, row + 1)

    def _move(self, old: int, new: int) -> None:
        order: list[int | None] = list(range(len(self.grid.values)))
        order.insert(new, order.pop(old))
        self._reorder("Move Token", order, new)

    def _dragged(self, section: int, old: int, new: int) -> None:
        # The document moves its row, so the header must not move one as well.
        with QSignalBlocker(self.verticalHeader()):
            self.verticalHeader().moveSection(new, old)
        self._move(old, new)

    def _reorder(self, text: str, order: list[int | None], then_row: int) -> None:
        column = max(self.currentIndex().column(), 0)
        if self.session.edit(text, lambda document: resizing.with_tokens(document, order, self.step)):
            self.go_to(then_row, column)
