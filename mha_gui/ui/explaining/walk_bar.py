"""The bar that steps through the chain, selecting one number at each stop."""

from html import escape

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QHBoxLayout, QLabel, QPushButton, QWidget

from mha_gui.explaining.walk import Stop, walk
from mha_gui.ui.state.session import Session


class WalkBar(QWidget):
    ended = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(visible=False)
        self._session = session
        self._place = 0
        self.text = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self.back, self.next, close = (
            QPushButton(text, autoDefault=True) for text in ("Back", "Next", "Close")
        )
        self.back.clicked.connect(self._go_back)
        self.next.clicked.connect(self._go_on)
        close.clicked.connect(self.end)
        row = QHBoxLayout(self)
        row.setContentsMargins(12, 2, 8, 4)
        row.addWidget(self.text, 1)
        for button in (self.back, self.next, close):
            row.addWidget(button)
        session.trace_changed.connect(self._refresh)

    def begin(self) -> None:
        self.show()
        self._go_to(0)
        self.next.setFocus()

    def end(self) -> None:
        self.hide()
        self.ended.emit()

    def _go_back(self) -> None:
        self._go_to(self._place - 1)

    def _go_on(self) -> None:
        if self._place + 1 < len(
            walk(self._session.trace, self._session.layer.path_in(self._session.trace.document))
        ):
            self._go_to(self._place + 1)
        else:
            self.end()

    def _go_to(self, place: int) -> None:
        self._place = place
        if stop := self._refresh():
            self._session.select(stop.cell, reveal=True)

    def _refresh(self) -> Stop | None:
        if self.isHidden():
            return None
        stops = walk(self._session.trace, self._session.layer.path_in(self._session.trace.document))
        self._place = min(self._place, len(stops) - 1)
        stop = stops[self._place]
        self.text.setText(
            f"{self._place + 1} of {len(stops)} &nbsp; <b>{escape(stop.formula)}</b> &nbsp; {stop.shapes}"
            f"<br>{escape(stop.sentence)}"
        )
        self.back.setEnabled(self._place > 0)
        self.next.setText("Next" if self._place + 1 < len(stops) else "Finish")
        return stop

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.end()
        else:
            super().keyPressEvent(event)
