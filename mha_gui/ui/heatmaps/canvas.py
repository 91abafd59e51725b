"""A picture on screen: one pyqtgraph image per panel, in a scene whose units are pixels."""

from collections.abc import Sequence
from typing import NamedTuple

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QFont,
    QFontMetrics,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QGraphicsScene, QGraphicsView

from mha_gui.ui.heatmaps import painting
from mha_gui.ui.heatmaps.image import HeatmapImage
from mha_gui.ui.heatmaps.layout import Cells, Layout, arrange
from mha_gui.ui.heatmaps.picture import Picture, Spot
from mha_gui.ui.heatmaps.zoom import Span
from mha_gui.ui.state.preferences import preferences
from mha_gui.ui.widgets.keys import ARROWS
from mha_gui.ui.widgets.theme import theme_of
from mha_gui.ui.widgets.veil import paint_veil

_KEY = Qt.Key
_ZOOM_KEYS = {_KEY.Key_Plus: 1.5, _KEY.Key_Equal: 1.5, _KEY.Key_Minus: 1 / 1.5}


class Outline(NamedTuple):
    panel: int
    rows: range
    columns: range


class HeatmapCanvas(pg.GraphicsView):  # type: ignore[misc]
    """It knows nothing of the session. A picture of one panel zooms by wheel and pans by drag."""

    hovered = Signal(object)
    """The `Spot` under the pointer, or None."""
    picked = Signal(object)
    """A `Spot` was clicked or reached with the arrow keys."""
    dragged = Signal(object)
    """The pointer reached this `Spot` with the button down, and did not pan."""
    released = Signal()
    activated = Signal(int)
    """A panel was double-clicked, or Enter was pressed in it."""

    def __init__(self, name: str) -> None:
        self.picture: Picture | None = None
        self._layout: Layout | None = None
        super().__init__(background=None)
        self.cursor_spot: Spot | None = None
        self.outlines: Sequence[Outline] = ()
        self.stale = False
        self.images: list[HeatmapImage] = []
        self._spans = (Span(1, 0, 1), Span(1, 0, 1))
        self._layout_key: object = None
        self._frame: QPixmap | None = None
        self._drawn: dict[int, object] = {}  # the values that each image holds
        self._pointer: QPointF | None = None
        self._hover: Spot | None = None
        self._is_dirty = True
        self.setAccessibleName(name)
        # Qt's spatial index keeps pointers to removed images whose size had changed, and crashes on them.
        self.scene().setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        self.setCacheMode(QGraphicsView.CacheModeFlag.CacheNone)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.NoViewportUpdate)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.viewport().setAutoFillBackground(False)
        preferences().changed.connect(self._invalidate)

    def show_picture(self, picture: Picture) -> None:
        old, self.picture = self.picture, picture
        shape = (len(picture.row_labels), len(picture.column_labels))
        if len(picture.panels) > 1 or shape != tuple(span.count for span in self._spans):
            self._spans = (Span(shape[0], 0, shape[0]), Span(shape[1], 0, shape[1]))
        if old is None or old.allowed is not picture.allowed:
            self._drawn.clear()
        self._invalidate()
        self._track(self._pointer, again=True)

    def mark(self, cursor: Spot | None, outlines: Sequence[Outline]) -> None:
        """The selected cell, and blocks to light up."""
        if (cursor, outlines) != (self.cursor_spot, self.outlines):
            self.cursor_spot, self.outlines = cursor, outlines
            self.viewport().update()

    def set_stale(self, stale: bool) -> None:
        self.stale = stale
        self.viewport().update()

    def bring_into_view(self, spot: Spot) -> None:
        self._set_spans(self._spans[0].showing(spot.row), self._spans[1].showing(spot.column))

    def arrangement(self) -> Layout | None:
        """Where everything is, worked out again only if something it depends on has changed."""
        picture = self.picture
        if picture is None:
            return None
        cells = Cells(self._spans[0].cells, self._spans[1].cells)
        key = (
            [(panel.title, panel.head, panel.is_off) for panel in picture.panels],
            *(picture.row_labels, picture.column_labels, picture.scale, picture.caption),
            *(cells, self.viewport().size(), self.font(), theme_of(self), self.devicePixelRatioF()),
        )
        if key != self._layout_key:
            self._layout_key, self._frame, self._is_dirty = key, None, True
            self._layout = arrange(picture, self.viewport().size(), QFontMetrics(self._label_font()), cells)
            self._drawn.clear()
        return self._layout

    def _label_font(self) -> QFont:
        """Enlarged text gives way where it would leave no room for the cells."""
        font, room = QFont(self.font()), min(self.viewport().height() / 13, self.viewport().width() / 26)
        if font.pointSizeF() > 10 and (line := self.fontMetrics().height()) > room:
            font.setPointSizeF(max(10, font.pointSizeF() * room / line))
        return font

    def sizeHint(self) -> QSize:
        return QSize(480, 320)

    def minimumSizeHint(self) -> QSize:
        return QSize(240, 150)

    # Drawing

    def _invalidate(self) -> None:
        self._is_dirty = True
        self.viewport().update()

    def _update_images(self, picture: Picture, layout: Layout) -> None:
        while len(self.images) < len(picture.panels):
            self.images.append(HeatmapImage())
            self.addItem(self.images[-1])
        while len(self.images) > len(picture.panels):
            self.removeItem(self.images.pop())
        ratio, box = self.devicePixelRatioF(), layout.boxes[0]
        size = (int(box.height() * ratio), int(box.width() * ratio))
        blocked = painting.blocked_pixels(picture, layout.cells, *size)
        ramp = picture.scale.ramp(theme_of(self))
        for index, (image, panel) in enumerate(zip(self.images, picture.panels, strict=True)):
            if self._drawn.get(index) is panel.values:
                continue
            shades = painting.panel_shades(picture, panel, layout.cells, *size, blocked)
            image.show_shades(shades, ramp)
            if index not in self._drawn:
                image.setRect(QRectF(layout.boxes[index]))
            self._drawn[index] = panel.values

    def paintEvent(self, event: QPaintEvent) -> None:
        if (layout := self.arrangement()) and self.picture and self._is_dirty:
            self._update_images(self.picture, layout)
            self._is_dirty = False
        super().paintEvent(event)

    def drawBackground(self, painter: QPainter, rect: QRectF) -> None:
        theme = theme_of(self)
        if self.picture is None or self._layout is None:
            painter.fillRect(rect, theme.paper)
            return
        if self._frame is None:
            self._frame = QPixmap(self.viewport().size() * self.devicePixelRatioF())
            self._frame.setDevicePixelRatio(self.devicePixelRatioF())
            self._frame.fill(theme.paper)
            with QPainter(self._frame) as frame:
                frame.setFont(self._label_font())
                painting.paint_hatching(frame, self._layout, theme)
                painting.paint_frame(frame, self.picture, self._layout, theme)
        painter.drawPixmap(0, 0, self._frame)

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:
        picture, layout, theme = self.picture, self._layout, theme_of(self)
        if picture is None or layout is None:
            return
        painter.setFont(self._label_font())
        painting.paint_numbers(painter, picture, layout, theme, preferences().decimals)
        painting.fade_switched_off(painter, picture, layout, theme)
        marks = [(outline, theme.lit) for outline in self.outlines]
        if spot := self.cursor_spot:
            cell = Outline(spot.panel, range(spot.row, spot.row + 1), range(spot.column, spot.column + 1))
            marks.append((cell, theme.ink))
        for outline, colour in marks:
            if outline.panel < len(layout.boxes):
                area = layout.box_of(*outline).intersected(QRectF(layout.boxes[outline.panel]))
                if not area.isEmpty():
                    painting.paint_outline(painter, area.toRect(), colour, layout, theme)
        if self.stale:
            paint_veil(painter, self.viewport().rect(), theme)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.viewport().update()

    # Pointer and keys. The scene's items take no input, so none of it is passed on to them.

    def _spot_at(self, point: QPointF | None) -> Spot | None:
        layout = self.arrangement() if point is not None else None
        return layout.spot_at(point) if layout and point is not None else None

    def _track(self, point: QPointF | None, *, again: bool = False) -> bool:
        self._pointer, old, self._hover = point, self._hover, self._spot_at(point)
        if self._hover != old or (again and old):
            self.hovered.emit(self._hover)
        return self._hover != old

    def _set_spans(self, rows: Span, columns: Span) -> None:
        moved = (rows.cells, columns.cells) != (self._spans[0].cells, self._spans[1].cells)
        self._spans = (rows, columns)
        if moved:
            self._invalidate()

    @property
    def is_zoomed(self) -> bool:
        return any(len(span.cells) < span.count for span in self._spans)

    def _zoom(self, factor: float, down: float, across: float) -> None:
        if self.picture and len(self.picture.panels) == 1:
            self._set_spans(self._spans[0].zoomed(factor, down), self._spans[1].zoomed(factor, across))

    def wheelEvent(self, event: QWheelEvent) -> None:
        if layout := self.arrangement():
            box, point = layout.boxes[0], event.position()
            down, across = (point.y() - box.top()) / box.height(), (point.x() - box.left()) / box.width()
            self._zoom(1.25 ** (event.angleDelta().y() / 120), min(max(down, 0), 1), min(max(across, 0), 1))
            self._track(point)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._track(event.position())
        if self._hover and not self.stale:
            self.picked.emit(self._hover)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        pressed = bool(event.buttons() & Qt.MouseButton.LeftButton)
        if pressed and self.is_zoomed and self._layout and self._pointer is not None:
            moved, (rows, columns) = self._pointer - event.position(), self._spans
            self._set_spans(
                rows.moved(moved.y() / self._layout.cell_height),
                columns.moved(moved.x() / self._layout.cell_width),
            )
        if self._track(event.position()) and pressed and self._hover and not self.is_zoomed:
            self.dragged.emit(self._hover)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.released.emit()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if spot := self._spot_at(event.position()):
            self.activated.emit(spot.panel)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        event.ignore()

    def leaveEvent(self, event: QEvent) -> None:
        self._track(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, picture = _KEY(event.key()), self.picture
        spot = self.cursor_spot or Spot(0, 0, 0)
        if picture is None:
            event.ignore()
        elif key in ARROWS or key in (_KEY.Key_PageUp, _KEY.Key_PageDown):
            spot = _stepped(spot, key, picture) if self.cursor_spot else spot
            self.bring_into_view(spot)
            self.picked.emit(spot)
        elif key in (_KEY.Key_Return, _KEY.Key_Enter):
            self.activated.emit(min(spot.panel, len(picture.panels) - 1))
        elif key in _ZOOM_KEYS:
            self._zoom(_ZOOM_KEYS[key], 0.5, 0.5)
            self.bring_into_view(spot)
        else:
            event.ignore()


def _stepped(spot: Spot, key: Qt.Key, picture: Picture) -> Spot:
    """Left and right run on into the neighbouring panel; Page Up and Page Down go straight to it."""
    rows, columns = len(picture.row_labels), len(picture.column_labels)
    down, right = ARROWS.get(key, (0, columns if key == _KEY.Key_PageDown else -columns))
    place = spot.panel * columns + spot.column
    if 0 <= place + right < len(picture.panels) * columns:
        place += right
    return Spot(place // columns, min(max(spot.row + down, 0), rows - 1), place % columns)
