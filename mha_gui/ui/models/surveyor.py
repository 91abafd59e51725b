"""Keeping the whole model's overview and predictions up to date with the open layer, in the background."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from mha_gui.basics.errors import InputError
from mha_gui.ui.models.origin import layer_of
from mha_gui.ui.state.jobs import Worker
from mha_gui.ui.state.session import Session

if TYPE_CHECKING:
    from mha_gui.pretrained.former.survey import Survey

_QUIET_MS = 200  # the open layer is drawn first, and a drag is not interrupted


class Surveyor(QObject):
    changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self.survey: Survey | None = None
        self.problem = ""  # why the survey cannot be finished
        self.fraction = 0.0
        self._steps = 1
        self._is_watched = False
        self._worker = Worker(self)
        self._worker.failed.connect(self._fail)
        self._timer = QTimer(self, singleShot=True, interval=_QUIET_MS)
        self._timer.timeout.connect(self._advance)
        session.document_changed.connect(self.follow)

    @property
    def busy(self) -> bool:
        return self._worker.busy or self._timer.isActive()

    def watch(self, is_watched: bool) -> None:
        """Nothing is computed unless someone looks."""
        self._is_watched = is_watched
        self.follow()

    def pause(self) -> None:
        self._stop()
        self.changed.emit()

    def follow(self) -> None:
        """Drop what the open document has made stale, and start on it."""
        self._stop()
        if not self._is_watched:
            return
        self.problem = ""
        if self.survey is not None and (layer := layer_of(self._session.sheet)):
            try:
                self.survey = self.survey.reading(layer.model, layer.text).edited(
                    layer.edits(self._session.document)
                )
            except InputError as error:
                self.problem = str(error)
            if not self.problem and self.survey.remaining:
                self._steps, self.fraction = self.survey.remaining, 0.0
                self._timer.start()
        self.changed.emit()

    def _stop(self) -> None:
        self._timer.stop()
        self._worker.cancel()

    def _advance(self) -> None:
        if self.survey is not None and self.survey.remaining:
            self._worker.start(self.survey.advanced, self._adopt)

    def _adopt(self, survey: "Survey") -> None:
        self.survey, self.fraction = survey, 1 - survey.remaining / self._steps
        self._advance()
        self.changed.emit()

    def _fail(self, message: str) -> None:
        self.problem = message
        self.changed.emit()
