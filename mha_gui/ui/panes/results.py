"""The output table, with every other computed matrix in a tab beside it."""

from PySide6.QtCore import QEvent
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QStackedWidget, QTabBar, QVBoxLayout, QWidget

from mha_gui.basics.arrays import difference
from mha_gui.basics.cells import Cell
from mha_gui.document.document import Document
from mha_gui.document.trace import HEAD_MAPS, Trace
from mha_gui.explaining.lookup import applies
from mha_gui.formats.presets import Preset
from mha_gui.layers.attention.sentences import NOTES
from mha_gui.ui.panes.verdict import Verdict
from mha_gui.ui.state.session import Session
from mha_gui.ui.tables.grid import grid_of
from mha_gui.ui.tables.model import NO_GRID
from mha_gui.ui.tables.table import MatrixTable
from mha_gui.ui.widgets.choices import number_heads
from mha_gui.ui.widgets.labels import named
from mha_gui.ui.widgets.theme import theme_of

_TABS = {
    "output": "The concatenated heads, times w_o",
    "x_positioned": "x plus the sinusoidal position table",
    "context_positioned": "context plus the sinusoidal position table",
    "q": "Queries: what each token looks for",
    "k": "Keys: what each token is found by",
    "v": "Values: what each token hands over",
    "q_rotated": "Queries after RoPE",
    "k_rotated": "Keys after RoPE",
    "heads": "One head's weights times its values",
    "concat": "Every head's output, side by side",
}


class ResultsPane(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._tables: dict[str, MatrixTable] = {}
        self._offered: tuple[object, ...] = ()
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        self.tabs = named(QTabBar(drawBase=False, expanding=False), "steps", "Computed step")
        for step, meaning in _TABS.items():
            title = step.capitalize() if step in ("output", "heads", "concat") else NOTES[step].title
            self.tabs.setTabToolTip(self.tabs.addTab(title), meaning)
        self._head = named(QComboBox(), "output_head", "Head to show")
        self._stack = QStackedWidget()
        top = QHBoxLayout()
        top.addWidget(self.tabs)
        top.addWidget(self._head)
        top.addWidget(Verdict(session), 1)
        column = QVBoxLayout(self)
        column.setContentsMargins(10, 4, 10, 4)
        column.setSpacing(2)
        column.addLayout(top)
        column.addWidget(self._stack)
        self.tabs.currentChanged.connect(self._refresh)
        self._head.activated.connect(self._refresh)
        session.trace_changed.connect(self._refresh)
        session.sheet_changed.connect(self._start_afresh)
        session.lit_changed.connect(self._mark_lit_tabs)
        session.revealing.connect(self._reveal)
        self._refresh()

    @property
    def table(self) -> MatrixTable:
        """The one in view."""
        return self._table(list(_TABS)[self.tabs.currentIndex()])

    def _table(self, step: str) -> MatrixTable:
        if step not in self._tables:
            self._tables[step] = MatrixTable(self._session, step, f"{step}: {_TABS[step]}")
            self._stack.addWidget(self._tables[step])
        return self._tables[step]

    def _refresh(self) -> None:
        session, trace = self._session, self._session.trace
        self._offer_tabs(trace.document)
        shown = self.table
        self._stack.setCurrentWidget(shown)
        self._head.setVisible(shown.step == "heads")
        for table in self._tables.values():
            table.set_stale(session.busy)
            if table is not shown and table.step != "output":
                if table.grid is not NO_GRID:
                    table.show_grid(NO_GRID)
            elif not session.busy:
                self._fill(table, trace)

    def _fill(self, table: MatrixTable, trace: Trace) -> None:
        values, baseline = trace.step(table.step), self._session.baseline
        if baseline is not None:
            values = difference(values, baseline.step(table.step))
        table.head = self._head.currentIndex() if table.step == "heads" else None
        values = values if table.head is None else values[table.head]
        table.show_grid(grid_of(trace.document, table.step, values, table.head))

    def _offer_tabs(self, document: Document) -> None:
        offered = (document.positions, document.context is None, document.num_heads)
        if offered == self._offered:
            return
        self._offered = offered
        number_heads(self._head, document.num_heads)
        if not applies(document, self.table.step):
            self.tabs.setCurrentIndex(0)
        for index, step in enumerate(_TABS):
            if self.tabs.isTabVisible(index) != applies(document, step):
                self.tabs.setTabVisible(index, applies(document, step))
        self.tabs.updateGeometry()

    def _start_afresh(self) -> None:
        if isinstance(self._session.sheet.origin, Preset):  # its description speaks of the output
            self.tabs.setCurrentIndex(0)
        self.table.fit_columns()

    def _mark_lit_tabs(self) -> None:
        lit = {region.step for region in self._session.lit}
        for index, step in enumerate(_TABS):
            colour = theme_of(self).lit if step in lit else QColor()
            if colour != self.tabs.tabTextColor(index):
                self.tabs.setTabTextColor(index, colour)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self._tables:
            self._mark_lit_tabs()

    def _reveal(self, cell: Cell) -> None:
        """The cell's own table, or for a cell of a heatmap, the table that it was made from."""
        if cell.step in _TABS:
            self._head.setCurrentIndex(self._head.currentIndex() if cell.head is None else cell.head)
            self.tabs.setCurrentIndex(list(_TABS).index(cell.step))
            self._refresh()
            self.table.reveal(cell)
        elif cell.step in HEAD_MAPS and (
            sources := [each.step for each in self._session.lit if each.step in _TABS]
        ):
            self.tabs.setCurrentIndex(list(_TABS).index(sources[0]))
