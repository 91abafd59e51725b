"""Learn > Exercises > Write Your Own: the document's words, its goal, its locks and its solution."""

from contextlib import suppress

from PySide6.QtCore import QMimeData, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QHBoxLayout, QPlainTextEdit, QPushButton, QTabWidget, QVBoxLayout, QWidget

from mha_gui.basics.errors import InputError
from mha_gui.basics.progress import Cancelled
from mha_gui.formats import documents
from mha_gui.learning.agreement import agreement
from mha_gui.learning.exercises import as_solution, without_solution
from mha_gui.learning.targets import has_target, without_target
from mha_gui.ui.learn.input_menu import InputMenu
from mha_gui.ui.learn.target_view import Role, TargetView
from mha_gui.ui.state.follower import Follower
from mha_gui.ui.state.locations import ask_save_path, file_stem, last_folder
from mha_gui.ui.state.session import Session
from mha_gui.ui.widgets.choices import Choice
from mha_gui.ui.widgets.labels import excerpt, named, plain_label
from mha_gui.ui.widgets.settings import LeavesUndo
from mha_gui.ui.widgets.waiting import wait_for

_LONGEST_EDITED = 20_000  # characters; laying out more would freeze the window
_TOO_LONG = f"A text of over {_LONGEST_EDITED:,} characters can be edited only in the saved file."
_TEXTS = {
    "title": "Title",
    "description": "Description, or the task",
    "hint": "Hint",
    "explanation": "Why it works, shown once it is solved",
}
_GOALS = {"weights": "these weights", "output": "this output", "kept": "the target below"}
_STEPS = "Record the answer, then edit the tables to where students start."


class _TextField(QPlainTextEdit):
    """One of the document's texts. A stretch of typing is one undo step."""

    def __init__(self, session: Session, key: str) -> None:
        super().__init__(tabChangesFocus=True, undoRedoEnabled=False)
        named(self, f"edit_{key}", key)
        self._session, self._key = session, key
        self._is_typing = False
        LeavesUndo(self)
        self.textChanged.connect(self._preview)
        session.settling.connect(self._finish)

    def refresh(self) -> None:
        text = getattr(self._session.document, self._key)
        if not self._is_typing and (shown := excerpt(text, _LONGEST_EDITED)) != self.toPlainText():
            self.setReadOnly(shown != text)
            self.setToolTip(_TOO_LONG if self.isReadOnly() else "")
            with QSignalBlocker(self):
                self.setPlainText(shown)

    def insertFromMimeData(self, source: QMimeData) -> None:
        kept = len(self.toPlainText()) - len(self.textCursor().selectedText())
        if kept + len(source.text()) > _LONGEST_EDITED:
            self._session.complain(_TOO_LONG)
        else:
            super().insertFromMimeData(source)

    def _preview(self) -> None:
        text = self.toPlainText()
        if not self._is_typing:
            self._session.settle()
        self._is_typing = True
        self._session.preview(
            f"Edit {self._key.title()}", lambda document: document.replace(**{self._key: text})
        )

    def _finish(self) -> None:
        if self._is_typing:
            self._is_typing = False
            self._session.commit()

    def sizeHint(self) -> QSize:
        return QSize(100, self.fontMetrics().lineSpacing() + 12)

    minimumSizeHint = sizeHint

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._finish()
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self._finish()


