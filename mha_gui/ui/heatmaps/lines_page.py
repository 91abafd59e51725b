"""The lines view, with a list of heads to tick beside it."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QListWidget, QListWidgetItem, QScrollArea, QWidget

from mha_gui.document.trace import Trace
from mha_gui.ui.heatmaps.lines import LinesView
from mha_gui.ui.widgets.labels import named
from mha_gui.ui.widgets.theme import theme_of

_TICKED_AT_FIRST = 4


class LinesPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.view = LinesView()
        self.heads = named(QListWidget(), "line_heads", "Heads to draw")
        self.heads.setFrameShape(QFrame.Shape.NoFrame)
        self.heads.itemChanged.connect(self._draw)
        self._state: tuple[Trace | None, bool] = (None, False)
        area = QScrollArea(widgetResizable=True)
        area.setFrameShape(QFrame.Shape.NoFrame)
        area.setWidget(self.view)
        self.view.reached.connect(area.ensureVisible)
        area.verticalScrollBar().valueChanged.connect(self._draw)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(area, 1)
        row.addWidget(self.heads)

    def show_trace(self, trace: Trace | None, stale: bool = False) -> None:
        self._state = (trace, stale)
        if trace is not None:
            self._list_heads(trace.document.num_heads)
        self._draw()

    def _list_heads(self, count: int) -> None:
        with QSignalBlocker(self.heads):
            while self.heads.count() > count:
                self.heads.takeItem(count)
            for head in range(self.heads.count(), count):
                item = QListWidgetItem(f"head {head}", self.heads)
                item.setCheckState(
                    Qt.CheckState.Checked if head < _TICKED_AT_FIRST else Qt.CheckState.Unchecked
                )
            for head in range(count):
                self.heads.item(head).setForeground(theme_of(self).accent(head))
        self.heads.setFixedWidth(7 * self.fontMetrics().height())

    def _draw(self) -> None:
        trace, stale = self._state
        ticked = [
            i for i in range(self.heads.count()) if self.heads.item(i).checkState() == Qt.CheckState.Checked
        ]
        self.view.show_trace(trace, ticked, stale)
