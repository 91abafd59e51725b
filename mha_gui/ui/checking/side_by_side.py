"""The user's heatmap beside ours, and their difference on a scale of its own."""

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from mha_gui.ui.checking.pairs import Pair
from mha_gui.ui.heatmaps.canvas import HeatmapCanvas
from mha_gui.ui.heatmaps.picture import Spot
from mha_gui.ui.widgets.choices import Choice, number_heads
from mha_gui.ui.widgets.labels import Readout, named, token_text


class SideBySide(QWidget):
    def __init__(self, parent: QWidget, toggle_inputs: Callable[[], None]) -> None:
        super().__init__(parent, visible=False)
        self._pairs: tuple[Pair, ...] = ()
        self._step = named(Choice(), "check_step", "Step to compare")
        self._head = named(Choice(), "check_head", "Head to compare")
        self._both = HeatmapCanvas("Your values beside ours")
        self._both.setObjectName("check_heatmaps")
        self._difference = HeatmapCanvas("Your values minus ours")
        self._difference.setObjectName("check_difference")
        self._readout = Readout("The cell pointed at")
        self._readout.setObjectName("check_cell")
        self._readout.colour = "quiet"
        inputs = named(QPushButton("Inputs"), "check_inputs", "Show or hide the inputs")
        inputs.setToolTip("Show or hide the input tables. The check follows every edit.")
        inputs.clicked.connect(toggle_inputs)

        choices = QHBoxLayout()
        choices.setContentsMargins(8, 4, 8, 4)
        choices.setSpacing(6)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addLayout(choices)
        for box in (self._step, self._head):
            choices.addWidget(box)
        choices.addWidget(self._readout, 1)
        choices.addWidget(inputs)
        for canvas in (self._both, self._difference):
            column.addWidget(canvas, 1)
            canvas.hovered.connect(self._describe)
            canvas.picked.connect(self._pick)
        self._step.currentIndexChanged.connect(self._follow_step)
        self._head.currentIndexChanged.connect(self._draw)

    def show_pairs(self, pairs: tuple[Pair, ...]) -> None:
        """The choice of step stays while the same steps are on offer, as they are through edits."""
        titles, old_titles = ([pair.title for pair in each] for each in (pairs, self._pairs))
        self._pairs = pairs
        if titles != old_titles:
            with QSignalBlocker(self._step):
                self._step.clear()
                self._step.addItems([title.removeprefix("the ") for title in titles])
        if pairs:
            self._follow_step()

    def set_stale(self, stale: bool) -> None:
        for canvas in (self._both, self._difference):
            canvas.set_stale(stale)

    @property
    def _pair(self) -> Pair:
        return self._pairs[self._step.currentIndex()]

    def _follow_step(self) -> None:
        heads = len(self._pair.ours)
        number_heads(self._head, heads)
        self._head.setVisible(heads > 1)
        with QSignalBlocker(self._head):
            self._head.setCurrentIndex(self._pair.worst_head)
        self._draw()

    def _draw(self) -> None:
        both, difference = self._pair.pictures(self._head.currentIndex())
        for canvas, picture in ((self._both, both), (self._difference, difference)):
            canvas.mark(None, ())
            canvas.show_picture(picture)
        self._describe(None)

    def _pick(self, spot: Spot) -> None:
        self._both.mark(spot, ())
        self._difference.mark(spot._replace(panel=0), ())
        self._describe(spot)

    def _describe(self, spot: Spot | None) -> None:
        spot, picture = spot or self._both.cursor_spot, self._both.picture
        if spot is None or picture is None:
            differing = self._pair.differing[self._head.currentIndex()]
            self._readout.setText(f"Cells that differ: {differing.sum():,} of {differing.size:,}")
            return
        theirs, ours = (panel.values[spot.row, spot.column] for panel in picture.panels)
        place = ", ".join(map(token_text, (picture.row_labels[spot.row], picture.column_labels[spot.column])))
        self._readout.setText(f"[{place}]  yours {theirs:.7g}, ours {ours:.7g}")
