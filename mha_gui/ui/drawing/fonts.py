"""Sizes of fonts."""

from PySide6.QtGui import QFont, QFontInfo
from PySide6.QtWidgets import QWidget


def size_of(font: QFont) -> int:
    return QFontInfo(font).pixelSize()


def scaled_font(font: QFont, factor: float) -> QFont:
    font = QFont(font)
    if font.pointSizeF() > 0:
        font.setPointSizeF(font.pointSizeF() * factor)
    else:
        font.setPixelSize(max(1, round(font.pixelSize() * factor)))
    return font


def font_within(widget: QWidget, line: float) -> QFont:
    """The widget's font, except that enlarged text gives way where it would leave no room for the picture."""
    font = widget.font()
    return scaled_font(font, min(1, max(10 / abs(font.pointSizeF()), line / widget.fontMetrics().height())))
