"""What stands around the cells: titles, token labels and the colour bar."""

from collections.abc import Collection
from typing import NamedTuple

from PySide6.QtCore import QLineF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QLinearGradient, QPainter

from mha_gui.ui.drawing.fonts import scaled_font
from mha_gui.ui.heatmaps.layout import GAP, LABEL_PITCH, Layout, label_plan
from mha_gui.ui.heatmaps.picture import Picture
from mha_gui.ui.widgets.labels import token_text
from mha_gui.ui.widgets.theme import BLOCKED, Theme

_ALIGN = Qt.AlignmentFlag
_ELIDE = Qt.TextElideMode.ElideRight


class _Axis(NamedTuple):
    labels: tuple[str, ...]
    start: float  # of the cells in view
    stop: float
    pitch: float
    room: int
    tiers: int
    stressed: Collection[int]


def paint_frame(
    painter: QPainter,
    picture: Picture,
    layout: Layout,
    theme: Theme,
    stressed_rows: Collection[int] = (),
    stressed_columns: Collection[int] = (),
) -> None:
    """In the painter's font. The stressed tokens are labelled whatever else must give way."""
    metrics, view, grid = QFontMetrics(painter.font()), layout.view, layout.grid
    line = metrics.height()
    _paint_titles(painter, picture, layout, theme)
    rows = _Axis(
        picture.row_labels,
        view.top(),
        view.bottom(),
        layout.cell_height,
        layout.row_label_width,
        layout.row_tiers,
        stressed_rows,
    )
    columns = _Axis(
        picture.column_labels,
        view.left(),
        view.right(),
        layout.cell_width,
        layout.column_label_height,
        layout.column_tiers,
        stressed_columns,
    )
    for box in layout.boxes[:: layout.across]:
        painter.save()
        painter.translate(box.topLeft())
        _paint_labels(painter, rows, theme)
        painter.restore()
    for box in layout.boxes[-layout.across :]:
        is_above_a_gap = box.top() < layout.boxes[-1].top()
        if not is_above_a_gap or box.height() > layout.column_label_height:
            painter.save()
            painter.translate(box.left(), box.bottom() + 1)
            if layout.turns_column_labels:
                painter.rotate(-90)
                is_repeat = box.left() > grid.left() or is_above_a_gap
                _paint_labels(
                    painter, columns, theme, is_followed=box.right() < grid.right(), is_repeat=is_repeat
                )
            else:
                _paint_level_labels(painter, columns, theme)
            painter.restore()
    painter.setPen(theme.quiet)
    below = QRect(
        grid.left() - 99, grid.bottom() + layout.column_label_height + GAP, grid.width() + 198, line
    )
    painter.drawText(below, _ALIGN.AlignCenter, picture.column_title)
    x = grid.left() - layout.row_label_width - 2 * GAP - line / 2
    _paint_upward(painter, x, grid.center().y(), picture.row_title)
    _paint_bar(painter, picture, layout.bar, metrics, theme)


def _paint_titles(painter: QPainter, picture: Picture, layout: Layout, theme: Theme) -> None:
    """All in the fullest form that fits. A head's number is never cut short: its font shrinks instead."""
    bold = QFont(painter.font())
    bold.setBold(True)
    metrics, width = QFontMetrics(bold), layout.boxes[0].width()
    room = width + 2 if len(layout.boxes) > 1 else max(width, 20 * metrics.height())
    titles = [panel.title for panel in picture.panels]
    bare = [title.partition(" · ")[0] for title in titles]
    shorter = [title.replace("KV group", "KV") for title in titles]
    for form in (titles, shorter, bare, [title.removeprefix("head ") for title in bare]):
        if (widest := max(map(metrics.horizontalAdvance, form))) <= room:
            break
    painter.save()
    painter.setFont(scaled_font(bold, min(1, room / max(widest, 1))))
    for panel, title, box in zip(picture.panels, form, layout.boxes, strict=True):
        painter.setPen(theme.rule)
        painter.drawRect(box.adjusted(-1, -1, 0, 0))
        accent = theme.ink if panel.head is None else theme.accent(panel.head)
        painter.setPen(theme.quiet if panel.is_off else accent)
        painter.drawText(box.left(), box.top() - 3 - metrics.descent(), title)
    painter.restore()


def _in_view(axis: _Axis) -> list[int]:
    """The cells whose middles show."""
    return list(range(max(0, round(axis.start)), min(len(axis.labels), round(axis.stop))))


def _paint_labels(
    painter: QPainter, axis: _Axis, theme: Theme, *, is_followed: bool = False, is_repeat: bool = False
) -> None:
    """Down the left of the origin. Crowded labels alternate between two tiers, or only some are drawn.

    Two tiers under every panel would be a thicket, so a repeat of them has only the stressed labels.
    """
    line, shown = QFontMetrics(painter.font()).height(), _in_view(axis)
    size, tiers, step = label_plan(axis.labels, axis.pitch, line, axis.tiers)
    font, room = scaled_font(painter.font(), size), axis.room / tiers
    stressed = [index for index in axis.stressed if index in shown]
    if tiers > 1 and is_repeat:
        shown = stressed
    elif step > 1:
        near = LABEL_PITCH * line / axis.pitch
        stressed = [
            i for n, i in enumerate(stressed) if all(abs(i - other) >= near for other in stressed[:n])
        ]
        last = axis.stop - (near / 2 if is_followed else 0)  # or it would run into the next panel's first
        spaced = [i for i in shown if i % step == 0 and i < last]
        shown = [*stressed, *(i for i in spaced if all(abs(i - other) >= near for other in stressed))]
    for index in shown:
        y, inset = (index + 0.5 - axis.start) * axis.pitch, index % tiers * room
        if step > 1 or tiers > 1:
            painter.setPen(theme.rule if inset else theme.quiet)
            painter.drawLine(QLineF(-inset - 3, y, -1, y))
        text = QFontMetrics(font).elidedText(token_text(axis.labels[index]), _ELIDE, round(room))
        _choose_ink(painter, font, theme, index in stressed)
        area = QRectF(-GAP - inset - 2 * room, y - line, 2 * room, 2 * line)
        painter.drawText(area, _ALIGN.AlignRight | _ALIGN.AlignVCenter, text)


def _paint_level_labels(painter: QPainter, axis: _Axis, theme: Theme) -> None:
    font = painter.font()
    metrics = QFontMetrics(font)
    for index in _in_view(axis):
        text = metrics.elidedText(token_text(axis.labels[index]), _ELIDE, int(axis.pitch))
        _choose_ink(painter, font, theme, index in axis.stressed)
        area = QRectF((index - 0.5 - axis.start) * axis.pitch, 2, 2 * axis.pitch, metrics.height())
        painter.drawText(area, _ALIGN.AlignCenter, text)


def _choose_ink(painter: QPainter, font: QFont, theme: Theme, is_stressed: bool) -> None:
    font = QFont(font)
    font.setBold(is_stressed)
    painter.setFont(font)
    painter.setPen(theme.selected if is_stressed else theme.ink)


def _paint_upward(painter: QPainter, x: float, y: float, text: str) -> None:
    """Centred on the point."""
    painter.save()
    painter.translate(round(x), y)
    painter.rotate(-90)
    painter.drawText(QRect(-500, -100, 1000, 200), _ALIGN.AlignCenter, text)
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
    _paint_upward(painter, x, bar.center().y(), picture.caption)
