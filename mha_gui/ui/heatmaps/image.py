"""One heatmap as a pyqtgraph item."""

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtGui import QImage, QPainter

from mha_gui.ui.widgets.theme import Ramp, coloured


class HeatmapImage(pg.ImageItem):  # type: ignore[misc]
    """It paints 32-bit pixels itself: Qt scales those several times faster than pyqtgraph's indexed ones."""

    def __init__(self) -> None:
        super().__init__(axisOrder="row-major")
        self._pixels = QImage()

    def show_shades(self, shades: NDArray[np.uint8], ramp: Ramp) -> None:
        self.setImage(shades, autoLevels=False, levels=(0, 255), lut=ramp)
        self._pixels = coloured(shades, ramp)

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.drawImage(self.boundingRect(), self._pixels)
