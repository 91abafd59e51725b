"""Heatmaps as a figure: one painting routine behind PNG, SVG and PDF."""

import math
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QBuffer, QMarginsF, QRect, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontDatabase,
    QFontMetrics,
    QImage,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPdfWriter,
    QPen,
)
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication

from mha_gui.core.errors import InputError
from mha_gui.core.progress import Progress, unwatched
from mha_gui.formats.files import writing
from mha_gui.ui.heatmaps import painting
from mha_gui.ui.heatmaps.layout import GAP, Cells, Layout, all_cells, arrange
from mha_gui.ui.heatmaps.picture import Picture
from mha_gui.ui.labels import token_text
from mha_gui.ui.theme import BLOCKED, LIGHT, faded

MOST_VECTOR_CELLS = 2**18  # past this, viewers crawl, so the cells become an image; text stays text
_DPI = 96
_MOST_PIXELS = 2**24
_MARGIN = 10


def start_without_a_window() -> None:
    """Fonts need an application. Only on Linux does that need a display, unless told otherwise."""
    if QApplication.instance() is None:
        QApplication(["mha-gui", *(["-platform", "offscreen"] if sys.platform == "linux" else [])])
    if not QFontDatabase.families():
        raise InputError("There is no font for the labels. Install one, such as fonts-dejavu-core.")


