"""Open, Open Recent, Import and Paste, and files dropped on the window. The readers load on first use."""

from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QEvent, QMimeData, QObject, Qt, QTimer
from PySide6.QtGui import QDropEvent, QKeySequence
from PySide6.QtWidgets import QApplication

from mha_gui.formats import apart
from mha_gui.ui.shell.window import MainWindow
from mha_gui.ui.state.locations import recent_files
from mha_gui.ui.widgets.labels import menu_text

if TYPE_CHECKING:
    from mha_gui.ui.importing.opening import Opener
    from mha_gui.ui.importing.pasting import Paster

_KEY = QKeySequence.StandardKey


class ImportCommands(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        menus = window.menus
        menus.add("open", "&Open…", lambda: self._opener.ask_open(), _KEY.Open)
        self._recent = menus.submenu("open", "Open &Recent")
        self._recent.aboutToShow.connect(self._list_recent)
        menus.add("import", "&Import Matrix…", lambda: self._opener.ask_import(), "Ctrl+I")
        menus.add("clipboard", "&Paste", self._paste, _KEY.Paste)
        window.setAcceptDrops(True)
        window.installEventFilter(self)

    @cached_property
    def _opener(self) -> "Opener":
        from mha_gui.ui.importing.opening import Opener

        return Opener(self._window)

    @cached_property
    def _paster(self) -> "Paster":
        from mha_gui.ui.importing.pasting import Paster

        return Paster(self._window)

    def _list_recent(self) -> None:
        self._recent.clear()
        for path in recent_files():
            action = self._recent.addAction(menu_text(f"{path.name}  –  {path.parent.name}"))
            action.triggered.connect(partial(self._open_recent, path))
        if self._recent.isEmpty():
            self._recent.addAction("No Recent Files").setEnabled(False)

    def _open_recent(self, path: Path) -> None:
        self._opener.open([path])

    def _paste(self) -> None:
        data = QApplication.clipboard().mimeData()
        if paths := _files_in(data):
            table = self._window.current_input()
            self._opener.open(paths, table.step if table else None)
        else:
            self._paster.paste(_text_in(data))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QDropEvent):  # entering and moving are kinds of drop event
            return False
        data = event.mimeData()
        paths = _files_in(data)
        if not paths and (data.hasUrls() or not data.hasText()):
            return False
        event.setDropAction(Qt.DropAction.CopyAction)  # after a move, the source would delete its own
        event.accept()
        if event.type() == QEvent.Type.Drop:
            under = self._window.childAt(event.position().toPoint())
            tables = [table for table in self._window.inputs.tables() if under and table.isAncestorOf(under)]
            target = tables[0].step if tables else None
            # The program that the drag came from waits until this returns, so any question comes later.
            if paths:
                QTimer.singleShot(0, self, partial(self._opener.open, paths, target))
            else:
                QTimer.singleShot(0, self, partial(self._paster.drop, _text_in(data), target))
        return True


def _files_in(data: QMimeData | None) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()] if data else []


def _text_in(data: QMimeData | None) -> str | QByteArray:
    if data is None:
        return ""
    if (content := data.data("text/plain")).size() >= apart.LONG:
        return content  # even decoding it would hold up the window
    text = data.text()
    # One column from a spreadsheet has no tabs to show that 0,25 is one cell, but its HTML does.
    if "," in text and "\t" not in text and "<table" in data.html().lower():
        return "".join(f"{line}\t\n" for line in text.splitlines())
    return text
