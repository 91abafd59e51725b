"""Typing in a cell: every keystroke previews, Enter keeps, Esc puts the old value back."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QAbstractItemModel, QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from mha_gui.basics.errors import InputError
from mha_gui.basics.numbers import exact_text, parse_number
from mha_gui.ui.tables.model import Index
from mha_gui.ui.widgets.keys import ARROWS
from mha_gui.ui.widgets.settings import claims_undo

if TYPE_CHECKING:
    from mha_gui.ui.tables.input_table import InputTable

_KEY = Qt.Key


class CellDelegate(QStyledItemDelegate):
    def __init__(self, table: "InputTable") -> None:
        super().__init__(table)
        self._table = table
        self._editor: QLineEdit | None = None
        self._cell = (0, 0)
        self._previewed: str | None = None  # the text whose value the document now holds
        self.is_typing_over = False  # set while a typed character opens the editor
        self._arrows_move_on = False
        table.session.settling.connect(self.finish)

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        self._table.session.settle()
        self._cell, self._arrows_move_on = (index.row(), index.column()), self.is_typing_over
        self._editor = QLineEdit(exact_text(self._table.grid.values[self._cell]), parent)
        self._editor.setAccessibleName(f"{self._table.step} row {index.row()}, column {index.column()}")
        self._previewed = self._editor.text()
        self._editor.textEdited.connect(self._preview)
        return self._editor

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        """The editor keeps what was typed while its own previews change the cell."""

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        self._keep()

    def updateEditorGeometry(self, editor: QWidget, option: QStyleOptionViewItem, index: Index) -> None:
        self._place()

    def destroyEditor(self, editor: QWidget, index: Index) -> None:
        if editor is self._editor:
            self._editor = None
        super().destroyEditor(editor, index)

    def finish(self) -> None:
        """Keep what was typed, if it is a number, and close the editor."""
        if self._editor is not None:
            self._keep()
            self._close()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is self._editor and isinstance(event, QKeyEvent):
            is_press = event.type() == QEvent.Type.KeyPress
            if claims_undo(event) or (is_press and self._handle_key(event)):
                return True
        return super().eventFilter(watched, event)

    def _handle_key(self, event: QKeyEvent) -> bool:
        key, table = _KEY(event.key()), self._table
        shift = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        if key == _KEY.Key_Escape:
            table.session.cancel_preview()
            self._close()
            table.session.tell("")
            return True
        if key in ARROWS and not shift and (self._arrows_move_on or ARROWS[key][0]):
            move = ARROWS[key]
        elif key in (_KEY.Key_Tab, _KEY.Key_Backtab, _KEY.Key_Return, _KEY.Key_Enter):
            move = None
        else:
            return False
        if self._keep():  # otherwise the editor stays open, with the reason beside it
            self._close()
            if move:
                table.step_cursor(*move)
            else:
                QApplication.sendEvent(table, event)
        return True

    def _preview(self, text: str) -> None:
        self._place()
        if _is_number(text):
            self._previewed = text if self._table.preview_text(*self._cell, text) else None
        elif not text or not _is_number(text + "1"):  # "1/" and "-" are on their way to a number
            self._previewed = None
            self._table.session.cancel_preview()

    def _keep(self) -> bool:
        if self._editor is None:
            return True
        text = self._editor.text()
        accepted = text == self._previewed or self._table.preview_text(*self._cell, text.strip() or "0")
        self._previewed = text if accepted else None
        self._table.session.commit()
        return accepted

    def _close(self) -> None:
        editor, self._editor = self._editor, None
        if editor is not None:
            self.closeEditor.emit(editor, QStyledItemDelegate.EndEditHint.NoHint)

    def _place(self) -> None:
        """Over the cell, and wider if the text needs it."""
        if (editor := self._editor) is None:
            return
        box = self._table.visualRect(self._table.matrix_model.index(*self._cell)).adjusted(0, 0, 1, 1)
        room = self._table.viewport().width()
        box.setWidth(min(room, max(box.width(), editor.fontMetrics().horizontalAdvance(editor.text()) + 14)))
        box.moveLeft(min(box.left(), room - box.width()))
        editor.setGeometry(box)


def _is_number(text: str) -> bool:
    try:
        parse_number(text)
    except InputError:
        return False
    return True
