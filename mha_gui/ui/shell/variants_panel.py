"""The panel behind "More": the options of the open layer. Attention's commonest are laid out by hand."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from mha_gui.basics import limits
from mha_gui.document import resizing, variants
from mha_gui.document.document import Document
from mha_gui.layers import KINDS
from mha_gui.ui.shell.options import DeclaredRows
from mha_gui.ui.shell.toolbar import ON_THE_TOOLBAR
from mha_gui.ui.widgets.choices import Choice
from mha_gui.ui.widgets.labels import heading, plain_label
from mha_gui.ui.widgets.settings import NumberField, Scope, Spinner, Switch

_POSITIONS = {
    None: "none",
    "sinusoidal": "sinusoidal",
    "rope": "RoPE, halves",
    "rope_interleaved": "RoPE, interleaved",
}
_MASKS = ("none", "painted", "sliding window", "padding")
_SCALES = ("1 / √d_k", "none", "typed value")


def options_for(scope: Scope) -> QWidget:
    if scope.kind == "attention":
        return _VariantsPanel(scope)
    panel, kind = QWidget(), scope.kind or ""
    names = [name for name in KINDS[kind].keys if name not in ON_THE_TOOLBAR]
    DeclaredRows(scope, names, QFormLayout(panel))
    return panel


class _VariantsPanel(QWidget):
    def __init__(self, scope: Scope) -> None:
        super().__init__()
        self._scope = scope
        self._form = form = QFormLayout(self)
        form.setVerticalSpacing(5)

        self._mask = self._choice("mask", _MASKS, self._fill_mask)
        self._reach = self._count("reach", "How many places to each side a query sees")
        self._padding = self._count("padded keys", "How many keys at the end no query sees")
        self._scale = self._choice("scale", _SCALES, self._choose_scale)
        self._factor = self._number("factor", "scale")
        self._positions = self._choice("positions", list(_POSITIONS.values()), self._choose_positions)
        self._positions.setToolTip(
            "RoPE pairs column i with i + d_k/2 (halves, as in Llama), or 2i with 2i + 1"
        )
        self._theta = self._number("theta", "rope_theta")

        form.addRow(heading("Heads"))
        self._size("key-value heads", lambda d: d.kv_heads, variants.with_kv_heads, _divisors_of_heads)
        self._sharing = plain_label(wrap=True, quiet=True)
        form.addRow(self._sharing)
        self._size("d_k", lambda d: d.d_k, lambda d, n: variants.with_head_widths(d, n, d.d_v), _key_widths)
        self._size("d_v", lambda d: d.d_v, lambda d, n: variants.with_head_widths(d, d.d_k, n), _sizes)

        form.addRow(heading("Inputs"))
        self._switch("w_o", lambda d: d.w_o is not None, variants.with_output_projection)
        self._switch("biases", variants.has_biases, variants.with_biases)
        self._switch("cross-attention", lambda d: d.context is not None, variants.with_context)
        self._context_sizes = (
            self._size("context tokens", lambda d: d.num_keys, _with_context_tokens, _sizes),
            self._size(
                "context width",
                lambda d: d.parts[""].axes["source"].size,
                resizing.with_context_width,
                _sizes,
            ),
        )
        form.addRow(heading("Further options"))
        DeclaredRows(scope, variants.FURTHER_OPTIONS, form)
        scope.session.document_changed.connect(self._refresh)
        self._refresh()

    def _add(self, name: str, widget: QWidget) -> None:
        widget.setObjectName(name.replace(" ", "_"))
        widget.setAccessibleName(name)
        self._form.addRow(name, widget)

    def _choice(self, name: str, items: Sequence[str], chosen: Callable[[], None]) -> QComboBox:
        box = Choice()
        box.addItems(items)
        box.currentIndexChanged.connect(chosen)
        self._add(name, box)
        return box

    def _count(self, name: str, meaning: str) -> QSpinBox:
        box = QSpinBox(maximum=limits.MAX_TOKENS, value=1)
        box.setKeyboardTracking(False)
        box.setToolTip(meaning)
        box.valueChanged.connect(self._fill_mask)
        self._add(name, box)
        return box

    def _number(self, name: str, key: str) -> QLineEdit:
        field = NumberField(self._scope, key)
        self._add(name, field)
        return field

    def _size(self, name: str, *rules: Any) -> Spinner:
        spinner = Spinner(self._scope, name, *rules)
        self._add(name, spinner)
        return spinner

    def _switch(self, name: str, *rules: Any) -> None:
        self._form.addRow(Switch(self._scope, name, *rules))

    def _edit(self, text: str, **changes: Any) -> None:
        self._scope.edit(text, lambda document: document.refit(**changes))
        self._refresh()

    def _fill_mask(self) -> None:
        document, kind = self._scope.document, self._mask.currentText()
        mask = self._filled_mask(kind)
        if kind == "painted":
            mask = (
                np.ones((document.num_queries, document.num_keys)) if document.mask is None else document.mask
            )
        self._edit("Change Mask", mask=mask)

    def _filled_mask(self, kind: str) -> Any:
        if kind == "sliding window":
            return variants.window_mask(self._scope.document, self._reach.value())
        return (
            variants.padding_mask(self._scope.document, self._padding.value()) if kind == "padding" else None
        )

    def _choose_scale(self) -> None:
        typed = self._scope.document.scale_factor
        self._edit("Change Scale", scale=(None, 1.0, typed)[self._scale.currentIndex()])

    def _choose_positions(self) -> None:
        self._edit("Change Positions", positions=list(_POSITIONS)[self._positions.currentIndex()])

    def _refresh(self) -> None:
        if not self._scope.applies:
            return
        document = self._scope.document
        kind = "none" if document.mask is None else self._mask.currentText()
        if document.mask is not None and not np.array_equal(self._filled_mask(kind), document.mask):
            kind = "painted"
        is_typed = document.scale != 1 or self._scale.currentIndex() == 2
        for box, index in (
            (self._mask, _MASKS.index(kind)),
            (self._scale, 0 if document.scale is None else 2 if is_typed else 1),
            (self._positions, list(_POSITIONS).index(document.positions)),
        ):
            with QSignalBlocker(box):
                box.setCurrentIndex(index)
        group = document.num_heads // document.kv_heads
        groups = [f"{first}–{first + group - 1}" for first in range(0, document.num_heads, group)]
        self._sharing.setText(
            f"Heads that share keys and values: {', '.join(groups[:8])}{'…' * (len(groups) > 8)}"
        )
        for widget, shown in (
            (self._reach, kind == "sliding window"),
            (self._padding, kind == "padding"),
            (self._factor, self._scale.currentIndex() == 2),
            (self._theta, document.uses_rope),
            (self._sharing, group > 1),
            *((spinner, document.context is not None) for spinner in self._context_sizes),
        ):
            if widget.isHidden() == shown:
                self._form.setRowVisible(widget, shown)


def _sizes(document: Document) -> range:
    return range(1, limits.MAX_WIDTH + 1)


def _key_widths(document: Document) -> range:
    return range(2, limits.MAX_WIDTH + 1, 2) if document.uses_rope else _sizes(document)


def _divisors_of_heads(document: Document) -> list[int]:
    return [count for count in range(1, document.num_heads + 1) if document.num_heads % count == 0]


def _with_context_tokens(document: Document, count: int) -> Document:
    return resizing.with_token_count(document, count, "context")
