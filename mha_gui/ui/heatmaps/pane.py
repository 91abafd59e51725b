"""The attention pane: which step and heads are pictured, and what is selected in them."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QPalette
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QPushButton, QStackedWidget, QVBoxLayout, QWidget

from mha_gui.basics.cells import Cell, Region, region_of
from mha_gui.document.trace import HEAD_MAPS
from mha_gui.explaining.naming import cell_name
from mha_gui.formats.presets import Preset
from mha_gui.ui.heatmaps.canvas import HeatmapCanvas, Outline
from mha_gui.ui.heatmaps.lines_page import LinesPage
from mha_gui.ui.heatmaps.picture import OVERVIEW_CELLS, Picture, Spot, picture_of
from mha_gui.ui.state.jobs import A_FEW_FRAMES, Worker
from mha_gui.ui.state.preferences import preferences
from mha_gui.ui.state.session import Session, is_instant
from mha_gui.ui.widgets.choices import number_heads
from mha_gui.ui.widgets.digits import telling_text
from mha_gui.ui.widgets.labels import Readout, heading, named, token_text

VIEWS = {
    "weights": "Weights",
    "raw_scores": "Raw scores",
    "scores": "Scaled, masked scores",
    "contribution": "Contribution",
    "mean_weights": "Mean over heads",
    "entropy": "Entropy",
    "lines": "Lines",
}
MOST_PANELS = 64


class AttentionPane(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.weight_scale = "fixed"
        self._pictured = "weights"  # the step of the picture on screen, which lags while one is being made
        self._worker = Worker(self)
        self._worker.failed.connect(session.complain)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        self.views = named(QComboBox(), "attention_view", "What the heatmaps show")
        for step, title in VIEWS.items():
            self.views.addItem(title, step)
        self.heads = named(QComboBox(), "shown_head", "Heads to show")
        self.heads.setToolTip("Double-click a heatmap to enlarge it, then scroll to zoom and drag to pan")
        self.heads.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self._unpin = named(QPushButton("Unpin Baseline"), "unpin")
        self.readout = Readout("Cell under the pointer", Qt.AlignmentFlag.AlignRight)
        self.readout.setObjectName("readout")
        self.canvas = HeatmapCanvas("Attention heatmaps")
        self.canvas.setObjectName("heatmaps")
        self._lines: LinesPage | None = None
        self._stack = QStackedWidget()
        self._stack.addWidget(self.canvas)
        top = QHBoxLayout()
        for widget in (heading("Attention"), self.views, self.heads, self._unpin):
            top.addWidget(widget)
        top.addWidget(self.readout, 1)
        column = QVBoxLayout(self)
        column.setContentsMargins(10, 6, 10, 2)
        column.setSpacing(4)
        column.addLayout(top)
        column.addWidget(self._stack)
        self.views.currentIndexChanged.connect(self.refresh)
        self.heads.currentIndexChanged.connect(self.refresh)
        self._unpin.clicked.connect(self._drop_baseline)
        self.canvas.hovered.connect(self._read_out)
        self.canvas.picked.connect(self._pick)
        self.canvas.activated.connect(self._toggle_enlarged)
        session.trace_changed.connect(self.refresh)
        session.sheet_changed.connect(self._start_afresh)
        session.selection_changed.connect(self._mark)
        session.lit_changed.connect(self._mark)
        session.revealing.connect(self._reveal)
        self.refresh()

    @property
    def step(self) -> str:
        return str(self.views.currentData())

    @property
    def view(self) -> QWidget:
        return self._lines_page().view if self.step == "lines" else self.canvas

    @property
    def line_heads(self) -> Sequence[int]:
        return self._lines_page().view.heads

    @property
    def enlarged_head(self) -> int | None:
        return self.heads.currentIndex() - 1 if self.heads.currentIndex() > 0 else None

    def enlarge(self, head: int | None) -> None:
        self.heads.setCurrentIndex(0 if head is None else head + 1)

    def show_step(self, step: str) -> None:
        self.views.setCurrentIndex(self.views.findData(step))

    def set_weight_scale(self, scale: str) -> None:
        self.weight_scale = scale
        self.refresh()

    def refresh(self) -> None:
        session, trace, step = self._session, self._session.trace, self.step
        count = trace.document.num_heads
        number_heads(self.heads, count, "All heads" if count <= MOST_PANELS else f"First {MOST_PANELS} heads")
        self.heads.setVisible(step in HEAD_MAPS and count > 1)
        self._unpin.setVisible(session.pinned is not None)
        self._worker.cancel()
        if step == "lines":
            self._lines_page().show_trace(trace, session.busy)
            self._stack.setCurrentWidget(self._lines_page())
            return
        if self._lines:
            self._lines.show_trace(None)
        self._stack.setCurrentWidget(self.canvas)
        self.canvas.set_stale(True)
        if session.busy:
            self._read_out(None)
            return
        heads = range(min(count, MOST_PANELS)) if self.enlarged_head is None else [self.enlarged_head]
        make = partial(picture_of, trace, step, heads, self.weight_scale, session.baseline)
        is_ready = step == "weights" and session.baseline is None and self.weight_scale != "fitted"
        if is_instant(trace.document) or (
            is_ready and len(heads) * trace.head_weights[0].size <= OVERVIEW_CELLS
        ):
            self._show(make())
        else:
            self._worker.start(make, self._show, A_FEW_FRAMES)

    def _show(self, picture: Picture) -> None:
        self._pictured = self.step
        self.canvas.set_stale(False)
        self.canvas.show_picture(picture)
        self._mark()

    def _lines_page(self) -> LinesPage:
        if self._lines is None:
            self._lines = LinesPage()
            self._lines.view.picked.connect(self._session.select)
            self._stack.addWidget(self._lines)
        return self._lines

    def cell_at(self, spot: Spot) -> Cell:
        assert self.canvas.picture is not None
        if self._pictured == "entropy":
            is_mean = spot.row == 0
            return (
                Cell("mean_entropy", 0, spot.column)
                if is_mean
                else Cell("entropy", 0, spot.row - 1, spot.column)
            )
        return Cell(self._pictured, spot.row, spot.column, self.canvas.picture.panels[spot.panel].head)

    def _outlines(self, region: Region) -> list[Outline]:
        picture = self.canvas.picture
        if picture is None:
            return []
        if self._pictured == "entropy" and region.step == "mean_entropy":
            return [Outline(0, range(1), region.columns)]
        if self._pictured == "entropy" == region.step:  # it is drawn with heads across, under a row of means
            head, queries = region.head or 0, region.columns
            return [Outline(0, range(queries.start + 1, queries.stop + 1), range(head, head + 1))]
        if region.step != self._pictured:
            return []
        return [
            Outline(index, region.rows, region.columns)
            for index, panel in enumerate(picture.panels)
            if region.head in (None, panel.head)
        ]

    def _spot_of(self, cell: Cell | None) -> Spot | None:
        found = self._outlines(region_of(cell)) if cell else []
        return Spot(found[0].panel, found[0].rows.start, found[0].columns.start) if found else None

    def _mark(self) -> None:
        outlines = [outline for region in self._session.lit for outline in self._outlines(region)]
        self.canvas.mark(self._spot_of(self._session.selection), outlines)

    def _pick(self, spot: Spot) -> None:
        self._session.select(self.cell_at(spot))

    def _read_out(self, spot: Spot | None) -> None:
        picture = self.canvas.picture
        if spot is None or picture is None or self.canvas.stale:
            self.readout.setText("")
            return
        blocked = picture.allowed is not None and not picture.allowed[spot.row, spot.column]
        value = telling_text(picture.panels[spot.panel].values[spot.row, spot.column], preferences().decimals)
        name = token_text(cell_name(self._session.trace.document, self.cell_at(spot)))
        outcome = (
            "is blocked"
            if blocked
            else f"= {value}"
            if self._session.baseline is None
            else f"changed by {value}"
        )
        self.readout.setText(f"{name} {outcome}", f"{name[name.find('[') :]} {outcome}", outcome)

    def _toggle_enlarged(self, panel: int) -> None:
        if self.canvas.picture and self._pictured in HEAD_MAPS:
            self.enlarge(self.canvas.picture.panels[panel].head if self.enlarged_head is None else None)

    def _start_afresh(self) -> None:
        self.enlarge(None)
        if isinstance(self._session.sheet.origin, Preset):  # its description speaks of the weights
            self.show_step("weights")

    def _drop_baseline(self) -> None:
        self._session.pin_baseline(False)

    def _reveal(self, cell: Cell) -> None:
        step = "entropy" if cell.step == "mean_entropy" else cell.step
        if step not in VIEWS:
            return
        if cell.step in HEAD_MAPS and (self.enlarged_head is not None or (cell.head or 0) >= MOST_PANELS):
            self.enlarge(cell.head)
        self.show_step(step)
        if spot := self._spot_of(cell):
            self.canvas.bring_into_view(spot)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.enlarged_head is not None:
            self.enlarge(None)
        else:
            super().keyPressEvent(event)
