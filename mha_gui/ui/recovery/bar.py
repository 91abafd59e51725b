"""A line under the description, with buttons, that stays until it is dealt with."""

from collections.abc import Callable, Mapping

from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton

from mha_gui.ui.widgets.labels import heading


class Bar(QFrame):
    def __init__(self, name: str, text: str, buttons: Mapping[str, Callable[[], object]]) -> None:
        super().__init__(frameShape=QFrame.Shape.StyledPanel)
        self.setObjectName(name)
        self.setAccessibleName(text)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        row = QHBoxLayout(self)
        row.setContentsMargins(11, 4, 11, 4)
        label = heading(text)
        label.setWordWrap(True)
        row.addWidget(label, 1)
        for title, run in buttons.items():
            button = QPushButton(title)
            button.setObjectName(f"{name}_{title.replace('&', '').lower()}")
            button.clicked.connect(run)
            row.addWidget(button)

    def remove(self) -> None:
        self.setObjectName("")
        self.hide()
        self.deleteLater()
