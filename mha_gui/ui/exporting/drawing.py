"""One painting routine behind PNG, SVG and PDF."""

import math
import re
import sys
from abc import ABC, abstractmethod
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QRect, QSizeF
from PySide6.QtGui import (
    QFont,
    QFontDatabase,
    QImage,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPdfWriter,
)
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication

from mha_gui.basics.errors import InputError
from mha_gui.basics.progress import Progress, unwatched
from mha_gui.formats.files import writing
from mha_gui.ui.widgets.theme import LIGHT

_DPI = 96
_MOST_PIXELS = 2**24


def start_without_a_window() -> None:
    """Fonts need an application. Only on Linux does that need a display, unless told otherwise."""
    if QApplication.instance() is None:
        QApplication(["mha-gui", *(["-platform", "offscreen"] if sys.platform == "linux" else [])])
    if not QFontDatabase.families():
        raise InputError("There is no font for the labels. Install one, such as fonts-dejavu-core.")


def figure_font() -> QFont:
    font = QFont("Arial")  # every system has a font of its widths, so an SVG keeps its layout
    font.setStyleHint(QFont.StyleHint.SansSerif)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    font.setPixelSize(14)
    return font


class Drawing(ABC):
    """Always on white, whatever the theme. It may be made and painted on any thread."""

    def __init__(self, title: str, bounds: QRect) -> None:
        self._title, self.bounds = title, bounds
        self._zoom = max(1, min(3, math.isqrt(_MOST_PIXELS // (bounds.width() * bounds.height()))))

    @abstractmethod
    def _draw(self, painter: QPainter, progress: Progress) -> None: ...

    def save(self, path: Path, progress: Progress = unwatched) -> None:
        """As PNG, SVG or PDF, by the suffix."""
        buffer = QBuffer()
        buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        with writing(path) as file:
            if (suffix := path.suffix.lower()) == ".png":
                self.image(progress).save(buffer, "PNG")  # type: ignore[call-overload]
            else:
                self._paint(self._svg(buffer) if suffix == ".svg" else self._pdf(buffer), 1, progress)
            content = bytes(buffer.data().data())
            if suffix == ".svg":  # Qt names one font, and a viewer without it would fall back on a serif
                content = re.sub(rb'(font-family="[^"<]*)"', rb'\1, sans-serif"', content)
            file.write(content)

    def image(self, progress: Progress = unwatched) -> QImage:
        image = QImage(self.bounds.size() * self._zoom, QImage.Format.Format_ARGB32_Premultiplied)
        self._paint(image, self._zoom, progress)
        image.setDotsPerMeterX(round(self._zoom * _DPI / 0.0254))
        image.setDotsPerMeterY(image.dotsPerMeterX())
        return image.convertToFormat(QImage.Format.Format_RGB32)

    def _svg(self, buffer: QBuffer) -> QSvgGenerator:
        svg = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
        svg.setOutputDevice(buffer)
        svg.setResolution(_DPI)
        svg.setSize(self.bounds.size())
        svg.setViewBox(QRect(0, 0, self.bounds.width(), self.bounds.height()))
        svg.setTitle(self._title)
        return svg

    def _pdf(self, buffer: QBuffer) -> QPdfWriter:
        pdf = QPdfWriter(buffer)
        pdf.setCreator("mha-gui")
        pdf.setResolution(_DPI)
        exact = QPageSize.SizeMatchPolicy.ExactMatch
        pdf.setPageSize(QPageSize(QSizeF(self.bounds.size()) / _DPI, QPageSize.Unit.Inch, "", exact))
        pdf.setPageMargins(QMarginsF())
        return pdf

    def _paint(self, device: QPaintDevice, zoom: int, progress: Progress) -> None:
        with QPainter(device) as painter:
            painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
            painter.scale(zoom, zoom)
            painter.translate(-self.bounds.topLeft())
            painter.fillRect(self.bounds, LIGHT.paper)
            painter.setFont(figure_font())
            self._draw(painter, progress)
