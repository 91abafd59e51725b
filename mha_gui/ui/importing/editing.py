"""Making one undo step of imported numbers."""

from collections.abc import Callable

from mha_gui.document.document import Document
from mha_gui.document.placing import Placed
from mha_gui.ui.shell.window import MainWindow
from mha_gui.ui.widgets.waiting import wait_for


def place(window: MainWindow, text: str, change: Callable[[Document], Placed], summary: str = "") -> bool:
    """Apply `change` off the interface thread, and say what else it changed."""
    session = window.session
    session.settle()
    before = session.document
    document, side_effects = wait_for(window, text, lambda _: change(before))
    if not session.edit(text, document):
        return False
    session.tell(f"{summary} {side_effects}".strip())
    return True
