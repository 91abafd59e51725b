"""The place at the right of the window where one panel at a time appears when it is asked for."""

from collections.abc import Callable
from typing import TypeVar, cast

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QScrollArea,
    QStackedWidget,
    QTabBar,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from mha_gui.ui.widgets.labels import menu_text, named

W = TypeVar("W", bound=QWidget)


class Panels(QWidget):
    """Open panels are tabs. A closed one is only hidden, and keeps its state."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__(visible=False)
        self._areas: dict[str, QScrollArea] = {}
        self._widths: dict[str, int] = {}
        self.tabs = named(QTabBar(drawBase=False, expanding=False), "panels", "Open panels")
        self._stack = QStackedWidget()
        close = named(QToolButton(autoRaise=True), "close_panel", "Close this panel")
        close.setText("✕")
        close.clicked.connect(self.close_current)
        top = QHBoxLayout()
        top.setContentsMargins(6, 4, 4, 0)
        top.addWidget(self.tabs, 1)
        top.addWidget(close)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addLayout(top)
        column.addWidget(self._stack)
        self.tabs.currentChanged.connect(self._follow_tab)

    @property
    def current(self) -> str | None:
        return self.tabs.tabData(self.tabs.currentIndex()) if self.tabs.count() else None

    @property
    def wanted_width(self) -> int:
        """At least what its controls need, beside a scroll bar."""
        if self.current is None:
            return 0
        area = self._areas[self.current]
        needed = (
            area.widget() or area
        ).minimumSizeHint().width() + area.verticalScrollBar().sizeHint().width()
        return max(needed, self._widths[self.current] * self.fontMetrics().height())

    def open(self, title: str, make: Callable[[], W], width: int = 20) -> W:
        """Show the panel with this title, made on first use. `width` is in lines of text."""
        if title not in self._areas:
            area = self._areas[title] = QScrollArea(widgetResizable=True)
            area.setFrameShape(QFrame.Shape.NoFrame)
            area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            area.setWidget(make())
            self._widths[title] = width
            self._stack.addWidget(area)
        if self._tab_of(title) is None:
            self.tabs.setTabData(self.tabs.addTab(menu_text(title)), title)
        self.tabs.setCurrentIndex(self._tab_of(title) or 0)
        self._follow_tab()
        return cast(W, self._areas[title].widget())

    def close_panel(self, title: str) -> None:
        if (tab := self._tab_of(title)) is not None:
            self.tabs.removeTab(tab)
            self._follow_tab()

    def close_current(self) -> None:
        self.close_panel(self.current or "")

    def _tab_of(self, title: str) -> int | None:
        return next((tab for tab in range(self.tabs.count()) if self.tabs.tabData(tab) == title), None)

    def _follow_tab(self) -> None:
        if self.current:
            self._stack.setCurrentWidget(self._areas[self.current])
        self.setVisible(self.current is not None)
        self.changed.emit()
