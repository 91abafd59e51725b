"""Learn > Check My Implementation"""

from functools import partial

from mha_gui.ui.shell.window import MainWindow


def install(window: MainWindow) -> None:
    window.menus.add("check", "&Check My Implementation", partial(_open, window), "Ctrl+K")


def _open(window: MainWindow) -> None:
    from mha_gui.ui.checking.panel import CheckPanel

    window.panels.open("Check", partial(CheckPanel, window.session, window.stage), width=23).begin()
