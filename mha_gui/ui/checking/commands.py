"""Learn > Check My Implementation"""

from functools import partial
from typing import TYPE_CHECKING

from mha_gui.ui.shell.window import MainWindow

if TYPE_CHECKING:
    from mha_gui.ui.checking.panel import CheckPanel


def install(window: MainWindow) -> None:
    window.menus.add("check", "&Check My Implementation", partial(open_panel, window), "Ctrl+K")


def open_panel(window: MainWindow) -> "CheckPanel":
    from mha_gui.ui.checking.panel import CheckPanel

    panel = window.panels.open("Check", partial(CheckPanel, window.session, window.stage), width=23)
    panel.begin()
    return panel
