"""File > Open Model, and the way back to its panel."""

from functools import partial

from mha_gui.ui.shell.window import MainWindow


def install(window: MainWindow) -> None:
    window.menus.add("import", "Open &Model…", partial(_show_panel, window, choosing=True), "Ctrl+Shift+O")
    window.menus.add("panes", "&Model", partial(_show_panel, window, choosing=False))


def _show_panel(window: MainWindow, *, choosing: bool) -> None:
    from mha_gui.ui.models.panel import show_panel

    panel = show_panel(window)
    if choosing:
        panel.choose()
