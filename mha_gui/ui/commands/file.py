"""The File menu."""

from functools import partial

from PySide6.QtGui import QKeySequence

from mha_gui.document.changes.edits import blank_document
from mha_gui.ui.shell.window import MainWindow

_KEY = QKeySequence.StandardKey


def install(window: MainWindow) -> None:
    menus = window.menus
    menus.add("open", "&New", partial(_new, window), _KEY.New)
    menus.add("save", "&Save", window.saver.save, _KEY.Save)
    menus.add("save", "Save &As…", window.saver.save_as, "Ctrl+Shift+S")
    menus.add("quit", "&Quit", window.close, "Ctrl+Q")


def _new(window: MainWindow) -> None:
    if window.saver.may_leave():
        window.session.load("New", blank_document())
