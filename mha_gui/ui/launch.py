"""The way into the window from a script or the command line. Qt's widgets load only once they can."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from mha_gui.document.document import Document
from mha_gui.ui.display import require_libraries
from mha_gui.ui.process import allow_threads

if TYPE_CHECKING:
    from mha_gui.checking.diagnosis import Diagnosis
    from mha_gui.pretrained.model import Model
    from mha_gui.ui.shell.window import MainWindow


def launch(
    document: "Document | Model | None" = None,
    *,
    path: Path | None = None,
    block: bool = True,
    prepare: "Callable[[MainWindow], object] | None" = None,
) -> "MainWindow":
    """Open a window on `document` or the first preset, call `prepare` on it, and wait for it if `block`."""
    require_libraries()
    from mha_gui.ui import app

    window = app.open_window(document, path)
    if prepare is not None:
        prepare(window)
    return kept_open(window, block=block)


def model_window(read: "Callable[[], Model]", layer: int) -> "MainWindow":
    """A window on one attention layer. The model is read and run on a thread, while Qt loads on this one."""
    from concurrent.futures import ThreadPoolExecutor

    def run() -> "Model":
        (model := read()).run()
        return model

    require_libraries()
    restore_process = allow_threads()
    try:
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(run)
            from mha_gui.ui import app
            from mha_gui.ui.models import workspace  # noqa: F401 (the window is about to need it)

            app.application()
    finally:
        restore_process()
    path = running.result().block(layer).path
    window = app.open_window(running.result())
    window.session.open_layer(path)
    return window


def diagnosis_window(diagnosis: "Diagnosis") -> "MainWindow":
    """A window on the inputs that were checked, with the user's result in the Check panel."""
    require_libraries()
    from mha_gui.ui import app
    from mha_gui.ui.checking.commands import open_panel

    window = app.open_window(diagnosis.document)
    open_panel(window).take_result_of(diagnosis)
    return window


def kept_open(window: "MainWindow", *, block: bool = True) -> "MainWindow":
    """Until it is closed, or without `block` for as long as the caller's own event loop runs."""
    from mha_gui.ui.app import run_until_closed
    from mha_gui.ui.state.jobs import finish_running

    if block:
        run_until_closed(window)
        return window
    if (ipython := sys.modules.get("IPython")) and (shell := ipython.get_ipython()):
        shell.enable_gui("qt")  # so that the window stays live between prompts
    finish_running()
    return window
