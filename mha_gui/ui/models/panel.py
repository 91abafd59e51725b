"""The model panel: which model, sentence and layer are open, and how far the work has come."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent, QShowEvent
from PySide6.QtWidgets import (
    QHBoxLayout,
    QPlainTextEdit,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from mha_gui.basics.errors import counted
from mha_gui.ui.models.chooser import Chooser
from mha_gui.ui.models.findings import Findings
from mha_gui.ui.models.navigator import Navigator
from mha_gui.ui.models.origin import ModelLayer, layer_of
from mha_gui.ui.models.surveyor import Surveyor
from mha_gui.ui.shell.window import MainWindow
from mha_gui.ui.widgets.labels import Readout, named, plain_label
from mha_gui.ui.widgets.settings import CalmSpinBox, claims_undo

if TYPE_CHECKING:
    from mha_gui.pretrained.former.survey import Survey

_FIRST_SENTENCE = "The cat ate the fish because the cat was"


def show_panel(window: MainWindow) -> "ModelPanel":
    return window.panels.open("Model", lambda: ModelPanel(window), width=21)


class _Sentence(QPlainTextEdit):
    accepted = Signal()

    def __init__(self) -> None:
        super().__init__(_FIRST_SENTENCE, tabChangesFocus=True)
        named(self, "sentence", "Sentence for the model to read")
        self.setPlaceholderText("Type a sentence and press Enter")
        self.setToolTip("Enter runs the model. Shift+Enter starts a new line.")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def text(self) -> str:
        """As typed: `toPlainText` would turn a no-break space into a plain one."""
        return self.document().toRawText().replace("\u2029", "\n").replace("\u2028", "\n")

    def sizeHint(self) -> QSize:
        return QSize(0, 2 * self.fontMetrics().lineSpacing() + 14)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def event(self, event: QEvent) -> bool:
        """Undo takes back typing until the sentence is run. From then on it is the document's."""
        return (claims_undo(event) and not self.document().isModified()) or super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if is_enter and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.accepted.emit()
        else:
            super().keyPressEvent(event)


