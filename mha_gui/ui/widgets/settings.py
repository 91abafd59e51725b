"""Controls that each show and change one setting of the document."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QKeySequence, QWheelEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QSpinBox, QWidget

from mha_gui.basics import limits
from mha_gui.basics.errors import InputError
from mha_gui.basics.numbers import exact_text, parse_number
from mha_gui.document.document import Document
from mha_gui.ui.state.session import Session
from mha_gui.ui.widgets.choices import Choice
from mha_gui.ui.widgets.labels import named

_LARGE_SIZE = 512


class Scope:
    """What a control changes. With `kind`, it applies only while the open layer is of that kind.

    It sees the whole document or, if `alone`, the open layer as a plain document.
    """

    def __init__(self, session: Session, kind: str | None = None, *, alone: bool = False) -> None:
        self.session, self.kind, self._alone = session, kind, alone
        self._owner = session.layer if alone else session
        self.edit, self.preview = self._owner.edit, self._owner.preview

    def get(self, key: str) -> Any:
        """One of the open layer's keys."""
        return getattr(self.session.layer.part, key)

    def with_key(self, document: Document, key: str, value: object) -> Document:
        return document.refit(**{("" if self._alone else self.session.layer.part.prefix) + key: value})

    @property
    def applies(self) -> bool:
        return self.kind in (None, self.session.layer.part.type)

    @property
    def is_current(self) -> bool:
        """Whether a control should show the document. While its own changes wait, it is ahead of that."""
        return self.applies and not self.session.backlog.is_behind

    def follow(self, refresh: Callable[[], None]) -> None:
        self.session.form_changed.connect(refresh)
        self.session.backlog.caught_up.connect(refresh)

    @property
    def document(self) -> Document:
        return self._owner.document


class CalmSpinBox(QSpinBox):
    """It changes only on purpose: not by half-typed text, a passing scroll wheel or the Undo key."""

    def __init__(self) -> None:
        super().__init__()
        self.setKeyboardTracking(False)  # typing 12 must not pass through 1
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        LeavesUndo(self)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()


class Spinner(CalmSpinBox):
    """The arrows step through `choices`. Any number can be typed, so that a bad one can be explained."""

    def __init__(
        self,
        scope: Scope,
        name: str,
        read: Callable[[Document], int],
        change: Callable[[Document, int], Document],
        choices: Callable[[Document], Sequence[int]],
    ) -> None:
        super().__init__()
        self.setRange(0, 999_999)
        self._scope, self._read, self._change, self._choices = scope, read, change, choices
        named(self, name.replace(" ", "_"), name)
        self.refresh()
        self.valueChanged.connect(self._apply)
        scope.follow(self.refresh)
        scope.session.settling.connect(self.interpretText)

    def sizeHint(self) -> QSize:
        return super().sizeHint() - QSize(self.fontMetrics().horizontalAdvance("99"), 0)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def stepBy(self, steps: int) -> None:
        self.interpretText()
        choices, now = self._choices(self._scope.document), self.value()
        ahead = [n for n in choices if n > now] if steps > 0 else [n for n in reversed(choices) if n < now]
        if ahead:
            self.setValue(ahead[min(abs(steps), len(ahead)) - 1])
            self.selectAll()

    def _apply(self, value: int) -> None:
        scope, name = self._scope, self.accessibleName()
        if value < 1 and 0 not in self._choices(scope.document):
            scope.session.refused.emit(f"{name} should be at least 1.")
        elif scope.session.backlog.is_behind or value != self._read(scope.document):
            is_large = _LARGE_SIZE < value <= limits.MAX_WIDTH  # more is refused at once
            scope.edit(f"Change {name}", lambda document: self._change(document, value), may_grow=is_large)
        self.refresh()

    def refresh(self) -> None:
        if self._scope.is_current and (value := self._read(self._scope.document)) != self.value():
            with QSignalBlocker(self):
                self.setValue(value)


