"""Choosing which example or sequence the tables show, and seeing the ones that the layers get wrong."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QHBoxLayout, QListWidget, QListWidgetItem, QPushButton, QVBoxLayout

from mha_gui.basics.errors import InputError
from mha_gui.basics.progress import Progress
from mha_gui.document.document import Document
from mha_gui.learning import examples
from mha_gui.learning.fitting.objective import Objective
from mha_gui.learning.fitting.settings import Settings
from mha_gui.learning.fitting.start import split
from mha_gui.ui.learn.parts import Follower
from mha_gui.ui.learn.training.sentences import SentencesDialog
from mha_gui.ui.state.jobs import Worker
from mha_gui.ui.state.session import Session
from mha_gui.ui.widgets.labels import Readout, named, plain_label
from mha_gui.ui.widgets.settings import CalmSpinBox
from mha_gui.ui.widgets.theme import coloured, theme_of

_MOST_SHOWN = 30
_JUDGING_INTERVAL = 300  # ms; judging after every frame of a run would slow it


class ExampleChooser(Follower):
    def __init__(self, session: Session, settings: Callable[[], Settings]) -> None:
        super().__init__(session)
        self._settings = settings
        self._judged: Document | None = None
        self._kind = plain_label()
        self._number = named(CalmSpinBox(), "example", "The example that the tables show")
        self._about = named(Readout(""), "example_about", "About this example")
        self._about.colour = "quiet"
        self._sentences = named(QPushButton("Sentences…"), "sentences")
        self._sentences.setToolTip("Type or paste the text to learn from")
        self._verdict = named(Readout(""), "mistakes_count", "How many it gets wrong")
        self._mistakes = named(QListWidget(), "mistakes", "Examples that it gets wrong")
        self._mistakes.setToolTip(f"Up to {_MOST_SHOWN} of the examples that it gets wrong")
        self._mistakes.setViewMode(QListWidget.ViewMode.IconMode)
        self._mistakes.setMovement(QListWidget.Movement.Static)
        self._mistakes.setWrapping(False)
        self._mistakes.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        row = QHBoxLayout()
        for widget in (self._kind, self._number, self._about, self._sentences):
            row.addWidget(widget, widget is self._about)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        column.addLayout(row)
        column.addWidget(self._verdict)
        column.addWidget(self._mistakes)
        self._worker = Worker(self)
        self._timer = QTimer(self, singleShot=True, interval=_JUDGING_INTERVAL)
        self._timer.timeout.connect(self._judge)
        self._worker.failed.connect(self._verdict.setText)
        self._number.valueChanged.connect(self._choose)
        self._mistakes.currentItemChanged.connect(self._choose_mistake)
        self._mistakes.itemClicked.connect(self._choose_mistake)
        self._sentences.clicked.connect(self._edit_sentences)
        session.sheet_changed.connect(self._mistakes.clear)

    def refresh(self) -> None:
        document = self.session.document
        if not (count := examples.example_count(document)):
            return
        has_answers, number = document.examples is not None, examples.shown_example(document)
        self._kind.setText("Example" if has_answers else "Sequence")
        with QSignalBlocker(self._number):
            self._number.setMaximum(count - 1)
            if self._number.value() != (document.chosen or 0):
                self._number.setValue(document.chosen or 0)
        self._sentences.setVisible(not has_answers)
        self._verdict.setVisible(has_answers)
        self._mistakes.setVisible(has_answers)
        side = round(1.8 * self.fontMetrics().height())
        self._mistakes.setIconSize(QSize(side, side))
        bar = self._mistakes.horizontalScrollBar().sizeHint().height()
        self._mistakes.setFixedHeight(side + self.fontMetrics().height() + bar + 10)
        facts = ["edited"] if number is None else [_answer(document, number)]
        with suppress(InputError):  # Play says what is wrong with the settings
            facts += ["held out"] * (number in split(count, self._settings())[1])
        self._about.setText(", ".join(filter(None, facts)))
        is_judged = self._judged is not None and examples.differ_only_in_example(self._judged, document)
        if has_answers and not is_judged and not self._timer.isActive():
            self._timer.start()

    def rejudge(self) -> None:
        self._judged = None
        self.refresh_if_seen()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange):
            self.rejudge()

    def _judge(self) -> None:
        if self.isVisible() and (document := self.session.document).examples is not None:
            self._judged = document
            with suppress(InputError):
                work = partial(_mistakes, document, self._settings())
                self._worker.start(work, partial(self._show_mistakes, document))

    def _show_mistakes(self, document: Document, found: tuple[str, list[int]]) -> None:
        self._verdict.setText(found[0])
        with QSignalBlocker(self._mistakes):
            self._mistakes.clear()
            for number in found[1][:_MOST_SHOWN]:
                item = QListWidgetItem(
                    self._icon(document, number), _answer(document, number) or f"#{number}"
                )
                item.setData(Qt.ItemDataRole.UserRole, number)
                item.setToolTip(f"Example {number}")
                self._mistakes.addItem(item)

    def _icon(self, document: Document, number: int) -> QIcon:
        pixels = document.examples[number]
        if document.image_width and pixels.size % document.image_width == 0:
            pixels = pixels.reshape(-1, document.image_width)
        shades = np.interp(np.atleast_2d(pixels), (pixels.min(), pixels.max()), (0, 254)).astype(np.uint8)
        image = coloured(shades, theme_of(self).sequential).scaled(self._mistakes.iconSize())
        return QIcon(QPixmap.fromImage(image))

    def _choose(self, number: int) -> None:
        self.session.edit("Choose Example", partial(examples.with_example, number=number))
        self.refresh()

    def _choose_mistake(self, item: QListWidgetItem | None) -> None:
        if item is not None and (number := item.data(Qt.ItemDataRole.UserRole)) < self._number.maximum() + 1:
            self._choose(number)

    def _edit_sentences(self) -> None:
        self.session.settle()
        dialog = SentencesDialog(self.session, self)
        dialog.exec()
        dialog.deleteLater()


def _answer(document: Document, number: int) -> str:
    """Its class, if it has one."""
    if np.ndim(document.answers) != 1 or number >= len(document.answers):
        return ""
    answer, labels = document.answers[number], document.graph.named["output"].axes[1].labels or ()
    return f"is {labels[int(answer)][:12]}" if answer in range(len(labels)) else f"is {answer:g}"


def _mistakes(document: Document, settings: Settings, progress: Progress) -> tuple[str, list[int]]:
    """Among the held-out examples, if there are any."""
    studied, held_out = split(examples.example_count(document), settings)
    objective = Objective(document, (), "squared")
    objective.progress = progress
    numbers = held_out if len(held_out) else studied
    score = objective.score(objective.start, numbers)
    if not score.rows:
        return "Only a last sigmoid or softmax is right or wrong.", []
    wrong, where = len(score.mistaken), " held out" * (numbers is held_out)
    return f"Wrong on {wrong:,} of {len(numbers):,}{where}", list(score.mistaken)
