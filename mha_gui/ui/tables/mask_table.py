"""The mask, painted cell by cell: click or drag to block and unblock, or press Space."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent

from mha_gui.basics.cells import Cell, region_of
from mha_gui.document import edits
from mha_gui.ui.state.session import Session
from mha_gui.ui.tables.input_table import InputTable


class MaskTable(InputTable):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "mask")
        self._ink: float | None = None
        self.setAccessibleDescription("1 may attend and 0 is blocked. Space switches the selected cells.")
        session.settling.connect(self._end_stroke)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self.indexAt(event.position().toPoint())
        if event.button() != Qt.MouseButton.LeftButton or not index.isValid() or self.is_picture:
            super().mousePressEvent(event)
            return
        self.session.settle()
        self._ink = 1.0 - self.grid.values[index.row(), index.column()]
        self.mouseMoveEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.is_picture:
            self.zoom(True)
        else:
            self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        index = self.indexAt(event.position().toPoint())
        if self._ink is None or not index.isValid():
            return
        self.go_to(index.row(), index.column())
        if self.grid.values[index.row(), index.column()] != self._ink:
            cell = region_of(Cell("mask", index.row(), index.column()))
            self.session.preview("Paint Mask", edits.with_values(self.session.document, cell, self._ink))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._end_stroke()

    def _end_stroke(self) -> None:
        if self._ink is not None:
            self._ink = None
            self.session.commit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and (region := self.selected_region()):
            ink = 1.0 - self.values_in(region)[0, 0]
            self.session.edit("Paint Mask", lambda document: edits.with_values(document, region, ink))
        else:
            super().keyPressEvent(event)
