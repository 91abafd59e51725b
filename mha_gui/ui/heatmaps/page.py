"""The heatmaps of one step, tied to the session's selection."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication

from mha_gui.basics.cells import Cell, Region, region_of
from mha_gui.document.changes import edits
from mha_gui.document.changes.continuing import cached_tokens, writing_layers
from mha_gui.explaining.lookup import value_of
from mha_gui.explaining.naming import cell_name
from mha_gui.ui.drawing.digits import telling_text
from mha_gui.ui.editing.blocks import Block, HoldsCells
from mha_gui.ui.editing.cell_editor import NUMBER_STARTS, FloatingEditor
from mha_gui.ui.heatmaps.canvas import HeatmapCanvas, Outline
from mha_gui.ui.heatmaps.picture import OVERVIEW_CELLS, Picture, Spot, key_names, picture_of, with_cache
from mha_gui.ui.heatmaps.sentence import Sentence
from mha_gui.ui.heatmaps.views import Page
from mha_gui.ui.state.computing import is_instant
from mha_gui.ui.state.jobs import A_FEW_FRAMES, Worker
from mha_gui.ui.state.preferences import preferences
from mha_gui.ui.state.session import Session
from mha_gui.ui.widgets.keys import ARROWS
from mha_gui.ui.widgets.labels import token_text
from mha_gui.ui.widgets.layouts import vbox

MOST_PANELS = 64


class HeatmapsPage(Page, HoldsCells):
    head_activated = Signal(int)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.weight_scale = "auto"
        # Those of the picture on screen, which lags while another is being made.
        self._step, self._document = "weights", self.layer.trace.document
        self._whole, self._cached = session.trace.document, 0
        session.trace_changed.connect(self._count_cached)
        self._worker = Worker(self)
        self._worker.failed.connect(session.complain)
        self.canvas = HeatmapCanvas("Attention heatmaps")
        self.canvas.setObjectName("heatmaps")
        self.sentence = Sentence()
        self.setFocusProxy(self.canvas)
        vbox((self.canvas, 1), self.sentence, on=self, margins=0, spacing=0)
        self.canvas.hovered.connect(self._follow_pointer)
        self.canvas.token_hovered.connect(self._point_at_token)
        self.sentence.hovered.connect(self._point_at_token)
        self.canvas.picked.connect(self._pick)
        self.canvas.activated.connect(self._activate)

    def refresh(self, view: str, head: int | None) -> None:
        trace = self.layer.trace
        self._worker.cancel()
        heads = range(min(trace.document.num_heads, MOST_PANELS)) if head is None else [head]
        make = partial(picture_of, trace, view, heads, self.weight_scale, self.layer.baseline)
        if not self.session.busy and (is_instant(trace.document) or self._needs_no_work(view, len(heads))):
            self._show(view, make())
            return
        self.canvas.set_stale(True)
        if not self.session.busy:
            self._worker.start(make, partial(self._show, view), A_FEW_FRAMES / 2)
        self._follow_pointer()

    def _needs_no_work(self, view: str, head_count: int) -> bool:
        """Whether the picture is just the weights as they are held. A model does not hold a long text's."""
        trace = self.layer.trace
        weights = trace.find("weights")
        return (
            view == "weights"
            and self.layer.baseline is None
            and self.weight_scale != "fitted"
            and (trace.document.graph.dtype == float or weights.name in trace.run.held)
            and head_count * weights.size // weights.shape[0] <= OVERVIEW_CELLS
        )

    def block(self) -> Block | None:
        """The entropy's picture joins two steps, so it has no blocks."""
        spot, picture = self.canvas.cursor_spot, self.canvas.picture
        if spot is None or picture is None or self._step == "entropy":
            return None
        region, (_, rows, columns) = region_of(self.layer.whole(self._cell_at(spot))), picture.shape
        return Block(region, region._replace(rows=range(rows), columns=range(columns)))

    def mark(self) -> None:
        outlines = [outline for region in self.layer.lit for outline in self._outlines(region)]
        self.canvas.mark(self._spot_of(self.layer.selection), outlines)
        self._follow_pointer()

    def rest(self) -> None:
        self._worker.cancel()

    def reveal(self, cell: Cell) -> bool:
        if spot := self._spot_of(cell):
            self.canvas.bring_into_view(spot)
        return spot is not None

    def _show(self, step: str, picture: Picture) -> None:
        self._step = step
        self._document = document = self.layer.trace.document
        words = key_names(document)
        self.sentence.show_words(
            words if words and step != "entropy" else (), picture.row_labels == picture.column_labels
        )
        self.canvas.set_stale(False)
        layer = self.layer.part
        is_writing = self._cached and not layer.context_from and layer in writing_layers(self._whole)
        self.canvas.show_picture(with_cache(picture, self._cached) if is_writing else picture)
        self.mark()

    def _count_cached(self) -> None:
        if (whole := self.session.trace.document) is not self._whole:
            self._whole, self._cached = whole, cached_tokens(self._whole, whole)

    def _cell_at(self, spot: Spot) -> Cell:
        assert self.canvas.picture is not None
        if self._step != "entropy":
            return Cell(self._step, spot.row, spot.column, self.canvas.picture.panels[spot.panel].head)
        if spot.row == 0:
            return Cell("mean_entropy", 0, spot.column)
        return Cell("entropy", 0, spot.row - 1, spot.column)

    def _outlines(self, region: Region) -> list[Outline]:
        picture = self.canvas.picture
        if picture is None:
            return []
        if self._step == "entropy" and region.step == "mean_entropy":
            return [Outline(0, range(1), region.columns)]
        if self._step == "entropy" == region.step:  # it is drawn with heads across, under a row of means
            head, queries = region.head or 0, region.columns
            return [Outline(0, range(queries.start + 1, queries.stop + 1), range(head, head + 1))]
        if region.step != self._step:
            return []
        return [
            Outline(index, region.rows, region.columns)
            for index, panel in enumerate(picture.panels)
            if region.head in (None, panel.head)
        ]

    def _spot_of(self, cell: Cell | None) -> Spot | None:
        found = self._outlines(region_of(cell)) if cell else []
        return Spot(found[0].panel, found[0].rows.start, found[0].columns.start) if found else None

    def _pick(self, spot: Spot) -> None:
        self.layer.select(self._cell_at(spot))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Typing gives the selected cell a value of the user's own, and Delete has it computed again."""
        spot, key = self.canvas.cursor_spot, event.key()
        is_typed = event.text() in NUMBER_STARTS
        if spot is None or self.canvas.stale or not self.canvas.hasFocus():
            event.ignore()
        elif is_typed or key == Qt.Key.Key_F2:
            self._open_editor(spot, event if is_typed else None)
        elif key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            region = region_of(self._cell_at(spot))
            if self._document.given_in(region.step) is not None:
                self.layer.edit("Compute Again", partial(edits.cleared, region=region))
        else:
            event.ignore()

    def _open_editor(self, spot: Spot, typed: QKeyEvent | None) -> None:
        self.session.settle()
        self.canvas.bring_into_view(spot)
        cell, layout = self._cell_at(spot), self.canvas.arrangement()
        assert layout is not None
        box, cell = layout.box_of(*self._outlines(region_of(cell))[0]), self.layer.whole(cell)
        editor = FloatingEditor(self.session, cell, value_of(self.session.trace, cell), self, box, typed)
        editor.closed.connect(self._move_on)

    def _move_on(self, key: QKeyEvent | None) -> None:
        if key is not None and key.key() in ARROWS:
            QApplication.sendEvent(self.canvas, key)

    def _activate(self, panel: int) -> None:
        if self.canvas.picture and (head := self.canvas.picture.panels[panel].head) is not None:
            self.head_activated.emit(head)

    def _point_at_token(self, query: int | None) -> None:
        self.canvas.point_at_row(query)
        self._follow_pointer()

    def _follow_pointer(self) -> None:
        """The sentence takes the colours of one row: the one pointed at, or else the selected one."""
        canvas, picture = self.canvas, self.canvas.picture
        spot, row = canvas.hover_spot or canvas.cursor_spot, canvas.pointed_row
        wordings: tuple[str, ...] = ()
        if picture is None or canvas.stale or (spot is None and row is None):
            self.sentence.colour(None)
        elif row is not None and self._step != "entropy":
            panels = picture.panels if spot is None else [picture.panels[spot.panel]]
            values = np.sum([panel.values[row] / len(panels) for panel in panels], axis=0)
            self.sentence.colour(row, picture.row_shades(row, values), picture.scale)
            whose = panels[0].title if len(panels) == 1 else "mean over heads"
            wordings = (f"from {token_text(picture.row_labels[row])}, {whose}".removesuffix(", "), whose)
        elif spot is not None:
            values = picture.panels[spot.panel].values[spot.row]
            self.sentence.colour(spot.row, picture.row_shades(spot.row, values), picture.scale)
            wordings = self._wordings(picture, spot) if canvas.hover_spot else ()
        self.pointed.emit(wordings)

    def _wordings(self, picture: Picture, spot: Spot) -> tuple[str, ...]:
        value = telling_text(picture.panels[spot.panel].values[spot.row, spot.column], preferences().decimals)
        name = token_text(cell_name(self._document, self._cell_at(spot)))
        if picture.allowed is not None and not picture.allowed[spot.row, spot.column]:
            outcome = "is blocked"
        else:
            outcome = f"= {value}" if self.layer.baseline is None else f"changed by {value}"
        return f"{name} {outcome}", f"{name[name.find('[') :]} {outcome}", outcome
