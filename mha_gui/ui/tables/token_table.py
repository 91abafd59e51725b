"""The table of x or context, whose rows are tokens that can be renamed, added, removed and moved."""

from PySide6.QtCore import QEvent, QObject, QRect, QSignalBlocker, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit

from mha_gui.document import edits, resizing
from mha_gui.ui.state.session import Session
from mha_gui.ui.tables.input_table import InputTable


class TokenTable(InputTable):
    def __init__(self, session: Session, step: str) -> None:
        super().__init__(session, step)
        self._renaming: int | None = None
        self._label_editor = QLineEdit(self)
        self._label_editor.setAccessibleName("Token label")
        self._label_editor.hide()
        self._label_editor.installEventFilter(self)
        labels = self.verticalHeader()
        labels.setSectionsMovable(True)
        labels.sectionDoubleClicked.connect(self.rename)
        labels.sectionMoved.connect(self._dragged)
        session.settling.connect(self._finish_renaming)

    def rename(self, row: int | None = None) -> None:
        self.session.settle()
        row = self._selected_rows().start if row is None else row
        self.go_to(row, max(self.currentIndex().column(), 0))
        labels, editor = self.verticalHeader(), self._label_editor
        width = max(labels.width(), 8 * self.fontMetrics().height())
        top = labels.y() + labels.sectionViewportPosition(row)
        editor.setGeometry(QRect(0, top, width, labels.defaultSectionSize()))
        editor.setText((self.grid.row_labels or ())[row])
        editor.selectAll()
        editor.show()
        editor.raise_()
        editor.setFocus()
        self._renaming = row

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

    def _finish_renaming(self, keep: bool = True) -> None:
        row, self._renaming = self._renaming, None
        if row is None:
            return
        editor = self._label_editor
        if editor.hasFocus():
            self.setFocus()
        editor.hide()
        if keep and editor.text() != (self.grid.row_labels or ())[row]:
            label = editor.text()
            self.session.edit(
                "Rename Token", lambda document: edits.with_label(document, self.step, row, label)
            )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(watched, QLineEdit) and self._renaming is not None and watched is self._label_editor:
            if event.type() == QEvent.Type.FocusOut:
                self._finish_renaming()
            elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
                return self._handle_label_key(event, self._renaming)
        return super().eventFilter(watched, event)

    def _handle_label_key(self, event: QKeyEvent, row: int) -> bool:
        key = event.key()
        if key not in (Qt.Key.Key_Escape, Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab):
            return False
        self._finish_renaming(keep=key != Qt.Key.Key_Escape)
        if key == Qt.Key.Key_Tab and row + 1 < len(self.grid.values):
            self.rename(row + 1)
        return True
