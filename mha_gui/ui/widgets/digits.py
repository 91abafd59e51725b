"""Measuring and fitting numbers quickly, for views that print hundreds of them on each frame."""

from functools import cache, lru_cache

import numpy as np
from PySide6.QtGui import QFont, QFontMetricsF, QStaticText

from mha_gui.basics.arrays import Array
from mha_gui.basics.numbers import rounded_text


class Digits:
    """The widths of number characters in one font; adding them up beats asking Qt about each text."""

    def __init__(self, font: QFont) -> None:
        metrics = QFontMetricsF(font)
        self._advances = {char: metrics.horizontalAdvance(char) for char in "0123456789.-+einfa…"}
        self.digit = max(self._advances[char] for char in "0123456789")
        self.height = metrics.height()
        self.baseline_below_middle = metrics.capHeight() / 2
        self.top_below_middle = self.baseline_below_middle - metrics.ascent()
        self.shaped = lru_cache(maxsize=4096)(self._shaped)
        self.fitted = lru_cache(maxsize=4096)(self._fitted)

    def _shaped(self, text: str) -> tuple[QStaticText, float]:
        """Laid out once, for texts that recur, and its width."""
        return QStaticText(text), self.width(text)

    def width(self, text: str) -> float:
        return sum(map(self._advances.__getitem__, text))

    def _fitted(self, value: float, decimals: int, room: float, *, trim: bool) -> tuple[str, float]:
        """The value and its width, with fewer decimals if that is what fits, as in a spreadsheet."""
        for places in range(decimals, -1, -1):
            text = cell_text(value, places, trim=trim)
            if (width := self.width(text)) <= room:
                return text, width
        return "…", self.width("…")


def digits_of(font: QFont) -> Digits:
    return _digits(font.toString())


def number_text(value: float, decimals: int, *, trim: bool) -> str:
    """With `trim`, as typed numbers look: no trailing zeros, and a tiny one never passes for 0."""
    if not -1e7 < value < 1e7:
        return _scientific(value, 3)
    if not trim:
        return f"{value:z.{decimals}f}"
    text = rounded_text(value, decimals)
    return _scientific(value, 2).replace(".0e", "e") if text == "0" and value else text


def cell_text(value: float, decimals: int, *, trim: bool) -> str:
    """As `number_text`, but trailing zeros stay only where they show that a number was rounded."""
    text = number_text(value, decimals, trim=trim)
    is_exact = not trim and text[-1] == "0" and abs(float(text) - value) < 1e-12
    return rounded_text(value, decimals) if is_exact else text


def telling_text(value: float, decimals: int) -> str:
    """For one number in a sentence. A small one keeps three figures, so that arithmetic with it adds up."""
    is_small = 0 < abs(value) < 10.0 ** (2 - max(decimals, 3))
    return f"{value:.3g}".replace("e-0", "e-") if is_small else number_text(value, decimals, trim=True)


def places_needed(values: Array, most: int) -> int:
    """The fewest decimals, up to `most`, that show all the values exactly. A large matrix is not searched."""
    if values.size <= 4096:
        with np.errstate(all="ignore"):
            while most and (values.round(most - 1) == values).all():
                most -= 1
    return most


def _scientific(value: float, figures: int) -> str:
    return f"{value:.{figures - 1}e}".replace("e+", "e").replace("e0", "e").replace("e-0", "e-")


@cache
def _digits(description: str) -> Digits:
    font = QFont()
    font.fromString(description)
    return Digits(font)
