"""The strip along the bottom: the arithmetic of whichever number is selected."""

from html import escape

from PySide6.QtCore import QEvent, QSize, QUrl, Signal
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QSizePolicy, QTextBrowser, QToolButton, QWidget

from mha_gui.basics.cells import Cell, Region
from mha_gui.engine.expressions import Number
from mha_gui.explaining.arithmetic import arithmetic
from mha_gui.explaining.feeds import feeds
from mha_gui.explaining.lookup import exists, value_of
from mha_gui.explaining.naming import cell_name
from mha_gui.ui.explaining.markup import Markup
from mha_gui.ui.state.preferences import preferences
from mha_gui.ui.state.session import Session
from mha_gui.ui.widgets.labels import named, tooltip
from mha_gui.ui.widgets.theme import theme_of

_WALK = "walk"
_INVITATION = (
    "Type in any table on the left and watch everything follow. Select any number to see where it came from, "
    f'or <a href="{_WALK}">walk through the steps</a>.'
)


class _Text(QTextBrowser):
    def sizeHint(self) -> QSize:
        return QSize(200, 2 * self.fontMetrics().lineSpacing() + 10)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()


class Strip(QWidget):
    walk_requested = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._links: list[Cell] = []
        self._trail: list[Cell] = []  # the cells that links have led away from
        self._following = False
        self._html = ""
        self.text = named(_Text(openLinks=False), "explanation", "Explanation")
        self.text.setFrameShape(QFrame.Shape.NoFrame)
        self.text.viewport().setAutoFillBackground(False)
        self.text.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.text.anchorClicked.connect(self._follow)
        self.text.highlighted.connect(self._name_link)
        self.back = QToolButton()
        self.back.setText("‹ Back")
        self.back.hide()
        self.back.setToolTip("Return to the number you came from (Alt+Left)")
        self.back.clicked.connect(self.go_back)
        row = QHBoxLayout(self)
        row.setContentsMargins(8, 1, 8, 1)
        row.addWidget(self.text)
        row.addWidget(self.back)
        session.selection_changed.connect(self._selected)
        session.trace_changed.connect(self._refresh)
        preferences().changed.connect(self._refresh)
        self._refresh()

    def go_back(self) -> None:
        if self._trail:
            self._go_to(self._trail.pop())

    def _follow(self, url: QUrl) -> None:
        if url.toString() == _WALK:
            self.walk_requested.emit()
        elif self._session.selection is not None:
            self._trail.append(self._session.selection)
            self._go_to(self._links[int(url.toString())])

    def _go_to(self, cell: Cell) -> None:
        self._following = True
        self._session.select(cell, reveal=exists(self._session.trace, cell))
        self._following = False
        self.back.setVisible(bool(self._trail))

    def _name_link(self, url: QUrl) -> None:
        address = url.toString()
        known = address.isdigit() and int(address) < len(self._links)
        name = cell_name(self._session.trace.document, self._links[int(address)]) if known else ""
        self.text.setToolTip(tooltip(name))

    def _selected(self) -> None:
        if not self._following:
            self._trail.clear()
            self.back.hide()
        self._refresh()
        if QAccessible.isActive() and self._session.selection is not None:
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, self.text.toPlainText()))

    def _refresh(self) -> None:
        session, cell, theme = self._session, self._session.selection, theme_of(self)
        markup = Markup(session.trace.document, preferences().decimals)
        lit: tuple[Region, ...] = ()
        if session.busy:
            html = "Computing…"
        elif cell is None or not exists(session.trace, cell):
            html = f'<span style="color:{theme.quiet.name()}">{_INVITATION}</span>'
        else:
            line, words, lit = self._explained(cell, markup)
            html = f'{line}<br><span style="color:{theme.quiet.name()}">{escape(words)}</span>'
        self._links = markup.cells
        if html != self._html:
            self._html = html
            self.text.setHtml(html)
        session.light(lit)

    def _explained(self, cell: Cell, markup: Markup) -> tuple[str, str, tuple[Region, ...]]:
        trace, baseline = self._session.trace, self._session.baseline
        name, value = f"<b>{markup.name(cell)}</b>", f"<b>{markup.number(value_of(trace, cell))}</b>"
        if baseline is not None and exists(baseline, cell):
            value += f" (baseline: {markup.number(value_of(baseline, cell))})"
        if trace.find(cell.step).operation is None:
            fed = feeds(trace, cell)
            targets = ", ".join(markup.region_link(region) for region in fed.direct)
            return f"{name} = {value} feeds {targets}", fed.words, fed.direct + fed.onward
        found = arithmetic(trace, cell)
        stages = [markup.expression(stage) for stage in found.stages if not isinstance(stage, Number)]
        return " = ".join([name, *stages, value]), found.words, found.sources

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._html = ""
            self._refresh()
