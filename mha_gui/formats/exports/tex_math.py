"""Formulas and arithmetic, in LaTeX's math mode."""

import re
from dataclasses import dataclass

from mha_gui.document.addresses import has_heads
from mha_gui.engine.expressions import Call, Expression, Number, Read
from mha_gui.engine.graph import Step
from mha_gui.explaining.arithmetic import Rest
from mha_gui.formats.exports.tex_page import number, text
from mha_gui.layers.layer import parted

_INFIX = {"+": (" + ", 1), "-": (" - ", 1), "×": (r" \cdot ", 2), "/": (" / ", 2), "@": (r" \, ", 2)}
_TIGHTEST = 3
_LONGEST_ROOT = 70  # characters
_TEMPLATES = {  # with how tightly the first argument has to bind
    "transpose": (r"{}^\top", _TIGHTEST),
    "square": ("{}^2", _TIGHTEST),
    "^": ("{}^{{{}}}", _TIGHTEST),
    "exp": ("e^{{{}}}", 0),
    "sqrt": (r"\sqrt{{{}}}", 0),
    "maximum": (r"\max({}, {})", 0),
    "Φ": (r"\Phi({})", 0),
}


@dataclass(frozen=True)
class Notation:
    """As seen from within one layer, and perhaps one of its heads."""

    path: str
    head: int | None = None

    @staticmethod
    def named(title: str, index: int | None = None) -> str:
        """x as X, w_q as W_Q, b_q as b_Q, and longer names as words."""
        if found := re.fullmatch(r"([a-zA-Z])(?:_([a-z]))?", title):
            letter = found[1] if found[1] == "b" else found[1].upper()
            name = f"{letter}_{found[2].upper()}" if found[2] else letter
        else:
            name = rf"\text{{{text(f'({title})' if '+' in title else title)}}}"
        return name if index is None else f"{name}_{{{index}}}"

    def symbol(self, step: Step) -> str:
        if (path := parted(step.name)[0]) != self.path:
            return r"\operatorname{layers}(X)" if path.startswith(f"{self.path}.") else "X"
        is_split = self.head is not None and (has_heads(step) or step.axes[-1].band)
        return self.named(step.title, (self.head or 0) // step.axes[-1].sharing if is_split else None)

    def formula(self, step: Step) -> str:
        return self.inline(step.formula(), in_symbols=True)

    def inline(self, node: Expression, binding: int = 0, in_symbols: bool = False) -> str:
        """In brackets, if it binds less tightly than `binding`."""
        if isinstance(node, Read):
            return self.symbol(node.step)
        if isinstance(node, Rest):
            return r"\dots"
        if isinstance(node, Number):
            if in_symbols and node.name.startswith("d_"):
                return node.name
            digits = number(node.value)
            return (
                f"({digits})" if (binding and node.value < 0) or (binding > 1 and " " in digits) else digits
            )
        assert isinstance(node, Call)
        sign, own = _INFIX.get(node.function, ("", 0))
        template, tightness = _TEMPLATES.get(node.function, ("", own))
        if node.function == "negative":
            return ("(-{})" if binding else "-{}").format(self.inline(node.arguments[0], 2, in_symbols))
        later = own + (node.function in ("-", "/"))
        first = tightness if own != 1 else 0  # a sum may start with a minus
        terms = [self.inline(e, later if i else first, in_symbols) for i, e in enumerate(node.arguments)]
        if sign:
            return f"({sign.join(terms)})" if own < binding else sign.join(terms)
        if node.function == "sqrt" and len(terms[0]) > _LONGEST_ROOT:  # no line can break under the sign
            return f"({terms[0]})^{{0.5}}"
        if template:
            return template.format(*terms)
        return rf"\operatorname{{{text(node.function)}}}" + f"({', '.join(terms)})" * bool(terms)
