"""The expected output as a table to type in."""

import math
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QSize, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractItemView, QTableView

from mha_gui.basics.numbers import exact_text, parse_number, rounded_text
from mha_gui.document.document import Document
from mha_gui.explaining.naming import place_name
from mha_gui.learning import painting
from mha_gui.learning.exercises import as_exercise
from mha_gui.ui.state.session import Session
from mha_gui.ui.tables.model import Index

_ROLE, _ROOT = Qt.ItemDataRole, QModelIndex()
_MOST_ROWS_IN_SIGHT = 4


class _Model(QAbstractTableModel):
    def __init__(self, session: Session, makes_exercise: bool) -> None:
        super().__init__()
        self._session, self._makes_exercise = session, makes_exercise
        self.is_editable = False
        self._axes = session.document.graph.named["output"].axes
        self._values = painting.target_output(session.document)

    def refresh(self) -> None:
        document = self._session.document
        axes, values = document.graph.named["output"].axes, painting.target_output(document)
        if axes != self._axes:
            self.beginResetModel()
            self._axes, self._values = axes, values
            self.endResetModel()
        elif not np.array_equal(values, self._values, equal_nan=True):
            self._values = values
            self.dataChanged.emit(self.index(0, 0), self.index(self.rowCount() - 1, self.columnCount() - 1))

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self._axes[0].size

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self._axes[1].size

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = super().flags(index)
        return flags | Qt.ItemFlag.ItemIsEditable if self.is_editable else flags

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _ROLE.DisplayRole) -> Any:
        axis = self._axes[orientation == Qt.Orientation.Horizontal]
        return place_name(axis, section) if role == _ROLE.DisplayRole else None

    def data(self, index: Index, role: int = _ROLE.DisplayRole) -> Any:
        if role not in (_ROLE.DisplayRole, _ROLE.EditRole):
            return None
        value = float(self._values[index.row(), index.column()])
        return "" if math.isnan(value) else (exact_text if role == _ROLE.EditRole else rounded_text)(value)

    def setData(self, index: Index, value: Any, role: int = _ROLE.EditRole) -> bool:
        return self._session.edit(
            "Edit Target", partial(self._typed, index.row(), index.column(), str(value))
        )

    def _typed(self, row: int, column: int, text: str, document: Document) -> Document:
        document = painting.with_wanted(
            document, row, column, parse_number(text) if text.strip() else math.nan
        )
        return as_exercise(document) if self._makes_exercise else document


class TargetTable(QTableView):
    def __init__(self, session: Session, makes_exercise: bool) -> None:
        super().__init__()
        self.setTabKeyNavigation(False)
        self._model = _Model(session, makes_exercise)
        self.setModel(self._model)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        session.settling.connect(self._finish_typing)

    def refresh(self, is_editable: bool) -> None:
        self._model.is_editable = is_editable
        self._model.refresh()
        line = self.fontMetrics().height()
        self.verticalHeader().setMinimumSectionSize(line)
        self.verticalHeader().setDefaultSectionSize(line + 4)
        self.horizontalHeader().setDefaultSectionSize(4 * line)
        self.horizontalHeader().setVisible(self._model.columnCount() > 1)
        self.updateGeometry()

    def sizeHint(self) -> QSize:
        across = self.horizontalHeader().sizeHint().height() + self.horizontalScrollBar().sizeHint().height()
        rows = min(self._model.rowCount(), _MOST_ROWS_IN_SIGHT) * self.verticalHeader().defaultSectionSize()
        return QSize(100, rows + across * (self._model.columnCount() > 1) + 2 * self.frameWidth())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Delete and self._model.is_editable and self.currentIndex().isValid():
            self._model.setData(self.currentIndex(), "")
        else:
            super().keyPressEvent(event)

    def _finish_typing(self) -> None:
        if self.state() == QAbstractItemView.State.EditingState:
            self.setFocus()  # an editor that loses the focus keeps what was typed
