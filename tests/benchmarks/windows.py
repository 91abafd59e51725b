"""A real window for benchmarks, kept apart from the user's settings."""

import os
import tempfile
from contextlib import contextmanager

_home = tempfile.TemporaryDirectory()
for _name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
    os.environ[_name] = _home.name
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@contextmanager
def benchmark_window(document=None):
    from PySide6.QtCore import QCoreApplication, QEvent

    from mha_gui.ui import app
    from tests.ui.driving import settled

    window = app.open_window(document)
    window.resize(1440, 900)
    yield settled(window)
    for sheet in window.session.unsaved[:]:
        window.session.abandon(sheet)
    window.close()
    window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
