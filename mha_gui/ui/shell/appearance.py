"""Applying the light or dark theme and the text size to the whole program, or to one window."""

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QFont, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from mha_gui.ui.state.preferences import preferences
from mha_gui.ui.widgets.theme import DARK, LIGHT, palette_of

# Fusion outlines these in a darker shade of the window, which vanishes on a dark one.
_OUTLINED = ("QCheckBox", "QRadioButton", "QListWidget", "QMenu")


class Appearance(QObject):
    def __init__(self, target: QApplication | QWidget) -> None:
        super().__init__(target)
        self._target = target
        self._system_font = QFont(QApplication.font())
        self._system_starts_dark = QApplication.palette().window().color().lightness() < 128
        if isinstance(target, QApplication):
            target.setStyle("Fusion")
        QApplication.styleHints().colorSchemeChanged.connect(self._apply)
        preferences().changed.connect(self._apply)
        self._apply()

    def _apply(self) -> None:
        choice = preferences().appearance
        if choice == "system":
            scheme = QApplication.styleHints().colorScheme()
            known = scheme != Qt.ColorScheme.Unknown
            dark = scheme == Qt.ColorScheme.Dark if known else self._system_starts_dark
        else:
            dark = choice == "dark"
        theme = DARK if dark else LIGHT
        self._target.setPalette(palette_of(theme))
        if isinstance(self._target, QApplication):
            outlined = QPalette(palette_of(theme))
            outlined.setColor(QPalette.ColorRole.Window, theme.quiet if dark else theme.window)
            for kind in _OUTLINED:
                QApplication.setPalette(outlined, kind)  # type: ignore[arg-type]
        font = QFont(self._system_font)
        font.setPointSizeF(max(font.pointSizeF(), 10) * preferences().text_size / 100)
        if font != self._target.font():
            self._target.setFont(font)
