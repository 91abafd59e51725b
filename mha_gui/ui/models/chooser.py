"""Choosing a model: one of the suggestions, any other name, or a folder."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QButtonGroup,
    QFileDialog,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QRadioButton,
    QVBoxLayout,
    QWidget,
)

from mha_gui.pretrained.catalogue import SUGGESTIONS, download_size_text
from mha_gui.ui.state.locations import last_folder
from mha_gui.ui.widgets.labels import heading, named, plain_label


class Chooser(QWidget):
    accepted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._choices = QButtonGroup(self)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        for index, suggestion in enumerate(SUGGESTIONS):
            choice = named(QRadioButton(suggestion.name), suggestion.name)
            note = plain_label(
                f"{suggestion.summary}. {download_size_text(suggestion.download_bytes)}",
                wrap=True,
                quiet=True,
            )
            note.setContentsMargins(22, 0, 0, 8)
            choice.setAccessibleDescription(note.text())
            self._choices.addButton(choice, index)
            column.addWidget(choice)
            column.addWidget(note)
        self._choices.button(0).setChecked(True)
        self._other = QRadioButton("Other")
        self._choices.addButton(self._other, len(SUGGESTIONS))
        self._name = named(QLineEdit(), "model_name", "Hugging Face name or folder of another model")
        self._name.setPlaceholderText("Hugging Face name or folder")
        self._name.textChanged.connect(self._other.click)
        browse = named(QPushButton("Folder…"), "model_folder")
        browse.clicked.connect(self._browse)
        row = QHBoxLayout()
        row.setSpacing(6)
        for widget in (self._other, self._name, browse):
            row.addWidget(widget)
        column.addLayout(row)
        column.addSpacing(6)
        column.addWidget(
            plain_label("A model is downloaded once, then opens offline.", wrap=True, quiet=True)
        )
        column.addSpacing(10)
        column.addWidget(heading("Sentence"))

    @property
    def name(self) -> str:
        return (
            self._name.text().strip()
            if self._other.isChecked()
            else SUGGESTIONS[self._choices.checkedId()].name
        )

    def focus(self) -> None:
        self._choices.button(self._choices.checkedId()).setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.accepted.emit()
        else:
            super().keyPressEvent(event)

    def _browse(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "A Model's Folder", str(last_folder())):
            self._name.setText(folder)
