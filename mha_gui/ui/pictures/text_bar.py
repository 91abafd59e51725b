"""The row in which a document's text is typed, if it begins with an embedding."""

import re
from collections.abc import Collection

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QHBoxLayout, QLineEdit

from mha_gui.basics.errors import InputError, listed, quoted
from mha_gui.ui.pictures.writing_controls import WritingControls
from mha_gui.ui.state.follower import Follower
from mha_gui.ui.state.session import Session
from mha_gui.ui.widgets.labels import Readout, named, plain_label, tooltip
from mha_gui.ui.widgets.settings import LeavesUndo

_PIECE = re.compile(r"\w+(?:['-]\w+)*|\S")


def words_in(text: str, vocabulary: Collection[str]) -> list[str]:
    """Split at spaces. What the vocabulary lacks is tried without its punctuation, and in lower case."""
    pieces = (
        piece
        for word in text.split()
        for piece in ([word] if word in vocabulary else _PIECE.findall(word.replace("’", "'")))
    )
    return [
        piece.lower() if piece not in vocabulary and piece.lower() in vocabulary else piece
        for piece in pieces
    ]


class TextBar(Follower):
    """The rows follow as the text is typed. Return, or leaving the box, makes that one undo step."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, form_only=True)
        self.box = named(QLineEdit(), "sentence_box", "The text")
        self.problem = named(Readout(""), "sentence_problem", "What is wrong with the text")
        self.controls = WritingControls()
        self._tokens: object = None  # those that the box's text stands for
        self._is_typing = False
        LeavesUndo(self.box)
        self.setFocusProxy(self.box)
        row = QHBoxLayout(self)
        row.setContentsMargins(12, 0, 12, 4)
        row.addWidget(plain_label("text"))
        row.addWidget(self.box, 3)
        row.addWidget(self.problem, 2)
        row.addWidget(self.controls)
        self.box.textEdited.connect(self._preview)
        self.box.editingFinished.connect(self._finish)
        session.settling.connect(self._finish)

    def refresh(self) -> None:
        tokens = self.session.document.tokens or ()
        if not self._is_typing and tokens != self._tokens:
            self._tokens = tokens
            self.box.setText(" ".join(tokens))
            self._say("")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self._is_typing:
            self._is_typing, self._tokens = False, None
            self.session.cancel_preview()
            self.refresh()
        else:
            event.ignore()

    def _preview(self, text: str) -> None:
        session = self.session
        if not self._is_typing:
            self._tokens = session.document.tokens
            session.settle()
        self._is_typing, document = True, session.sheet.document
        vocabulary = set(document.get("0.vocabulary"))
        words = words_in(text, vocabulary)
        unknown = [quoted(word) for word in dict.fromkeys(words) if word not in vocabulary]
        problem = f"It does not know {listed(unknown[:10], 'or')}." if unknown else ""
        if known := tuple(word for word in words if word in vocabulary):
            try:
                session.preview("Edit Text", document.refit(tokens=known))
            except InputError as error:
                problem = str(error)
        else:
            session.cancel_preview()
        self._tokens = session.document.tokens if known else None
        self._say(problem)

    def _finish(self) -> None:
        if self._is_typing:
            self._is_typing = False
            self.session.commit()
            self.refresh()

    def _say(self, problem: str) -> None:
        self.problem.setText(problem)
        self.problem.setToolTip(tooltip(problem))
