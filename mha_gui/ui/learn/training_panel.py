"""Learn > Train the Weights: a target, what may change, and the loss as it falls."""

import math
from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QHideEvent, QPalette
from PySide6.QtWidgets import QCheckBox, QGridLayout, QHBoxLayout, QLineEdit, QPushButton, QVBoxLayout

from mha_gui.basics.errors import InputError
from mha_gui.basics.numbers import parse_number
from mha_gui.document.keys import BIASES, MATRICES, WEIGHTS
from mha_gui.learning.loss import trainable
from mha_gui.learning.optimizers import METHODS
from mha_gui.learning.painting import has_target
from mha_gui.learning.training import Outcome, Training
from mha_gui.ui.learn.parts import Follower, LeavesUndo
from mha_gui.ui.learn.plot import Plot
from mha_gui.ui.learn.run import Begin, Run
from mha_gui.ui.learn.target_view import Role, TargetView
from mha_gui.ui.state.session import Session
from mha_gui.ui.widgets.choices import Choice
from mha_gui.ui.widgets.labels import named, plain_label
from mha_gui.ui.widgets.theme import theme_of

_GROUPS = {**{name: (name,) for name in (*WEIGHTS, *MATRICES)}, "biases": BIASES}
_CURVE_POINTS = 400


class _LossCurve(Plot):
    def __init__(self) -> None:
        super().__init__("loss_curve", "Loss at each step", "", "loss")
        self.line = pg.PlotCurveItem(antialias=True)
        self.plotItem.addItem(self.line)
        self.restyle()
        self.show_losses([])

    def restyle(self) -> None:
        super().restyle()
        self.line.setPen(theme_of(self).selected, width=1.5)

    def show_losses(self, losses: Sequence[float]) -> None:
        """On a logarithmic scale, whose ends jump by whole powers so that the axes mostly hold still."""
        steps = np.linspace(0, len(losses) - 1, min(len(losses), _CURVE_POINTS)).round().astype(int)
        powers = np.log10(np.maximum([losses[step] for step in steps], 1e-32))
        self.line.setData(steps, powers)
        low, high = (math.floor(powers.min()), math.floor(powers.max()) + 1) if losses else (-2, 0)
        last = 10 * 2 ** math.ceil(math.log2(max(len(losses) - 1, 10) / 10))
        if self.plotItem.viewRange() != [[0, last], [low, high]]:
            self.plotItem.setRange(xRange=(0, last), yRange=(low, high), padding=0)
            ticks = range(high, low - 1, -math.ceil((high - low) / 3))
            self.plotItem.getAxis("left").setTicks([[(p, f"1e{p}" if p else "1") for p in ticks]])
            self.plotItem.getAxis("bottom").setTicks([[(step, str(step)) for step in (0, last // 2, last)]])


class TrainingPanel(Follower):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.run = Run(session, self._settings, self)
        self.target = TargetView(session, "training_target", Role.TRAINING)
        self._boxes = {
            title: named(QCheckBox(title), f"train_{title}", f"Train {title}") for title in _GROUPS
        }
        self._method = named(Choice(), "optimizer", "Optimizer")
        for key, method in METHODS.items():
            self._method.addItem(method.title, key)
        self._method.setToolTip("L-BFGS is the surest, and needs no learning rate")
        self._rate = named(QLineEdit(placeholderText="automatic"), "learning_rate", "Learning rate")
        self._rate.setToolTip("For Adam and gradient descent. On exercise 1, 0.1 succeeds and 1000 diverges")
        LeavesUndo(self._rate)
        self._step = named(QPushButton("Step"), "train_step")
        self._play = named(QPushButton("Play"), "train_play")
        self._status = named(plain_label(wrap=True), "training_status")
        self.curve = _LossCurve()
        self._lay_out()
        for title, box in self._boxes.items():
            box.setChecked(title not in ("x", "context"))
            box.toggled.connect(self.run.stop)
        self._method.currentIndexChanged.connect(self._choose_method)
        self._rate.textEdited.connect(self._choose_rate)
        self._rate.returnPressed.connect(self.run.play)
        self._step.clicked.connect(self.run.step)
        self._play.clicked.connect(self._play_or_pause)
        self.run.changed.connect(self._report)

    def _lay_out(self) -> None:
        boxes = QGridLayout()
        boxes.setVerticalSpacing(0)
        boxes.addWidget(plain_label("Train"), 0, 0)
        for index, box in enumerate(self._boxes.values()):
            boxes.addWidget(box, index // 5, 1 + index % 5)
        method, buttons = QHBoxLayout(), QHBoxLayout()
        for widget in (self._method, plain_label("rate"), self._rate):
            method.addWidget(widget)
        buttons.addWidget(self._step)
        buttons.addWidget(self._play)
        column = QVBoxLayout(self)
        column.setSpacing(5)
        column.addWidget(self.target, 2)
        for row in (boxes, method, buttons):
            column.addLayout(row)
        column.addWidget(self._status)
        column.addWidget(self.curve, 1)

    def refresh(self) -> None:
        # Room for a longer message, or Pause would move from under the pointer.
        self._status.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 2)
        present = trainable(self.session.document)
        for title, box in self._boxes.items():
            box.setVisible(any(name in present for name in _GROUPS[title]))
        if not self.run.playing:
            self._report()

    def hideEvent(self, event: QHideEvent) -> None:
        self.run.stop()

    def _settings(self) -> Begin:
        if not has_target(self.session.document):
            raise InputError("There is no target yet. Click cells above, or use Fill.")
        ticked = [name for title, box in self._boxes.items() if box.isChecked() for name in _GROUPS[title]]
        names = [name for name in ticked if name in trainable(self.session.document)]
        typed = self._rate.text().strip()
        method, rate = self._method.currentData(), parse_number(typed) if typed else None
        return lambda document, progress: Training(document, names, method, rate, progress)

    def _choose_method(self) -> None:
        self.run.stop()
        if self._method.currentData() == "lbfgs":
            self._rate.clear()

    def _choose_rate(self) -> None:
        self.run.stop()
        if self._method.currentData() == "lbfgs":
            self._method.setCurrentIndex(self._method.findData("adam"))

    def _play_or_pause(self) -> None:
        if self.run.playing:
            self.run.pause()
        else:
            self.run.play()

    def _report(self) -> None:
        run = self.run
        self._play.setText("Pause" if run.playing else "Play")
        if run.outcome is Outcome.DIVERGED:
            text = f"{run.message} Undo brings back the start."
        elif run.outcome is not None:
            text = f"{'✓ ' if run.outcome is Outcome.REACHED else ''}{run.message}"
        elif run.losses:
            text = f"Step {len(run.losses) - 1:,}: loss {run.losses[-1]:.3g}. {run.message}"
        else:
            text = "Working…" if run.playing else "The loss is the mean squared error from the target."
        self._status.setText(text)
        quiet = run.outcome is None and not run.losses
        self._status.setForegroundRole(
            QPalette.ColorRole.PlaceholderText if quiet else QPalette.ColorRole.WindowText
        )
        self.curve.show_losses(run.losses)
