"""The loss and the accuracy as training goes, on what it learns from and on what is held out."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from mha_gui.learning.fitting.objective import Score
from mha_gui.learning.fitting.training import Measurement
from mha_gui.ui.widgets.plot import Plot
from mha_gui.ui.widgets.theme import theme_of

_MOST_POINTS = 200


class _Curves(Plot):
    def __init__(self, name: str, height: Callable[[Score], float], legend_offset: tuple[int, int]) -> None:
        super().__init__(f"{name}_curve", f"The {name} at each step", "", name, legend_offset)
        self._height, self._has_held_out = height, False
        self._shown: Sequence[Measurement] = ()
        self.line, self.held_out = pg.PlotCurveItem(antialias=True), pg.PlotCurveItem(antialias=True)
        self.plotItem.addItem(self.line)
        self.plotItem.addItem(self.held_out)
        self.setToolTip(self.accessibleName())
        self.restyle()

    def restyle(self) -> None:
        super().restyle()
        self.setMinimumHeight(4 * self.fontMetrics().height())
        self.line.setPen(theme_of(self).selected, width=2)
        self.held_out.setPen(theme_of(self).accent(2), width=2, style=Qt.PenStyle.DashLine)
        self.show_legend({"held out": self.held_out} if self._has_held_out else {})

    def _scale(self, heights: Sequence[float]) -> dict[float, str]:
        """The ticks, from the bottom of the plot to its top."""
        raise NotImplementedError

    def show_run(self, measurements: Sequence[Measurement], planned_steps: int | None) -> None:
        """The axes' ends move by jumps, so that they mostly hold still."""
        if measurements is self._shown:
            return
        self._shown = measurements
        places = np.linspace(0, len(measurements) - 1, min(len(measurements), _MOST_POINTS)).round()
        shown = [measurements[int(place)] for place in places]
        steps = [each.step for each in shown]
        studied = [self._height(each.studied) for each in shown]
        held_out = [self._height(each.held_out) for each in shown if each.held_out]
        self.line.setData(steps, studied)
        self.held_out.setData(steps[: len(held_out)], held_out)
        if self._has_held_out != bool(held_out):
            self._has_held_out = bool(held_out)
            self.restyle()
        last = planned_steps or 10 * 2 ** math.ceil(math.log2(max([10, *steps]) / 10))
        ticks = self._scale(studied + held_out)
        if self.plotItem.viewRange() != (ranges := [[0, last], [min(ticks), max(ticks)]]):
            self.plotItem.setRange(xRange=ranges[0], yRange=ranges[1], padding=0)
            self.plotItem.getAxis("left").setTicks([[tick for tick in ticks.items() if tick[1]]])
            self.plotItem.getAxis("bottom").setTicks([[(step, str(step)) for step in {0, last // 2, last}]])


class LossCurves(_Curves):
    """On a logarithmic scale."""

    def __init__(self) -> None:
        super().__init__("loss", lambda score: math.log10(min(1e200, max(score.loss, 1e-32))), (-1, 1))

    def _scale(self, heights: Sequence[float]) -> dict[float, str]:
        low, high = math.floor(min(heights)), math.floor(max(heights)) + 1
        powers = range(high, low - 1, -math.ceil((high - low) / 2))
        return {
            low: "",
            **{power: f"{10.0**power:g}" if abs(power) < 4 else f"1e{power}" for power in powers},
        }


class AccuracyCurves(_Curves):
    def __init__(self) -> None:
        super().__init__("accuracy", lambda score: score.accuracy or 0, (-1, -1))

    def _scale(self, heights: Sequence[float]) -> dict[float, str]:
        return {-0.03: "", 0: "0%", 0.5: "50%", 1: "100%", 1.03: ""}  # a line at either end stays in sight
