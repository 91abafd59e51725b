"""The document's expected values as a heatmap to paint on or, with layers, as a table to type in."""

from collections.abc import Iterable
from enum import Enum, auto
from functools import partial

import numpy as np
from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QMenu

from mha_gui.document.document import Document
from mha_gui.learning import painting
from mha_gui.learning.exercises import as_exercise, is_exercise
from mha_gui.learning.targets import target_shapes, without_target
from mha_gui.ui.drawing.scales import ColourScale, round_top
from mha_gui.ui.heatmaps.canvas import HeatmapCanvas
from mha_gui.ui.heatmaps.picture import Panel, Picture, Spot
from mha_gui.ui.learn.target_table import TargetTable
from mha_gui.ui.state.computing import is_instant
from mha_gui.ui.state.follower import Follower
from mha_gui.ui.state.session import Session
from mha_gui.ui.widgets.buttons import button
from mha_gui.ui.widgets.choices import Choice
from mha_gui.ui.widgets.labels import named, plain_label
from mha_gui.ui.widgets.layouts import hbox, vbox
from mha_gui.ui.widgets.waiting import reported, wait_for

_PAINT = "Paint Target"
_HATCHING = "Hatched cells may hold any value."
_HOW_TO_PAINT = "Click the keys to attend to. Hatched: any value."
_HOW_TO_TYPE = "Wanted output; blank is any value"
_DIAGONALS = {"&Previous Token": -1, "&Itself": 0, "&Next Token": 1}


class Role(Enum):
    VIEWING = auto()
    TRAINING = auto()  # paints any target but an exercise's goal
    AUTHORING = auto()  # what it paints is an exercise's goal


