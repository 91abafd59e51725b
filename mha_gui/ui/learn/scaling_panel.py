"""Learn > Why Divide by √d_k."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSlider, QSpinBox, QWidget

from mha_gui.basics import limits
from mha_gui.basics.progress import Progress
from mha_gui.learning import scaling
from mha_gui.learning.scaling import Finding
from mha_gui.ui.learn.small_table import SmallTable
from mha_gui.ui.state.jobs import A_FEW_FRAMES, Worker
from mha_gui.ui.widgets.labels import named, plain_label
from mha_gui.ui.widgets.layouts import hbox, vbox
from mha_gui.ui.widgets.plot import Plot
from mha_gui.ui.widgets.settings import LeavesUndo
from mha_gui.ui.widgets.theme import theme_of

_WHY = (
    "A score sums d_k products, so its spread grows as √d_k. Unscaled, one key takes nearly all the weight "
    "and the gradient fades. Dividing by √d_k holds both steady."
)
_HOW = (
    f"Means of {scaling.TRIALS:,} trials, each of a random query and {scaling.KEYS} keys. Pairs are "
    "unscaled / scaled. Gradient size is the Frobenius norm of the softmax’s Jacobian."
)


class _RankedWeights(Plot):
    def __init__(self) -> None:
        super().__init__("scaling_plot", "Mean weight of each key", "keys, from the most attended", "weight")
        ranks = np.arange(1, scaling.KEYS + 1)
        self.bars = {
            name: pg.BarGraphItem(x=ranks + shift, height=0 * ranks, width=0.38, pen=pg.mkPen(None))
            for name, shift in (("unscaled", -0.2), ("scaled", 0.2))
        }
        for bars in self.bars.values():
            self.plotItem.addItem(bars)
        self.plotItem.setRange(xRange=(0.4, scaling.KEYS + 0.6), yRange=(0, 1), padding=0)
        self.plotItem.getAxis("bottom").setTicks([[(rank, str(rank)) for rank in ranks]])
        self.plotItem.getAxis("left").setTicks([[(weight, f"{weight:g}") for weight in (0, 0.5, 1)]])
        self.restyle()

    def restyle(self) -> None:
        super().restyle()
        theme = theme_of(self)
        self.bars["unscaled"].setOpts(brush=theme.lit)
        self.bars["scaled"].setOpts(brush=theme.selected)
        self.show_legend(self.bars)


class ScalingPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._standard: list[Finding] = []
        self._worker = Worker(self)
        self._width = named(QSpinBox(minimum=1, maximum=limits.MAX_WIDTH, value=64), "scaling_d_k", "d_k")
        LeavesUndo(self._width)
        self._slider = named(QSlider(Qt.Orientation.Horizontal), "scaling_slider", "d_k, in doublings")
        self._slider.setRange(0, limits.MAX_WIDTH.bit_length() - 1)
        self._slider.setPageStep(1)
        self.plot = _RankedWeights()
        self._table = SmallTable("scaling_table", "The means at each d_k")
        why, how = plain_label(_WHY, wrap=True), plain_label(_HOW, wrap=True, quiet=True)
        width = hbox(plain_label("d_k"), self._width, self._slider)
        vbox(why, width, (self.plot, 1), self._table, how, on=self)
        self._width.valueChanged.connect(self._run)
        self._slider.valueChanged.connect(self._slide)
        self._run()

    def _slide(self, doublings: int) -> None:
        if doublings != self._width.value().bit_length() - 1:
            self._width.setValue(2**doublings)

    def _run(self) -> None:
        d_k = self._width.value()
        self._slider.setValue(d_k.bit_length() - 1)
        patience = A_FEW_FRAMES if self._standard else 0  # the first run makes every row
        self._worker.start(partial(_with_width, self._standard, d_k), self._show, patience)

    def _show(self, findings: list[Finding]) -> None:
        self._standard = findings[: len(scaling.WIDTHS)]
        rows = []
        for d_k, unscaled, scaled in sorted(findings, key=lambda finding: finding.d_k):
            row = [
                str(d_k),
                f"{unscaled.score_std:.2f}",
                f"{unscaled.top_weight:.3f}&nbsp;/&nbsp;{scaled.top_weight:.3f}",
                f"{unscaled.gradient_size:.3f}&nbsp;/&nbsp;{scaled.gradient_size:.3f}",
            ]
            if d_k == self._width.value():
                row = [f"<b>{cell}</b>" for cell in row]
                self.plot.bars["unscaled"].setOpts(height=unscaled.ranked_weights)
                self.plot.bars["scaled"].setOpts(height=scaled.ranked_weights)
            rows.append(row)
        self._table.show_rows(rows, ("d_k", "std of<br>scores", "top weight", "gradient size"))


def _with_width(standard: list[Finding], d_k: int, progress: Progress) -> list[Finding]:
    """The standard rows, and then one for `d_k` if it is not among them."""
    standard = standard or scaling.experiment(progress=progress)
    return standard if d_k in scaling.WIDTHS else [*standard, *scaling.experiment([d_k], progress)]