class Switch(QCheckBox):
    def __init__(
        self,
        scope: Scope,
        name: str,
        read: Callable[[Document], bool],
        change: Callable[[Document, bool], Document],
    ) -> None:
        super().__init__(name)
        self.setObjectName(name)
        self._scope, self._read, self._change = scope, read, change
        self._refresh()
        self.toggled.connect(self._apply)
        scope.follow(self._refresh)

    def _apply(self, on: bool) -> None:
        self._scope.edit(f"Switch {self.text()}", lambda document: self._change(document, on))
        self._refresh()

    def _refresh(self) -> None:
        if self._scope.is_current:
            with QSignalBlocker(self):
                self.setChecked(self._read(self._scope.document))


class Selector(Choice):
    def __init__(self, scope: Scope, key: str, titles: Mapping[str | None, str]) -> None:
        super().__init__(options=titles)
        self._scope, self._key = scope, key
        self._refresh()
        self.currentIndexChanged.connect(self._apply)
        scope.follow(self._refresh)

    def _apply(self) -> None:
        change = partial(self._scope.with_key, key=self._key, value=self.currentData())
        self._scope.edit(f"Change {self._key}", change)
        self._refresh()

    def _refresh(self) -> None:
        if self._scope.is_current:
            self.show_value(self._scope.get(self._key))


class NumberField(QLineEdit):
    """It previews as it is typed in; half-typed text is judged only when it is finished.

    Emptying it puts the key back to its default.
    """

    def __init__(self, scope: Scope, key: str, when_empty: str = "none") -> None:
        super().__init__(placeholderText=when_empty)
        self._scope, self._key = scope, key
        self._typing = Typing(self, scope.session)
        self._typing.keeping.connect(self._preview)
        self._typing.ended.connect(self._refresh)
        self.textEdited.connect(self._preview_if_valid)
        scope.follow(self._refresh)
        self._refresh()

    def _changed(self, text: str, document: Document) -> Document:
        return self._scope.with_key(document, self._key, parse_number(text) if text.strip() else None)

    def _preview(self) -> None:
        self._scope.preview(f"Change {self._key}", partial(self._changed, self.text()))

    def _preview_if_valid(self) -> None:
        self._typing.begin()
        with suppress(InputError):
            self._changed(self.text(), self._scope.document)  # or half-typed text would be refused aloud
            self._preview()

    def _refresh(self) -> None:
        if not self._typing.is_on and self._scope.is_current:
            value = self._scope.get(self._key)
            self.setText("" if value is None else exact_text(value))
            if not self.hasFocus():
                self.setCursorPosition(0)


def claims_undo(event: QEvent) -> bool:
    """Whether a text field is about to keep Undo or Redo for its own text. They belong to the document."""
    return (
        isinstance(event, QKeyEvent)
        and event.type() == QEvent.Type.ShortcutOverride
        and (event.matches(QKeySequence.StandardKey.Undo) or event.matches(QKeySequence.StandardKey.Redo))
    )


class LeavesUndo(QObject):
    """Makes a field leave Undo and Redo to the document."""

    def __init__(self, field: QWidget) -> None:
        super().__init__(field)
        field.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        return claims_undo(event)


class Typing(LeavesUndo):
    """The field previews each key. Enter or leaving it makes one undo step of them, and Esc drops them."""

    keeping = Signal()
    """For a last preview."""
    ended = Signal(bool)
    """Whether it was kept."""

    def __init__(self, field: QWidget, session: Session) -> None:
        super().__init__(field)
        self._session = session
        self.is_on = False
        session.settling.connect(self._end)

    def begin(self) -> None:
        """Before each preview."""
        if not self.is_on:
            self._session.settle()
            self.is_on = True

    def _end(self, keep: bool = True) -> None:
        if self.is_on:
            self.is_on = False
            if keep:
                self.keeping.emit()
                self._session.commit()
            else:
                self._session.cancel_preview()
            self.ended.emit(keep)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent):
            drops = event.key() == Qt.Key.Key_Escape and self.is_on
            if drops or event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
                self._end(keep=not drops)
                return True
        elif (
            isinstance(event, QFocusEvent)
            and event.lostFocus()
            and event.reason() != Qt.FocusReason.PopupFocusReason
        ):
            self._end()
        return claims_undo(event)
