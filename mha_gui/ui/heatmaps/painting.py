"""The parts of a heatmap picture, each drawn with a QPainter, for the screen and for figures alike."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QLinearGradient, QPainter, QPen

from mha_gui.basics.cells import block_of
from mha_gui.ui.heatmaps.layout import GAP, Cells, Layout, label_step
from mha_gui.ui.heatmaps.picture import Panel, Picture
from mha_gui.ui.heatmaps.pooling import pooled
from mha_gui.ui.widgets.digits import digits_of, number_text
from mha_gui.ui.widgets.labels import token_text
from mha_gui.ui.widgets.theme import BLOCKED, Theme, faded

_ALIGN = Qt.AlignmentFlag
_INKS = (QColor("#ffffff"), QColor("#14171c"))


def blocked_pixels(picture: Picture, cells: Cells, height: int, width: int) -> NDArray[np.bool_] | None:
    if picture.allowed is None:
        return None
    return ~pooled(picture.allowed[block_of(*cells)], height, width)


def panel_shades(
    picture: Picture, panel: Panel, cells: Cells, height: int, width: int, blocked: NDArray[np.bool_] | None
) -> NDArray[np.uint8]:
    """The panel as indices into its scale's ramp, no larger than the given pixels."""
    values = panel.values[block_of(*cells)]
    overview = panel.overview
    if overview is not None and values.shape == panel.values.shape:
        wanted = min(height, values.shape[0]), min(width, values.shape[1])
        if overview.shape[0] >= wanted[0] and overview.shape[1] >= wanted[1]:
            values = overview
    shades = picture.scale.shades(pooled(values, height, width, signed=picture.scale.kind == "diverging"))
    if blocked is not None:
        shades[blocked] = BLOCKED
    return shades


def paint_hatching(painter: QPainter, layout: Layout, theme: Theme) -> None:
    """It goes under the cells, and shows through the blocked ones."""
    for box in layout.boxes:
        painter.fillRect(box, theme.window)
        painter.setPen(theme.rule.darker(115) if theme.paper.lightness() > 128 else theme.rule.lighter(130))
        width, height = box.width() - 1, box.height() - 1
        for reach in range(3, width + height, 6):
            x1, y2 = max(0, reach - height), max(0, reach - width)
            painter.drawLine(box.x() + x1, box.y() + reach - x1, box.x() + reach - y2, box.y() + y2)


def fade_switched_off(painter: QPainter, picture: Picture, layout: Layout, theme: Theme) -> None:
    for panel, box in zip(picture.panels, layout.boxes, strict=True):
        if panel.is_off:
            painter.fillRect(box, faded(theme.paper, 0.5))


def paint_outline(painter: QPainter, area: QRect, colour: QColor, layout: Layout, theme: Theme) -> None:
    """Around small cells it is thin and stays outside them, or it would hide what it points at."""
    if min(layout.cell_width, layout.cell_height) < 14:
        painter.setPen(colour)
        painter.drawRect(area.adjusted(-1, -1, 0, 0))
        return
    for pen_colour, width in ((theme.paper, 4), (colour, 2)):
        painter.setPen(QPen(pen_colour, width, j=Qt.PenJoinStyle.MiterJoin))
        painter.drawRect(area)


