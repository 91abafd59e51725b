"""The left of the window: x and the four weight matrices, and the inputs that variants add."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette, QResizeEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QHBoxLayout, QPushButton, QScrollArea, QVBoxLayout, QWidget

from mha_gui.basics.cells import Cell
from mha_gui.document import variants
from mha_gui.document.keys import BIASES, WEIGHTS
from mha_gui.ui.state.session import Session
from mha_gui.ui.tables.input_table import InputTable
from mha_gui.ui.tables.mask_table import MaskTable
from mha_gui.ui.tables.token_table import TokenTable
from mha_gui.ui.widgets.labels import Readout, heading, token_text

_ROLES = {
    "x": "one row per token",
    "context": "keys and values come from these tokens",
    "mask": "1 may attend; click or drag to paint",
    "w_q": "makes queries",
    "w_k": "makes keys",
    "w_v": "makes values",
    "w_o": "mixes the heads",
}
_PLACES = {"x": (0, 0, 1, 2), "context": (1, 0, 1, 2), "mask": (2, 0, 1, 2)} | {
    name: (3 + i // 2, i % 2, 1, 1) for i, name in enumerate(WEIGHTS)
}


class _Card(QWidget):
    """A table under its name and shape."""

    def __init__(self, table: InputTable) -> None:
        super().__init__()
        self.table = table
        self.detail = Readout(f"About {table.step}")
        self.detail.colour = "quiet"
        title = QHBoxLayout()
        title.setSpacing(8)
        title.addWidget(heading(table.step))
        title.addWidget(self.detail, 1)
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(0, 0, 0, 0)
        self.column.setSpacing(1)
        self.column.addLayout(title)
        self.column.addWidget(table)
        self.column.addStretch()


class InputsPane(QScrollArea):
    def __init__(self, session: Session) -> None:
        super().__init__(widgetResizable=True)
        self._session = session
        self._cards: dict[str, _Card] = {}
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        page = QWidget()
        page.setBackgroundRole(QPalette.ColorRole.Base)
        self._grid = QGridLayout(page)
        self._grid.setContentsMargins(12, 6, 10, 4)
        self._grid.setHorizontalSpacing(16)
        self._grid.setVerticalSpacing(6)
        self._grid.setRowStretch(7, 1)
        self._is_stacked = False
        self.setWidget(page)
        for name in ("x", *WEIGHTS):
            self._card(name).table.measured.connect(self._arrange_weights)
        self._add_w_o = QPushButton("Add w_o", autoDefault=False)
        self._add_w_o.clicked.connect(self._switch_w_o_on)
        self._cards["w_o"].column.insertWidget(2, self._add_w_o, alignment=Qt.AlignmentFlag.AlignLeft)
        session.document_changed.connect(self._refresh)
        session.revealing.connect(self._reveal)
        self._layout_key: tuple[object, ...] = ()
        self._refresh()

    def table(self, name: str) -> InputTable:
        return self._card(name).table

    def tables(self) -> list[InputTable]:
        return [self._cards[name].table for name in (*_PLACES, *BIASES) if name in self._cards]

    def _card(self, name: str) -> _Card:
        """Made on first use, so that a variant that is off costs nothing."""
        if name not in self._cards:
            table: InputTable
            if name == "mask":
                table = MaskTable(self._session)
            else:
                table = (TokenTable if name in ("x", "context") else InputTable)(self._session, name)
            card = self._cards[name] = _Card(table)
            if name in _PLACES:
                self._grid.addWidget(card, *_PLACES[name])
            else:
                column = self._cards[f"w_{name[2]}"].column
                column.insertWidget(column.count() - 1, card)
                table.horizontalHeader().hide()
                table.measure()
        return self._cards[name]

    def _refresh(self) -> None:
        document = self._session.document
        shapes = {name: getattr(document, name).shape for name in document.peaks}
        blocked = [token_text(document.query_labels[row]) for row in variants.blocked_rows(document)]
        if document.mask is not None:
            shapes["mask"] = document.mask.shape
        if (shapes, blocked) == self._layout_key:
            return
        self._layout_key = (shapes, blocked)
        for name, shape in shapes.items():
            size = " × ".join(map(str, shape))
            self._card(name).detail.setText(f"{size} · {_ROLES[name]}" if name in _ROLES else size, size)
        for name, card in self._cards.items():
            card.setVisible(name in shapes or name == "w_o")
        w_o = self._cards["w_o"]
        w_o.table.setVisible("w_o" in shapes)
        self._add_w_o.setVisible("w_o" not in shapes)
        if "w_o" not in shapes:
            w_o.detail.setText("not used here")
        if blocked:
            who = ", ".join(blocked[:3]) + (f" and {len(blocked) - 3} more" if len(blocked) > 3 else "")
            self._cards["mask"].detail.setText(f"⚠ {who} may attend to nothing: all weights are 0")
        self._arrange_weights()

    def _arrange_weights(self) -> None:
        """Two by two, unless one under another is the only way to show them without scrolling."""
        hints = {
            name: card.sizeHint()
            for name, card in self._cards.items()
            if name in _PLACES and not card.isHidden()
        }
        widths = [self._cards[name].table.sizeHint().width() for name in WEIGHTS]
        columns = (max(widths[0], widths[2]), max(widths[1], widths[3]))
        margins, gap = self._grid.contentsMargins(), self._grid.verticalSpacing()
        room = self.size().shrunkBy(margins)
        too_wide = sum(columns) + self._grid.horizontalSpacing() > room.width()
        stacked = too_wide and sum(hint.height() + gap for hint in hints.values()) <= room.height()
        for column, width in enumerate(columns):
            self._grid.setColumnStretch(
                column, width if too_wide or 2 * max(columns) > room.width() - 20 else 1
            )
        if stacked != self._is_stacked:
            self._is_stacked = stacked
            for row, name in enumerate(WEIGHTS, 3):
                self._grid.removeWidget(self._cards[name])
                self._grid.addWidget(self._cards[name], *((row, 0, 1, 2) if stacked else _PLACES[name]))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange_weights()
        super().resizeEvent(event)

    def _switch_w_o_on(self) -> None:
        self._session.edit("Add w_o", lambda document: variants.with_output_projection(document, True))

    def _reveal(self, cell: Cell) -> None:
        if cell.step in self._cards:
            self.ensureWidgetVisible(self._cards[cell.step], 0, 0)