class ModelPanel(QWidget):
    def __init__(self, window: MainWindow) -> None:
        super().__init__()
        self._session, self._notice = window.session, window.notice
        self.surveyor = Surveyor(window.session, window)
        self.navigator = Navigator(window, self.surveyor)
        self._shown: ModelLayer | None = None
        self.chooser = Chooser()
        self.sentence = _Sentence()
        self.findings = Findings(window.session, self.surveyor)
        self._layer = named(CalmSpinBox(), "model_layer", "Layer")
        self._layer.setPrefix("Layer ")
        self._back = named(QPushButton("Back"), "model_back", "Back to the open model")
        self._run = named(QPushButton(), "run_model")
        self._status = named(Readout("Model status"), "model_status", "Model status")
        self._status.colour = "quiet"
        self._bar = named(QProgressBar(textVisible=False), "model_progress", "Progress")
        self._problem = named(plain_label(wrap=True), "model_problem")
        self._problem.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._problem.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._lay_out()
        for signal in (self.chooser.accepted, self.sentence.accepted):
            signal.connect(self._start)
        self.sentence.textChanged.connect(self._refresh)
        self._run.clicked.connect(self._start_or_cancel)
        self._back.clicked.connect(self._stop_choosing)
        self._layer.valueChanged.connect(self._go_to_layer)
        self.findings.overview.picked.connect(self._go_to_head)
        self.surveyor.changed.connect(self._refresh)
        self.navigator.changed.connect(self._refresh)
        self.navigator.worker.progressed.connect(self._report)
        self.navigator.worker.failed.connect(self._refuse)

    def _lay_out(self) -> None:
        row = QHBoxLayout()
        for widget in (self._layer, self._back, self._status, self._run):
            row.addWidget(widget)
        self._bar.setFixedHeight(4)
        policy = self._bar.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self._bar.setSizePolicy(policy)
        column = QVBoxLayout(self)
        column.setSpacing(4)
        column.addWidget(self.chooser)
        column.addWidget(self.sentence)
        column.addLayout(row)
        column.addWidget(self._bar)
        column.addWidget(self._problem)
        column.addWidget(self.findings, 1)
        column.addStretch()

    def adopt(self, survey: "Survey", index: int) -> None:
        """The window was opened on this layer."""
        forward, sheet = survey.forward, self._session.sheet
        sheet.origin = ModelLayer(forward.model, forward.text, index, sheet.document)
        self.surveyor.survey = survey
        self.surveyor.follow()

    def choose(self) -> None:
        self.chooser.show()
        self.chooser.focus()
        self._refresh()

    def _stop_choosing(self) -> None:
        self.chooser.hide()
        self.navigator.cancel()

    def _start_or_cancel(self) -> None:
        if not self._can_cancel():
            self._start()
        elif self.navigator.worker.busy:
            self.navigator.cancel()
        else:
            self.surveyor.pause()

    def _start(self) -> None:
        self._begin()
        if self._shown and self._shown.model.name == self.chooser.name and not self.surveyor.problem:
            self.chooser.hide()  # it is open already, and keeps its edits
        if self.chooser.isHidden():
            self.navigator.go(text=self.sentence.text() if self._is_retyped() else None)
        else:
            self.navigator.open(self.chooser.name, self.sentence.text())

    def _go_to_layer(self, index: int) -> None:
        self._begin()
        self.navigator.go(index=index)

    def _go_to_head(self, index: int, head: int) -> None:
        self._begin()
        self.navigator.go(index=index, head=head)

    def _begin(self) -> None:
        self._notice.clear_problem()
        self._bar.setValue(0)
        self._status.setText("Starting")

    def _report(self, fraction: float, activity: str) -> None:
        if self.navigator.worker.busy:  # a report may arrive after its job's result
            self._bar.setValue(round(100 * fraction))
            self._status.setText(activity)

    def _refuse(self, message: str) -> None:
        self._notice.say(message, True, self._run if self._run.isVisible() else None)

    def _can_cancel(self) -> bool:
        is_surveying = self.surveyor.busy and self.chooser.isHidden()
        return self.navigator.worker.busy or (is_surveying and not self._is_retyped())

    def _is_retyped(self) -> bool:
        return self.sentence.document().isModified()

    def _follow_layer(self, layer: ModelLayer | None) -> None:
        old, self._shown = self._shown, layer
        if layer is None or old is None or layer.model is not old.model:
            self.chooser.setVisible(layer is None)
        if layer is not None and (old is None or (layer.model, layer.text) != (old.model, old.text)):
            with QSignalBlocker(self.sentence):
                if self.sentence.text() != layer.text:
                    self.sentence.setPlainText(layer.text)
                self.sentence.document().setModified(False)

    def _refresh(self) -> None:
        layer, surveyor, is_moving = layer_of(self._session.sheet), self.surveyor, self.navigator.worker.busy
        if layer is not self._shown:
            self._follow_layer(layer)
        is_choosing = not self.chooser.isHidden()
        is_surveying = surveyor.busy and not is_choosing
        self._back.setVisible(is_choosing and layer is not None and not is_moving)
        for widget in (self._layer, self.findings):
            widget.setVisible(not is_choosing)
        self._bar.setVisible(is_moving or is_surveying)
        self._run.setText("Cancel" if self._can_cancel() else "Open" if is_choosing else "Run")
        self._problem.setText(surveyor.problem)
        self._problem.setVisible(bool(self._problem.text()))
        if is_moving:
            return
        self._bar.setValue(round(100 * surveyor.fraction))
        self._status.setText("" if is_choosing else self._summary())
        if layer is not None:
            with QSignalBlocker(self._layer):
                self._layer.setMaximum(layer.model.num_layers - 1)
                if self._layer.value() != layer.index:
                    self._layer.setValue(layer.index)

    def _summary(self) -> str:
        survey = self.surveyor.survey
        if survey is None or self.surveyor.problem:
            return ""
        if survey.remaining:
            return "Running all layers…" if self.surveyor.busy else "Stopped"
        edited = ", ".join(f"L{index}" for index in sorted(survey.forward.edits))
        return f"Edited: {edited}" if edited else counted(len(survey.forward.ids), "token")

    def showEvent(self, event: QShowEvent) -> None:
        self.surveyor.watch(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self.surveyor.watch(False)
