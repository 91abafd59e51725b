"""Small pieces that the Learn panels share."""

from collections.abc import Callable, Mapping, Sequence

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QLabel, QMenu, QPushButton, QWidget

from mha_gui.ui.state.jobs import A_FEW_FRAMES
from mha_gui.ui.state.session import Session, is_instant
from mha_gui.ui.widgets.labels import named
from mha_gui.ui.widgets.settings import claims_undo


class Follower(QWidget):
    """A view of the session that costs nothing while it is hidden."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        session.trace_changed.connect(self.refresh_if_seen)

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


class LeavesUndo(QObject):
    """Makes a field leave Undo and Redo to the document."""

    def __init__(self, field: QWidget) -> None:
        super().__init__(field)
        field.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        return claims_undo(event)


class Figures(QLabel):
    """A small table that can be selected and copied. Its cells are markup, so never a user's text."""

    def __init__(self, name: str, spoken_name: str) -> None:
        super().__init__(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        named(self, name, spoken_name)

    def show_rows(self, rows: Sequence[Sequence[str]], header: Sequence[str] = ()) -> None:
        def line(cells: Sequence[str], tag: str) -> str:
            sides = ["left", *["right"] * (len(cells) - 1)]
            return "".join(
                f'<{tag} align="{side}" valign="bottom">{cell}</{tag}>'
                for side, cell in zip(sides, cells, strict=True)
            )

        lines = [*([line(header, "th")] if header else []), *(line(row, "td") for row in rows)]
        body = "".join(f"<tr>{each}</tr>" for each in lines)
        self.setText(f'<table width="100%" cellspacing="0" cellpadding="2">{body}</table>')


class InputMenu(QPushButton):
    """Ticks some of the document's inputs. One whose tick is None cannot be chosen."""

    def __init__(
        self,
        name: str,
        text: str,
        ticks: Callable[[], Mapping[str, bool | None]],
        flip: Callable[[str], object],
    ) -> None:
        super().__init__(text)
        named(self, name)
        self._ticks, self._flip = ticks, flip
        self._menu = QMenu(self)
        self._menu.aboutToShow.connect(self._list)
        self._menu.triggered.connect(self._choose)
        self.setMenu(self._menu)

    def _list(self) -> None:
        self._menu.clear()
        for name, tick in self._ticks().items():
            action = self._menu.addAction(name)
            action.setData(name)
            action.setCheckable(True)
            action.setChecked(bool(tick))
            action.setEnabled(tick is not None)

    def _choose(self, action: QAction) -> None:
        self._flip(action.data())
