"""The base of a view that redraws itself from the session."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from mha_gui.ui.state.computing import is_instant
from mha_gui.ui.state.jobs import A_FEW_FRAMES
from mha_gui.ui.state.session import Session


class Follower(QWidget):
    """A view of the session that costs nothing while it is hidden."""

    def __init__(self, session: Session, *, form_only: bool = False) -> None:
        """With `form_only`, it shows only shapes, labels and options, so a changed number passes it by."""
        super().__init__()
        self.session = session
        (session.form_changed if form_only else session.trace_changed).connect(self.refresh_if_seen)

    @property
    def patience(self) -> float:
        """How long to wait for a worker: small documents answer within the frame, so nothing flickers."""
        return A_FEW_FRAMES if is_instant(self.session.document) else 0

    def refresh(self) -> None:
        raise NotImplementedError

    def refresh_if_seen(self) -> None:
        if self.isVisible():
            self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()