def paint_frame(painter: QPainter, picture: Picture, layout: Layout, theme: Theme) -> None:
    """Titles, axis labels and the colour bar, in the painter's font."""
    font = painter.font()
    bold = QFont(font)
    bold.setBold(True)
    metrics, bold_metrics = QFontMetrics(font), QFontMetrics(bold)
    line = metrics.height()
    painter.setFont(bold)
    room = layout.boxes[0].width() + GAP if len(layout.boxes) > 1 else max(layout.boxes[0].width(), 20 * line)
    titles = _fitted_titles([panel.title for panel in picture.panels], bold_metrics, room)
    for panel, title, box in zip(picture.panels, titles, layout.boxes, strict=True):
        painter.setPen(theme.rule)
        painter.drawRect(box.adjusted(-1, -1, 0, 0))
        accent = theme.ink if panel.head is None else theme.accent(panel.head)
        painter.setPen(theme.quiet if panel.is_off else accent)
        painter.drawText(box.left(), box.top() - 3 - metrics.descent(), title)
    painter.setFont(font)
    painter.setPen(theme.ink)
    for box in layout.boxes[:: layout.across]:
        _paint_row_labels(painter, picture, layout, box, metrics)
    for box in layout.boxes[-layout.across :]:
        is_above_a_gap = box.top() < layout.boxes[-1].top()
        if not is_above_a_gap or box.height() > layout.column_label_height:
            _paint_column_labels(painter, picture, layout, box, metrics)
    grid = layout.boxes[0].united(layout.boxes[-1]).united(layout.boxes[layout.across - 1])
    painter.setPen(theme.quiet)
    below = QRect(
        grid.left() - 99, grid.bottom() + layout.column_label_height + GAP, grid.width() + 198, line
    )
    painter.drawText(below, _ALIGN.AlignCenter, picture.column_title)
    x = grid.left() - layout.row_label_width - 2 * GAP - line / 2
    _paint_turned(painter, x, grid.center().y() - 500, 1000, line, _ALIGN.AlignCenter, picture.row_title)
    _paint_bar(painter, picture, layout.bar, metrics, theme)


def paint_numbers(painter: QPainter, picture: Picture, layout: Layout, theme: Theme, decimals: int) -> None:
    """In every cell, with as many of `decimals` as fit; nothing if too few do."""
    signed, top = picture.scale.kind == "diverging", picture.scale.top
    style = _number_style(
        painter.font().toString(), layout.cell_width, layout.cell_height, top, signed, decimals
    )
    if style is None:
        return
    font, places, drops_zero = style
    digits, block = digits_of(font), block_of(*layout.cells)
    values = np.array([panel.values[block] for panel in picture.panels])
    shown = np.isfinite(values) if picture.allowed is None else np.isfinite(values) & picture.allowed[block]
    is_light = (picture.scale.ramp(theme)[:, :3] @ np.array([0.3, 0.59, 0.11]) > 140)[
        picture.scale.shades(values)
    ]
    corners = np.array([(box.left(), box.top()) for box in layout.boxes])
    painter.save()
    painter.setFont(font)
    for ink, cells in zip(_INKS, (shown & ~is_light, shown & is_light), strict=True):
        painter.setPen(ink)
        panels, rows, columns = cells.nonzero()
        texts = [number_text(value, places, trim=False) for value in values[cells].tolist()]
        if drops_zero:
            texts = [text[1:] if text[0] == "0" else text[:-1] for text in texts]
        widths = {text: digits.width(text) for text in set(texts)}
        xs = (
            corners[panels, 0]
            + (columns + 0.5) * layout.cell_width
            - np.array([widths[t] for t in texts]) / 2
        )
        ys = corners[panels, 1] + (rows + 0.5) * layout.cell_height + digits.baseline_below_middle
        for x, y, text in zip(
            xs.round().astype(int).tolist(), ys.round().astype(int).tolist(), texts, strict=True
        ):
            painter.drawText(x, y, text)
    painter.restore()


@lru_cache(maxsize=16)
def _number_style(
    description: str, cell_width: float, cell_height: float, top: float, signed: bool, decimals: int
) -> tuple[QFont, int, bool] | None:
    """The font, the decimals, and whether 0.25 must be written .25 to fit."""
    fewest = min(decimals, max(0, 2 - math.floor(math.log10(top * 0.999)) - 1) if top > 1 else 2)
    for size in (1.0, 0.88, 0.78):
        font = QFont()
        font.fromString(description)
        if font.pointSizeF() > 0:
            font.setPointSizeF(font.pointSizeF() * size)
        else:
            font.setPixelSize(round(font.pixelSize() * size))
        digits = digits_of(font)
        if digits.height * 0.85 > cell_height:
            continue
        for places in range(decimals, fewest - 1, -1):
            margin = 4 if places == fewest else 1.5 * digits.digit
            if digits.width(number_text(-top if signed else top, places, trim=False)) + margin <= cell_width:
                return font, places, False
        if size < 0.8 and top <= 1 and not signed and fewest == 2 and digits.width(".00") + 3 <= cell_width:
            return font, 2, True
    return None


