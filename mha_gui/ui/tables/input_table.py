"""An editable table of one input: type, sweep or nudge its numbers."""

from decimal import Decimal

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QAbstractItemDelegate, QAbstractItemView, QWidget

from mha_gui.basics.cells import Cell, Region
from mha_gui.document import edits
from mha_gui.ui.state.session import Session
from mha_gui.ui.tables.editor import CellDelegate, typed_into
from mha_gui.ui.tables.grid import grid_of
from mha_gui.ui.tables.model import NO_GRID
from mha_gui.ui.tables.table import MatrixTable

_MODIFIER = Qt.KeyboardModifier
# Many Linux desktops keep Alt with a drag for moving windows, so Ctrl sweeps too.
_SWEEPS = _MODIFIER.AltModifier | _MODIFIER.ControlModifier
_NUDGE, _FINE_NUDGE, _PER_PIXEL = Decimal("0.1"), Decimal("0.01"), Decimal("0.02")
_TRIGGER = QAbstractItemView.EditTrigger


class InputTable(MatrixTable):
    def __init__(self, session: Session, step: str) -> None:
        super().__init__(session, step)
        self._values: object = None
        self._headings: tuple[object, ...] = ()
        self._is_fitted = True
        self._drag_start: QPoint | None = None
        self._swept: Decimal | None = None  # how far the gesture under way has moved the current cell
        self._delegate = CellDelegate(self)
        self.setItemDelegate(self._delegate)
        self.setEditTriggers(_TRIGGER.DoubleClicked | _TRIGGER.EditKeyPressed | _TRIGGER.AnyKeyPressed)
        self.matrix_model.write = self._write
        session.document_changed.connect(self.refresh)
        session.history_changed.connect(self._fit_after_change)
        session.settling.connect(self._end_sweep)
        self.refresh()

    def refresh(self) -> None:
        document = self.session.document
        values = getattr(document, self.step)
        headings = (document.query_labels, document.key_labels, document.num_heads, document.kv_heads)
        if values is not self._values or headings != self._headings:
            self._values, self._headings, self._is_fitted = values, headings, False
            self.show_grid(NO_GRID if values is None else grid_of(document, self.step, values))

    def _fit_after_change(self) -> None:
        """Columns only widen during a gesture, and narrow again after it."""
        if not self._is_fitted:
            self._is_fitted = True
            self.fit_columns()

    def closeEditor(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        super().closeEditor(editor, hint)
        self.fit_columns()

    def minimumSizeHint(self) -> QSize:
        """A small matrix is never cut short: the whole pane scrolls instead."""
        rows, columns = self.grid.values.shape
        return self._size_for(rows if rows <= 6 else 3, min(columns, 2))

    def target_region(self) -> Region:
        """What a fill applies to: a selected block, or else the whole matrix."""
        region = self.selected_region()
        return region if region and len(region.rows) * len(region.columns) > 1 else self.whole_region()

    def zero_selection(self) -> None:
        if region := self.selected_region():
            self.session.edit(f"Clear {self.step}", lambda document: edits.filled(document, region, "zeros"))

    def _write(self, row: int, column: int, text: str) -> bool:
        return self.session.edit(f"Edit {self.step}", typed_into(Cell(self.step, row, column), text))

    def keyboardSearch(self, search: str) -> None:
        """Typing edits; it never searches."""

    def _sweep_to(self, distance: Decimal) -> None:
        index = self.currentIndex()
        self._swept = distance
        start = edits.input_matrix(self.session.sheet.document, self.step)[index.row(), index.column()]
        # In decimal, so that ten nudges of 0.1 make exactly 1.
        cell, text = self.cell_at(index), str(Decimal(repr(float(start))) + distance)
        self.session.preview(f"Edit {self.step}", typed_into(cell, text))

    def _end_sweep(self) -> None:
        if self._swept is not None:
            self._swept = self._drag_start = None
            self.viewport().unsetCursor()
            self.session.commit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, modifiers = event.key(), event.modifiers()
        if key in (Qt.Key.Key_Up, Qt.Key.Key_Down) and modifiers & _MODIFIER.AltModifier:
            if self.currentIndex().isValid():
                if self._swept is None:
                    self.session.settle()
                size = _FINE_NUDGE if modifiers & _MODIFIER.ShiftModifier else _NUDGE
                self._sweep_to((self._swept or 0) + (size if key == Qt.Key.Key_Up else -size))
        elif key == Qt.Key.Key_Escape and self._swept is not None:
            self.session.cancel_preview()
            self._end_sweep()
        elif key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.zero_selection()
        else:
            if key not in (Qt.Key.Key_Shift, Qt.Key.Key_Alt, Qt.Key.Key_Control):
                self._end_sweep()
            self._delegate.is_typing_over = key != Qt.Key.Key_F2
            super().keyPressEvent(event)
            self._delegate.is_typing_over = False

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        # Every nudge made while Alt stays down is one gesture.
        if event.key() == Qt.Key.Key_Alt and self._drag_start is None:
            self._end_sweep()
        super().keyReleaseEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._end_sweep()
        super().focusOutEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._end_sweep()
        index = self.indexAt(event.position().toPoint())
        if event.button() == Qt.MouseButton.LeftButton and event.modifiers() & _SWEEPS and index.isValid():
            self.session.settle()
            self.go_to(index.row(), index.column())
            self._drag_start, self._swept = event.position().toPoint(), Decimal(0)
            self.viewport().setCursor(Qt.CursorShape.SizeHorCursor)
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._drag_start is not None:
            moved = event.position().toPoint() - self._drag_start
            self._sweep_to((moved.x() - moved.y()) * _PER_PIXEL)
        elif not event.modifiers() & _SWEEPS:
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._drag_start is None:
            super().mouseReleaseEvent(event)
        self._end_sweep()
