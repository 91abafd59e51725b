"""Changing a table's numbers without typing: sweeping, nudging, and painting a mask."""

from decimal import Decimal
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent

from mha_gui.basics.cells import region_of
from mha_gui.document import edits
from mha_gui.ui.tables.editor import typed_into

if TYPE_CHECKING:
    from mha_gui.ui.tables.step_table import StepTable

_KEY, _MODIFIER = Qt.Key, Qt.KeyboardModifier
# Many Linux desktops keep Alt with a drag for moving windows, so Ctrl sweeps too.
_SWEEPS = _MODIFIER.AltModifier | _MODIFIER.ControlModifier
_NUDGE, _FINE_NUDGE, _PER_PIXEL = Decimal("0.1"), Decimal("0.01"), Decimal("0.02")


class Gestures(QObject):
    """Each is one undo step. The methods that take an event say whether they used it."""

    def __init__(self, table: "StepTable") -> None:
        super().__init__(table)
        self._table, self._session = table, table.session
        self._start: Decimal | None = None  # the swept cell's value when the gesture began
        self._nudged = Decimal(0)
        self._drag_start: QPoint | None = None
        self._ink: float | None = None
        table.session.settling.connect(self.end)

    def end(self) -> None:
        if self._start is not None or self._ink is not None:
            self._start = self._drag_start = self._ink = None
            self._table.viewport().unsetCursor()
            self._session.commit()

    def press_key(self, event: QKeyEvent) -> bool:
        key, modifiers, table = event.key(), event.modifiers(), self._table
        if key in (_KEY.Key_Up, _KEY.Key_Down) and modifiers & _MODIFIER.AltModifier:
            if self._start is not None or self._begin_sweep():
                size = _FINE_NUDGE if modifiers & _MODIFIER.ShiftModifier else _NUDGE
                self._nudged += size if key == _KEY.Key_Up else -size
                self._sweep_by(self._nudged)
        elif key == _KEY.Key_Escape and self._start is not None:
            self._session.cancel_preview()
            self.end()
        elif key == _KEY.Key_Space and table.is_mask and (region := table.selected_region()):
            ink = 1.0 - table.values_in(region)[0, 0]
            self._session.edit("Paint Mask", lambda document: edits.with_values(document, region, ink))
        else:
            if key not in (_KEY.Key_Shift, _KEY.Key_Alt, _KEY.Key_Control):
                self.end()
            return False
        return True

    def release_key(self, event: QKeyEvent) -> None:
        # Every nudge made while Alt stays down is one gesture.
        if event.key() == _KEY.Key_Alt and self._drag_start is None:
            self.end()

    def press_mouse(self, event: QMouseEvent) -> bool:
        self.end()
        table, point = self._table, event.position().toPoint()
        index, paints = table.indexAt(point), table.is_mask and not table.is_picture
        if event.button() != Qt.MouseButton.LeftButton or not index.isValid():
            return False
        if paints:
            self._session.settle()
            self._ink = 1.0 - table.grid.values[index.row(), index.column()]
            return self.move_mouse(event)
        if event.modifiers() & _SWEEPS:
            table.go_to(index.row(), index.column())
            if self._begin_sweep():
                self._drag_start = point
                table.viewport().setCursor(Qt.CursorShape.SizeHorCursor)
            return True
        return False

    def move_mouse(self, event: QMouseEvent) -> bool:
        table, point = self._table, event.position().toPoint()
        if self._drag_start is not None:
            moved = point - self._drag_start
            self._sweep_by((moved.x() - moved.y()) * _PER_PIXEL)
        elif self._ink is not None and (index := table.indexAt(point)).isValid():
            table.go_to(index.row(), index.column())
            if table.grid.values[index.row(), index.column()] != self._ink:
                painted = edits.with_values(
                    self._session.document, region_of(table.cell_at(index)), self._ink
                )
                self._session.preview("Paint Mask", painted)
        return self._ink is not None or self._drag_start is not None or bool(event.modifiers() & _SWEEPS)

    def release_mouse(self) -> bool:
        was_dragging = self._ink is not None or self._drag_start is not None
        self.end()
        return was_dragging

    def _begin_sweep(self) -> bool:
        self._session.settle()
        if (value := self._table.value_at(self._table.currentIndex())) is not None:
            # In decimal, so that ten nudges of 0.1 make exactly 1.
            self._start, self._nudged = Decimal(repr(value)), Decimal(0)
        return value is not None

    def _sweep_by(self, distance: Decimal) -> None:
        assert self._start is not None
        cell = self._table.cell_at(self._table.currentIndex())
        self._session.preview(f"Edit {cell.step}", typed_into(cell, str(self._start + distance)))
