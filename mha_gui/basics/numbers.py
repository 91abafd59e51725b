"""One number, to and from text."""

import math
import re

from mha_gui.basics.errors import InputError, quoted

_DECIMAL = r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?"
_NUMBER = re.compile(rf"({_DECIMAL})(?:\s*/\s*({_DECIMAL}))?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_TYPESET = str.maketrans("−–\uff0d\uff0e\uff0f", "---./")


def parse_number(text: str) -> float:
    """Read a typed cell, such as 0.5, -1e-3, 1/3 or 0,5."""
    typed = text.strip().translate(_TYPESET)
    if _THOUSANDS.fullmatch(typed):
        raise InputError(
            f"{quoted(typed)} could mean {typed.replace(',', '')} or {typed.replace(',', '.')}. "
            "Type one of those."
        )
    match = _NUMBER.fullmatch(typed.replace(",", "."))
    if not match:
        raise InputError(f"{quoted(text)} is not a number. Type one like 0.5, -1e-3 or 1/3.")
    numerator, denominator = float(match[1]), float(match[2] or 1)
    if denominator == 0:
        raise InputError(f"{quoted(text)} divides by zero.")
    if not all(map(math.isfinite, (numerator, denominator, numerator / denominator))):
        raise InputError(f"{quoted(text)} is too large: numbers end at about 1.8e308.")
    return numerator / denominator


def exact_text(value: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(value) + 0.0).removesuffix(".0")


def rounded_text(value: float, decimals: int = 4) -> str:
    """A number for display: rounded, with no trailing zeros and no minus on a zero."""
    if not -1e7 < value < 1e7:
        return f"{value:.3g}"
    text = f"{value:z.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text
