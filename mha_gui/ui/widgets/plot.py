"""A small, still plot that follows the theme and the text size."""

from collections.abc import Mapping

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtWidgets import QGraphicsScene

from mha_gui.ui.exporting.exportable import Exportable
from mha_gui.ui.widgets.labels import named
from mha_gui.ui.widgets.theme import theme_of


class Plot(Exportable, pg.PlotWidget):  # type: ignore[misc]
    """A subclass adds its items, then calls `restyle`, which it extends to colour them."""

    _is_styled = False

    def __init__(
        self, name: str, spoken_name: str, across: str, up: str, legend_offset: tuple[int, int] = (-1, 1)
    ) -> None:
        super().__init__(enableMenu=False)
        named(self, name, spoken_name)
        self._titles = {"bottom": across, "left": up}
        # Qt's index of items can outlive one that pyqtgraph removes, and painting then aborts.
        self.scene().setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        self.setCacheMode(self.CacheModeFlag.CacheNone)  # or a figure gets the background as an image
        self.setAntialiasing(True)
        self.plotItem.setMouseEnabled(False, False)
        self.plotItem.hideButtons()
        self._legend = self.plotItem.addLegend(offset=legend_offset, verSpacing=-6)
        self._legend.layout.setContentsMargins(0, 0, 0, 0)
        self._legend.setAcceptedMouseButtons(Qt.MouseButton.NoButton)

    def show_legend(self, items: Mapping[str, pg.GraphicsObject]) -> None:
        self._legend.clear()
        self._legend.setLabelTextColor(theme_of(self).ink)
        self._legend.setLabelTextSize(f"{self.font().pointSize()}pt")
        for name, item in items.items():
            self._legend.addItem(item, name)

    def restyle(self) -> None:
        self._is_styled = True
        theme, line = theme_of(self), self.fontMetrics().height()
        self.setBackground(theme.paper)
        self.plotItem.setContentsMargins(2, line / 2, 1.5 * line, 2)  # for half of each last tick's label
        self.setMinimumHeight(6 * line)
        for side, title in self._titles.items():
            axis = self.plotItem.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.setPen(theme.rule)
            axis.setStyle(tickFont=self.font(), maxTickLevel=0, hideOverlappingLabels=2 * line)
            axis.setLabel(title)
            axis.label.setFont(self.font())
            axis.setTextPen(theme.quiet)
        self.plotItem.getAxis("left").setWidth(3.6 * line)

    def contextMenuEvent(self, event: QEvent) -> None:
        event.ignore()  # the window has the menu

    def sizeHint(self) -> QSize:
        return QSize(200, self.minimumHeight())

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if self._is_styled and event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange):
            self.restyle()
