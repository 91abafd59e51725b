"""A widget that shows typeset text, whose links the mouse and the keyboard can follow."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QAccessible,
    QAccessibleAnnouncementEvent,
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QLabel, QSizePolicy

from mha_gui.ui.drawing.fonts import size_of
from mha_gui.ui.explaining.boxes import Box
from mha_gui.ui.widgets.labels import tooltip
from mha_gui.ui.widgets.theme import faded, theme_of

_KEY = Qt.Key
_STEPS = {_KEY.Key_Left: -1, _KEY.Key_Right: 1}
_MARGIN = 4
_USUAL_SIZE = 13  # pixels


class LinkedText(QLabel):
    """Screen readers get the text as its description, and each link's name as the keyboard reaches it."""

    followed = Signal(object)
    reshaped = Signal()
    """Its width or font is another, so the text should be set again."""

    def __init__(self, name_of: Callable[[Any], str]) -> None:
        super().__init__()
        self._name_of = name_of
        self.box = Box(0)
        self._lit: object = None
        self._pointed: int | None = None
        self._focused: int | None = None
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    @property
    def room(self) -> int:
        return max(self.width() - 2 * _MARGIN, 100)

    @property
    def modest_size(self) -> float:
        """The font's size, held back where very large text would leave the window no room for the rest."""
        return min(size_of(self.font()), max(self.window().width() / 95, _USUAL_SIZE))

    def show_box(self, box: Box) -> None:
        self.box, self._pointed = box, None
        self.setAccessibleDescription(box.text)
        self.update()

    def light(self, link: object) -> None:
        if link != self._lit:
            self._lit = link
            self.update()

    def toPlainText(self) -> str:
        return self.box.text

    def links(self) -> list[tuple[object, QRectF]]:
        return list(self.box.links(*self._origin()))

    def announce(self, text: str) -> None:
        if QAccessible.isActive():
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))

    def _origin(self) -> tuple[int, int]:
        return _MARGIN, round((self.height() - self.box.height) / 2 + self.box.ascent)

    def _link_at(self, point: QPointF) -> int | None:
        """The innermost."""
        hits = [
            place for place, (_, box) in enumerate(self.links()) if box.adjusted(-2, -2, 2, 2).contains(point)
        ]
        return hits[-1] if hits else None

    def _step(self, direction: int) -> bool:
        links = self.links()
        place = (-1 if self._focused is None else self._focused) + direction
        if not 0 <= place < len(links):
            return False
        self._focused = place
        self.announce(self._name_of(links[place][0]))
        self.update()
        return True

    def focusNextPrevChild(self, next: bool) -> bool:
        return self._step(1 if next else -1) or super().focusNextPrevChild(next)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._focused = None
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, links = _KEY(event.key()), self.links()
        if key in _STEPS and not event.modifiers() & Qt.KeyboardModifier.AltModifier:
            self._step(_STEPS[key])
        elif key in (_KEY.Key_Return, _KEY.Key_Enter, _KEY.Key_Space) and links:
            self.followed.emit(links[min(self._focused or 0, len(links) - 1)][0])
        else:
            event.ignore()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point_at(self._link_at(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(None)

    def _point_at(self, place: int | None) -> None:
        self._pointed = place
        self.setCursor(Qt.CursorShape.ArrowCursor if place is None else Qt.CursorShape.PointingHandCursor)
        self.setToolTip("" if place is None else tooltip(self._name_of(self.links()[place][0])))
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (
            event.button() == Qt.MouseButton.LeftButton
            and (place := self._link_at(event.position())) is not None
        ):
            self.followed.emit(self.links()[place][0])

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self.reshaped.emit()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self.reshaped.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = theme_of(self)
        is_marked = self._lit is not None or self._pointed is not None or self._focused is not None
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for place, (link, box) in enumerate(self.links() if is_marked else ()):
                strength = 0.22 if link == self._lit else 0.1 if place == self._pointed else 0
                if strength or place == self._focused:
                    painter.setPen(QPen(theme.selected, 1.5) if place == self._focused else Qt.PenStyle.NoPen)
                    painter.setBrush(faded(theme.selected, strength))
                    painter.drawRoundedRect(box.adjusted(-2, -1, 3, 1), 4, 4)
            if self.hasFocus() and self._focused is None:
                painter.setPen(theme.selected)
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)
            self.box.paint(painter, *self._origin(), theme)
