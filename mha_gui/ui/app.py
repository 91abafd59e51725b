"""Starting the application, opening windows, and running until they close."""

import signal
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication
from shiboken6 import isValid

from mha_gui.core.document import Document
from mha_gui.formats.presets import bundled, presets
from mha_gui.ui.appearance import Appearance
from mha_gui.ui.checking import commands as checking
from mha_gui.ui.commands import edit, file, help, view
from mha_gui.ui.display import working_display
from mha_gui.ui.exporting import commands as exporting
from mha_gui.ui.faults import faults_reported_to
from mha_gui.ui.history import Sheet
from mha_gui.ui.importing import commands as importing
from mha_gui.ui.learn import commands as learn
from mha_gui.ui.models import commands as models
from mha_gui.ui.saving import remember
from mha_gui.ui.window import MainWindow

_COMMANDS = (file, edit, view, help, importing, exporting, checking, models, learn)
_open_windows: list[MainWindow] = []  # a script that drops what `show` returned must not lose the window


def application() -> QApplication:
    existing = QApplication.instance()
    if isinstance(existing, QApplication):
        app = existing
    else:
        with working_display():
            app = QApplication(["mha-gui"])
    if app.findChild(Appearance) is None:
        Appearance(app)
    return app


def open_window(document: Document | None = None, path: Path | None = None) -> MainWindow:
    application()
    opening = presets()[0]
    sheet = Sheet(opening.load(), origin=opening) if document is None else Sheet(document, path)
    sheet.saved_revision = sheet.revision
    window = MainWindow(sheet)
    window.setWindowIcon(QIcon(str(bundled("assets") / "icon.svg")))
    for group in _COMMANDS:
        group.install(window)
    if path is not None:
        remember(path)
    _open_windows[:] = [*(each for each in _open_windows if isValid(each) and each.isVisible()), window]
    window.show()
    return window


def run_until_closed(window: MainWindow) -> None:
    loop = QEventLoop()
    window.closing.connect(loop.quit)
    # Python runs a signal's handler only when it has control, which an idle event loop never gives it.
    heartbeat = QTimer(loop, interval=250)
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start()
    previous = signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.close))
    try:
        with faults_reported_to(window):
            if window.isVisible():
                loop.exec()
    finally:
        signal.signal(signal.SIGINT, previous)