class Figure:
    """Always on white, whatever the theme. It may be made and painted on any thread."""

    def __init__(self, picture: Picture, cells: Cells | None = None, decimals: int = 4) -> None:
        self.picture, self._decimals = picture, decimals
        self._font = QFont("Arial")  # every system has a font of its widths, so an SVG keeps its layout
        self._font.setStyleHint(QFont.StyleHint.SansSerif)
        self._font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        self._font.setPixelSize(14)
        metrics = QFontMetrics(self._font)
        self.layout = _roomy_layout(picture, cells or all_cells(picture), metrics)
        self.bounds = _bounds(picture, self.layout, metrics)
        area = self.bounds.width() * self.bounds.height()
        self._zoom = max(1, min(3, math.isqrt(_MOST_PIXELS // area)))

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
        svg.setTitle(f"Attention heatmaps: {self.picture.caption}")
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
        picture, layout = self.picture, self.layout
        with QPainter(device) as painter:
            painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
            painter.scale(zoom, zoom)
            painter.translate(-self.bounds.topLeft())
            painter.fillRect(self.bounds, LIGHT.paper)
            painter.setFont(self._font)
            if picture.allowed is not None:
                painting.paint_hatching(painter, layout, LIGHT)
            for box, shades in self._shades(progress):
                if shades.size * len(layout.boxes) <= MOST_VECTOR_CELLS:
                    _paint_rectangles(painter, box, shades, picture.scale.ramp(LIGHT))
                else:
                    _paint_pixels(painter, box, shades, picture.scale.ramp(LIGHT))
            painting.paint_numbers(painter, picture, layout, LIGHT, self._decimals)
            for panel, box in zip(picture.panels, layout.boxes, strict=True):
                if panel.is_off:
                    painter.fillRect(box, faded(LIGHT.paper, 0.5))
            painter.translate(0.5, 0.5)  # so that a line one unit wide lies just outside its box
            painting.paint_frame(painter, picture, layout, LIGHT)

    def _shades(self, progress: Progress) -> Iterator[tuple[QRect, NDArray[np.uint8]]]:
        picture, cells, boxes = self.picture, self.layout.cells, self.layout.boxes
        size = boxes[0].height() * self._zoom, boxes[0].width() * self._zoom
        blocked = painting.blocked_pixels(picture, cells, *size)
        for index, (panel, box) in enumerate(zip(picture.panels, boxes, strict=True)):
            progress(index / len(boxes), "Drawing")
            yield box, painting.panel_shades(picture, panel, cells, *size, blocked)


def _roomy_layout(picture: Picture, cells: Cells, metrics: QFontMetrics) -> Layout:
    """Cells hold their numbers if they are few, and each token its label if that keeps a sensible size."""
    line, count = metrics.height(), len(picture.panels)
    across = count if count <= 3 else math.ceil(math.sqrt(count))
    longest = max(len(cells.rows), len(cells.columns))
    cell = line * (3.2 if longest <= 8 else 2.2 if longest <= 16 and count <= 4 else 0.85)
    most = min(56 * line, 120 * line / across)
    width, height = (min(most, max(len(span) * cell, 5 * line)) for span in (cells.columns, cells.rows))
    down = math.ceil(count / across)
    room = QSize(round(across * (width + line) + 12 * line), round(down * (height + 2 * line) + 5 * line))
    layout = arrange(picture, room, metrics, cells)

    def widest(labels: tuple[str, ...], span: range) -> int:  # a figure has room for longer labels
        return min(20 * line, 2 + max(metrics.horizontalAdvance(token_text(labels[i])) for i in span))

    keys = widest(picture.column_labels, cells.columns)
    turned = keys > layout.cell_width
    return replace(
        layout,
        row_label_width=widest(picture.row_labels, cells.rows),
        column_label_height=max(keys, line) if turned else line,
        turns_column_labels=turned,
        bar=layout.bar.translated(0, line // 2 if _title_overhang(picture, layout, metrics) > line else 0),
    )


def _title_overhang(picture: Picture, layout: Layout, metrics: QFontMetrics) -> int:
    """A lone panel's bold title is not cut to the panel's width."""
    title = round(1.15 * metrics.horizontalAdvance(picture.panels[0].title))
    return max(0, title - layout.boxes[0].width()) if len(layout.boxes) == 1 else 0


def _bounds(picture: Picture, layout: Layout, metrics: QFontMetrics) -> QRect:
    line = metrics.height()
    ticks = max(metrics.horizontalAdvance(text) for _, text in picture.scale.ticks())
    left = layout.row_label_width + 2 * GAP + line
    below = layout.column_label_height + GAP + line
    bounds = layout.boxes[0].united(layout.boxes[-1]).adjusted(-left, -line - 3, 0, below)
    bounds |= layout.bar.adjusted(0, 0, 2 * GAP + ticks + line, line // 2)
    bounds |= layout.boxes[0].adjusted(0, 0, _title_overhang(picture, layout, metrics), 0)
    return bounds.adjusted(-_MARGIN, -_MARGIN, _MARGIN, _MARGIN)


def _paint_rectangles(
    painter: QPainter, box: QRect, shades: NDArray[np.uint8], ramp: NDArray[np.uint8]
) -> None:
    """One for each run of equal cells in a row."""
    rows, columns = shades.shape
    height, width = box.height() / rows, box.width() / columns
    starts = np.flatnonzero(np.diff(shades.astype(int), prepend=-1))
    lengths, run_shades = np.diff(starts, append=shades.size), shades.flat[starts]
    for shade in np.unique(run_shades[run_shades != BLOCKED]):
        colour, runs = QColor(*ramp[shade].tolist()), run_shades == shade
        painter.setBrush(colour)
        # Without an outline, viewers that smooth edges show pale seams between the cells.
        painter.setPen(QPen(colour, min(0.6, width / 10), j=Qt.PenJoinStyle.MiterJoin))
        painter.drawRects(
            [
                QRectF(
                    box.x() + start % columns * width, box.y() + start // columns * height, n * width, height
                )
                for start, n in zip(starts[runs].tolist(), lengths[runs].tolist(), strict=True)
            ]
        )
    painter.setBrush(Qt.BrushStyle.NoBrush)


def _paint_pixels(painter: QPainter, box: QRect, shades: NDArray[np.uint8], ramp: NDArray[np.uint8]) -> None:
    rows, columns = shades.shape
    pixels = ramp[shades].tobytes()
    painter.drawImage(box, QImage(pixels, columns, rows, QImage.Format.Format_RGBA8888).copy())
