"""The user's heatmap beside ours, with the differing cells outlined."""

from PySide6.QtCore import QEvent, QSignalBlocker
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QVBoxLayout, QWidget

from mha_gui.ui.checking.pairs import Pair
from mha_gui.ui.heatmaps.canvas import HeatmapCanvas
from mha_gui.ui.heatmaps.picture import Spot
from mha_gui.ui.widgets.choices import number_heads
from mha_gui.ui.widgets.labels import Readout, named, token_text


class SideBySide(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._pairs: tuple[Pair, ...] = ()
        self._step = named(QComboBox(), "check_step", "Step to compare")
        self._head = named(QComboBox(), "check_head", "Head to compare")
        self._step.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._head.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self._canvas = HeatmapCanvas("Your values beside ours")
        self._canvas.setObjectName("check_heatmaps")
        self._readout = Readout("The cell pointed at")
        self._readout.setObjectName("check_cell")
        self._readout.colour = "quiet"
        choices = QHBoxLayout()
        choices.addWidget(self._step, 1)
        choices.addWidget(self._head)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        column.addLayout(choices)
        column.addWidget(self._canvas)
        column.addWidget(self._readout)
        self._fit_height()
        self._step.currentIndexChanged.connect(self._follow_step)
        self._head.currentIndexChanged.connect(self._draw)
        self._canvas.hovered.connect(self._describe)
        self._canvas.picked.connect(self._pick)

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

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._fit_height()

    @property
    def _pair(self) -> Pair:
        return self._pairs[self._step.currentIndex()]

    def _fit_height(self) -> None:
        self._canvas.setFixedHeight(10 * self.fontMetrics().height())

    def _follow_step(self) -> None:
        heads = len(self._pair.ours)
        number_heads(self._head, heads)
        self._head.setVisible(heads > 1)
        with QSignalBlocker(self._head):
            self._head.setCurrentIndex(self._pair.worst_head)
        self._draw()

    def _draw(self) -> None:
        head = self._head.currentIndex()
        self._canvas.mark(None, self._pair.outlines(head))
        self._canvas.show_picture(self._pair.picture(head))
        self._describe(None)

    def _pick(self, spot: Spot) -> None:
        self._canvas.mark(spot, self._canvas.outlines)
        self._describe(spot)

    def _describe(self, spot: Spot | None) -> None:
        spot, picture = spot or self._canvas.cursor_spot, self._canvas.picture
        if spot is None or picture is None:
            self._readout.setText(
                "Outlined cells differ." if self._canvas.outlines else "No cell here differs."
            )
            return
        theirs, ours = (panel.values[spot.row, spot.column] for panel in picture.panels)
        place = ", ".join(map(token_text, (picture.row_labels[spot.row], picture.column_labels[spot.column])))
        self._readout.setText(f"[{place}]  yours {theirs:.7g}, ours {ours:.7g}")
