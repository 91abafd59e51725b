"""The way into the window from a script or the command line. Qt's widgets load only once they can."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from mha_gui.document.document import Document
from mha_gui.ui.display import require_libraries

if TYPE_CHECKING:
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
    from mha_gui.ui.state.jobs import finish_running

    window = app.open_window(document, path)
    if prepare is not None:
        prepare(window)
    if block:
        app.run_until_closed(window)
    elif (ipython := sys.modules.get("IPython")) and (shell := ipython.get_ipython()):
        shell.enable_gui("qt")  # so that the window stays live between prompts
    if not block:
        finish_running()
    return window


def launch_model(model: "Model", layer: int, *, block: bool = True) -> "MainWindow":
    """On one of its attention layers. One that it lacks is refused before any window opens."""
    path = model.block(layer).path
    return launch(model, block=block, prepare=lambda window: window.session.open_layer(path))
