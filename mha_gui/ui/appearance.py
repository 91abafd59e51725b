"""Applying the light or dark theme and the text size to the whole program."""

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QFont, QPalette
from PySide6.QtWidgets import QApplication

from mha_gui.ui.preferences import preferences
from mha_gui.ui.theme import DARK, LIGHT, palette_of


class Appearance(QObject):
    def __init__(self, application: QApplication) -> None:
        super().__init__(application)
        self._system_font = QFont(application.font())
        self._system_starts_dark = application.palette().window().color().lightness() < 128
        application.setStyle("Fusion")
        application.styleHints().colorSchemeChanged.connect(self._apply)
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
        QApplication.setPalette(palette_of(theme))
        # Fusion outlines these in a darker shade of the window, which vanishes on a dark one.
        boxes = QPalette(palette_of(theme))
        boxes.setColor(QPalette.ColorRole.Window, theme.quiet if dark else theme.window)
        for kind in ("QCheckBox", "QRadioButton"):
            QApplication.setPalette(boxes, kind)  # type: ignore[arg-type]
        font = QFont(self._system_font)
        font.setPointSizeF(max(font.pointSizeF(), 10) * preferences().text_size / 100)
        if font != QApplication.font():
            QApplication.setFont(font)
