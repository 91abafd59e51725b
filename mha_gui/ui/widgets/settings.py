"""Controls that each show and change one setting of the document."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QWheelEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QSpinBox

from mha_gui.basics.errors import InputError
from mha_gui.basics.numbers import exact_text, parse_number
from mha_gui.document.document import Document
from mha_gui.ui.state.session import Session


class CalmSpinBox(QSpinBox):
    """It changes only on purpose: not by half-typed text, a passing scroll wheel or the Undo key."""

    def __init__(self) -> None:
        super().__init__()
        self.setKeyboardTracking(False)  # typing 12 must not pass through 1
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()

    def event(self, event: QEvent) -> bool:
        return claims_undo(event) or super().event(event)


class Spinner(CalmSpinBox):
    """The arrows step through `choices`. Any number can be typed, so that a bad one can be explained."""

    def __init__(
        self,
        session: Session,
        name: str,
        read: Callable[[Document], int],
        change: Callable[[Document, int], Document],
        choices: Callable[[Document], Sequence[int]],
    ) -> None:
        super().__init__()
        self.setRange(0, 999_999)
        self._session, self._read, self._change, self._choices = session, read, change, choices
        self.setObjectName(name.replace(" ", "_"))
        self.setAccessibleName(name)
        self._refresh()
        self.valueChanged.connect(self._apply)
        session.document_changed.connect(self._refresh)
        session.settling.connect(self.interpretText)

    def sizeHint(self) -> QSize:
        return super().sizeHint() - QSize(self.fontMetrics().horizontalAdvance("99"), 0)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def stepBy(self, steps: int) -> None:
        self.interpretText()
        choices, now = self._choices(self._session.document), self.value()
        ahead = [n for n in choices if n > now] if steps > 0 else [n for n in reversed(choices) if n < now]
        if ahead:
            self.setValue(ahead[min(abs(steps), len(ahead)) - 1])
            self.selectAll()

    def _apply(self, value: int) -> None:
        session, name = self._session, self.accessibleName()
        if value < 1:
            session.refused.emit(f"{name} should be at least 1.")
        elif value != self._read(session.document):
            session.edit(f"Change {name}", lambda document: self._change(document, value))
        self._refresh()

    def _refresh(self) -> None:
        if (value := self._read(self._session.document)) != self.value():
            with QSignalBlocker(self):
                self.setValue(value)


class Switch(QCheckBox):
    def __init__(
        self,
        session: Session,
        name: str,
        read: Callable[[Document], bool],
        change: Callable[[Document, bool], Document],
    ) -> None:
        super().__init__(name)
        self.setObjectName(name)
        self._session, self._read, self._change = session, read, change
        self._refresh()
        self.toggled.connect(self._apply)
        session.document_changed.connect(self._refresh)

    def _apply(self, on: bool) -> None:
        self._session.edit(f"Switch {self.text()}", lambda document: self._change(document, on))
        self._refresh()

    def _refresh(self) -> None:
        with QSignalBlocker(self):
            self.setChecked(self._read(self._session.document))


class NumberField(QLineEdit):
    """It previews as it is typed in; half-typed text is judged only when it is finished."""

    def __init__(self, session: Session, key: str) -> None:
        super().__init__()
        self._session, self._key = session, key
        self._is_typing = False
        self.textEdited.connect(self._preview)
        self.editingFinished.connect(self._finish)
        session.settling.connect(self._finish)
        session.document_changed.connect(self._refresh)
        self._refresh()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self._is_typing:
            self._is_typing = False
            self._session.cancel_preview()
            self._refresh()
        else:
            super().keyPressEvent(event)

    def event(self, event: QEvent) -> bool:
        return claims_undo(event) or super().event(event)

    def _changed(self, document: Document) -> Document:
        return document.replace(**{self._key: parse_number(self.text())})

    def _preview(self) -> None:
        if not self._is_typing:
            self._session.settle()
        self._is_typing = True
        with suppress(InputError):
            self._session.preview(f"Change {self._key}", self._changed(self._session.sheet.document))

    def _finish(self) -> None:
        if self._is_typing:
            self._is_typing = False
            self._session.preview(f"Change {self._key}", self._changed)
            self._session.commit()
            self._refresh()

    def _refresh(self) -> None:
        if not self._is_typing and (value := getattr(self._session.document, self._key)) is not None:
            self.setText(exact_text(value))
            self.setCursorPosition(0)


def claims_undo(event: QEvent) -> bool:
    """Whether a text field is about to keep Undo or Redo for its own text. They belong to the document."""
    return (
        isinstance(event, QKeyEvent)
        and event.type() == QEvent.Type.ShortcutOverride
        and (event.matches(QKeySequence.StandardKey.Undo) or event.matches(QKeySequence.StandardKey.Redo))
    )
