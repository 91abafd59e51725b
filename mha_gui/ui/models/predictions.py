"""The likeliest tokens as bars, with where each stood before the edits."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from mha_gui.ui.widgets.labels import named
from mha_gui.ui.widgets.theme import faded, theme_of

if TYPE_CHECKING:
    from mha_gui.pretrained.former.survey import Candidate

ROWS = 6
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Predictions(QWidget):
    def __init__(self) -> None:
        super().__init__()
        named(self, "predictions", "Likeliest tokens")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.title = ""
        self.candidates: Sequence[Candidate] = ()
        self._compare = False

    def show_candidates(self, title: str, candidates: "Sequence[Candidate]", compare: bool) -> None:
        self.title, self.candidates, self._compare = title, candidates, compare
        self.setAccessibleDescription(
            "; ".join(f"{each.label}: {' to '.join(self._numbers(each))}" for each in candidates)
        )
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(0, (ROWS + 1) * self.fontMetrics().height() + 2)

    def _numbers(self, candidate: "Candidate") -> list[str]:
        return [f"{value:.2%}" for value in (candidate.before, candidate.after)[not self._compare :]]

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, metrics = theme_of(self), self.fontMetrics()
        line, number = metrics.height(), metrics.horizontalAdvance("100.00% ")
        label_width = self.width() * 0.3
        bar_width = self.width() - label_width - (1 + self._compare) * number - 4
        top = max((max(each.before, each.after) for each in self.candidates), default=1)
        with QPainter(self) as painter:

            def write_numbers(row: int, texts: list[str]) -> None:
                for place, text in enumerate(reversed(texts), 1):
                    painter.setPen(theme.ink if row and place == 1 else theme.quiet)
                    painter.drawText(
                        QRectF(self.width() - place * number, row * line, number, line), _RIGHT, text
                    )

            write_numbers(0, ["before", "after"] if self._compare else [])
            for row, candidate in enumerate(self.candidates, 1):
                write_numbers(row, self._numbers(candidate))
                bar = QRectF(label_width, row * line + 3, bar_width * candidate.after / top, line - 6)
                painter.fillRect(bar, faded(theme.selected, 0.6))
                if self._compare:
                    was = label_width + bar_width * candidate.before / top
                    painter.fillRect(QRectF(was - 1, row * line + 1, 2, line - 2), theme.quiet)
                label = candidate.label.replace(" ", "␣")  # "too" and " too" are different tokens
                painter.setPen(theme.ink)
                text = metrics.elidedText(label, Qt.TextElideMode.ElideRight, int(label_width) - 4)
                painter.drawText(0, row * line + metrics.ascent(), text)
            bold = painter.font()
            bold.setBold(True)
            painter.setFont(bold)
            painter.setPen(theme.ink)
            painter.drawText(0, metrics.ascent(), self.title)