class _Canvas(HeatmapCanvas):
    touched = Signal(object)
    """A stroke begins at this `Spot`, by a press or by Space. `released` ends it."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.picked.connect(self._move_cursor)

    def _move_cursor(self, spot: Spot) -> None:
        self.mark(spot, ())

    def sizeHint(self) -> QSize:
        return QSize(240, 6 * self.fontMetrics().height())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        layout = self.arrangement()
        if (
            event.button() == Qt.MouseButton.LeftButton
            and layout
            and (spot := layout.spot_at(event.position()))
        ):
            self.touched.emit(spot)

    mouseDoubleClickEvent = mousePressEvent

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.cursor_spot:
            self.touched.emit(self.cursor_spot)
            self.released.emit()
        else:
            super().keyPressEvent(event)


class TargetView(Follower):
    def __init__(self, session: Session, name: str, role: Role) -> None:
        super().__init__(session)
        self._role = role
        self._stroke: list[tuple[int, int]] = []
        self._stroke_paints = True
        self._drawn: dict[str, object] = {}  # the expected values in the heatmap, by key
        self._shown_layout: object = None
        self.part = Choice(f"{name}_part", "Part of the target to show")
        self.canvas = named(_Canvas(name), name, "Target")
        self._table = named(TargetTable(session, role is Role.AUTHORING), f"{name}_table", "Wanted output")
        self._table.hide()  # or a page not yet shown would ask for room for both it and the canvas
        self._advice = named(plain_label(wrap=True, quiet=True), f"{name}_advice")
        self._fill = button("Fill", f"{name}_fill")
        self._fill.setMenu(menu := QMenu(self._fill))
        for title, offset in _DIAGONALS.items():
            menu.addAction(title, partial(self._fill_diagonal, offset))
        menu.addSeparator()
        menu.addAction("&Clear the Whole Target", self._clear)
        top = hbox((self.part, 1), self._fill)
        vbox(top, (self.canvas, 1), self._advice, (self._table, 1), on=self, margins=0, spacing=4)
        self.part.currentIndexChanged.connect(self.refresh)
        self.canvas.touched.connect(self._begin_stroke)
        self.canvas.dragged.connect(self._extend_stroke)
        self.canvas.released.connect(self._end_stroke)
        session.settling.connect(self._end_stroke)
        session.form_changed.connect(self._forget_drawn)
        session.sheet_changed.connect(self._show_first_part)

    def _show_first_part(self) -> None:
        self.part.show_value(None)
        self.refresh_if_seen()

    def _forget_drawn(self) -> None:
        """The heatmap also shows the tokens and the masks."""
        self._drawn = {}

    @property
    def _paintable(self) -> bool:
        is_open = self._role is Role.TRAINING and not is_exercise(self.session.sheet.document)
        return is_open or self._role is Role.AUTHORING

    @property
    def _head(self) -> int | None:
        """None while the output is shown."""
        head: int | None = self.part.currentData()
        return head

    def refresh(self) -> None:
        document = self.session.document
        for widget in (self.part, self.canvas):
            widget.setVisible(not document.has_layers)
        self._table.setVisible(document.has_layers)
        self._fill.setVisible(self._paintable and not document.has_layers)
        if document.has_layers:
            self._advice.setText(_HOW_TO_TYPE)
            self._table.refresh(self._paintable)
            return
        self._list_parts(document)
        head = self._head
        self._advice.setText(_HOW_TO_PAINT if self._paintable and head is not None else _HATCHING)
        shapes = target_shapes(document)
        layout = (head, shapes)
        if layout != self._shown_layout:
            self.canvas.mark(None, ())
        elif self._drawn and all(document.get(key) is drawn for key, drawn in self._drawn.items()):
            return  # redrawing at each step of training would slow it
        self._shown_layout, self._drawn = layout, {key: document.get(key) for key in shapes}
        self.canvas.show_picture(
            _output_picture(document) if head is None else _weights_picture(document, head)
        )

    def _list_parts(self, document: Document) -> None:
        parts: dict[int | None, str] = {}
        if np.shape(document.expected_output) == target_shapes(document)["expected_output"]:  # type: ignore[arg-type]
            parts[None] = "Target for the output"
        if self._paintable or document.expected_weights is not None or not parts:
            parts |= {head: f"Target for head {head}" for head in range(document.num_heads)}
        gains_output = None in parts and self.part.itemData(0) is not None
        self.part.offer(parts)
        if gains_output:
            self.part.show_value(None)

    def _begin_stroke(self, spot: Spot) -> None:
        if self._paintable and (head := self._head) is not None:
            self.session.settle()
            row = painting.target_weights(self.session.document, head)[spot.row]
            self._stroke_paints = not painting.painted_keys(row)[spot.column]
            self._stroke = [(spot.row, spot.column)]
            self._extend_stroke(spot)

    def _extend_stroke(self, spot: Spot) -> None:
        if self._stroke and (head := self._head) is not None:
            self._stroke.append((spot.row, spot.column))
            if is_instant(document := self.session.sheet.document):
                self.session.preview(
                    _PAINT, painting.painted(document, head, self._stroke, self._stroke_paints)
                )

    def _end_stroke(self) -> None:
        stroke, self._stroke = self._stroke, []
        if stroke:
            self._paint(self._head or 0, stroke, self._stroke_paints)

    def _fill_diagonal(self, offset: int) -> None:
        self.session.settle()
        document, head = self.session.document, self._head or 0
        cells = [
            (row, row + offset)
            for row in range(document.num_queries)
            if 0 <= row + offset < document.num_keys
        ]
        self._paint(head, cells, True, afresh=True)

    def _paint(self, head: int, cells: Iterable[tuple[int, int]], on: bool, *, afresh: bool = False) -> None:
        document = self.session.sheet.document
        with reported(self.session.complain):
            painted = wait_for(
                self, "Painting", lambda _: painting.painted(document, head, cells, on, afresh=afresh)
            )
            self.session.preview(_PAINT, as_exercise(painted) if self._role is Role.AUTHORING else painted)
            self.session.commit()

    def _clear(self) -> None:
        self.session.edit("Clear Target", without_target)


def _weights_picture(document: Document, head: int) -> Picture:
    panel = Panel(f"head {head}", painting.target_weights(document, head), head)
    return Picture(
        (panel,), document.query_labels, document.key_labels, ColourScale(), allowed=document.allowed
    )


def _output_picture(document: Document) -> Picture:
    values = np.asarray(document.expected_output)
    scale = ColourScale("diverging", round_top(float(np.fmax.reduce(np.abs(values), axis=None, initial=0))))
    columns = tuple(map(str, range(values.shape[1])))
    return Picture(
        (Panel("output", values),), document.query_labels, columns, scale, "value", None, "token", "column"
    )
