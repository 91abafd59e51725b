"""A message that floats over the window, beside its cause, without moving anything."""

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt, QTimer
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractItemView, QLabel, QWidget

from mha_gui.ui.widgets.theme import theme_of

_MARGIN = 8


class Notice(QLabel):
    def __init__(self, window: QWidget, clear_of: QWidget) -> None:
        """It always stays above `clear_of`."""
        super().__init__(window, textFormat=Qt.TextFormat.PlainText, wordWrap=True, margin=10)
        self.setObjectName("notice")
        self._clear_of = clear_of
        clear_of.installEventFilter(self)
        self.is_problem = False
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.hide)
        self.hide()

    def say(
        self, message: str, is_problem: bool, beside: QWidget | None = None, part: QRect | None = None
    ) -> None:
        """A problem stays until the next change, a click or Esc; other messages leave by themselves."""
        if not message:
            self.hide()
            return
        self.is_problem = is_problem
        self.setText(message)
        area = self.window().rect().adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
        area.setBottom(self._clear_of.mapTo(self.window(), QPoint()).y() - _MARGIN)
        metrics = self.fontMetrics()
        widest = min(area.width(), 70 * metrics.averageCharWidth())
        width = min(widest, metrics.horizontalAdvance(message) + 2 * self.margin() + 4)
        box = QRect(0, 0, width, self.heightForWidth(width))
        if beside is None:
            box.moveBottomLeft(QPoint(area.center().x() - width // 2, area.bottom() + _MARGIN // 2))
        else:
            cause = self._place_of(beside, part or beside.rect())
            box.moveTopLeft(cause.bottomLeft() + QPoint(0, 4))
            box.moveLeft(max(area.left(), min(box.left(), area.right() - width)))
            if box.bottom() > area.bottom():
                box.moveBottom(min(cause.top() - 4, area.bottom()))
        self.setGeometry(box)
        self.show()
        self.raise_()
        self.update()
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, message))
        if is_problem:
            self._timer.stop()
        else:
            self._timer.start(3000 + 60 * len(message))

    def clear_problem(self) -> None:
        if self.is_problem:
            self.hide()

    def _place_of(self, widget: QWidget, place: QRect) -> QRect:
        if isinstance(widget, QAbstractItemView) and widget.currentIndex().isValid():
            viewport = widget.viewport()
            place = widget.visualRect(widget.currentIndex()).intersected(viewport.rect()) or viewport.rect()
            widget = viewport
        return place.translated(widget.mapTo(self.window(), QPoint()))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """What it stays above may grow while it shows."""
        if event.type() == QEvent.Type.Move and self.isVisible():
            floor = self._clear_of.mapTo(self.window(), QPoint()).y() - _MARGIN // 2
            self.move(self.x(), min(self.y(), floor - self.height()))
        return False

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange and self.isVisible():
            self.say(self.text(), self.is_problem)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.hide()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = theme_of(self)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(theme.problem if self.is_problem else theme.selected, 2))
            painter.setBrush(theme.paper)
            painter.drawRoundedRect(self.rect().adjusted(1, 1, -1, -1), 6, 6)
        super().paintEvent(event)
