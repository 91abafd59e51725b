"""Every head of every layer as a thumbnail: by layer with the high scorers marked, or ranked by a score."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QRect,
    Qt,
    Signal,
)
from PySide6.QtGui import QImage, QKeyEvent, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import (
    QFrame,
    QHeaderView,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from mha_gui.pretrained.heads import HeadSummary
from mha_gui.ui.tables.model import Index
from mha_gui.ui.widgets.labels import named
from mha_gui.ui.widgets.theme import BLOCKED, Theme, coloured, faded, theme_of

_ROLE = Qt.ItemDataRole
_RANKED_COLUMNS = 5
_MOST_RANKED = 20


class Tile(NamedTuple):
    layer: int
    head: int
    summary: HeadSummary | None  # until it is computed
    is_open: bool = False
    is_marked: bool | None = None  # None if nothing is being marked
    caption: str = ""

    def __str__(self) -> str:
        if self.summary is None:
            return f"Layer {self.layer}, head {self.head}"
        title = f"Layer {self.layer}, head {self.head}{', off' if self.summary.disabled else ''}"
        return "\n".join([title, *(f"{name}: {value:.2f}" for name, value in self.summary.scores.items())])


def by_layer(layers: Sequence[Sequence[Tile]], score: str, threshold: float) -> list[list[Tile]]:
    return [
        [
            tile._replace(is_marked=tile.summary.scores[score] >= threshold)
            if tile.summary and score in tile.summary.scores
            else tile
            for tile in row
        ]
        for row in layers
    ]


def ranked(layers: Sequence[Sequence[Tile]], score: str) -> list[list[Tile]]:
    scored = [
        (tile.summary.scores[score], tile)
        for row in layers
        for tile in row
        if tile.summary and score in tile.summary.scores
    ]
    best = sorted(scored, key=lambda pair: -pair[0])[:_MOST_RANKED]
    tiles = [tile._replace(caption=f"L{tile.layer} H{tile.head}\n{value:.2f}") for value, tile in best]
    return [tiles[start : start + _RANKED_COLUMNS] for start in range(0, len(tiles), _RANKED_COLUMNS)]


class _Tiles(QAbstractTableModel):
    rows: Sequence[Sequence[Tile]] = ()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return max(map(len, self.rows), default=0)

    def tile(self, index: Index) -> Tile | None:
        row = self.rows[index.row()] if index.isValid() else ()
        return row[index.column()] if 0 <= index.column() < len(row) else None

    def data(self, index: Index, role: int = _ROLE.DisplayRole) -> str | None:
        tile = self.tile(index)
        return str(tile) if tile and role in (_ROLE.ToolTipRole, _ROLE.AccessibleTextRole) else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _ROLE.DisplayRole) -> object:
        if role != _ROLE.DisplayRole:
            return None
        return f"L{section}" if orientation == Qt.Orientation.Vertical else str(section)


class _TilePainter(QStyledItemDelegate):
    def __init__(self, view: "Overview") -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        if (tile := self._view.tiles.tile(index)) is None:
            return
        theme, cell = theme_of(self._view), option.rect
        box = QRect(cell.left() + 2, cell.top() + 2, cell.width() - 4, cell.width() - 4)
        painter.save()
        if tile.is_open:
            painter.fillRect(cell, faded(theme.selected, 0.45))
        if tile.summary is None:
            painter.fillRect(box, theme.rule)
        else:
            painter.drawImage(box, _image(tile.summary, theme))
        if tile.is_marked is False:
            painter.fillRect(box, faded(theme.window, 0.75))
        if tile.summary and tile.summary.disabled:
            painter.setPen(QPen(theme.problem, 2))
            painter.drawLine(box.bottomLeft(), box.topRight())
        has_focus = bool(option.state & QStyle.StateFlag.State_HasFocus)
        if has_focus or tile.is_marked:
            painter.setPen(QPen(theme.ink if has_focus else theme.lit, 2))
            painter.drawRect(box)
        painter.setPen(theme.ink)
        painter.drawText(
            cell.adjusted(0, cell.width() - 2, 0, 0), Qt.AlignmentFlag.AlignHCenter, tile.caption
        )
        painter.restore()


def _image(summary: HeadSummary, theme: Theme) -> QImage:
    # The square root lifts small weights, which would not show at this size.
    return coloured((np.sqrt(summary.thumbnail) * (BLOCKED - 1)).astype(np.uint8), theme.sequential)


class Overview(QTableView):
    picked = Signal(int, int)
    """A layer and one of its heads."""

    def __init__(self) -> None:
        super().__init__(showGrid=False, cornerButtonEnabled=False)
        named(self, "model_overview", "Every head of every layer")
        self.tiles = _Tiles(self)
        self._is_ranking = False
        self._open_row: int | None = None
        self.setTabKeyNavigation(False)
        self.setModel(self.tiles)
        self.setItemDelegate(_TilePainter(self))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)  # or fitting would oscillate
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
            header.setSectionsClickable(False)
            header.setMinimumSectionSize(1)
        self.clicked.connect(self._pick)

    def show_tiles(self, rows: Sequence[Sequence[Tile]], is_ranking: bool) -> None:
        same_shape = list(map(len, rows)) == list(map(len, self.tiles.rows))
        if not same_shape:  # a reset would otherwise lose the scroll position and the keyboard's place
            self.tiles.beginResetModel()
        self.tiles.rows, self._is_ranking = rows, is_ranking
        if not same_shape:
            self.tiles.endResetModel()
        self.horizontalHeader().setVisible(not is_ranking)
        self.verticalHeader().setVisible(not is_ranking)
        self._fit()
        self.viewport().update()
        open_row = None if is_ranking else next((row[0].layer for row in rows if row[0].is_open), None)
        if open_row != self._open_row:
            self._open_row = open_row
            self._reveal()

    def _reveal(self) -> None:
        """Bring the open layer into sight, or the top of a ranking."""
        self.updateGeometries()  # the scroll range otherwise lags behind a new row height
        index = self.tiles.index(self._open_row or 0, 0)
        if not self.viewport().rect().contains(self.visualRect(index)):
            self.scrollTo(index, QTableView.ScrollHint.PositionAtCenter)

    def _fit(self) -> None:
        line = self.fontMetrics().height()
        side = min(4 * line, max(6, self.viewport().width() // max(1, self.tiles.columnCount())))
        self.horizontalHeader().setDefaultSectionSize(side)
        self.verticalHeader().setDefaultSectionSize(side + (5 * line // 2 if self._is_ranking else 0))
        self.setMinimumHeight(7 * line)

    def _pick(self, index: Index) -> None:
        if tile := self.tiles.tile(index):
            self.picked.emit(tile.layer, tile.head)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()
        if event.size().width() != event.oldSize().width():
            self._reveal()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._pick(self.currentIndex())
        else:
            super().keyPressEvent(event)
