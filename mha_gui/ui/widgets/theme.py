"""Colours, light and dark. The scales and head accents stay apart under colour blindness."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QColor, QImage, QPalette
from PySide6.QtWidgets import QWidget

Ramp = NDArray[np.uint8]
"""RGBA rows. Index 0 to 254 run along a scale, with 127 in the middle; `BLOCKED` is transparent."""

BLOCKED = 255
_ARGB = np.array([1 << 16, 1 << 8, 1, 1 << 24], dtype=np.uint32)


@dataclass(frozen=True, eq=False)
class Theme:
    window: QColor
    paper: QColor
    ink: QColor
    quiet: QColor
    rule: QColor
    selected: QColor
    lit: QColor  # what the selection is related to; no colour scale uses its hue
    good: QColor
    problem: QColor
    accents: tuple[str, ...]
    sequential_stops: tuple[str, ...]
    diverging_stops: tuple[str, ...]
    tint_stops: tuple[str, ...]

    def accent(self, head: int) -> QColor:
        return QColor(self.accents[head % len(self.accents)])

    @cached_property
    def sequential(self) -> Ramp:
        return _ramp(self.sequential_stops)

    @cached_property
    def diverging(self) -> Ramp:
        return _ramp(self.diverging_stops)

    @cached_property
    def tint(self) -> Ramp:
        """Diverging, and faint enough for ordinary text on top."""
        return _ramp(self.tint_stops)


LIGHT = Theme(
    window=QColor("#f4f5f7"),
    paper=QColor("#ffffff"),
    ink=QColor("#1d2127"),
    quiet=QColor("#5f6874"),
    rule=QColor("#d5d9df"),
    selected=QColor("#1667d9"),
    lit=QColor("#c4148c"),
    good=QColor("#15743a"),
    problem=QColor("#b3261e"),
    accents=("#00836a", "#a23fb0", "#b85c00", "#2b62c9", "#c22e5b", "#6e7600", "#0a7f9e", "#7a5742"),
    sequential_stops=("#f3f8fd", "#c4dcf1", "#6fabd9", "#2a72b5", "#0a326e"),
    diverging_stops=("#8a3b06", "#eda35c", "#f7f7f7", "#6fabd9", "#0a326e"),
    tint_stops=("#f8cfa6", "#ffffff", "#b3d3f2"),
)
DARK = Theme(
    window=QColor("#24272c"),
    paper=QColor("#191b1f"),
    ink=QColor("#e6e8eb"),
    quiet=QColor("#9aa3ae"),
    rule=QColor("#3b4048"),
    selected=QColor("#6cb0ff"),
    lit=QColor("#ff7ad5"),
    good=QColor("#6fd394"),
    problem=QColor("#ff8f85"),
    accents=("#3fd0ae", "#dc92ea", "#f5a352", "#86aeff", "#ff85a9", "#c6d04f", "#5ccbe8", "#cfaa90"),
    sequential_stops=("#1b2431", "#1e4470", "#2f76b8", "#7db9ea", "#dff0ff"),
    diverging_stops=("#ffd5a3", "#b9681c", "#22252a", "#2f76b8", "#cfe8ff"),
    tint_stops=("#6b3e16", "#191b1f", "#1f4a78"),
)


def theme_of(widget: QWidget) -> Theme:
    return DARK if widget.palette().window().color().lightness() < 128 else LIGHT


def faded(colour: QColor, alpha: float) -> QColor:
    return QColor(colour.red(), colour.green(), colour.blue(), round(255 * alpha))


def coloured(shades: NDArray[np.uint8], ramp: Ramp) -> QImage:
    """One pixel per shade."""
    height, width = shades.shape
    has_gaps = shades.max() == BLOCKED
    image = QImage(
        width, height, QImage.Format.Format_ARGB32_Premultiplied if has_gaps else QImage.Format.Format_RGB32
    )
    words = _argb_words(ramp.tobytes())
    words.take(shades, out=np.frombuffer(image.bits(), np.uint32).reshape(height, width), mode="clip")
    return image


@cache
def _argb_words(ramp: bytes) -> NDArray[np.uint32]:
    return np.asarray(np.frombuffer(ramp, np.uint8).reshape(-1, 4).astype(np.uint32) @ _ARGB)


@cache
def palette_of(theme: Theme) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(theme.window, theme.window)
    for colour, roles in (
        (theme.paper, (role.Base, role.ToolTipBase, role.HighlightedText)),
        (theme.window, (role.AlternateBase,)),
        (theme.ink, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (theme.quiet, (role.PlaceholderText,)),
        (theme.rule, (role.Mid,)),
        (theme.selected, (role.Highlight, role.Accent, role.Link)),
    ):
        for each in roles:
            palette.setColor(each, colour)
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, faded(theme.quiet, 0.7))
    return palette


def _ramp(stops: tuple[str, ...]) -> Ramp:
    colours = np.array([list(bytes.fromhex(stop[1:])) for stop in stops])
    ramp = np.zeros((256, 4), dtype=np.uint8)
    for channel in range(3):
        ramp[:BLOCKED, channel] = np.interp(
            np.linspace(0, 1, BLOCKED), np.linspace(0, 1, len(stops)), colours[:, channel]
        ).round()
    ramp[:BLOCKED, 3] = 255
    return ramp
