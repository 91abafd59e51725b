"""Starting the application, opening windows, and running until they close."""

import gc
import signal
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtGui import QIcon, QPixmapCache
from PySide6.QtWidgets import QApplication
from shiboken6 import delete, isValid

from mha_gui.document.document import Document
from mha_gui.formats.presets import bundled, presets
from mha_gui.ui.checking import commands as checking
from mha_gui.ui.commands import file, help
from mha_gui.ui.commands.edit import EditCommands
from mha_gui.ui.commands.view import ViewCommands
from mha_gui.ui.display import working_display
from mha_gui.ui.exporting.commands import ExportCommands
from mha_gui.ui.flow.commands import FlowCommands
from mha_gui.ui.importing.commands import ImportCommands
from mha_gui.ui.learn.commands import LearnCommands
from mha_gui.ui.models.commands import ModelCommands
from mha_gui.ui.network.commands import LayerCommands
from mha_gui.ui.pictures.commands import PictureCommands
from mha_gui.ui.process import trim_heap
from mha_gui.ui.recovery.keeper import Keeper
from mha_gui.ui.shell.appearance import Appearance
from mha_gui.ui.shell.faults import faults_reported_to
from mha_gui.ui.shell.overrides import guard_overrides
from mha_gui.ui.shell.window import MainWindow
from mha_gui.ui.state.history import Sheet
from mha_gui.ui.state.locations import remember

if TYPE_CHECKING:
    from mha_gui.pretrained.model import Model

_FEATURES = (
    file.install,
    EditCommands,
    ViewCommands,
    FlowCommands,
    help.install,
    LayerCommands,
    PictureCommands,
    ImportCommands,
    ExportCommands,
    checking.install,
    ModelCommands,
    LearnCommands,
    Keeper,
)
"""Each is called with the new window. Their order is that of the menus' commands."""
_windows: list[MainWindow] = []  # a script that drops what `show` returned must not lose the window


def application() -> QApplication:
    existing = QApplication.instance()
    if threading.current_thread() is not threading.main_thread():
        raise RuntimeError("The window can only be opened from the main thread.")
    if existing is None:
        with working_display():
            existing = QApplication(["mha-gui"])
        QPixmapCache.setCacheLimit(2048)  # kB. The style fills it with controls at every size that they had
    if not isinstance(existing, QApplication):
        raise RuntimeError(
            f"The window needs a QApplication, but this program made a {type(existing).__name__}."
        )
    return existing


def open_window(document: "Document | Model | None" = None, path: Path | None = None) -> MainWindow:
    app = application()
    guard_overrides()
    _free_closed_windows()
    # Inside another program's interface, only our own window takes our look.
    is_guest = any(each.isVisible() and each not in _windows for each in app.topLevelWidgets())
    if not is_guest and app.findChild(Appearance) is None:
        Appearance(app)
    opening = presets()[0]
    sheet = Sheet.of(opening.load(), origin=opening) if document is None else Sheet.of(document, path)
    window = MainWindow(
        sheet, None if document is None or isinstance(document, Document) else document.results
    )
    if app.findChild(Appearance) is None:
        Appearance(window)
    window.setWindowIcon(QIcon(str(bundled("assets") / "icon.svg")))
    for install in _FEATURES:
        install(window)
    _trim_after_changes(window)
    if path is not None:
        remember(path)
    _windows.append(window)
    window.show()
    return window


def _trim_after_changes(window: MainWindow) -> None:
    """At most every two seconds, since pages that were given back take time to fetch again."""
    timer = QTimer(window, singleShot=True, interval=2000)
    timer.timeout.connect(trim_heap)
    window.session.history_changed.connect(lambda: timer.isActive() or timer.start())


def _free_closed_windows() -> None:
    """A closed window can be inspected or shown again until the next one opens."""
    for window in _windows[:]:
        if not isValid(window) or window.is_closed:
            _windows.remove(window)
            if isValid(window):
                delete(window)


def run_until_closed(window: MainWindow) -> None:
    loop = QEventLoop()
    window.closing.connect(loop.quit)
    # Python runs a signal's handler only when it has control, which an idle event loop never gives it.
    heartbeat = QTimer(loop, interval=250)
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start()
    previous = signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.close))
    gc.freeze()  # a full collection would otherwise walk every imported module, and pause the window
    try:
        with faults_reported_to(window):
            if window.isVisible():
                loop.exec()
    finally:
        gc.unfreeze()
        signal.signal(signal.SIGINT, previous)
