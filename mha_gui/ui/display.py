"""Saying what to do when Qt could not open a window, which it would otherwise answer by aborting."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import PySide6

from mha_gui.basics.errors import InputError

DEBIAN_PACKAGES = (
    "libdbus-1-3 libegl1 libfontconfig1 libgl1 libglib2.0-0 libxcb-cursor0 libxcb-icccm4 libxcb-image0 "
    "libxcb-keysyms1 libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-xkb1 libxkbcommon-x11-0 "
    "fonts-dejavu-core"
)
_WITHOUT_A_WINDOW = "`mha-gui compute`, `check`, `export` and `fit` work without one."


def missing_library(platform: str) -> str | None:
    """What the system lacks for one of Qt's Linux platforms, in the loader's words."""
    plugin = Path(PySide6.__file__).parent / "Qt" / "plugins" / "platforms" / f"libq{platform}.so"
    try:
        if plugin.exists():
            ctypes.CDLL(str(plugin))
    except OSError as error:
        return str(error).partition(":")[0]
    return None


def lacking_packages(platform: str) -> str:
    """The Debian packages for `make` to install, if Qt lacks a library or has no font to write with."""
    has_fonts = any(Path("/usr/share/fonts").rglob("*.[ot]t[fc]"))
    return "" if has_fonts and not missing_library(platform) else DEBIAN_PACKAGES


def require_libraries(platform: str = "offscreen") -> None:
    if sys.platform == "linux" and (library := missing_library(platform)):
        raise InputError(
            f"Qt needs the system library {library}. Install it with your package manager; on Debian or "
            f"Ubuntu: sudo apt-get install {DEBIAN_PACKAGES}"
        )


@contextmanager
def working_display() -> Iterator[None]:
    """Start the application inside this. It raises `InputError` if no window could open."""
    chosen = os.environ.get("QT_QPA_PLATFORM", "")
    if sys.platform != "linux" or chosen not in ("", "xcb") or (not chosen and _has_wayland()):
        yield
        return
    if not (display := os.environ.get("DISPLAY")):
        raise InputError(
            f"There is no display to open a window on. Use a desktop, or ssh -X. {_WITHOUT_A_WINDOW}"
        )
    require_libraries("xcb")
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    try:
        if xcb.xcb_connection_has_error(connection):
            raise InputError(f"The display {display} does not answer. Check DISPLAY. {_WITHOUT_A_WINDOW}")
        yield  # still connected, since an X server resets when its last client leaves
    finally:
        xcb.xcb_disconnect(connection)


def _has_wayland() -> bool:
    name = os.environ.get("WAYLAND_DISPLAY")
    return bool(name and Path(os.environ.get("XDG_RUNTIME_DIR", ""), name).exists()) and not missing_library(
        "wayland"
    )
