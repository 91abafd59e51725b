import sys

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QSettings, QStandardPaths
from PySide6.QtWidgets import QApplication

from mha_gui.ui import app
from mha_gui.ui.shell.window import MainWindow
from mha_gui.ui.state.preferences import preferences
from tests.ui.driving import settled
from tests.ui.models import GPT2, MODELS, ask_for


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """Settings and recovery files stay out of the user's own."""
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    QStandardPaths.setTestModeEnabled(sys.platform != "linux")  # only Linux reads those variables
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "home"))


@pytest.fixture
def open_window(qtbot):
    """Open the real window on a document, or on the first preset. Nothing of it may outlive the test."""

    def opened(document=None, size=(1280, 720), path=None):
        window = app.open_window(document, path)
        window.resize(*size)
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)
        return settled(window)

    yield opened
    for window in QApplication.topLevelWidgets():
        if isinstance(window, MainWindow):
            window.session.settle()
            for sheet in window.session.unsaved[:]:
                window.session.abandon(sheet)
            window.close()
            window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    for name, default in (("decimals", 4), ("text_size", 100), ("appearance", "system")):
        if getattr(preferences(), name) != default:
            preferences().set(name, default)
    assert [widget for widget in QApplication.topLevelWidgets() if widget.isVisible()] == []


@pytest.fixture
def window(open_window):
    return open_window()


@pytest.fixture
def gpt2(window):
    ask_for(window, MODELS / "gpt2", GPT2["text"])
    return settled(window)