class ExerciseEditor(Follower):
    def __init__(self, session: Session) -> None:
        super().__init__(session, form_only=True)
        self._fields = {key: _TextField(session, key) for key in _TEXTS}
        self._goal = named(Choice(), "exercise_goal_kind", "What the goal is")
        self._tolerance = named(Choice(), "exercise_tolerance", "Tolerance")
        self._tolerance.addItems([f"±{10.0**-decimals:g}" for decimals in range(16)])
        record = named(QPushButton("Record"), "exercise_record")
        self._remove = named(QPushButton("Remove"), "exercise_remove", "Remove the goal and solution")
        self._hand_out = named(QPushButton("Hand Out…"), "exercise_hand_out")
        self._hand_out.setToolTip("Save a copy without the solution")
        locks = InputMenu("exercise_locks", "Lock", self._locks, self._flip_lock)
        locks.setToolTip("Inputs that neither students nor training may change")
        record.setToolTip("Record the goal, with the tables as its solution")
        self._tabs = named(QTabWidget(documentMode=True), "exercise_parts", "Parts of the exercise")
        self._tabs.addTab(self._words_page(), "Words")
        self._tabs.addTab(
            self._goal_page([record, self._goal, self._tolerance], [locks, self._remove, self._hand_out]),
            "Goal",
        )
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 4, 0, 0)
        column.addWidget(self._tabs)
        self._tolerance.setCurrentIndex(1)
        self._tolerance.currentIndexChanged.connect(self._set_tolerance)
        self._hand_out.clicked.connect(self._save_copy)
        record.clicked.connect(self._record)
        self._remove.clicked.connect(self._remove_goal)

    def _words_page(self) -> QWidget:
        column = QVBoxLayout(page := QWidget())
        column.setSpacing(2)
        for key, field in self._fields.items():
            column.addWidget(plain_label(_TEXTS[key], wrap=True, quiet=True))
            column.addWidget(field, key != "title")
        return page

    def _goal_page(self, *rows: list[QWidget]) -> QWidget:
        column = QVBoxLayout(page := QWidget())
        column.setSpacing(4)
        column.addWidget(plain_label(_STEPS, wrap=True, quiet=True))
        for widgets in rows:
            column.addLayout(row := QHBoxLayout())
            for widget in widgets:
                row.addWidget(widget, widget is self._goal)
        column.addWidget(TargetView(self.session, "exercise_target", Role.AUTHORING), 1)
        return page

    def take_focus(self) -> None:
        self._tabs.setCurrentIndex(0)
        self._fields["title"].setFocus()

    def refresh(self) -> None:
        document = self.session.document
        for field in self._fields.values():
            field.refresh()
        self._remove.setEnabled(has_target(document) or document.solution is not None)
        self._hand_out.setEnabled(has_target(document))
        goals = [key for key in _GOALS if key != "weights" or not document.has_layers]
        if len(goals) != self._goal.count():
            self._goal.clear()
            for key in goals:
                self._goal.addItem(_GOALS[key], key)
        if has_target(document):
            with QSignalBlocker(self._tolerance):
                self._tolerance.setCurrentIndex(document.decimals)

    def _set_tolerance(self, decimals: int) -> None:
        if has_target(self.session.document):
            self.session.edit("Change Tolerance", lambda document: document.replace(decimals=decimals))

    def _record(self) -> None:
        session, kind = self.session, self._goal.currentData()
        session.settle()
        document, trace = session.document, session.trace
        if session.busy:
            session.refused.emit("The result is still being computed. Record it in a moment.")
            return
        if kind == "kept" and not has_target(document):
            session.refused.emit("There is no target yet. Set some of its cells below.")
            return
        changes = {"solution": as_solution(document), "decimals": self._tolerance.currentIndex()}
        with suppress(Cancelled):
            if kind != "kept":
                document = without_target(document)
                changes[f"expected_{kind}"] = wait_for(self, "Recording", lambda _: trace.step(kind))
            session.edit("Record Goal", document.replace(**changes))

    def _remove_goal(self) -> None:
        self.session.edit("Remove Goal", lambda document: without_target(document).replace(solution=None))

    def _locks(self) -> dict[str, bool | None]:
        document = self.session.document
        return {step.key: step.key in document.locked for step in document.inputs.values()}

    def _flip_lock(self, name: str) -> None:
        self.session.edit(
            "Change Locks", lambda document: document.replace(locked=sorted({*document.locked} ^ {name}))
        )

    def _save_copy(self) -> None:
        session = self.session
        session.settle()
        if not session.busy and (found := agreement(session.trace)) and found.met:
            session.refused.emit("The tables still hold an answer. Edit them to where students start.")
            return
        suggestion = last_folder() / f"{file_stem(session.sheet)}-for-students.json"
        if path := ask_save_path(self, "Hand Out", suggestion, {".json": "JSON document (*.json)"}):
            copy = without_solution(session.document)
            try:
                wait_for(self, "Saving", lambda _: documents.save(copy, path), cancellable=False)
            except InputError as error:
                session.complain(str(error))
            else:
                session.tell(f"Saved {path.name}, without the solution.")
