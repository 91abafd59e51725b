"""The Help menu."""

import sys

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from mha_gui.ui.shell.window import MainWindow

_GESTURES = {
    "In a table": {
        "Type": "replace a cell: 0.5, -1e-3 or 1/3; 1 0 1 fills along the row",
        "F2": "edit a cell in place",
        "Esc": "put the old value back",
        "Space": "switch cells of a mask",
        "Enter, double-click, Ctrl+scroll": "zoom in on a large matrix; Esc zooms out",
        "Delete": "set an input to 0, or compute a given value again",
        "Ctrl+drag, Alt+drag": "sweep a value",
        "Alt+Up, Alt+Down": "nudge by 0.1; with Shift, 0.01",
        "Shift+F2, double-click a token": "rename it",
        "Alt+PgUp, Alt+PgDown, drag a token": "move it",
    },
    "In a heatmap": {
        "Click, arrows": "explain a cell",
        "PgDown, PgUp": "the same cell in another head",
        "Type; Delete": "give a cell your own value; compute it again",
        "Double-click, Enter": "enlarge a head, or go back",
        "Scroll, + and -": "zoom an enlarged head",
        "Drag": "pan when zoomed",
        "Ctrl+D, right-click": "switch a head off or on",
    },
    "In the vectors": {
        "Drag, Shift+arrows": "move a tip, by changing the weights",
        "Left, Right; Up, Down": "choose an arrow; choose the query",
    },
    "In the map of layers": {
        "Click, Left, Right, Home, End": "open a layer",
        "Up, Down": "the same layer in another block",
        "Shift+Left, Shift+Right, drag": "move it",
        "Delete": "remove it",
    },
    "In the Flow view": {
        "Click, arrows, type": "explain a cell, or replace it",
        "Drag, Shift+arrows, Ctrl+A": "select a block to copy, paste over or fill",
        "Scroll, Z, Shift+Z; F": "zoom; fit",
        "H, Shift+H": "next or previous head",
    },
    "In the walk-through": {
        "PgDown, PgUp": "next or previous step",
        "Esc": "end it",
    },
    "In a model's overview": {
        "Arrows": "choose a head",
        "Click, Enter": "open it",
    },
    "Anywhere": {
        "Ctrl+L": "the Flow view",
        "Ctrl+K": "check your own result",
        "F11": "full screen",
        "Ctrl+Shift+H": "hide or show the tables",
        "Ctrl+Shift+R": "hide results, for a class to work out",
        "Esc": "close a message, or select nothing",
        "F6, Shift+F6": "next or previous pane",
        "Tab, Enter": "follow the explanation's links",
        "Ctrl+B": "show changes from now on",
        "Ctrl++, Ctrl+-": "larger or smaller text",
        "Alt+Left": "return from a link",
    },
}


def install(window: MainWindow) -> None:
    window.menus.add(
        "help", "&Keys and Gestures", lambda: window.panels.open("Keys", _gestures, width=22), "F1"
    )
    window.menus.add("help", "&About mha-gui", lambda: window.session.tell(_about()))


def _gestures() -> QLabel:
    names = {"Ctrl": "Cmd", "Alt": "Option"} if sys.platform == "darwin" else {}
    rows = "".join(
        f"<tr><td colspan=2><b>{place}</b></td></tr>"
        + "".join(f"<tr><td>{gesture}</td><td>{effect}</td></tr>" for gesture, effect in gestures.items())
        for place, gestures in _GESTURES.items()
    )
    for name, native in names.items():
        rows = rows.replace(name, native)
    return QLabel(
        f"<table cellspacing=5>{rows}</table>", wordWrap=True, alignment=Qt.AlignmentFlag.AlignTop, margin=6
    )


def _about() -> str:
    from importlib.metadata import version

    return f"mha-gui {version('mha-gui')}: a spreadsheet for multi-head attention, computed in float64."