def _fitted_titles(titles: list[str], metrics: QFontMetrics, room: int) -> list[str]:
    """All in the fullest form that fits: notes go first, and then the word "head"."""
    bare = [title.partition(" · ")[0] for title in titles]
    for form in (titles, [title.replace("KV group", "KV") for title in titles], bare):
        if all(metrics.horizontalAdvance(title) <= room for title in form):
            return form
    return [
        metrics.elidedText(title.removeprefix("head "), Qt.TextElideMode.ElideRight, room) for title in bare
    ]


def _labelled(span: range, cell_size: float, line: int) -> range:
    step = label_step(cell_size, line)
    return range(-(-span.start // step) * step, span.stop, step)


def _paint_row_labels(
    painter: QPainter, picture: Picture, layout: Layout, box: QRect, metrics: QFontMetrics
) -> None:
    line, width, rows = metrics.height(), layout.row_label_width, layout.cells.rows
    labelled = _labelled(rows, layout.cell_height, line)
    for row in labelled:
        y = box.top() + (row - rows.start + 0.5) * layout.cell_height
        text = metrics.elidedText(token_text(picture.row_labels[row]), Qt.TextElideMode.ElideRight, width)
        area = QRectF(box.left() - GAP - width, y - line, width, 2 * line)
        painter.drawText(area, _ALIGN.AlignRight | _ALIGN.AlignVCenter, text)
        if labelled.step > 1:
            painter.drawLine(box.left() - 3, int(y), box.left() - 1, int(y))


def _paint_column_labels(
    painter: QPainter, picture: Picture, layout: Layout, box: QRect, metrics: QFontMetrics
) -> None:
    line, columns, top = metrics.height(), layout.cells.columns, box.bottom() + GAP
    labelled = _labelled(columns, layout.cell_width, line)
    room = layout.column_label_height if layout.turns_column_labels else int(layout.cell_width)
    for column in labelled:
        x = box.left() + (column - columns.start + 0.5) * layout.cell_width
        if labelled.step > 1:
            if x > box.right() - line / 3 and box.right() < layout.boxes[layout.across - 1].left():
                break  # it would run into the next panel's first label
            painter.drawLine(int(x), box.bottom() + 1, int(x), box.bottom() + 3)
        text = metrics.elidedText(
            token_text(picture.column_labels[column]), Qt.TextElideMode.ElideRight, room
        )
        if layout.turns_column_labels:
            _paint_turned(painter, x, top, room, line, _ALIGN.AlignRight | _ALIGN.AlignVCenter, text)
        else:
            painter.drawText(QRectF(x - room, top - 2, 2 * room, line), _ALIGN.AlignCenter, text)


def _paint_turned(
    painter: QPainter, x: float, top: float, length: int, line: int, alignment: Qt.AlignmentFlag, text: str
) -> None:
    """Text that reads upward, centred on `x`."""
    painter.save()
    painter.translate(round(x), top + length)
    painter.rotate(-90)
    painter.drawText(QRect(0, -line, length, 2 * line), alignment, text)
    painter.restore()


def _paint_bar(painter: QPainter, picture: Picture, bar: QRect, metrics: QFontMetrics, theme: Theme) -> None:
    ramp, line = picture.scale.ramp(theme), metrics.height()
    gradient = QLinearGradient(bar.bottomLeft(), bar.topLeft())
    for place in (stop / 16 for stop in range(17)):
        gradient.setColorAt(place, QColor(*ramp[round(place * (BLOCKED - 1))].tolist()))
    painter.fillRect(bar, gradient)
    painter.setPen(theme.rule)
    painter.drawRect(bar.adjusted(-1, -1, 0, 0))
    painter.setPen(theme.quiet)
    ticks = picture.scale.ticks()
    for place, text in ticks:
        y = bar.bottom() - place * (bar.height() - 1)
        painter.drawText(bar.right() + GAP, round(y + metrics.capHeight() / 2), text)
    x = bar.right() + 2 * GAP + max(metrics.horizontalAdvance(text) for _, text in ticks) + line / 2
    _paint_turned(painter, x, bar.center().y() - 500, 1000, line, _ALIGN.AlignCenter, picture.caption)
