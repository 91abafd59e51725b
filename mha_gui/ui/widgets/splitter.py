"""A splitter whose handle is a hairline and whose parts keep their shares of the space."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSplitter, QSplitterHandle, QWidget

from mha_gui.ui.widgets.theme import theme_of


class Splitter(QSplitter):
    def __init__(self, orientation: Qt.Orientation, name: str, shares: dict[QWidget, int]) -> None:
        super().__init__(orientation, childrenCollapsible=False, handleWidth=1)
        self.setObjectName(name)
        self._shares = list(shares.values())
        for index, (widget, share) in enumerate(shares.items()):
            self.addWidget(widget)
            self.setStretchFactor(index, min(share, 1))
        self.reset()

    def reset(self) -> None:
        self.setSizes([100 * share for share in self._shares])

    def createHandle(self) -> QSplitterHandle:
        return _Handle(self.orientation(), self)


class _Handle(QSplitterHandle):
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.contentsRect(), theme_of(self).rule)
